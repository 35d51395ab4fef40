target_sources(isoslab_objects PRIVATE
  prepare/boxes.c
  prepare/checks.c
  prepare/cpu.c
  prepare/cutout.c
  prepare/fit.c
  prepare/fit_circle.c
  prepare/fit_cupping.c
  prepare/fit_math.c
  prepare/gpu.c
  prepare/intake.c
  prepare/layout.c
  prepare/prepare.c
  prepare/recipe.c
  prepare/reference.c
  prepare/slicer.c
  prepare/walk.c)
isoslab_add_gpu_program(isoslab_objects prepare prepare/kernels.h)

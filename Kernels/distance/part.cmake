target_sources(isoslab_objects PRIVATE
  distance/crossings.c
  distance/distance.c
  distance/eikonal.c
  distance/eikonal_cpu.c
  distance/eikonal_gpu.c
  distance/exact.c
  distance/exact_gpu.c
  distance/exact_host.c
  distance/field.c
  distance/input.c
  distance/mesh_seeds.c
  distance/mesh_sides.c
  distance/mesh_survey.c
  distance/mesh_tree.c
  distance/points.c
  distance/ranks.c
  distance/reference.c
  distance/samples.c
  distance/solid_burial.c
  distance/solid_cells.c
  distance/solid_patches.c
  distance/solid_shells.c
  distance/triangle.c)
isoslab_add_gpu_program(isoslab_objects distance distance/kernels.h)

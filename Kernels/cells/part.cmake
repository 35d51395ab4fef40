target_sources(isoslab_objects PRIVATE
  cells/batches.c
  cells/cpu.c
  cells/device.c
  cells/host.c
  cells/input.c
  cells/job.c
  cells/output.c
  cells/reference.c
  cells/resident.c
  cells/shapes.c
  cells/survey.c
  cells/unstructured.c
  cells/upload.c)
isoslab_add_gpu_program(isoslab_objects cells cells/kernels.h)

target_sources(isoslab_objects PRIVATE
  batches.c
  cell_job.c
  cpu.c
  device.c
  distances.c
  host.c
  input.c
  output.c
  reference.c
  resident.c
  shapes.c
  survey.c
  unstructured.c
  upload.c)

target_sources(isoslab_io PRIVATE
  field.c
  sink.c
  sink_arrays.c
  sink_file.c
  sink_gzip.c
  sink_zarr.c
  write_netcdf.c
  write_nifti.c
  write_nrrd.c
  write_tiff.c
  write_vti.c
  write_zarr.c)

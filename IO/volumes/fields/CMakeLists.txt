target_sources(isoslab_io PRIVATE
  field.c
  write_netcdf.c
  write_nrrd.c
  write_vti.c)

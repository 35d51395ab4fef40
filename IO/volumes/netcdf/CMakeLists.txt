target_sources(isoslab_io PRIVATE
  netcdf_array.c
  netcdf_coordinates.c
  netcdf_size.c
  netcdf_values.c
  netcdf_variable.c)

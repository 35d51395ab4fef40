foreach(name field write_netcdf write_nrrd write_vti)
  target_sources(isoslab_io PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
endforeach()

target_sources(isoslab_io PRIVATE wire.c)
if(with_HDF5 AND with_EXPAT)
  target_sources(isoslab_io PRIVATE
    copy_scan.c
    depth_files.c
    geometry_file.c
    images.c
    scan_file.c
    summary.c
    template_file.c)
  set_target_properties(isoslab_io PROPERTIES ISOSLAB_HAS_WIRE_SCANS ON)
endif()

find_package(EXPAT QUIET)
isoslab_use_library(EXPAT "${EXPAT_FOUND}" LIBRARIES EXPAT::EXPAT)
target_sources(isoslab_io PRIVATE wire.c)
get_target_property(wire_libraries isoslab_io ISOSLAB_LIBRARIES)
if(HDF5 IN_LIST wire_libraries AND EXPAT IN_LIST wire_libraries)
  target_sources(isoslab_io PRIVATE
    copy_scan.c
    depth_files.c
    geometry_file.c
    images.c
    pattern.c
    scan_file.c
    summary.c)
  set_target_properties(isoslab_io PROPERTIES ISOSLAB_HAS_WIRE_SCANS ON)
endif()

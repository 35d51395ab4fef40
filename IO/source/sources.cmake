# The slice sources, and the optional libraries behind their formats.
set(ISOSLAB_IO_WITHOUT "" CACHE STRING
    "Libraries to leave out even if installed: any of TIFF;PNG;ZLIB;BZIP2;HDF5;NETCDF;EXPAT")

function(isoslab_add_sources)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/")
  target_sources(isoslab_io PRIVATE ${ARGN})
endfunction()

isoslab_add_sources(
  failure.c file_stamp.c fingerprint.c formats.c geometry.c input_file.c length_unit.c metaimage.c
  nrrd.c paths.c raw.c reading.c region.c source.c stored_array.c stream.c stream_compressed.c
  stream_text.c text.c text_header.c text_header_files.c unwritten.c workers.c)

# isoslab_use_library(NAME FOUND LIBRARIES ... [INCLUDES ...] [SOURCES ...]) defines
# ISOSLAB_WITH_<NAME> as 1 or 0. The target's property ISOSLAB_LIBRARIES lists those in use.
function(isoslab_use_library name found)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LIBRARIES;INCLUDES;SOURCES")
  if(NOT found OR name IN_LIST ISOSLAB_IO_WITHOUT)
    message(STATUS "Isoslab: reading without ${name}")
    target_compile_definitions(isoslab_io PRIVATE ISOSLAB_WITH_${name}=0)
    return()
  endif()
  target_compile_definitions(isoslab_io PRIVATE ISOSLAB_WITH_${name}=1)
  target_link_libraries(isoslab_io PRIVATE ${arg_LIBRARIES})
  target_include_directories(isoslab_io SYSTEM PRIVATE ${arg_INCLUDES})
  set_property(TARGET isoslab_io APPEND PROPERTY ISOSLAB_LIBRARIES ${name})
  if(arg_SOURCES)
    isoslab_add_sources(${arg_SOURCES})
  endif()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/pictures.cmake")
find_package(ZLIB QUIET)
isoslab_use_library(ZLIB "${ZLIB_FOUND}" LIBRARIES ZLIB::ZLIB)
find_package(BZip2 QUIET)
isoslab_use_library(BZIP2 "${BZIP2_FOUND}" LIBRARIES BZip2::BZip2)

# Not find_package(HDF5), whose cache entries would decide which HDF5 VTK links. Debian has one
# library for each MPI and one without; its ParaView links Open MPI's, so that comes first.
find_library(ISOSLAB_HDF5_LIBRARY NAMES hdf5 hdf5_openmpi hdf5_serial hdf5_mpich NAMES_PER_DIR)
string(REGEX MATCH "(openmpi|serial|mpich)" hdf5_flavour "${ISOSLAB_HDF5_LIBRARY}")
find_path(ISOSLAB_HDF5_INCLUDE_DIR H5pubconf.h PATH_SUFFIXES "hdf5/${hdf5_flavour}")
set(hdf5_found FALSE)
set(hdf5_includes "${ISOSLAB_HDF5_INCLUDE_DIR}")
if(ISOSLAB_HDF5_LIBRARY AND ISOSLAB_HDF5_INCLUDE_DIR AND NOT HDF5 IN_LIST ISOSLAB_IO_WITHOUT)
  set(hdf5_found TRUE)
  file(STRINGS "${ISOSLAB_HDF5_INCLUDE_DIR}/H5pubconf.h" parallel REGEX "define H5_HAVE_PARALLEL ")
  if(parallel)
    # Its header includes mpi.h. No MPI function is called.
    find_package(MPI QUIET COMPONENTS C)
    set(hdf5_found "${MPI_C_FOUND}")
    list(APPEND hdf5_includes ${MPI_C_INCLUDE_DIRS})
  endif()
endif()
isoslab_use_library(HDF5 "${hdf5_found}" LIBRARIES "${ISOSLAB_HDF5_LIBRARY}"
                    INCLUDES ${hdf5_includes}
                    SOURCES container.c container_blocks.c hdf5_dataset.c hdf5_geometry.c
                            hdf5_inflater.c hdf5_storage.c hdf5_unwritten.c)

find_library(ISOSLAB_NETCDF_LIBRARY netcdf)
find_path(ISOSLAB_NETCDF_INCLUDE_DIR netcdf.h)
set(netcdf_found FALSE)
if(ISOSLAB_NETCDF_LIBRARY AND ISOSLAB_NETCDF_INCLUDE_DIR)
  set(netcdf_found TRUE)
endif()
isoslab_use_library(NETCDF "${netcdf_found}" LIBRARIES "${ISOSLAB_NETCDF_LIBRARY}" ${CMAKE_DL_LIBS}
                    INCLUDES "${ISOSLAB_NETCDF_INCLUDE_DIR}"
                    SOURCES container.c container_blocks.c netcdf_array.c netcdf_coordinates.c
                            netcdf_size.c netcdf_values.c netcdf_variable.c)

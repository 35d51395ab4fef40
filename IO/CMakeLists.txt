add_library(isoslab_io SHARED)
add_library(Isoslab::IO ALIAS isoslab_io)
isoslab_target_defaults(isoslab_io)
set_target_properties(isoslab_io PROPERTIES C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN")
target_include_directories(isoslab_io PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(isoslab_io PRIVATE .)
target_link_libraries(isoslab_io PUBLIC Isoslab::Core PRIVATE isoslab_base)

find_package(json-c CONFIG REQUIRED)
find_package(PNG 1.6 REQUIRED)
target_link_libraries(isoslab_io PRIVATE json-c::json-c PNG::PNG)

set(ISOSLAB_IO_WITHOUT "" CACHE STRING
    "Libraries to leave out even if installed: docs/building.md has their names")

# Sets the variable with_<NAME> and the macro ISOSLAB_WITH_<NAME> to 1 or 0. The target's property
# ISOSLAB_LIBRARIES lists the optional libraries in use.
function(isoslab_use_library name found)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LIBRARIES;INCLUDES")
  if(found AND NOT name IN_LIST ISOSLAB_IO_WITHOUT)
    set(is_used 1)
    target_link_libraries(isoslab_io PRIVATE ${arg_LIBRARIES})
    target_include_directories(isoslab_io SYSTEM PRIVATE ${arg_INCLUDES})
    set_property(TARGET isoslab_io APPEND PROPERTY ISOSLAB_LIBRARIES ${name})
  else()
    set(is_used 0)
    message(STATUS "Isoslab: reading without ${name}")
  endif()
  target_compile_definitions(isoslab_io PRIVATE ISOSLAB_WITH_${name}=${is_used})
  set(with_${name} ${is_used} PARENT_SCOPE)
endfunction()

# The same for a library that has no usable CMake package. Further arguments are folders of headers.
function(isoslab_find_library name library header)
  find_library(ISOSLAB_${name}_LIBRARY ${library})
  find_path(ISOSLAB_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  set(found FALSE)
  if(ISOSLAB_${name}_LIBRARY AND ISOSLAB_${name}_INCLUDE_DIR)
    set(found TRUE)
  endif()
  isoslab_use_library(${name} ${found} LIBRARIES "${ISOSLAB_${name}_LIBRARY}"
                      INCLUDES "${ISOSLAB_${name}_INCLUDE_DIR}")
  set(with_${name} ${with_${name}} PARENT_SCOPE)
endfunction()

# 4.5 is the first libtiff whose messages can be caught without taking over the whole process's.
find_package(TIFF 4.5 QUIET)
isoslab_use_library(TIFF "${TIFF_FOUND}" LIBRARIES TIFF::TIFF)
find_package(EXPAT QUIET)
isoslab_use_library(EXPAT "${EXPAT_FOUND}" LIBRARIES EXPAT::EXPAT)
find_package(ZLIB QUIET)
isoslab_use_library(ZLIB "${ZLIB_FOUND}" LIBRARIES ZLIB::ZLIB)
find_package(JPEG QUIET)
isoslab_use_library(JPEG "${JPEG_FOUND}" LIBRARIES JPEG::JPEG)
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
                    INCLUDES ${hdf5_includes})

isoslab_find_library(NETCDF netcdf netcdf.h)
isoslab_find_library(BLOSC blosc blosc.h)
isoslab_find_library(DEFLATE deflate libdeflate.h)
isoslab_find_library(LZ4 lz4 lz4.h)
isoslab_find_library(LZF lzf lzf.h liblzf)
isoslab_find_library(LZMA lzma lzma.h)
isoslab_find_library(NIFTI nifti2 nifti2_io.h nifti)
isoslab_find_library(ZSTD zstd zstd.h)

target_sources(isoslab_io PRIVATE formats.c)
add_subdirectory(common)
add_subdirectory(meshes)
add_subdirectory(reports)
add_subdirectory(tables)
add_subdirectory(volumes)
add_subdirectory(wire)

isoslab_install_library(isoslab_io IO)

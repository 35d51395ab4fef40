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
    "Libraries to leave out even if installed: any of TIFF;ZLIB;BZIP2;HDF5;NETCDF;EXPAT")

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

# 4.5 is the first libtiff whose messages can be caught without taking over the whole process's.
find_package(TIFF 4.5 QUIET)
isoslab_use_library(TIFF "${TIFF_FOUND}" LIBRARIES TIFF::TIFF)
find_package(EXPAT QUIET)
isoslab_use_library(EXPAT "${EXPAT_FOUND}" LIBRARIES EXPAT::EXPAT)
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
                    INCLUDES ${hdf5_includes})

find_library(ISOSLAB_NETCDF_LIBRARY netcdf)
find_path(ISOSLAB_NETCDF_INCLUDE_DIR netcdf.h)
set(netcdf_found FALSE)
if(ISOSLAB_NETCDF_LIBRARY AND ISOSLAB_NETCDF_INCLUDE_DIR)
  set(netcdf_found TRUE)
endif()
isoslab_use_library(NETCDF "${netcdf_found}" LIBRARIES "${ISOSLAB_NETCDF_LIBRARY}"
                    INCLUDES "${ISOSLAB_NETCDF_INCLUDE_DIR}")

target_sources(isoslab_io PRIVATE formats.c)
add_subdirectory(common)
add_subdirectory(meshes)
add_subdirectory(volumes)
add_subdirectory(wire)

isoslab_install_library(isoslab_io IO)

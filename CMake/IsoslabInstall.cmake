# How the libraries are installed: with their development files, or inside a Python wheel.

if(SKBUILD)
  # The HDF5 without MPI is the one that NetCDF links, and a wheel should carry only one.
  find_library(ISOSLAB_HDF5_LIBRARY NAMES hdf5 hdf5_serial NAMES_PER_DIR)
endif()

# Installs a library as Isoslab::<name>, with the headers in the current folder's include/.
function(isoslab_install_library target name)
  # One process can hold two copies, a wheel's and a plugin's, and each must call its own functions.
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic-functions)
  if(SKBUILD)
    # A wheel has no symbolic links, so each name with a version would be another copy.
    install(TARGETS ${target})
    return()
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS ${target} EXPORT Isoslab)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# The CMake package and the pkg-config files. They find the prefix from their own place.
function(isoslab_install_development_files)
  include(CMakePackageConfigHelpers)
  set(made "${PROJECT_BINARY_DIR}/development")
  set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Isoslab")
  write_basic_package_version_file("${made}/IsoslabConfigVersion.cmake"
    COMPATIBILITY SameMajorVersion)
  install(EXPORT Isoslab NAMESPACE Isoslab:: FILE IsoslabTargets.cmake DESTINATION "${package_dir}")
  install(FILES CMake/IsoslabConfig.cmake "${made}/IsoslabConfigVersion.cmake"
    DESTINATION "${package_dir}")

  file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  set(requires "")
  set(description "${PROJECT_DESCRIPTION}")
  foreach(library isoslab isoslab_io)
    configure_file(CMake/isoslab.pc.in "${made}/${library}.pc" @ONLY)
    install(FILES "${made}/${library}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
    set(requires isoslab)
    set(description "Isoslab's readers and writers")
  endforeach()
  install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/isoslab" RENAME copyright)
endfunction()

function(isoslab_bundle_libraries)
  find_program(ISOSLAB_PATCHELF patchelf REQUIRED)
  install(CODE "
    set(PATCHELF \"${ISOSLAB_PATCHELF}\")
    set(BUILT \"$<TARGET_FILE:isoslab_io>\")
    set(FOLDER \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}\")
    set(COMMAND \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/isoslab\")
    include(\"${PROJECT_SOURCE_DIR}/CMake/IsoslabBundle.cmake\")")
endfunction()

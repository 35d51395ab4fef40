# Builds the VTK module Isoslab::Filters, its Python package, and the ParaView plugin.
#
# ParaView is preferred; -DVTK_DIR=... builds against that VTK instead, without the plugin.
# Sets ISOSLAB_PLUGIN_DIR and ISOSLAB_VTK_PYTHON_DIR, relative to the build or install prefix, for
# the parts that are built.

option(ISOSLAB_VTK_PYTHON "Wrap the VTK classes for Python, if VTK is wrapped" ON)

if(ParaView_DIR OR NOT VTK_DIR)
  find_package(ParaView 5.11 QUIET)
endif()
if(ParaView_FOUND)
  message(STATUS "Isoslab: building the VTK filters and the plugin for ParaView ${ParaView_VERSION}")
else()
  # Asking for all of VTK would also look for Qt, Boost and all else that any part of it needs.
  find_package(VTK 9 QUIET COMPONENTS CommonMisc FiltersCore FiltersHyperTree ParallelCore
    OPTIONAL_COMPONENTS IOEnSight IOExodus IOImage IOLegacy IOParallel IOXML ImagingCore
                        WrappingPythonCore)
  if(NOT VTK_FOUND)
    if(NOT ISOSLAB_VTK STREQUAL "AUTO")
      message(FATAL_ERROR "ISOSLAB_VTK is on, but neither ParaView 5.11+ nor VTK 9 was found. "
        "Install ParaView's development files, or set ParaView_DIR or VTK_DIR. "
        "${ParaView_NOT_FOUND_MESSAGE} ${VTK_NOT_FOUND_MESSAGE}")
    endif()
    message(STATUS "Isoslab: no ParaView or VTK 9, so no VTK filters and no plugin")
    return()
  endif()
  message(STATUS "Isoslab: building the VTK filters for VTK ${VTK_VERSION}, without the plugin")
endif()

set(BUILD_SHARED_LIBS ON)
# What is installed must find a VTK that lives outside the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

function(isoslab_build_vtk_module)
  list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN")
  set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/IsoslabVTK")

  vtk_module_scan(MODULE_FILES "${PROJECT_SOURCE_DIR}/vtk.module" REQUEST_MODULES Isoslab::Filters
    PROVIDES_MODULES modules HIDE_MODULES_FROM_CACHE ON ENABLE_TESTS OFF)
  # VTK would enter the folder of vtk.module, which is this project's top, a second time.
  set_property(GLOBAL PROPERTY "_vtk_module_Isoslab::Filters_file"
    "${PROJECT_SOURCE_DIR}/Filters/vtk.module")
  vtk_module_build(MODULES ${modules} PACKAGE IsoslabVTK INSTALL_EXPORT IsoslabVTK
    HEADERS_DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/isoslab_vtk"
    CMAKE_DESTINATION "${package_dir}"
    VERSION "${PROJECT_VERSION}" SOVERSION "${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")

  configure_file(Filters/IsoslabVTKConfig.cmake.in "${package_dir}/IsoslabVTKConfig.cmake" @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${package_dir}/IsoslabVTKConfig.cmake"
    DESTINATION "${package_dir}")
endfunction()

function(isoslab_wrap_vtk_module)
  vtk_module_python_default_destination(python_dir)
  vtk_module_wrap_python(MODULES Isoslab::Filters PYTHON_PACKAGE isoslab_vtk
    MODULE_DESTINATION "${python_dir}" LIBRARY_DESTINATION "${CMAKE_INSTALL_LIBDIR}"
    BUILD_STATIC OFF INSTALL_HEADERS OFF)
  configure_file(Filters/python_package.py "${python_dir}/isoslab_vtk/__init__.py" COPYONLY)
  install(FILES Filters/python_package.py DESTINATION "${python_dir}/isoslab_vtk"
    RENAME __init__.py)
  set(ISOSLAB_VTK_PYTHON_DIR "${python_dir}" PARENT_SCOPE)
endfunction()

function(isoslab_build_plugin)
  paraview_plugin_scan(PLUGIN_FILES "${PROJECT_SOURCE_DIR}/Plugin/paraview.plugin"
    PROVIDES_PLUGINS plugins ENABLE_BY_DEFAULT ON HIDE_PLUGINS_FROM_CACHE ON)
  paraview_plugin_build(PLUGINS ${plugins} LIBRARY_SUBDIRECTORY "${PARAVIEW_PLUGIN_SUBDIR}"
    INSTALL_HEADERS OFF)
  set(ISOSLAB_PLUGIN_DIR "${CMAKE_INSTALL_LIBDIR}/${PARAVIEW_PLUGIN_SUBDIR}/Isoslab" PARENT_SCOPE)
endfunction()

isoslab_build_vtk_module()
if(ISOSLAB_VTK_PYTHON AND TARGET VTK::WrappingPythonCore)
  isoslab_wrap_vtk_module()
endif()
if(ParaView_FOUND)
  isoslab_build_plugin()
endif()

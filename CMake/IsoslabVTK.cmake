# Builds the VTK modules Isoslab::Filters and Isoslab::Rendering, their Python package, and the
# ParaView plugin with its module Isoslab::Surface.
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
                        RenderingOpenGL2 WrappingPythonCore)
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

# VTK 9.7 uses an expression here that came with CMake 3.27, which is newer than Debian 12's.
if(TARGET VTK::x11 AND CMAKE_VERSION VERSION_LESS 3.27)
  get_target_property(x11_libraries VTK::x11 INTERFACE_LINK_LIBRARIES)
  string(REPLACE "$<COMPILE_ONLY:" "$<1:" x11_libraries "${x11_libraries}")
  set_target_properties(VTK::x11 PROPERTIES INTERFACE_LINK_LIBRARIES "${x11_libraries}")
endif()

set(BUILD_SHARED_LIBS ON)
# What is installed must find a VTK that lives outside the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# For a module's own CMakeLists.txt. The further arguments are the C libraries that it calls.
function(isoslab_vtk_module_defaults module)
  get_target_property(target ${module} ALIASED_TARGET)
  # Linked as files: as targets, they would have to be part of this module's CMake package.
  foreach(library ${ARGN})
    target_link_libraries(${target} PRIVATE $<TARGET_FILE:${library}>)
    target_include_directories(${target} PRIVATE
      $<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>)
    add_dependencies(${target} ${library})
  endforeach()

  isoslab_target_defaults(${target})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  # VTK's wrappers cannot take definitions that depend on the language.
  get_target_property(definitions ${target} COMPILE_DEFINITIONS)
  list(FILTER definitions EXCLUDE REGEX "COMPILE_LANGUAGE")
  set_target_properties(${target} PROPERTIES COMPILE_DEFINITIONS "${definitions}")
endfunction()

# Builds the module that `module_file` declares from the sources in `folder`. With a further
# argument, it is installed with its headers as the CMake package of that name.
function(isoslab_build_vtk_module module module_file folder)
  list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN")
  set(package "${ARGN}")
  set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/${package}")

  vtk_module_scan(MODULE_FILES "${PROJECT_SOURCE_DIR}/${module_file}" REQUEST_MODULES ${module}
    PROVIDES_MODULES modules HIDE_MODULES_FROM_CACHE ON ENABLE_TESTS OFF)
  # VTK enters the folder of this file. For the filters, that would be this project's top again.
  set_property(GLOBAL PROPERTY "_vtk_module_${module}_file"
    "${PROJECT_SOURCE_DIR}/${folder}/vtk.module")
  set(exports INSTALL_HEADERS OFF)
  if(package)
    set(exports PACKAGE ${package} INSTALL_EXPORT ${package} CMAKE_DESTINATION "${package_dir}"
                HEADERS_DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/isoslab_vtk")
    configure_file(${folder}/${package}Config.cmake.in "${package_dir}/${package}Config.cmake" @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${package_dir}/${package}Config.cmake"
      DESTINATION "${package_dir}")
  endif()
  vtk_module_build(MODULES ${modules} ${exports}
    VERSION "${PROJECT_VERSION}" SOVERSION "${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
endfunction()

function(isoslab_wrap_vtk_modules)
  vtk_module_python_default_destination(python_dir)
  vtk_module_wrap_python(MODULES ${ARGN} PYTHON_PACKAGE isoslab_vtk
    MODULE_DESTINATION "${python_dir}" LIBRARY_DESTINATION "${CMAKE_INSTALL_LIBDIR}"
    BUILD_STATIC OFF INSTALL_HEADERS OFF)
  configure_file(Filters/python_package.py "${python_dir}/isoslab_vtk/__init__.py" COPYONLY)
  install(FILES Filters/python_package.py DESTINATION "${python_dir}/isoslab_vtk"
    RENAME __init__.py)
  set(ISOSLAB_VTK_PYTHON_DIR "${python_dir}" PARENT_SCOPE)
endfunction()

function(isoslab_build_plugin)
  set(files "${PROJECT_SOURCE_DIR}/Plugin/paraview.plugin")
  if(PARAVIEW_USE_QT)
    list(APPEND files "${PROJECT_SOURCE_DIR}/Plugin/Panels/paraview.plugin")
  endif()
  paraview_plugin_scan(PLUGIN_FILES ${files}
    PROVIDES_PLUGINS plugins ENABLE_BY_DEFAULT ON HIDE_PLUGINS_FROM_CACHE ON)
  paraview_plugin_build(PLUGINS ${plugins} LIBRARY_SUBDIRECTORY "${PARAVIEW_PLUGIN_SUBDIR}"
    INSTALL_HEADERS OFF)
  if(TARGET IsoslabPanels)
    add_dependencies(Isoslab IsoslabPanels)
  endif()
  set(ISOSLAB_PLUGIN_DIR "${CMAKE_INSTALL_LIBDIR}/${PARAVIEW_PLUGIN_SUBDIR}/Isoslab" PARENT_SCOPE)
endfunction()

isoslab_build_vtk_module(Isoslab::Filters vtk.module Filters IsoslabVTK)
set(isoslab_wrapped_modules Isoslab::Filters)
if(TARGET VTK::RenderingOpenGL2 AND VTK_VERSION VERSION_GREATER_EQUAL 9.2)
  isoslab_build_vtk_module(Isoslab::Rendering Rendering/vtk.module Rendering IsoslabRendering)
  list(APPEND isoslab_wrapped_modules Isoslab::Rendering)
else()
  message(STATUS "Isoslab: no OpenGL module of VTK 9.2 or later, so no mapper")
endif()
if(ISOSLAB_VTK_PYTHON AND TARGET VTK::WrappingPythonCore)
  isoslab_wrap_vtk_modules(${isoslab_wrapped_modules})
endif()
if(ParaView_FOUND)
  if(TARGET ParaView::RemotingViews)
    isoslab_build_vtk_module(Isoslab::Surface Plugin/Surface/vtk.module Plugin/Surface)
  endif()
  isoslab_build_plugin()
endif()

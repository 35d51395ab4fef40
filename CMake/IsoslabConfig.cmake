# find_package(Isoslab [COMPONENTS Core IO Filters Rendering]) gives Isoslab::Core and Isoslab::IO,
# which need no VTK, and Isoslab::Filters and Isoslab::Rendering with the VTK that they were built
# against.
#
# Without components, the filters come too if they are installed and the project has C++.
include("${CMAKE_CURRENT_LIST_DIR}/IsoslabTargets.cmake")
set(Isoslab_Core_FOUND TRUE)
set(Isoslab_IO_FOUND TRUE)

if("Filters" IN_LIST Isoslab_FIND_COMPONENTS OR "Rendering" IN_LIST Isoslab_FIND_COMPONENTS
   OR (NOT Isoslab_FIND_COMPONENTS AND CMAKE_CXX_COMPILER_LOADED))
  if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/../IsoslabVTK")
    if(NOT CMAKE_C_COMPILER_LOADED)
      enable_language(C) # VTK looks for MPI's C library.
    endif()
    find_package(IsoslabVTK QUIET PATHS "${CMAKE_CURRENT_LIST_DIR}/../IsoslabVTK" NO_DEFAULT_PATH)
  endif()
  set(Isoslab_Filters_FOUND ${IsoslabVTK_FOUND})
endif()
if("Rendering" IN_LIST Isoslab_FIND_COMPONENTS AND Isoslab_Filters_FOUND)
  find_package(IsoslabRendering QUIET PATHS "${CMAKE_CURRENT_LIST_DIR}/../IsoslabRendering"
    NO_DEFAULT_PATH)
  set(Isoslab_Rendering_FOUND ${IsoslabRendering_FOUND})
endif()

foreach(_isoslab_component IN LISTS Isoslab_FIND_COMPONENTS)
  if(Isoslab_FIND_REQUIRED_${_isoslab_component} AND NOT Isoslab_${_isoslab_component}_FOUND)
    set(Isoslab_FOUND FALSE)
    string(CONCAT Isoslab_NOT_FOUND_MESSAGE "This Isoslab has no component ${_isoslab_component}. "
      "There are Core, IO and, where VTK is found, Filters and Rendering. "
      "${IsoslabVTK_NOT_FOUND_MESSAGE}")
  endif()
endforeach()
unset(_isoslab_component)

# Fills in the templates of the front ends from declaration.py; generate.py has the rules.
# Sets ISOSLAB_GENERATED_DIR and ISOSLAB_BUILD_PYTHON, unless there is no Python.

# Not find_package(Python3), whose cache entries would decide which Python VTK wraps for.
if(Python_EXECUTABLE)
  set(ISOSLAB_BUILD_PYTHON "${Python_EXECUTABLE}")
  set(ISOSLAB_BUILD_PYTHON "${Python_EXECUTABLE}" PARENT_SCOPE)
else()
  # The system's Python comes before that of a VTK in CMAKE_PREFIX_PATH, which lacks pycparser.
  find_program(ISOSLAB_BUILD_PYTHON python3 HINTS /usr/bin NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH
               DOC "A Python 3.9 or later with pycparser, to generate sources")
endif()
if(NOT ISOSLAB_BUILD_PYTHON)
  if(ISOSLAB_VTK AND NOT ISOSLAB_VTK STREQUAL "AUTO")
    message(FATAL_ERROR "ISOSLAB_VTK is on, but building the VTK filters needs Python 3.")
  endif()
  message(STATUS "Isoslab: no Python 3, so no Python package, VTK filters or plugin")
  return()
endif()

execute_process(COMMAND "${ISOSLAB_BUILD_PYTHON}" -B generate.py "${CMAKE_CURRENT_BINARY_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB inputs *.py *.in ../Filters/*.h.in ../Plugin/*.xml*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
set(ISOSLAB_GENERATED_DIR "${CMAKE_CURRENT_BINARY_DIR}" PARENT_SCOPE)

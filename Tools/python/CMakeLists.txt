# The Python package. The build folder holds it at the same place as an installation does.

# Not find_package(Python3), whose cache entries would decide which Python VTK wraps for.
set(python "${Python_EXECUTABLE}")
if(NOT python)
  find_program(ISOSLAB_BUILD_PYTHON python3 DOC "Any Python 3, to write the script plugin")
  set(python "${ISOSLAB_BUILD_PYTHON}")
endif()
if(NOT python)
  message(STATUS "Isoslab: no Python 3, so no Python package")
  return()
endif()

set(package "${ISOSLAB_PYTHON_DIR}/isoslab")
cmake_path(NORMAL_PATH package)
set(built "${PROJECT_BINARY_DIR}/${package}")

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/isoslab"
     isoslab/*.py isoslab/py.typed)
set(outputs "")
foreach(file IN LISTS files)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/isoslab/${file}")
  add_custom_command(OUTPUT "${built}/${file}" DEPENDS "${source}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${built}/${file}")
  list(APPEND outputs "${built}/${file}")
endforeach()

file(RELATIVE_PATH to_libraries "${built}" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
file(RELATIVE_PATH to_programs "${built}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
cmake_path(APPEND to_libraries "$<TARGET_SONAME_FILE_NAME:isoslab>" OUTPUT_VARIABLE library)
cmake_path(APPEND to_programs "$<TARGET_FILE_NAME:isoslab_command>" OUTPUT_VARIABLE command)
file(GENERATE OUTPUT "${built}/paths.json"
     CONTENT "{\"library\": \"${library}\", \"command\": \"${command}\"}\n")

set(plugin "${built}/paraview/IsoslabScript.xml")
file(GLOB proxy_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/Plugin/*.xml*")
add_custom_command(OUTPUT "${plugin}" DEPENDS make_paraview_plugin.py ${proxy_files} VERBATIM
  COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/make_paraview_plugin.py"
          "${PROJECT_SOURCE_DIR}/Plugin" "${plugin}")

add_custom_target(isoslab_python ALL DEPENDS ${outputs} "${plugin}")
add_dependencies(isoslab_python isoslab)
foreach(file IN LISTS files ITEMS paths.json paraview/IsoslabScript.xml)
  get_filename_component(folder "${package}/${file}" DIRECTORY)
  install(FILES "${built}/${file}" DESTINATION "${folder}")
endforeach()

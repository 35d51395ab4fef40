# The Python package. The build folder holds it at the same place as an installation does.

set(python "${ISOSLAB_BUILD_PYTHON}")
if(NOT python OR (CMAKE_CROSSCOMPILING AND NOT SKBUILD))
  message(STATUS "Isoslab: no Python 3, or a cross build, so no Python package")
  return()
endif()
execute_process(COMMAND "${python}" -c "import pycparser" RESULT_VARIABLE is_missing ERROR_QUIET)
if(is_missing AND NOT SKBUILD)
  message(WARNING "Isoslab: ${python} lacks pycparser (Debian: python3-pycparser), so there is no "
                  "Python package")
  return()
endif()

set(package "${ISOSLAB_PYTHON_DIR}/isoslab")
cmake_path(NORMAL_PATH package)
set(built "${PROJECT_BINARY_DIR}/${package}")

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/isoslab"
     isoslab/*.py isoslab/*.pyi isoslab/py.typed)
set(outputs "")
foreach(file IN LISTS files)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/isoslab/${file}")
  add_custom_command(OUTPUT "${built}/${file}" DEPENDS "${source}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy "${source}" "${built}/${file}")
  list(APPEND outputs "${built}/${file}")
endforeach()

set(includes "${PROJECT_SOURCE_DIR}/Kernels/include" "${PROJECT_SOURCE_DIR}/IO/include")
list(TRANSFORM includes APPEND "/*.h" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${patterns})
add_custom_command(OUTPUT "${built}/_bindings.py" DEPENDS make_bindings.py ${headers} VERBATIM
  COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/make_bindings.py" "${CMAKE_C_COMPILER}"
          "${built}/_bindings.py" ${includes})
list(APPEND outputs "${built}/_bindings.py")
list(APPEND files _bindings.py)

file(RELATIVE_PATH to_libraries "${built}" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
file(RELATIVE_PATH to_programs "${built}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
cmake_path(APPEND to_libraries "$<TARGET_SONAME_FILE_NAME:isoslab>" OUTPUT_VARIABLE library)
cmake_path(APPEND to_libraries "$<TARGET_SONAME_FILE_NAME:isoslab_io>" OUTPUT_VARIABLE io)
cmake_path(APPEND to_programs "$<TARGET_FILE_NAME:isoslab_command>" OUTPUT_VARIABLE command)
file(GENERATE OUTPUT "${built}/paths.json"
     CONTENT "{\"library\": \"${library}\", \"io\": \"${io}\", \"command\": \"${command}\"}\n")

set(plugin "${built}/paraview/IsoslabScript.xml")
include(IsoslabProxies)
isoslab_configure_proxies(proxies ${ISOSLAB_PROXIES})
add_custom_command(OUTPUT "${plugin}" DEPENDS make_paraview_plugin.py ${proxies} VERBATIM
  COMMAND "${python}" "${CMAKE_CURRENT_SOURCE_DIR}/make_paraview_plugin.py" "${plugin}" ${proxies})
configure_file("${ISOSLAB_GENERATED_DIR}/options.json" "${built}/options.json" COPYONLY)

add_custom_target(isoslab_python ALL DEPENDS ${outputs} "${plugin}")
add_dependencies(isoslab_python isoslab isoslab_io)
foreach(file IN LISTS files ITEMS options.json paths.json paraview/IsoslabScript.xml)
  get_filename_component(folder "${package}/${file}" DIRECTORY)
  install(FILES "${built}/${file}" DESTINATION "${folder}")
endforeach()

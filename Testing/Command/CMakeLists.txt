# With the ranks of a build without MPI, which this also keeps compiling.
set(command_dir "${PROJECT_SOURCE_DIR}/Tools/command")
set(queue_sources manifest.c queue.c ranks_alone.c replacing.c schedule.c terminal.c)
list(TRANSFORM queue_sources PREPEND "${command_dir}/")
isoslab_add_gtest(isoslab_queue_tests SOURCES queue_test.cpp ${queue_sources}
  LIBRARIES Isoslab::IO isoslab_base)
target_include_directories(isoslab_queue_tests PRIVATE "${command_dir}")

# The system's Python comes first, because that is the one with the distribution's VTK.
if(NOT ISOSLAB_TEST_PYTHON)
  find_program(path_python python3 NO_CACHE)
  foreach(candidate /usr/bin/python3 ${path_python})
    execute_process(COMMAND ${candidate} -c "import numpy, pytest"
                    RESULT_VARIABLE lacks_modules OUTPUT_QUIET ERROR_QUIET)
    if(lacks_modules EQUAL 0)
      set(ISOSLAB_TEST_PYTHON ${candidate} CACHE FILEPATH "A Python with pytest and NumPy" FORCE)
      break()
    endif()
  endforeach()
endif()
if(NOT ISOSLAB_TEST_PYTHON)
  message(STATUS "Isoslab: no Python with pytest and NumPy, so the command's tests are disabled")
  add_test(NAME command COMMAND isoslab_command)
  set_tests_properties(command PROPERTIES DISABLED ON)
  return()
endif()

get_target_property(launcher isoslab_command ISOSLAB_LAUNCHER)
if(NOT launcher)
  set(launcher "")
endif()
get_target_property(has_wire_scans isoslab_io ISOSLAB_HAS_WIRE_SCANS)
set(environment "ISOSLAB_COMMAND=$<TARGET_FILE:isoslab_command>" "ISOSLAB_MPIEXEC=${launcher}"
    "ISOSLAB_DATA_DIR=${ISOSLAB_DATA_DIR}" "ISOSLAB_SANITIZE=${ISOSLAB_SANITIZE}"
    "ISOSLAB_CHECK_MESH=$<TARGET_FILE:isoslab_check_mesh>"
    "ISOSLAB_HAS_WIRE_SCANS=$<BOOL:${has_wire_scans}>" PYTHONDONTWRITEBYTECODE=1)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/test_(.+)[.]py" "\\1" topic "${script}")
  add_test(NAME command.${topic} COMMAND ${ISOSLAB_TEST_PYTHON} -m pytest -q -rs -p no:cacheprovider
           "${script}")
  # pytest's last line starts like this only if nothing ran.
  set_tests_properties(command.${topic} PROPERTIES ENVIRONMENT "${environment}" LABELS command
                       TIMEOUT 900 SKIP_REGULAR_EXPRESSION "(^|\n)[0-9]+ skipped in ")
endforeach()

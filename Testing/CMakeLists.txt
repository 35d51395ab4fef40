find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# Real scans are not part of the repository. Tests that need them skip where they are absent.
get_filename_component(default_data "${PROJECT_SOURCE_DIR}/../shared/data" ABSOLUTE)
set(ISOSLAB_DATA_DIR "${default_data}" CACHE PATH "Folder of real test data")

# isoslab_add_gtest(NAME SOURCES ... LIBRARIES ...): one program, one CTest entry for each test.
include(GoogleTest)
function(isoslab_add_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  isoslab_target_defaults(${name})
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${name} PRIVATE -O1)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/Testing")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT "ISOSLAB_DATA_DIR=${ISOSLAB_DATA_DIR}" LABELS ${name} TIMEOUT 900)
endfunction()

# isoslab_add_pytest(NAME SCRIPT [VARIABLE=VALUE...]), once Command/ has found a Python for it.
function(isoslab_add_pytest name script)
  add_test(NAME ${name} COMMAND "${ISOSLAB_TEST_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider
                                "${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  # pytest's last line starts like this only if nothing ran.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}" TIMEOUT 900
                       SKIP_REGULAR_EXPRESSION "(^|\n)[0-9]+ skipped in ")
  if(NOT ISOSLAB_TEST_PYTHON)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

# Tells a test program where the mock OpenCL loader is.
function(isoslab_use_faulty_opencl target)
  add_dependencies(${target} isoslab_faulty_opencl)
  target_compile_definitions(${target} PRIVATE FAULTY_OPENCL="$<TARGET_FILE:isoslab_faulty_opencl>")
endfunction()

function(isoslab_add_oclgrind_test topic target)
  add_test(NAME ${topic}.CleanUnderOclgrind
    COMMAND "${PROJECT_SOURCE_DIR}/Testing/Core/oclgrind.sh" $<TARGET_FILE:${target}>)
  set_tests_properties(${topic}.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
endfunction()

foreach(part Finishing Core IO Command Installed Filters Rendering ParaView Python Options Docs Layout
             Benchmarks)
  add_subdirectory(${part})
endforeach()

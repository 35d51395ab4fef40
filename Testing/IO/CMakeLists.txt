get_target_property(libraries isoslab_io ISOSLAB_LIBRARIES)
list(JOIN libraries "," libraries)

isoslab_add_gtest(source_tests LIBRARIES Isoslab::IO SOURCES fuzz_sources.cpp source_bmp_test.cpp
                  source_header_test.cpp source_reading_test.cpp source_stack_test.cpp)
target_compile_definitions(source_tests PRIVATE ISOSLAB_LIBRARIES="${libraries}")

# The Python tests compare the sources with readers and writers that are not ours.
add_executable(source_dump source_dump.cpp)
isoslab_target_defaults(source_dump)
find_package(Threads REQUIRED)
target_link_libraries(source_dump PRIVATE Isoslab::IO Threads::Threads)

set(python_modules "pytest, numpy, PIL, tifffile")
if(NOT ISOSLAB_SOURCE_PYTHON)
  # The distribution's modules belong to the system's Python, which need not be first in PATH.
  foreach(python /usr/bin/python3 python3)
    execute_process(COMMAND ${python} -c "import ${python_modules}" RESULT_VARIABLE failed
                    ERROR_QUIET)
    if(NOT failed)
      set(ISOSLAB_SOURCE_PYTHON ${python} CACHE STRING "A Python that has ${python_modules}")
      break()
    endif()
  endforeach()
endif()
foreach(part array container convention dicom hdf5_storage picture real scanner tiff vtk zarr)
  if(ISOSLAB_SOURCE_PYTHON)
    add_test(NAME SourceReference.${part}
             COMMAND ${ISOSLAB_SOURCE_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                     "${CMAKE_CURRENT_SOURCE_DIR}/source_${part}_test.py")
  else()
    add_test(NAME SourceReference.${part}
             COMMAND ${CMAKE_COMMAND} -E echo "0 skipped in want of Python with ${python_modules}")
  endif()
  set(environment "ISOSLAB_SOURCE_DUMP=$<TARGET_FILE:source_dump>" "ISOSLAB_LIBRARIES=${libraries}"
                  "ISOSLAB_DATA_DIR=${ISOSLAB_DATA_DIR}")
  # The pattern matches pytest's last line when nothing ran.
  set_tests_properties(SourceReference.${part} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900
                       LABELS source_tests SKIP_REGULAR_EXPRESSION "(^|\n)[0-9]+ skipped in ")
endforeach()

isoslab_add_gtest(isoslab_sink_tests
  SOURCES sink_format_test.cpp sink_failure_test.cpp sink_index_test.cpp sink_output_test.cpp
          sink_readers.cpp
  LIBRARIES Isoslab::IO)

find_package(PNG REQUIRED)
isoslab_add_gtest(isoslab_io_interface_tests
  SOURCES chain_ends_test.cpp format_table_test.cpp picture_url_test.cpp struct_size_test.cpp
  LIBRARIES Isoslab::IO PNG::PNG)

add_subdirectory(distance)

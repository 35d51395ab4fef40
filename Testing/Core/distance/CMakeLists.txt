add_library(isoslab_distance_support STATIC fields.cpp)
isoslab_target_defaults(isoslab_distance_support)
target_compile_options(isoslab_distance_support PRIVATE -O1)
target_include_directories(isoslab_distance_support PRIVATE "${PROJECT_SOURCE_DIR}/Testing")
target_link_libraries(isoslab_distance_support PUBLIC isoslab_test_support isoslab)

isoslab_add_gtest(isoslab_distance_tests
  SOURCES errors_test.cpp mesh_test.cpp same_field_test.cpp
          solid_test.cpp values_test.cpp
  LIBRARIES isoslab_distance_support)

isoslab_add_gtest(isoslab_distance_fault_tests
  SOURCES fault_test.cpp LIBRARIES isoslab_distance_support)
isoslab_use_faulty_opencl(isoslab_distance_fault_tests)

isoslab_add_oclgrind_test(Distance isoslab_distance_tests)

# Python cannot load a library that was built with a sanitizer.
if(TARGET isoslab_python AND NOT ISOSLAB_SANITIZE)
  isoslab_add_pytest(Distance.AgreesWithSciPyAndFastMarching test_peers.py
    "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}" "ISOSLAB_DATA_DIR=${ISOSLAB_DATA_DIR}")
endif()

if(NOT TARGET Isoslab::Filters)
  return()
endif()

set(vtk_modules VTK::FiltersCore VTK::FiltersHyperTree VTK::IOImage
                VTK::IOLegacy VTK::IOXML)
foreach(module ${vtk_modules})
  if(NOT TARGET ${module})
    message(STATUS "Isoslab: no ${module}, so no tests of the VTK classes")
    return()
  endif()
endforeach()

add_library(filters_test_support STATIC grids.cxx support.cxx)
isoslab_target_defaults(filters_test_support)
target_link_libraries(filters_test_support
  PUBLIC Isoslab::Filters Isoslab::Core GTest::gtest ${vtk_modules})

isoslab_add_gtest(filters_test
  SOURCES attributes_test.cxx blocks_test.cxx failure_test.cxx file_test.cxx grids_test.cxx
          memory_test.cxx other_cells_test.cxx real_data_test.cxx streaming_test.cxx
          surface_test.cxx unstructured_test.cxx
  LIBRARIES filters_test_support)
target_compile_definitions(filters_test PRIVATE CMAKE_COMMAND="${CMAKE_COMMAND}")

# A program of its own, since these readers bring many libraries along.
if(TARGET VTK::IOEnSight AND TARGET VTK::IOExodus AND TARGET VTK::IOParallel)
  isoslab_add_gtest(filters_meshes_test SOURCES real_meshes_test.cxx
    LIBRARIES filters_test_support VTK::IOEnSight VTK::IOExodus VTK::IOParallel)
else()
  message(STATUS "Isoslab: no EnSight, Exodus or PLOT3D reader, so no tests on real meshes")
endif()

# Drivers load once in a process, so the tests with a mock driver have a program of their own.
isoslab_add_gtest(filters_fault_test SOURCES device_fault_test.cxx LIBRARIES filters_test_support)
add_dependencies(filters_fault_test isoslab_faulty_opencl)
target_compile_definitions(filters_fault_test PRIVATE
  FAULTY_OPENCL="$<TARGET_FILE:isoslab_faulty_opencl>")

isoslab_include_parts()

# Programs that were not built with a sanitizer cannot load libraries that were.
if(ISOSLAB_SANITIZE)
  return()
endif()

# What follows uses the project as a user would: installed, and from a folder of its own.
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix")
set(ISOSLAB_TEST_PREFIX "${prefix}" PARENT_SCOPE)
add_test(NAME Installed.Install
  COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
add_test(NAME Installed.Remove COMMAND "${CMAKE_COMMAND}" -E rm -rf "${prefix}" example)
set_tests_properties(Installed.Install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(Installed.Remove PROPERTIES FIXTURES_CLEANUP installed)

add_test(NAME Installed.CxxExample
  COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${PROJECT_SOURCE_DIR}/Examples/Cxx" example
          --build-generator "${CMAKE_GENERATOR}"
          --build-options "-DCMAKE_PREFIX_PATH=${prefix}"
                          "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
                          "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}"
          --test-command contour_volume "${PROJECT_SOURCE_DIR}/Data/ball.nrrd" 75.5)
set_tests_properties(Installed.CxxExample PROPERTIES FIXTURES_REQUIRED installed
  PASS_REGULAR_EXPRESSION "414 points and 824 triangles on cpu")

if(ISOSLAB_VTK_PYTHON_DIR)
  find_program(ISOSLAB_VTK_INTERPRETER NAMES pvpython vtkpython python3 NAMES_PER_DIR
    HINTS "${VTK_PREFIX_PATH}/bin" DOC "A Python that has this build's VTK")
  add_test(NAME Installed.PythonWrapping
    COMMAND "${ISOSLAB_VTK_INTERPRETER}" "${CMAKE_CURRENT_SOURCE_DIR}/wrapping_test.py")
  set_tests_properties(Installed.PythonWrapping PROPERTIES FIXTURES_REQUIRED installed
    ENVIRONMENT "PYTHONPATH=${prefix}/${ISOSLAB_VTK_PYTHON_DIR}")
endif()

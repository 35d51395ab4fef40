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
isoslab_use_faulty_opencl(filters_fault_test)

add_subdirectory(prepare)

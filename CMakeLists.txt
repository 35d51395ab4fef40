cmake_minimum_required(VERSION 3.21)
project(Isoslab VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/CMake")
include(GNUInstallDirs)
include(IsoslabOptions)

add_subdirectory(Kernels)
add_subdirectory(IO)
add_subdirectory(Tools)
if(ISOSLAB_VTK)
  include(IsoslabVTK)
endif()

if(ISOSLAB_TESTS)
  enable_testing()
  add_subdirectory(Testing)
endif()

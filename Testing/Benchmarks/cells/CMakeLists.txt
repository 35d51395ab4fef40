if(TARGET Isoslab::Filters)
  add_executable(isoslab_cell_benchmark unstructured.cpp)
  isoslab_target_defaults(isoslab_cell_benchmark)
  target_link_libraries(isoslab_cell_benchmark PRIVATE Isoslab::Filters Isoslab::Core VTK::FiltersCore)
  add_test(NAME benchmark.cells COMMAND isoslab_cell_benchmark --cubes 30 --runs 1 --devices cpu)
endif()

if(ISOSLAB_NVCC AND ISOSLAB_CUDA_INCLUDE_DIR)
  find_library(ISOSLAB_CUDA_RUNTIME cudart_static HINTS "${ISOSLAB_CUDA_INCLUDE_DIR}/.."
               PATH_SUFFIXES lib64 lib)
endif()
if(ISOSLAB_CUDA AND ISOSLAB_CUDA_RUNTIME)
  # CUB is slow to compile, so a build for all GPUs makes this benchmark for one and its successors.
  string(REGEX REPLACE "^all.*" sm_90 arch "${ISOSLAB_CUDA_ARCH}")
  add_custom_command(OUTPUT schemes.o DEPENDS schemes.cu DEPFILE schemes.d VERBATIM
    COMMAND "${ISOSLAB_NVCC}" -c -O2 -std=c++17 -arch=${arch} --fmad=false -Xcompiler=-fPIC
            -I "${PROJECT_SOURCE_DIR}/Kernels" -I "${PROJECT_SOURCE_DIR}/Kernels/include"
            -MD -MF schemes.d -o schemes.o "${CMAKE_CURRENT_SOURCE_DIR}/schemes.cu")
  add_executable(isoslab_cell_schemes schemes.o)
  set_target_properties(isoslab_cell_schemes PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(isoslab_cell_schemes PRIVATE isoslab_objects "${ISOSLAB_CUDA_RUNTIME}" rt)
endif()

include(IsoslabGpuPrograms)
set(ISOSLAB_HAS_CUDA ${ISOSLAB_HAS_CUDA} PARENT_SCOPE)
find_package(Threads REQUIRED)
find_path(ISOSLAB_OPENCL_INCLUDE_DIR CL/cl.h HINTS ${ISOSLAB_CUDA_INCLUDE_DIR})
if(NOT ISOSLAB_OPENCL_INCLUDE_DIR)
  message(FATAL_ERROR "Isoslab needs the OpenCL headers (Debian: opencl-c-headers)")
endif()

# The platform, the thread team and the error type. The core, the files' library and the command
# each link a hidden copy.
add_library(isoslab_base STATIC)
isoslab_target_defaults(isoslab_base)
set_target_properties(isoslab_base PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(isoslab_base PUBLIC include .)
target_link_libraries(isoslab_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# Tests of the core's insides link these objects directly.
add_library(isoslab_objects OBJECT programs.c)
isoslab_target_defaults(isoslab_objects)
isoslab_add_gpu_program(isoslab_objects probe runtime/probe.h)
add_subdirectory(platform)
add_subdirectory(runtime)
add_subdirectory(volume)
add_subdirectory(average)
add_subdirectory(cells)
add_subdirectory(check)
add_subdirectory(contour)
add_subdirectory(depth)
add_subdirectory(distance)
add_subdirectory(draw)
add_subdirectory(finish)
add_subdirectory(flow)
add_subdirectory(grid)
add_subdirectory(labels)
add_subdirectory(measure)
add_subdirectory(mesh)
add_subdirectory(paths)
add_subdirectory(picture)
add_subdirectory(prepare)
add_subdirectory(simplify)
add_subdirectory(thickness)
add_subdirectory(pipeline)
isoslab_add_gpu_program(isoslab_objects average average/kernels.h)
isoslab_add_gpu_program(isoslab_objects cells cells/kernels.h)
isoslab_add_gpu_program(isoslab_objects contour contour/kernels.h)
isoslab_add_gpu_program(isoslab_objects depth depth/sweep.h)
isoslab_add_gpu_program(isoslab_objects distance distance/kernels.h)
isoslab_add_gpu_program(isoslab_objects draw draw/kernels.h)
isoslab_add_gpu_program(isoslab_objects flow flow/kernels.h)
isoslab_add_gpu_program(isoslab_objects measure measure/kernels.h)
isoslab_add_gpu_program(isoslab_objects prepare prepare/kernels.h)
isoslab_add_gpu_program(isoslab_objects simplify simplify/kernels.h)
isoslab_add_gpu_program(isoslab_objects smooth finish/kernels.h)
isoslab_add_gpu_program(isoslab_objects thickness thickness/kernels.h)
set_target_properties(isoslab_objects PROPERTIES C_VISIBILITY_PRESET hidden)
# What differs between builds is set for single files, so that ccache serves all others.
set_source_files_properties(runtime/opencl.c PROPERTIES
  INCLUDE_DIRECTORIES "${ISOSLAB_OPENCL_INCLUDE_DIR}")
# Without errno and traps, square roots and selections vectorise. Results are the same.
target_compile_options(isoslab_objects PRIVATE -fno-math-errno -fno-trapping-math)
target_link_libraries(isoslab_objects PUBLIC isoslab_base)
if(ISOSLAB_HAS_CUDA)
  target_sources(isoslab_objects PRIVATE runtime/cuda.c)
  set_source_files_properties(runtime/devices.c PROPERTIES COMPILE_DEFINITIONS ISOSLAB_WITH_CUDA)
  set_source_files_properties(runtime/cuda.c PROPERTIES
    COMPILE_OPTIONS "-isystem;${ISOSLAB_CUDA_INCLUDE_DIR}"
    COMPILE_DEFINITIONS "ISOSLAB_CUDA_ARCHITECTURES=${ISOSLAB_CUDA_CAPABILITIES}")
endif()

add_library(isoslab SHARED $<TARGET_OBJECTS:isoslab_objects>)
add_library(Isoslab::Core ALIAS isoslab)
target_include_directories(isoslab PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(isoslab PRIVATE isoslab_base)
# Meshes may outlive the plugin that made them, and isoslab_free() must still be there.
target_link_options(isoslab PRIVATE -Wl,-z,nodelete)

isoslab_install_library(isoslab Core)

# The library looks for this program in its own folder.
add_executable(isoslab-try-driver check/main.c check/trials.c)
isoslab_target_defaults(isoslab-try-driver)
target_link_libraries(isoslab-try-driver PRIVATE isoslab isoslab_base)
set_target_properties(isoslab-try-driver PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:isoslab>" INSTALL_RPATH "$ORIGIN")
install(TARGETS isoslab-try-driver RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})

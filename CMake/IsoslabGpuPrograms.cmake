# Builds kernel headers into the library: as text for OpenCL, and as a fat binary for CUDA.
# Only nvcc and cuda.h are used, and nothing of CUDA is linked.

set(ISOSLAB_CUDA_ARCH all-major CACHE STRING "GPUs to compile for, as for nvcc -arch=")
set(ISOSLAB_HAS_CUDA OFF)
if(ISOSLAB_CUDA)
  find_program(ISOSLAB_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH /usr/local/cuda
               PATH_SUFFIXES bin)
  if(ISOSLAB_NVCC)
    file(REAL_PATH "${ISOSLAB_NVCC}" nvcc)
    get_filename_component(nvcc_folder "${nvcc}" DIRECTORY)
    find_path(ISOSLAB_CUDA_INCLUDE_DIR cuda.h HINTS "${nvcc_folder}/.." /usr/local/cuda
              PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
  endif()
  if(ISOSLAB_NVCC AND ISOSLAB_CUDA_INCLUDE_DIR)
    set(ISOSLAB_HAS_CUDA ON)
  elseif(NOT ISOSLAB_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "ISOSLAB_CUDA is ON, but nvcc and cuda.h were not found")
  endif()
endif()
if(ISOSLAB_HAS_CUDA)
  # The compute capabilities that ISOSLAB_CUDA_ARCH stands for, such as "75,80,90".
  execute_process(COMMAND "${ISOSLAB_NVCC}" --dryrun -x cu -fatbin -arch=${ISOSLAB_CUDA_ARCH} none.cu
                  OUTPUT_VARIABLE steps ERROR_VARIABLE steps)
  string(REGEX MATCHALL "__CUDA_ARCH__=[0-9]+" capabilities "${steps}")
  if(NOT capabilities)
    message(FATAL_ERROR "nvcc does not take -arch=${ISOSLAB_CUDA_ARCH}: ${steps}")
  endif()
  list(TRANSFORM capabilities REPLACE "__CUDA_ARCH__=([0-9]+)0" "\\1")
  list(REMOVE_DUPLICATES capabilities)
  list(SORT capabilities COMPARE NATURAL)
  list(JOIN capabilities "," ISOSLAB_CUDA_CAPABILITIES)
endif()
message(STATUS "Isoslab: CUDA back end: ${ISOSLAB_HAS_CUDA}")

# The project headers that `header` includes, directly or not, and itself.
function(isoslab_included_headers header result)
  set(found "")
  set(pending "${header}")
  while(pending)
    list(POP_FRONT pending next)
    if(NOT next IN_LIST found)
      list(APPEND found "${next}")
      file(STRINGS "${CMAKE_CURRENT_SOURCE_DIR}/${next}" lines REGEX "^#include \"")
      list(TRANSFORM lines REPLACE "^#include \"([^\"]+)\".*" "\\1")
      list(APPEND pending ${lines})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Defines `const isoslab_program isoslab_<name>_program` in the target.
function(isoslab_add_gpu_program target name header)
  isoslab_included_headers("${header}" inputs)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_program.c")
  set(image "")
  if(ISOSLAB_HAS_CUDA)
    set(image "${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin")
    add_custom_command(OUTPUT "${image}" DEPENDS ${inputs} VERBATIM COMMAND_EXPAND_LISTS
      COMMAND "${ISOSLAB_NVCC}" -x cu -fatbin -arch=${ISOSLAB_CUDA_ARCH} --fmad=false
              -Wno-deprecated-gpu-targets -Xfatbin=-compress-all
              "$<$<BOOL:${ISOSLAB_WERROR}>:-Werror;all-warnings>" -I "${CMAKE_CURRENT_SOURCE_DIR}"
              -o "${image}" "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
  endif()
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/IsoslabEmbedProgram.cmake")
  add_custom_command(OUTPUT "${source}" DEPENDS ${inputs} ${image} "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}"
            "-DHEADER=${header}" "-DIMAGE=${image}" "-DOUTPUT=${source}" -P "${script}")
  target_sources(${target} PRIVATE "${source}")
endfunction()

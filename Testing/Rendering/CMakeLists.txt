if(NOT TARGET Isoslab::Rendering OR NOT ISOSLAB_VTK_INTERPRETER)
  return()
endif()

find_program(ISOSLAB_XVFB_RUN xvfb-run)
add_test(NAME Rendering.Mapper COMMAND "${ISOSLAB_XVFB_RUN}" -a -s "-noreset -screen 0 1024x768x24"
  "${ISOSLAB_VTK_INTERPRETER}" "${CMAKE_CURRENT_SOURCE_DIR}/mapper_test.py")
# A VTK may bring its own Mesa, and two versions that share a cache at one time crash each other.
set(environment "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_VTK_PYTHON_DIR}"
  PYTHONDONTWRITEBYTECODE=1 "MESA_SHADER_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}")
set_tests_properties(Rendering.Mapper PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
if(NOT ISOSLAB_XVFB_RUN)
  set_tests_properties(Rendering.Mapper PROPERTIES DISABLED ON)
endif()

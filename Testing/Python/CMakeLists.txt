# Python cannot load a library that was built with a sanitizer.
if(NOT TARGET isoslab_python OR ISOSLAB_SANITIZE)
  return()
endif()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE "test_(.+)[.]py" "python.\\1" name "${script}")
  isoslab_add_pytest(${name} ${script} "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}"
                     "ISOSLAB_DATA_DIR=${ISOSLAB_DATA_DIR}")
endforeach()

# Each front end against Options/declaration.py.
set(path "PYTHONPATH=${PROJECT_SOURCE_DIR}/Options")
isoslab_add_pytest(Options.Generated test_generated.py "${path}")
isoslab_add_pytest(Options.Command test_command.py "${path}:${PROJECT_SOURCE_DIR}/Testing/Command"
  "ISOSLAB_COMMAND=$<TARGET_FILE:isoslab_command>")

# Python cannot load a library that was built with a sanitizer.
if(TARGET isoslab_python AND NOT ISOSLAB_SANITIZE)
  isoslab_add_pytest(Options.Python test_python.py
    "${path}:${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}")
endif()
if(ISOSLAB_VTK_PYTHON_DIR AND ISOSLAB_PLUGIN_DIR AND NOT ISOSLAB_SANITIZE)
  add_test(NAME Options.VTK
    COMMAND "${ISOSLAB_PVPYTHON}" --dr "${CMAKE_CURRENT_SOURCE_DIR}/vtk_test.py")
  set_tests_properties(Options.VTK PROPERTIES LABELS paraview ENVIRONMENT
    "${path}:${PROJECT_BINARY_DIR}/${ISOSLAB_VTK_PYTHON_DIR};PYTHONDONTWRITEBYTECODE=1")
endif()

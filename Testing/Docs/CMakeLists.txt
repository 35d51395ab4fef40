# The examples use every part, so they run only where all is built and installed.
get_target_property(launcher isoslab_command ISOSLAB_LAUNCHER)
if(NOT ISOSLAB_TEST_PREFIX OR NOT ISOSLAB_PLUGIN_DIR OR NOT ISOSLAB_VTK_PYTHON_DIR OR NOT launcher)
  message(STATUS "Isoslab: without ParaView, its Python and MPI, the docs' examples are not run")
  return()
endif()

set(prefix "${ISOSLAB_TEST_PREFIX}")
set(helpers "${PROJECT_SOURCE_DIR}/Testing/Command")
isoslab_add_pytest(Docs.Examples examples_test.py "ISOSLAB_PREFIX=${prefix}"
  "ISOSLAB_COMMAND=${prefix}/bin/isoslab"
  "PVPYTHON=${ISOSLAB_PVPYTHON}" "PV_PLUGIN_PATH=${prefix}/${ISOSLAB_PLUGIN_DIR}"
  "PYTHONPATH=${prefix}/${ISOSLAB_VTK_PYTHON_DIR}:${prefix}/${ISOSLAB_PYTHON_DIR}:${helpers}")
set_tests_properties(Docs.Examples PROPERTIES FIXTURES_REQUIRED installed)

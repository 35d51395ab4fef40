if(TARGET isoslab_python)
  list(APPEND environment
    "ISOSLAB_SCRIPT_PLUGIN=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}/isoslab/paraview/IsoslabScript.xml")
  isoslab_add_pvpython_test(script Alone)
  isoslab_add_pvpython_test(script BesideTheCompiledPlugin)
  isoslab_add_pvpython_test(script Parallel NEEDS PARAVIEW_USE_MPI ISOSLAB_MPIEXEC)
  isoslab_add_pvpython_test(script Menus NEEDS ISOSLAB_PARAVIEW ISOSLAB_XVFB_RUN)
endif()

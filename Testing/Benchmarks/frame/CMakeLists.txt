# ParaView's programs cannot load libraries that were built with a sanitizer.
if(TARGET Isoslab::Surface AND NOT ISOSLAB_SANITIZE)
  find_program(ISOSLAB_PVPYTHON pvpython HINTS "${ParaView_PREFIX_PATH}/bin")
  find_program(ISOSLAB_XVFB_RUN xvfb-run)
  if(ISOSLAB_PVPYTHON AND ISOSLAB_XVFB_RUN)
    # Without -noreset, the X server may be restarting when pvpython connects a second time.
    add_test(NAME benchmark.frame
      COMMAND "${ISOSLAB_XVFB_RUN}" -a -s "-noreset -screen 0 1024x768x24"
              "${ISOSLAB_PVPYTHON}" --dr "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_frame.py"
              "${PROJECT_BINARY_DIR}/${ISOSLAB_PLUGIN_DIR}/Isoslab.so"
              --cases tiny --size 200 150 --runs 1 --peer-runs 1 --translucent --volume-mapper)
    set_tests_properties(benchmark.frame PROPERTIES ENVIRONMENT
      "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR};PYTHONDONTWRITEBYTECODE=1")
  endif()
endif()

# ParaView's programs cannot load libraries that were built with a sanitizer.
if(ISOSLAB_PLUGIN_DIR AND NOT ISOSLAB_SANITIZE)
  find_program(ISOSLAB_PVPYTHON pvpython HINTS "${ParaView_PREFIX_PATH}/bin")
  find_program(ISOSLAB_XVFB_RUN xvfb-run)
  if(ISOSLAB_PVPYTHON AND ISOSLAB_XVFB_RUN)
    # Without -noreset, the X server may be restarting when pvpython connects a second time.
    add_test(NAME benchmark.frame
      COMMAND "${ISOSLAB_XVFB_RUN}" -a -s "-noreset -screen 0 1024x768x24"
              "${ISOSLAB_PVPYTHON}" --dr "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_frame.py"
              "${PROJECT_BINARY_DIR}/${ISOSLAB_PLUGIN_DIR}/Isoslab.so" --side 32 --runs 1)
  endif()
endif()

target_sources(isoslab_objects PRIVATE "${CMAKE_CURRENT_LIST_DIR}/fit.c")

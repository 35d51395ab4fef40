foreach(name paths phases tortuosity wall)
  target_sources(isoslab_objects PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
endforeach()

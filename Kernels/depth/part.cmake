foreach(name brightness conveyor cpu deliver depth gpu host job optics pipeline reference)
  target_sources(isoslab_objects PRIVATE depth/${name}.c)
endforeach()
isoslab_add_gpu_program(isoslab_objects depth depth/sweep.h)

foreach(case Pipeline Frog)
  isoslab_add_pvpython_test(prepare ${case})
endforeach()

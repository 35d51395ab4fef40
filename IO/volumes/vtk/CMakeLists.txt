target_sources(isoslab_io PRIVATE legacy.c vtk_image.c)
if(with_EXPAT)
  target_sources(isoslab_io PRIVATE vti.c vti_data.c vti_xml.c)
endif()

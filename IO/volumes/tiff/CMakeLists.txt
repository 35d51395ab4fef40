target_sources(isoslab_io PRIVATE
  imagej.c
  tiff.c
  tiff_axes.c
  tiff_decode.c
  tiff_file.c
  tiff_page.c
  tiff_resolution.c
  tiff_shaped.c
  tiff_tags.c
  tiff_volume.c)
if(with_EXPAT)
  target_sources(isoslab_io PRIVATE ome.c ome_xml.c)
endif()

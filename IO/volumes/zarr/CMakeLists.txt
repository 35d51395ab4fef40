target_sources(isoslab_io PRIVATE
  zarr_array.c
  zarr_axes.c
  zarr_chunks.c
  zarr_codecs.c
  zarr_node.c
  zarr_reading.c
  zarr_store.c
  zarr_survey.c)

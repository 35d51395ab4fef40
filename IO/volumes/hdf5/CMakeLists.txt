target_sources(isoslab_io PRIVATE
  hdf5_dataset.c
  hdf5_filters.c
  hdf5_geometry.c
  hdf5_inflater.c
  hdf5_storage.c
  hdf5_unwritten.c)

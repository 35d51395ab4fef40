target_sources(isoslab_io PRIVATE
  amira.c
  block_codecs.c
  bmp.c
  companions.c
  conversion.c
  ct_headers.c
  detection.c
  file_start.c
  fingerprint.c
  geometry.c
  locate.c
  metaimage.c
  mrc.c
  npy.c
  nrrd.c
  picture.c
  picture_stack.c
  png.c
  raw.c
  reading.c
  region.c
  skyscan_log.c
  slice_numbers.c
  source.c
  stack_names.c
  stored_array.c
  stream.c
  stream_compressed.c
  stream_text.c
  text_header.c
  text_header_files.c
  unwritten.c
  voxel_size.c)
add_subdirectory(dicom)
add_subdirectory(fields)
add_subdirectory(vtk)
add_subdirectory(zarr)
if(with_JPEG)
  target_sources(isoslab_io PRIVATE jpeg.c)
endif()
if(with_NIFTI)
  target_sources(isoslab_io PRIVATE nifti.c)
endif()
if(with_TIFF)
  add_subdirectory(tiff)
endif()
if(with_HDF5 OR with_NETCDF)
  target_sources(isoslab_io PRIVATE container.c container_blocks.c)
endif()
if(with_HDF5)
  add_subdirectory(hdf5)
endif()
if(with_NETCDF)
  add_subdirectory(netcdf)
endif()

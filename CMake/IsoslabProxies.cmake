# What the compiled plugin and the script plugin share.

# The files of Plugin/ that declare filters and readers.
set(ISOSLAB_PROXIES Contour Distance Flow Measure Prepare Readers Simplify Slice WireScan)

# Completes the generated XML of those names in the current build folder, and lists it in `files`.
function(isoslab_configure_proxies files)
  set(FileExtensions "bmp png tif tiff btf tf8 raw mha mhd nrrd nhdr h5 hdf5 nc nc4")
  string(APPEND FileExtensions " jpg jpeg dcm ima nii nii.gz mrc map map.gz ccp4 rec npy am"
                               " vti pvti vtk vgi xtekct pcr vol")
  string(TOUPPER "${FileExtensions}" upper_case)
  string(APPEND FileExtensions " ${upper_case}")
  set(paths)
  foreach(name ${ARGN})
    configure_file("${ISOSLAB_GENERATED_DIR}/${name}.xml" Isoslab${name}.xml @ONLY)
    list(APPEND paths "${CMAKE_CURRENT_BINARY_DIR}/Isoslab${name}.xml")
  endforeach()
  set(${files} ${paths} PARENT_SCOPE)
endfunction()

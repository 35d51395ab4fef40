# Entered by paraview_plugin_build(); see CMake/IsoslabVTK.cmake.

# Shared properties are pasted in: inherited ones would come first in the panel.
foreach(fragment ContourProperties FileProperties)
  file(READ ${fragment}.xml ${fragment})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fragment}.xml)
endforeach()
set(FileExtensions "bmp png tif tiff btf tf8 raw mha mhd nrrd nhdr h5 hdf5 nc nc4")
string(TOUPPER "${FileExtensions}" upper_case)
string(APPEND FileExtensions " ${upper_case}")

set(xml_files)
foreach(name Contour Readers)
  configure_file(${name}.xml.in Isoslab${name}.xml @ONLY)
  list(APPEND xml_files "${CMAKE_CURRENT_BINARY_DIR}/Isoslab${name}.xml")
endforeach()

# The help pages would need Qt's tools; the same text shows as tooltips and in Python's help().
paraview_add_plugin(Isoslab
  VERSION "${PROJECT_VERSION}"
  REQUIRED_ON_SERVER
  MODULES Isoslab::Filters
  SERVER_MANAGER_XML ${xml_files}
  XML_DOCUMENTATION OFF)

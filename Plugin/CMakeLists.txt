# Entered by paraview_plugin_build(); see CMake/IsoslabVTK.cmake.

# Shared properties are pasted in: inherited ones would come first in the panel.
file(GLOB fragments CONFIGURE_DEPENDS *Properties.xml)
foreach(fragment ${fragments})
  get_filename_component(name "${fragment}" NAME_WE)
  file(READ "${fragment}" ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${fragment}")
endforeach()
string(CONFIGURE "${ContourProperties}" ContourProperties @ONLY)
set(FileExtensions "bmp png tif tiff btf tf8 raw mha mhd nrrd nhdr h5 hdf5 nc nc4")
string(TOUPPER "${FileExtensions}" upper_case)
string(APPEND FileExtensions " ${upper_case}")

set(xml_files)
file(GLOB templates CONFIGURE_DEPENDS *.xml.in)
foreach(template ${templates})
  get_filename_component(name "${template}" NAME_WE)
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

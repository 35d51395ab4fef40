# Entered by paraview_plugin_build(); see CMake/IsoslabVTK.cmake.

set(FileExtensions "bmp png tif tiff btf tf8 raw mha mhd nrrd nhdr h5 hdf5 nc nc4")
string(TOUPPER "${FileExtensions}" upper_case)
string(APPEND FileExtensions " ${upper_case}")

# A client makes each representation too, so it needs the plugin that has one.
set(surface_xml)
set(surface_arguments)
if(TARGET Isoslab::Surface)
  set(surface_xml Surface)
  set(surface_arguments Isoslab::Surface REQUIRED_ON_CLIENT)
endif()

set(xml_files)
foreach(name Contour Distance Measure Prepare Readers Settings Slice WireScan ${surface_xml})
  configure_file("${ISOSLAB_GENERATED_DIR}/${name}.xml" Isoslab${name}.xml @ONLY)
  list(APPEND xml_files "${CMAKE_CURRENT_BINARY_DIR}/Isoslab${name}.xml")
endforeach()

# The help pages would need Qt's tools; the same text shows as tooltips and in Python's help().
paraview_add_plugin(Isoslab
  VERSION "${PROJECT_VERSION}"
  REQUIRED_ON_SERVER
  MODULES Isoslab::Filters ${surface_arguments}
  SERVER_MANAGER_XML ${xml_files}
  SOURCES LoadPanels.cxx SavedSettings.cxx SolidColors.cxx
  EXTRA_INCLUDES Startup.h
  INITIALIZERS isoslab_plugin::ApplySavedSettings isoslab_plugin::LoadPanels
    isoslab_plugin::PreferSolidColors
  XML_DOCUMENTATION OFF)
target_include_directories(Isoslab PRIVATE .)
target_link_libraries(Isoslab PRIVATE ParaView::RemotingServerManager)

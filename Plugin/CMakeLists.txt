# Entered by paraview_plugin_build(); see CMake/IsoslabVTK.cmake.

set(surface_xml)
set(surface_module)
set(surface_source)
set(surface_initializer)
if(TARGET Isoslab::Surface)
  set(surface_xml Surface)
  set(surface_module Isoslab::Surface)
  set(surface_source OfferSurface.cxx)
  set(surface_initializer isoslab_plugin::OfferSurface)
  file(READ "${ISOSLAB_GENERATED_DIR}/SurfaceEntries.xml" entries)
  file(CONFIGURE OUTPUT SurfaceEntries.h @ONLY
    CONTENT "constexpr const char *SurfaceEntries = R\"xml(@entries@)xml\";\n")
endif()

include(IsoslabProxies)
isoslab_configure_proxies(xml_files ${ISOSLAB_PROXIES} Settings ${surface_xml})

# The help pages would need Qt's tools; the same text shows as tooltips and in Python's help().
paraview_add_plugin(Isoslab
  VERSION "${PROJECT_VERSION}"
  REQUIRED_ON_SERVER
  MODULES Isoslab::Filters ${surface_module}
  SERVER_MANAGER_XML ${xml_files}
  SOURCES LoadPanels.cxx SavedSettings.cxx SolidColors.cxx ${surface_source}
  EXTRA_INCLUDES Startup.h
  INITIALIZERS isoslab_plugin::ApplySavedSettings isoslab_plugin::LoadPanels
    isoslab_plugin::PreferSolidColors ${surface_initializer}
  XML_DOCUMENTATION OFF)
target_include_directories(Isoslab PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(Isoslab PRIVATE ParaView::RemotingServerManager)

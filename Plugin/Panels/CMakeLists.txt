# What needs Qt. It is a plugin of its own, so that servers and scripts never load Qt.

paraview_plugin_add_property_widget(KIND WIDGET TYPE isoslab_isovalues
  CLASS_NAME pqIsoslabIsovalues INTERFACES interfaces SOURCES sources)

paraview_add_plugin(IsoslabPanels
  VERSION "${PROJECT_VERSION}"
  UI_INTERFACES ${interfaces}
  UI_RESOURCES IsoslabPanels.qrc
  SOURCES ${sources} SliderScale.cxx pqIsoslabIsovalues.cxx)
target_include_directories(IsoslabPanels PRIVATE .)

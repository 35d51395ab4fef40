// What the plugin does when it is loaded, beside declaring its proxies.
#ifndef isoslab_plugin_Startup_h
#define isoslab_plugin_Startup_h

namespace isoslab_plugin {

/// ParaView makes a plugin's settings only when a session starts, or in the GUI. This has them made
/// at the end of a script's LoadPlugin() too.
void ApplySavedSettings();

/// In a program that has Qt, loads the plugin IsoslabPanels if it lies beside this one.
void LoadPanels();

/// From now on, a source with the hint <SolidUnlessValuesDiffer/> is first shown in a solid colour
/// if ParaView would colour it by an array that has one value throughout.
void PreferSolidColors();

/// Adds Isoslab Surface to the lists of representations. A server waits until its client asks,
/// which one with this plugin does: any other would abort on its first display.
void OfferSurface();

} // namespace isoslab_plugin

#endif

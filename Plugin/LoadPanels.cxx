#include "Startup.h"

#include <vtkDynamicLoader.h>
#include <vtkNew.h>
#include <vtkPVPlugin.h>
#include <vtkPVPluginLoader.h>

#include <filesystem>

extern "C" vtkPVPlugin *pv_plugin_instance();

void isoslab_plugin::LoadPanels() {
  if (!vtkDynamicLoader::GetSymbolAddress(nullptr, "qVersion")) {
    return;
  }
  // A package may have put a link to the plugin where ParaView looks.
  std::error_code error;
  const auto own = std::filesystem::canonical(pv_plugin_instance()->GetFileName(), error);
  const auto panels = own.parent_path().parent_path() / "IsoslabPanels" / "IsoslabPanels.so";
  if (!error && std::filesystem::exists(panels, error)) {
    vtkNew<vtkPVPluginLoader>()->LoadPlugin(panels.c_str());
  }
}

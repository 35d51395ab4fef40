#include "Startup.h"

#include <vtkCallbackCommand.h>
#include <vtkNew.h>
#include <vtkSMParaViewPipelineController.h>
#include <vtkSMPluginManager.h>
#include <vtkSMProxyManager.h>
#include <vtkSMSessionProxyManager.h>

// A client learns the definition from its server, so the side that is loaded last does this.
void isoslab_plugin::ApplySavedSettings() {
  vtkNew<vtkCallbackCommand> observer;
  observer->SetCallback([](vtkObject *, unsigned long, void *, void *) {
    vtkSMSessionProxyManager *proxies =
        vtkSMProxyManager::GetProxyManager()->GetActiveSessionProxyManager();
    if (proxies && proxies->HasDefinition("settings", "IsoslabSettings") &&
        !proxies->GetProxy("settings", "IsoslabSettings")) {
      vtkNew<vtkSMParaViewPipelineController>()->UpdateSettingsProxies(proxies->GetSession());
    }
  });
  vtkSMPluginManager *plugins = vtkSMProxyManager::GetProxyManager()->GetPluginManager();
  plugins->AddObserver(vtkSMPluginManager::LocalPluginLoadedEvent, observer);
  plugins->AddObserver(vtkSMPluginManager::RemotePluginLoadedEvent, observer);
}

#include "Startup.h"
#include "SurfaceEntries.h"

#include <vtkCallbackCommand.h>
#include <vtkNew.h>
#include <vtkPVPlugin.h>
#include <vtkPVPluginLoader.h>
#include <vtkPVServerManagerPluginInterface.h>
#include <vtkProcessModule.h>
#include <vtkSMPluginLoaderProxy.h>
#include <vtkSMPluginManager.h>
#include <vtkSMProxyDefinitionManager.h>
#include <vtkSMProxyManager.h>
#include <vtkSMSessionClient.h>
#include <vtkSMSessionProxyManager.h>
#include <vtkSessionIterator.h>

#include <string_view>

namespace {

constexpr const char *Name = "IsoslabSurface";

// As a plugin of their own, the entries reach every session of a process, also later ones.
class Entries : public vtkPVPlugin, public vtkPVServerManagerPluginInterface {
public:
  const char *GetPluginName() override { return Name; }
  const char *GetPluginVersionString() override { return ""; }
  const char *GetDescription() override { return "Comes with Isoslab, and lists Isoslab Surface."; }
  const char *GetRequiredPlugins() override { return ""; }
  const char *GetEULA() override { return nullptr; }
  bool GetRequiredOnServer() override { return false; }
  bool GetRequiredOnClient() override { return false; }
  void GetXMLs(std::vector<std::string> &xmls) override { xmls.emplace_back(SurfaceEntries); }
  vtkClientServerInterpreterInitializer::InterpreterInitializationCallback
  GetInitializeInterpreterCallback() override {
    return nullptr;
  }
};

bool AddEntries() {
  static Entries entries;
  static const bool areAdded = vtkPVPlugin::ImportPlugin(&entries);
  return areAdded;
}

void AskServer(vtkSMSessionClient &session) {
  vtkSMSessionProxyManager *proxies = session.GetSessionProxyManager();
  vtkSMProxyDefinitionManager *definitions = proxies->GetProxyDefinitionManager();
  if (!definitions->HasDefinition("representations", "IsoslabSurfaceRepresentation")) {
    return;
  }
  const auto loader = vtk::TakeSmartPointer(proxies->NewProxy("misc", "PluginLoader"));
  loader->UpdateVTKObjects();
  vtkSMPluginLoaderProxy::SafeDownCast(loader)->LoadPlugin(Name);
  definitions->SynchronizeDefinitions();
}

void AskServers(vtkObject * /*caller*/, unsigned long /*event*/, void * /*own*/, void * /*data*/) {
  const auto sessions =
      vtk::TakeSmartPointer(vtkProcessModule::GetProcessModule()->NewSessionIterator());
  for (sessions->InitTraversal(); !sessions->IsDoneWithTraversal(); sessions->GoToNextItem()) {
    if (auto *session = vtkSMSessionClient::SafeDownCast(sessions->GetCurrentSession())) {
      AskServer(*session);
    }
  }
}

} // namespace

void isoslab_plugin::OfferSurface() {
  vtkPVPluginLoader::RegisterLoadPluginCallback(
      [](const char *name) { return std::string_view(name) == Name && AddEntries(); });
  const auto type = vtkProcessModule::GetProcessType();
  if (type == vtkProcessModule::PROCESS_SERVER || type == vtkProcessModule::PROCESS_DATA_SERVER ||
      type == vtkProcessModule::PROCESS_RENDER_SERVER) {
    return;
  }
  AddEntries();

  // The connection and the plugin on each side may come in any order.
  vtkNew<vtkCallbackCommand> observer;
  observer->SetCallback(AskServers);
  vtkProcessModule::GetProcessModule()->AddObserver(vtkCommand::ConnectionCreatedEvent, observer);
  vtkSMProxyManager::GetProxyManager()->GetPluginManager()->AddObserver(
      vtkSMPluginManager::PluginLoadedEvent, observer);
}

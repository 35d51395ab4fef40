#include "Startup.h"

#include <vtkCallbackCommand.h>
#include <vtkNew.h>
#include <vtkPVArrayInformation.h>
#include <vtkPVDataInformation.h>
#include <vtkPVXMLElement.h>
#include <vtkSMPropertyHelper.h>
#include <vtkSMProxyManager.h>
#include <vtkSMSourceProxy.h>

#include <string_view>

namespace {

// Show() registers a new display before it gives that a colour map. One that comes from a state or
// from the undo stack has its map already, and is left as the user chose.
void ColorNewDisplay(vtkSMProxy *display) {
  if (!display->GetProperty("ColorArrayName") || !display->GetProperty("LookupTable") ||
      vtkSMPropertyHelper(display, "LookupTable").GetAsProxy()) {
    return;
  }
  const vtkSMPropertyHelper input(display, "Input");
  auto *source = vtkSMSourceProxy::SafeDownCast(input.GetAsProxy());
  vtkPVXMLElement *hints = source ? source->GetHints() : nullptr;
  vtkSMPropertyHelper colors(display, "ColorArrayName");
  const char *name = colors.GetInputArrayNameToProcess();
  if (!hints || !hints->FindNestedElementByName("SolidUnlessValuesDiffer") || !name || !*name) {
    return;
  }
  const int association = colors.GetInputArrayAssociation();
  vtkPVArrayInformation *array =
      source->GetDataInformation(input.GetOutputPort())->GetArrayInformation(name, association);
  if (array && array->GetComponentRange(0)[0] >= array->GetComponentRange(0)[1]) {
    colors.SetInputArrayToProcess(association, "");
  }
}

} // namespace

void isoslab_plugin::PreferSolidColors() {
  vtkNew<vtkCallbackCommand> observer;
  observer->SetCallback([](vtkObject *, unsigned long, void *, void *data) {
    const auto *added = static_cast<const vtkSMProxyManager::RegisteredProxyInformation *>(data);
    if (added->Proxy && added->GroupName &&
        std::string_view(added->GroupName) == "representations") {
      ColorNewDisplay(added->Proxy);
    }
  });
  vtkSMProxyManager::GetProxyManager()->AddObserver(vtkCommand::RegisterEvent, observer);
}

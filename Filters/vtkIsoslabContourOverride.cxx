#include "vtkIsoslabContourOverride.h"

#include "override/KeptFilters.h"
#include "override/StandIn.h"

#include <vtkObjectFactory.h>
#include <vtkOverrideInformation.h>
#include <vtkOverrideInformationCollection.h>
#include <vtkVersion.h>

#include <vector>

using namespace isoslab_vtk;

namespace {

constexpr const char *Overridden = "vtkContourFilter";

class Factory : public vtkObjectFactory {
public:
  static Factory *New() { VTK_STANDARD_NEW_BODY(Factory); }
  const char *GetVTKSourceVersion() override { return VTK_SOURCE_VERSION; }
  const char *GetDescription() override { return "Isoslab"; }

protected:
  Factory() {
    this->RegisterOverride(Overridden, "vtkIsoslabContourStandIn", "Runs on Isoslab", 1,
                           []() -> vtkObject * { return vtkIsoslabContourStandIn::New(); });
  }
};

// The first factory that has an override wins, and VTK may have one for Viskores.
class Registration {
public:
  Registration() {
    // This makes the list of factories, which GetOverrideInformation() takes to be there.
    vtkObjectFactory::GetRegisteredFactories();
    vtkNew<vtkOverrideInformationCollection> overrides;
    vtkObjectFactory::GetOverrideInformation(Overridden, overrides);
    overrides->InitTraversal();
    while (vtkOverrideInformation *other = overrides->GetNextItem()) {
      if (other->GetObjectFactory()->GetEnableFlag(Overridden, other->GetClassOverrideWithName())) {
        this->Rivals.emplace_back(other);
      }
    }
    this->EnableRivals(false);
    vtkObjectFactory::RegisterFactory(this->Own);
  }
  ~Registration() {
    vtkObjectFactory::UnRegisterFactory(this->Own);
    this->EnableRivals(true);
  }

private:
  void EnableRivals(bool isEnabled) {
    for (vtkOverrideInformation *rival : this->Rivals) {
      rival->GetObjectFactory()->SetEnableFlag(isEnabled, Overridden,
                                               rival->GetClassOverrideWithName());
    }
  }

  vtkNew<Factory> Own;
  std::vector<vtkSmartPointer<vtkOverrideInformation>> Rivals;
};

// It also ends when ParaView unloads the plugin, which is before VTK clears its factories.
std::unique_ptr<Registration> registration;
std::string deviceName = "auto";
int deviceMiB = 0;

} // namespace

vtkStandardNewMacro(vtkIsoslabContourOverride);

void vtkIsoslabContourOverride::SetEnabled(bool isEnabled) {
  if (!isEnabled) {
    registration.reset();
    KeptFilters::Get().Clear();
  } else if (!registration) {
    registration = std::make_unique<Registration>();
  }
}

bool vtkIsoslabContourOverride::GetEnabled() {
  return registration != nullptr;
}

void vtkIsoslabContourOverride::SetDevice(const char *device) {
  deviceName = device ? device : "auto";
}

const char *vtkIsoslabContourOverride::GetDevice() {
  return deviceName.c_str();
}

void vtkIsoslabContourOverride::SetDeviceMemoryBudget(int mebibytes) {
  deviceMiB = mebibytes;
}

int vtkIsoslabContourOverride::GetDeviceMemoryBudget() {
  return deviceMiB;
}

int vtkIsoslabContourOverride::GetNumberOfKeptInputs() {
  return KeptFilters::Get().GetCount();
}

void vtkIsoslabContourOverride::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "Enabled: " << GetEnabled() << "\n"
     << indent << "Device: " << deviceName << "\n"
     << indent << "DeviceMemoryBudget: " << deviceMiB << "\n";
}

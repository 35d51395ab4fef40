#include "vtkIsoslabDevice.h"

#include "common/Failure.h"
#include "common/Settings.h"

#include <vtkAlgorithm.h>
#include <vtkStringArray.h>

namespace isoslab_vtk {

Engine::Engine(vtkAlgorithm &owner, char *&device, const int &deviceMiB, const int &hostMiB,
               const bool &profiling)
    : Owner(owner), Device(device), DeviceMiB(deviceMiB), HostMiB(hostMiB), Profiling(profiling),
      Context(NewContext().release()) {
  device = new char[sizeof "auto"]{'a', 'u', 't', 'o'};
}

Engine::~Engine() {
  isoslab_context_destroy(this->Context);
  delete[] this->Device;
}

isoslab_context *Engine::Start() const {
  this->Configure(this->Context);
  isoslab_set_progress(
      this->Context,
      [](void *owner, double fraction) -> int {
        return ReportProgress(*static_cast<vtkAlgorithm *>(owner), fraction);
      },
      &this->Owner);
  return this->Context;
}

void Engine::Configure(isoslab_context *context) const {
  Check(context, isoslab_set_device(context, this->Device));
  isoslab_set_device_budget(context, this->DeviceMiB * MiB);
  isoslab_set_host_budget(context, this->HostMiB * MiB);
  isoslab_set_profiling(context, this->Profiling);
}

vtkTypeUInt64 Engine::GetHostBudgetBytes() const {
  isoslab_set_host_budget(this->Context, this->HostMiB * MiB);
  return isoslab_host_budget(this->Context);
}

vtkStringArray *Engine::GetAvailableDevices() {
  this->AvailableDevices->Reset();
  this->AvailableDevices->InsertNextValue("auto");
  for (size_t i = 0; i < isoslab_device_count(); ++i) {
    this->AvailableDevices->InsertNextValue(isoslab_device_at(i)->name);
  }
  this->AvailableDevices->InsertNextValue("all");
  return this->AvailableDevices;
}

bool Engine::OpenDevices() {
  return Attempt(&this->Owner, [this] {
           this->Configure(this->Context);
           Check(this->Context, isoslab_open_devices(this->Context));
         }) == vtkErrorCode::NoError;
}

void Engine::PrintSelf(ostream &os, vtkIndent indent) const {
  os << indent << "Device: " << (this->Device ? this->Device : "(none)") << "\n"
     << indent << "DeviceMemoryBudget: " << this->DeviceMiB << "\n"
     << indent << "HostMemoryBudget: " << this->HostMiB << "\n"
     << indent << "Profiling: " << this->Profiling << "\n";
}

} // namespace isoslab_vtk

/**
 * @file    vtkIsoslabDevice.h
 * @brief   the properties of every algorithm that runs on one of Isoslab's devices
 *
 * - Device: "auto" (default), "reference", "cpu", "cuda[:N]", "opencl[:N]", a comma-separated list
 *   of named devices, or "all". Only "auto" falls back to another device. Several devices share a
 *   wire scan, or a contour without preparation, components or labels. Other work takes the first.
 * - GetAvailableDevices(): the choices on this machine. The first call loads the GPU drivers.
 * - DeviceMemoryBudget: MiB on each device, the resident volume included. 0 (default) is automatic.
 * - HostMemoryBudget: MiB of working memory, which excludes the output. 0 (default) is automatic.
 * - Profiling: measures each stage for the core's report, which is slower. Off by default.
 * - OpenDevices(): opens the devices and loads the contour's kernels now, not in the next update.
 */
#ifndef vtkIsoslabDevice_h
#define vtkIsoslabDevice_h

#include "vtkIsoslabFiltersModule.h"

#include <vtkIndent.h>
#include <vtkNew.h>
#include <vtkSetGet.h>

class vtkAlgorithm;
class vtkStringArray;
struct isoslab_context;

#ifdef __VTK_WRAP__
#define vtkIsoslabDeviceMembersMacro()
#else

namespace isoslab_vtk {

/// An algorithm's context of the core, which follows the algorithm's properties.
class VTKISOSLABFILTERS_EXPORT Engine {
public:
  /// Sets `device` to "auto", and frees it in the end.
  Engine(vtkAlgorithm &owner, char *&device, const int &deviceMiB, const int &hostMiB,
         const bool &profiling);
  ~Engine();
  Engine(const Engine &) = delete;
  Engine &operator=(const Engine &) = delete;

  isoslab_context *GetContext() const { return this->Context; }
  /// The context, with the properties applied and its progress shown by the owner. May throw.
  isoslab_context *Start() const;
  /// Applies the properties to any context. May throw.
  void Configure(isoslab_context *context) const;
  /// With an automatic budget worked out.
  vtkTypeUInt64 GetHostBudgetBytes() const;

  vtkStringArray *GetAvailableDevices();
  bool OpenDevices();
  void PrintSelf(ostream &os, vtkIndent indent) const;

private:
  vtkAlgorithm &Owner;
  char *&Device;
  const int &DeviceMiB;
  const int &HostMiB;
  const bool &Profiling;
  vtkNew<vtkStringArray> AvailableDevices;
  isoslab_context *Context;
};

} // namespace isoslab_vtk

#define vtkIsoslabDeviceMembersMacro()                                                             \
private:                                                                                           \
  char *Device = nullptr;                                                                          \
  int DeviceMemoryBudget = 0;                                                                      \
  int HostMemoryBudget = 0;                                                                        \
  bool Profiling = false;                                                                          \
                                                                                                   \
protected:                                                                                         \
  isoslab_vtk::Engine Engine{*this, this->Device, this->DeviceMemoryBudget,                        \
                             this->HostMemoryBudget, this->Profiling};

#endif

/// Declares the properties and the member Engine in the public part of a vtkAlgorithm.
#define vtkIsoslabDeviceMacro()                                                                    \
  vtkIsoslabDeviceMembersMacro() public : vtkSetStringMacro(Device);                               \
  vtkGetStringMacro(Device);                                                                       \
  vtkStringArray *GetAvailableDevices() {                                                          \
    return this->Engine.GetAvailableDevices();                                                     \
  }                                                                                                \
  bool OpenDevices() {                                                                             \
    return this->Engine.OpenDevices();                                                             \
  }                                                                                                \
  vtkSetClampMacro(DeviceMemoryBudget, int, 0, VTK_INT_MAX);                                       \
  vtkGetMacro(DeviceMemoryBudget, int);                                                            \
  vtkSetClampMacro(HostMemoryBudget, int, 0, VTK_INT_MAX);                                         \
  vtkGetMacro(HostMemoryBudget, int);                                                              \
  vtkSetMacro(Profiling, bool);                                                                    \
  vtkGetMacro(Profiling, bool);                                                                    \
  vtkBooleanMacro(Profiling, bool)

#endif

#include "vtkIsoslabArrayHandle.h"

#include <vtkCommand.h>
#include <vtkDataArray.h>

#include <map>
#include <mutex>

namespace isoslab_vtk {
namespace {

// VTK never gives out a modification time twice, so a time names one array's contents.
struct Registry {
  std::mutex Mutex;
  std::map<vtkMTimeType, uint64_t> Handles;
};

// It is never destroyed, since arrays may outlive this library's statics.
Registry &TheRegistry() {
  static auto *const registry = new Registry;
  return *registry;
}

// As an observer of the array, it lives exactly as long.
class Entry : public vtkCommand {
public:
  Entry(vtkMTimeType time, uint64_t handle) : Time(time) {
    const std::lock_guard lock(TheRegistry().Mutex);
    TheRegistry().Handles[time] = handle;
  }
  void Execute(vtkObject * /*array*/, unsigned long /*event*/, void * /*data*/) override {}

private:
  ~Entry() override {
    const std::lock_guard lock(TheRegistry().Mutex);
    TheRegistry().Handles.erase(this->Time);
  }

  vtkMTimeType Time;
};

} // namespace

uint64_t HandleOf(vtkDataArray *array) {
  if (!array) {
    return 0;
  }
  Registry &registry = TheRegistry();
  const std::lock_guard lock(registry.Mutex);
  const auto found = registry.Handles.find(array->GetMTime());
  // The core counts its own handles up from 1, and never reaches the highest bit.
  return found != registry.Handles.end() ? found->second : UINT64_C(1) << 63 | array->GetMTime();
}

void SetHandle(vtkDataArray *array, uint64_t handle) {
  if (array && handle) {
    auto *entry = new Entry(array->GetMTime(), handle);
    array->AddObserver(vtkCommand::DeleteEvent, entry);
    entry->Delete();
  }
}

} // namespace isoslab_vtk

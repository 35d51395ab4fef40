#include "input/SharedHandle.h"

#include <map>
#include <mutex>

namespace isoslab_vtk {

SharedHandle HandleFor(const std::vector<uint64_t> &key) {
  static std::mutex mutex;
  static std::map<std::vector<uint64_t>, std::weak_ptr<const isoslab_handle>> handles;
  static size_t sizeAfterPruning = 0;
  const std::lock_guard lock(mutex);
  if (handles.size() > 2 * sizeAfterPruning) {
    for (auto entry = handles.begin(); entry != handles.end();) {
      entry = entry->second.expired() ? handles.erase(entry) : std::next(entry);
    }
    sizeAfterPruning = handles.size();
  }
  SharedHandle handle = handles[key].lock();
  if (!handle) {
    handles[key] = handle = std::make_shared<const isoslab_handle>(isoslab_new_handle());
  }
  return handle;
}

} // namespace isoslab_vtk

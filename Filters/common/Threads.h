// Runs one function on several threads. VTK's own pool is sequential unless the user says
// otherwise.
#ifndef isoslab_vtk_Threads_h
#define isoslab_vtk_Threads_h

#include <future>
#include <vector>

namespace isoslab_vtk {

/// Calls `work` with 0 to count - 1 at once, with 0 on the calling thread. Waits for all of them,
/// also when it passes on the exception of one.
template <typename Work> void RunOnThreads(size_t count, const Work &work) {
  std::vector<std::future<void>> others;
  for (size_t index = 1; index < count; ++index) {
    others.push_back(std::async(std::launch::async, work, index));
  }
  work(size_t{0});
  for (std::future<void> &other : others) {
    other.get();
  }
}

} // namespace isoslab_vtk

#endif

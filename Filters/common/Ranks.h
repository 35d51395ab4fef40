// The processes that share one update of a filter. All call each function together.
#ifndef isoslab_vtk_Ranks_h
#define isoslab_vtk_Ranks_h

#include "common/Extent.h"

#include <functional>
#include <vector>

class vtkInformation;
class vtkMultiProcessController;

namespace isoslab_vtk {

class Ranks {
public:
  /// This process alone.
  Ranks() = default;
  /// The global controller's processes if the request has a piece for each, and else this one.
  explicit Ranks(vtkInformation *outInfo);

  int GetIndex() const { return this->Index; }
  int GetCount() const { return this->Count; }
  /// These ranks for the core, without their slices. The result points to this object.
  isoslab_ranks ForCore() const;

  /// Runs work that does not communicate. If it fails on one rank, all fail with that message.
  void Agree(const std::function<void()> &work) const;
  /// The lowest rank on which `condition` holds, or GetCount().
  int FirstWith(bool condition) const;
  void Broadcast(void *data, size_t size, int from) const;
  /// Replaces each value by its sum over all ranks.
  isoslab_status Sum(int64_t *values, size_t count) const;
  /// Everyone's values, in the order of the ranks.
  std::vector<double> Concatenate(std::vector<double> values) const;
  /// Appends the other ranks' values to those of the first, in their order, and frees the others'.
  template <typename Value> void GatherToFirst(std::vector<Value> &values) const {
    this->GatherBytes(values.data(), values.size() * sizeof(Value), [&](size_t size) {
      values.resize(size / sizeof(Value));
      return static_cast<void *>(values.data());
    });
    if (this->Index > 0) {
      values = std::vector<Value>();
    }
  }

  /// Fills the box `wanted` at `to` from the boxes that the ranks hold. Each gives its `held` part
  /// of the box `stored` at `from`. `to` may be `from`. Fails if no rank holds some sample.
  void Redistribute(const Extent &stored, const Extent &held, const void *from,
                    const Extent &wanted, void *to, size_t sampleSize) const;

private:
  void GatherBytes(void *data, size_t size, const std::function<void *(size_t)> &grow) const;
  isoslab_status Reduce(int64_t *values, size_t count, int operation) const;
  bool Exchange(int to, const void *sent, size_t sentSize, int from, void *received,
                size_t receivedSize) const;

  vtkMultiProcessController *Controller = nullptr;
  int Index = 0;
  int Count = 1;
};

} // namespace isoslab_vtk

#endif

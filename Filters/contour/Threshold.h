// The automatic threshold of the array that a filter works on, over all of its input.
#ifndef isoslab_vtk_Threshold_h
#define isoslab_vtk_Threshold_h

#include "common/Extent.h"
#include "input/Selection.h"

#include <isoslab.h>

#include <vtkSmartPointer.h>

#include <exception>
#include <functional>
#include <vector>

namespace isoslab_vtk {

class ContourRun;
class Ranks;

/// Whether a chain can find the threshold in `input` as it contours it, which saves an upload. That
/// takes a whole image, all of whose samples count once.
bool IsOnePart(vtkIsoslabContour &filter, vtkDataObject *input, const Extent &whole);

/// Hidden and duplicate points and cells do not count.
class Threshold {
public:
  explicit Threshold(vtkIsoslabContour &filter) : Filter(filter) {}

  /// Adds the leaves of a composite dataset, or a dataset, which may be a piece of `whole`.
  void AddLeaves(vtkDataObject *input, const Extent &whole);
  /// Adds the cells of `owned`, which `fetch` gets from upstream each time. `probe` is like them.
  void AddSlab(vtkDataObject *probe, const Extent &owned, const Extent &whole,
               const std::function<vtkDataObject *()> &fetch);

  /// Makes the threshold the run's isovalue. All ranks call it together, and fail together. If
  /// none has added anything, nothing happens.
  void Find(ContourRun &run, const Ranks &ranks);

private:
  using Part = std::function<void(isoslab_volume &)>;

  void AddList(vtkDataObject *data, const Selection &selection);
  void DescribeBox(vtkDataObject *grid, const Extent &box, isoslab_volume &volume);
  void DescribeSamples(const Selection &chosen, vtkIdType first, isoslab_volume &volume);

  vtkIsoslabContour &Filter;
  std::vector<Part> Parts;
  std::array<int64_t, ISOSLAB_FLOAT64 + 1> TypeCounts{};
  isoslab_type Type = ISOSLAB_FLOAT64;
  std::exception_ptr Failure;

  // What the latest part points at.
  vtkSmartPointer<vtkDataArray> Samples;
  std::vector<uint8_t> Flags;
  isoslab_preparation Crop = isoslab_preparation_defaults();
};

} // namespace isoslab_vtk

#endif

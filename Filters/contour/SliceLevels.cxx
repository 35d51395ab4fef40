#include "contour/SliceLevels.h"

#include "common/Ranks.h"
#include "contour/Leaves.h"
#include "input/StructuredInput.h"

#include <isoslab_plane.h>

#include <vtkImageData.h>

namespace isoslab_vtk {
namespace {

isoslab_rear RearOf(vtkDataObject *data, const Extent &extent,
                    const isoslab_contour_options &options) {
  auto *image = vtkImageData::SafeDownCast(data);
  isoslab_volume volume = isoslab_volume_defaults();
  if (image) {
    extent.ToCore(volume.start, volume.dims);
    DescribePlacement(image, volume);
  }
  isoslab_rear rear{};
  isoslab_find_rear(image ? &volume : nullptr, &options, &rear);
  return rear;
}

std::vector<isoslab_rear> RearsOf(vtkDataObject *input, const Extent &whole,
                                  const isoslab_contour_options &options, const Ranks &ranks) {
  if (!vtkCompositeDataSet::SafeDownCast(input)) {
    return {RearOf(input, ExtentOf(input).Contains(whole) ? ExtentOf(input) : whole, options)};
  }
  std::vector<double> bounds;
  for (const Leaf &leaf : LeavesOf(input, input)) {
    const isoslab_rear rear = RearOf(leaf.Data, ExtentOf(leaf.Data), options);
    bounds.insert(bounds.end(), {rear.low, rear.high});
  }
  bounds = ranks.Concatenate(std::move(bounds));
  std::vector<isoslab_rear> rears;
  for (size_t i = 0; i < bounds.size(); i += 2) {
    rears.push_back({bounds[i], bounds[i + 1]});
  }
  return rears;
}

} // namespace

std::vector<double> SliceLevels(const isoslab_contour_options &options, vtkDataObject *input,
                                const Extent &whole, const Ranks &ranks) {
  const std::vector<isoslab_rear> rears = RearsOf(input, whole, options, ranks);
  std::vector<double> levels(options.isovalue_count);
  isoslab_plane_levels(&options, rears.data(), rears.size(), levels.data());
  return levels;
}

} // namespace isoslab_vtk

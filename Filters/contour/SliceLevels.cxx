#include "contour/SliceLevels.h"

#include "common/Ranks.h"
#include "contour/Leaves.h"

#include <vtkImageData.h>
#include <vtkMath.h>

#include <cmath>
#include <limits>

namespace isoslab_vtk {
namespace {

constexpr double Infinity = std::numeric_limits<double>::infinity();

// The plane's distance at the rear of a dataset, give or take rounding.
struct Rear {
  double Low;
  double High;
};

// Unless the rear is an image's face, no level lies in the result.
Rear RearOf(vtkDataObject *data, const Extent &extent, const isoslab_contour_options &options) {
  auto *image = vtkImageData::SafeDownCast(data);
  if (!image || !extent.HasVoxels()) {
    return {-Infinity, -Infinity};
  }
  std::array<double, 8> distances{};
  double margin = 0;
  for (size_t corner = 0; corner < distances.size(); ++corner) {
    double point[3];
    image->TransformIndexToPhysicalPoint(extent.Bounds[corner & 1],
                                         extent.Bounds[2 + (corner >> 1 & 1)],
                                         extent.Bounds[4 + (corner >> 2)], point);
    for (size_t axis = 0; axis < 3; ++axis) {
      const double normal = options.plane_normal[axis];
      distances[corner] += normal * (point[axis] - options.plane_origin[axis]);
      margin += std::numeric_limits<double>::epsilon() * std::abs(normal) *
                (std::abs(point[axis]) + std::abs(image->GetOrigin()[axis]));
    }
  }
  if (!std::all_of(distances.begin(), distances.end(), vtkMath::IsFinite)) {
    return {-Infinity, -Infinity};
  }
  std::sort(distances.begin(), distances.end());
  const bool isFace = distances[3] - distances[0] <= margin;
  return {distances[0] - margin, isFace ? distances[3] + margin : -Infinity};
}

Rear RearOfAll(vtkDataObject *input, const Extent &whole, const isoslab_contour_options &options,
               const Ranks &ranks) {
  if (!vtkCompositeDataSet::SafeDownCast(input)) {
    return RearOf(input, ExtentOf(input).Contains(whole) ? ExtentOf(input) : whole, options);
  }
  std::vector<double> bounds;
  for (const Leaf &leaf : LeavesOf(input, input)) {
    const Rear rear = RearOf(leaf.Data, ExtentOf(leaf.Data), options);
    bounds.insert(bounds.end(), {rear.Low, rear.High});
  }
  bounds = ranks.Concatenate(std::move(bounds));
  std::pair<double, double> least{Infinity, Infinity};
  for (size_t i = 0; i < bounds.size(); i += 2) {
    least = std::min(least, {bounds[i], bounds[i + 1]});
  }
  return {least.first, least.second};
}

} // namespace

// A point on the plane counts as in front of it, so a plane on the rear face would cut nothing. It
// moves inwards by the last bits of a double.
std::vector<double> SliceLevels(const isoslab_contour_options &options, vtkDataObject *input,
                                const Extent &whole, const Ranks &ranks) {
  const Rear rear = RearOfAll(input, whole, options, ranks);
  std::vector<double> levels(options.isovalues, options.isovalues + options.isovalue_count);
  for (double &level : levels) {
    level *= vtkMath::Dot(options.plane_normal, options.plane_normal);
    if (level >= rear.Low && level <= rear.High) {
      level = rear.High;
    }
  }
  return levels;
}

} // namespace isoslab_vtk

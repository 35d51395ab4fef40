// A box of sample indices in VTK's form: first and last x, first and last y, first and last z.
#ifndef isoslab_vtk_Extent_h
#define isoslab_vtk_Extent_h

#include "common/Failure.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <ostream>

class vtkDataObject;

namespace isoslab_vtk {

struct Extent {
  std::array<int, 6> Bounds{0, -1, 0, -1, 0, -1};

  Extent() = default;
  /// A missing extent is an empty one.
  explicit Extent(const int *bounds) {
    if (bounds) {
      std::copy_n(bounds, 6, this->Bounds.begin());
    }
  }

  static Extent OfCore(const int64_t start[3], const int64_t dims[3]) {
    Extent extent;
    for (size_t axis = 0; axis < 3; ++axis) {
      extent = extent.With(axis, start[axis], start[axis] + dims[axis] - 1);
    }
    return extent;
  }

  int First(size_t axis) const { return this->Bounds[2 * axis]; }
  int Last(size_t axis) const { return this->Bounds[2 * axis + 1]; }
  int64_t Length(size_t axis) const {
    return std::max<int64_t>(0, int64_t{this->Last(axis)} - this->First(axis) + 1);
  }
  int64_t ShortestLength() const {
    return std::min({this->Length(0), this->Length(1), this->Length(2)});
  }
  bool IsEmpty() const { return this->ShortestLength() == 0; }
  bool HasVoxels() const { return this->ShortestLength() > 1; }
  /// A double cannot overflow, and is exact for any volume that the core takes.
  double SampleCount() const {
    return static_cast<double>(this->Length(0)) * this->Length(1) * this->Length(2);
  }

  bool operator==(const Extent &other) const { return this->Bounds == other.Bounds; }
  bool Contains(const Extent &other) const { return other.ClippedTo(*this) == other; }

  Extent With(size_t axis, int64_t first, int64_t last) const {
    Extent result = *this;
    result.Bounds[2 * axis] = static_cast<int>(first);
    result.Bounds[2 * axis + 1] = static_cast<int>(last);
    return result;
  }

  /// This box, grown by `margin` on every side, as far as it lies within `limit`.
  Extent ClippedTo(const Extent &limit, int64_t margin = 0) const {
    Extent result;
    for (size_t axis = 0; axis < 3; ++axis) {
      result = result.With(axis, std::max<int64_t>(this->First(axis) - margin, limit.First(axis)),
                           std::min<int64_t>(this->Last(axis) + margin, limit.Last(axis)));
    }
    return result;
  }

  /// The first sample: the least that any source can be asked for.
  Extent Corner() const {
    Extent corner = *this;
    for (size_t axis = 0; axis < 3; ++axis) {
      corner.Bounds[2 * axis + 1] = this->First(axis);
    }
    return corner;
  }

  void ToCore(int64_t start[3], int64_t dims[3]) const {
    for (size_t axis = 0; axis < 3; ++axis) {
      start[axis] = this->First(axis);
      dims[axis] = this->Length(axis);
    }
  }
};

inline std::ostream &operator<<(std::ostream &os, const Extent &extent) {
  for (size_t axis = 0; axis < 3; ++axis) {
    os << (axis ? " x " : "") << extent.First(axis) << ".." << extent.Last(axis);
  }
  return os;
}

/// Whether `data` is an image, a rectilinear grid or a curvilinear one.
bool IsStructured(vtkDataObject *data);
/// Empty unless `data` is structured.
Extent ExtentOf(vtkDataObject *data);

inline void RequireVoxels(const Extent &extent) {
  if (!extent.HasVoxels()) {
    Fail("A volume needs at least 2 samples along each axis, but this one's extent is ", extent,
         ".");
  }
}

} // namespace isoslab_vtk

#endif

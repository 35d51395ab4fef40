#include "fallback/Winding.h"

#include "common/Arrays.h"

#include <vtkCellArray.h>
#include <vtkMath.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <array>
#include <cmath>
#include <vector>

// VTK's winding depends on the cell's type and on the order of its corners, and its output does not
// say which edge a point is on. But it interpolates any array. At the fraction t from a to b, with
// positions p and samples s:
//
//   lerp(s) lerp(p) - lerp(s p) = t (1 - t) (s_a - s_b) (p_b - p_a)
//   lerp(s s) - lerp(s) lerp(s) = t (1 - t) (s_a - s_b)^2
//
// The first runs along the edge towards its lower end. The ratio of the second to the first one's
// part along the normal is the gradient's length.

namespace isoslab_vtk {
namespace {

using Vector = std::array<double, 3>;

constexpr const char *SlopeName = "slope";
struct Slope {
  double Sample;
  double Square;
  Vector Position;
  Vector Product;
};
constexpr int SlopeComponents = sizeof(Slope) / sizeof(double);

const Slope &SlopeAt(vtkDataArray *slopes, vtkIdType point) {
  return static_cast<const Slope *>(slopes->GetVoidPointer(0))[point];
}

Vector Downhill(vtkDataArray *slopes, vtkIdType point) {
  Vector direction{};
  if (slopes) {
    const Slope &slope = SlopeAt(slopes, point);
    for (size_t axis = 0; axis < 3; ++axis) {
      direction[axis] = slope.Sample * slope.Position[axis] - slope.Product[axis];
    }
  }
  return direction;
}

double Spread(vtkDataArray *slopes, vtkIdType point) {
  const Slope &slope = SlopeAt(slopes, point);
  return slope.Square - slope.Sample * slope.Sample;
}

bool Normalize(Vector &vector) {
  return std::isnormal(vtkMath::Normalize(vector.data()));
}

// Zero if the triangle has no area.
Vector UnitNormal(vtkPolyData *surface, const vtkIdType *corners) {
  std::array<Vector, 3> points;
  for (size_t i = 0; i < 3; ++i) {
    surface->GetPoint(corners[i], points[i].data());
  }
  vtkMath::Subtract(points[1].data(), points[0].data(), points[1].data());
  vtkMath::Subtract(points[2].data(), points[0].data(), points[2].data());
  Vector normal;
  vtkMath::Cross(points[1].data(), points[2].data(), normal.data());
  return Normalize(normal) ? normal : Vector{};
}

// Over the triangles around a point.
struct Sums {
  Vector Normal{};
  double Spread = 0;
  double Descent = 0;
};

} // namespace

void AddSlopeArray(vtkDataSet *grid, vtkDataArray *samples, double isovalue) {
  const auto array = NamedArray(SlopeName, VTK_DOUBLE, grid->GetNumberOfPoints(), SlopeComponents);
  auto *slopes = static_cast<Slope *>(array->GetVoidPointer(0));
  // Both are taken from nearby values, so that a far origin does not cost the difference its
  // digits.
  const double *centre = grid->GetCenter();
  for (vtkIdType i = 0; i < grid->GetNumberOfPoints(); ++i) {
    Slope &slope = slopes[i];
    slope.Sample = samples->GetTuple1(i) - isovalue;
    slope.Square = slope.Sample * slope.Sample;
    grid->GetPoint(i, slope.Position.data());
    for (size_t axis = 0; axis < 3; ++axis) {
      slope.Position[axis] -= centre[axis];
      slope.Product[axis] = slope.Sample * slope.Position[axis];
    }
  }
  grid->GetPointData()->AddArray(array);
}

Directions FaceDownhill(vtkPolyData *surface) {
  vtkDataArray *slopes = surface->GetPointData()->GetArray(SlopeName);
  vtkCellArray *triangles = surface->GetPolys();
  std::vector<Sums> sums(surface->GetNumberOfPoints());
  vtkNew<vtkIdList> corners;
  for (vtkIdType triangle = 0; triangle < triangles->GetNumberOfCells(); ++triangle) {
    triangles->GetCellAtId(triangle, corners);
    Vector normal = UnitNormal(surface, corners->begin());
    double descent = 0;
    double spread = 0;
    for (const vtkIdType corner : *corners) {
      descent += vtkMath::Dot(normal.data(), Downhill(slopes, corner).data());
      spread += slopes ? Spread(slopes, corner) : 0;
    }
    if (descent < 0) {
      triangles->ReverseCellAtId(triangle);
      vtkMath::MultiplyScalar(normal.data(), -1);
    }
    for (const vtkIdType corner : *corners) {
      Sums &sum = sums[corner];
      vtkMath::Add(sum.Normal.data(), normal.data(), sum.Normal.data());
      sum.Spread += descent != 0 ? spread : 0;
      sum.Descent += std::abs(descent);
    }
  }

  Directions result{NewArray(VTK_FLOAT, 3), slopes ? NewArray(VTK_FLOAT, 3) : nullptr};
  for (vtkIdType point = 0; point < surface->GetNumberOfPoints(); ++point) {
    Sums &sum = sums[point];
    if (!Normalize(sum.Normal)) {
      const Vector edge = Downhill(slopes, point);
      sum = {edge, slopes ? Spread(slopes, point) : 0, vtkMath::Norm(edge.data())};
    }
    Vector direction = Normalize(sum.Normal) ? sum.Normal : Vector{0, 0, 1};
    result.Normals->InsertNextTuple(direction.data());
    if (slopes) {
      const double length = sum.Spread / sum.Descent;
      vtkMath::MultiplyScalar(direction.data(), std::abs(length) < VTK_FLOAT_MAX ? -length : 0);
      result.Gradients->InsertNextTuple(direction.data());
    }
  }
  return result;
}

} // namespace isoslab_vtk

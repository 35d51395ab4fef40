#include "Winding.h"

#include "Arrays.h"

#include <vtkCellArray.h>
#include <vtkMath.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <array>
#include <cmath>
#include <vector>

// VTK's winding depends on the cell's type and on the order of its corners, and its output does not
// say which edge a point is on. But it interpolates any array. At the fraction t from a to b, with
// positions p and samples s:   lerp(s) lerp(p) - lerp(s p) = t (1 - t) (s_a - s_b) (p_b - p_a),
// which runs along the edge towards its lower end.

namespace isoslab_vtk {
namespace {

using Vector = std::array<double, 3>;

constexpr const char *SlopeName = "slope";
struct Slope {
  double Sample;
  Vector Position;
  Vector Product;
};
constexpr int SlopeComponents = sizeof(Slope) / sizeof(double);

Vector Downhill(vtkDataArray *slopes, vtkIdType point) {
  Vector direction{};
  if (slopes) {
    const Slope &slope = static_cast<const Slope *>(slopes->GetVoidPointer(0))[point];
    for (size_t axis = 0; axis < 3; ++axis) {
      direction[axis] = slope.Sample * slope.Position[axis] - slope.Product[axis];
    }
  }
  return direction;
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

} // namespace

void AddSlopeArray(vtkDataSet *grid, vtkDataArray *samples, double isovalue) {
  const auto array = NewArray(VTK_DOUBLE, SlopeComponents);
  array->SetName(SlopeName);
  Allocate(array, grid->GetNumberOfPoints());
  auto *slopes = static_cast<Slope *>(array->GetVoidPointer(0));
  // Both are taken from nearby values, so that a far origin does not cost the difference its
  // digits.
  const double *centre = grid->GetCenter();
  for (vtkIdType i = 0; i < grid->GetNumberOfPoints(); ++i) {
    Slope &slope = slopes[i];
    slope.Sample = samples->GetTuple1(i) - isovalue;
    grid->GetPoint(i, slope.Position.data());
    for (size_t axis = 0; axis < 3; ++axis) {
      slope.Position[axis] -= centre[axis];
      slope.Product[axis] = slope.Sample * slope.Position[axis];
    }
  }
  grid->GetPointData()->AddArray(array);
}

vtkSmartPointer<vtkDataArray> FaceDownhill(vtkPolyData *surface) {
  vtkDataArray *slopes = surface->GetPointData()->GetArray(SlopeName);
  vtkCellArray *triangles = surface->GetPolys();
  std::vector<Vector> sums(surface->GetNumberOfPoints());
  vtkNew<vtkIdList> corners;
  for (vtkIdType triangle = 0; triangle < triangles->GetNumberOfCells(); ++triangle) {
    triangles->GetCellAtId(triangle, corners);
    Vector normal = UnitNormal(surface, corners->begin());
    double agreement = 0;
    for (const vtkIdType corner : *corners) {
      agreement += vtkMath::Dot(normal.data(), Downhill(slopes, corner).data());
    }
    if (agreement < 0) {
      triangles->ReverseCellAtId(triangle);
      vtkMath::MultiplyScalar(normal.data(), -1);
    }
    for (const vtkIdType corner : *corners) {
      vtkMath::Add(sums[corner].data(), normal.data(), sums[corner].data());
    }
  }
  auto normals = NewArray(VTK_FLOAT, 3);
  Allocate(normals, surface->GetNumberOfPoints());
  for (vtkIdType point = 0; point < surface->GetNumberOfPoints(); ++point) {
    Vector normal = sums[point];
    if (!Normalize(normal)) {
      normal = Downhill(slopes, point);
    }
    normals->SetTuple(point, (Normalize(normal) ? normal : Vector{0, 0, 1}).data());
  }
  return normals;
}

} // namespace isoslab_vtk

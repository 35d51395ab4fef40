#include "fallback/Winding.h"

#include "common/Arrays.h"
#include "common/Failure.h"

#include <vtkCellArray.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

namespace isoslab_vtk {
namespace {

constexpr const char *SlopeName = "slope";

template <typename Value> Value *ValuesOf(vtkDataArray *array) {
  return array ? static_cast<Value *>(array->GetVoidPointer(0)) : nullptr;
}

} // namespace

void AddSlopeArray(vtkPointSet *grid, vtkDataArray *samples, double isovalue) {
  const vtkIdType count = grid->GetNumberOfPoints();
  const auto slopes = NamedArray(SlopeName, VTK_DOUBLE, count, ISOSLAB_SLOPE_COMPONENTS);
  isoslab_make_slopes(ValuesOf<double>(grid->GetPoints()->GetData()), ValuesOf<double>(samples),
                      count, grid->GetCenter(), isovalue, ValuesOf<double>(slopes));
  grid->GetPointData()->AddArray(slopes);
}

Directions FaceDownhill(vtkPolyData *surface) {
  const vtkIdType count = surface->GetNumberOfPoints();
  const auto points = AsPlain(surface->GetPoints()->GetData(), ISOSLAB_FLOAT64);
  vtkDataArray *slopes = surface->GetPointData()->GetArray(SlopeName);
  vtkCellArray *triangles = surface->GetPolys();
  if (!triangles->ConvertTo64BitStorage()) {
    throw std::bad_alloc();
  }
  Directions result{NamedArray(nullptr, VTK_FLOAT, count, 3),
                    slopes ? NamedArray(nullptr, VTK_FLOAT, count, 3) : nullptr};
  const isoslab_status status = isoslab_orient_surface(
      ValuesOf<double>(points), ValuesOf<double>(slopes), count,
      ValuesOf<int64_t>(triangles->GetConnectivityArray()), triangles->GetNumberOfCells(),
      ValuesOf<float>(result.Normals), ValuesOf<float>(result.Gradients));
  if (status == ISOSLAB_ERROR_MEMORY) {
    throw std::bad_alloc();
  }
  if (status != ISOSLAB_OK) {
    Fail("VTK's contour made a triangle that names a point which it does not have.");
  }
  return result;
}

} // namespace isoslab_vtk

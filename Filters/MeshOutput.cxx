#include "MeshOutput.h"

#include "Arrays.h"

#include <vtkCellArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkTypeInt32Array.h>
#include <vtkTypeInt64Array.h>

#include <utility>

namespace isoslab_vtk {
namespace {

// vtkCellArray keeps arrays of exactly its own two classes as they are.
template <typename IndexArray> void MoveTriangles(isoslab_mesh &mesh, vtkCellArray *cells) {
  vtkNew<IndexArray> offsets;
  vtkNew<IndexArray> connectivity;
  Adopt(offsets, std::exchange(mesh.offsets, nullptr), mesh.triangle_count + 1);
  Adopt(connectivity, std::exchange(mesh.triangles, nullptr), 3 * mesh.triangle_count);
  cells->SetData(offsets.Get(), connectivity.Get());
}

} // namespace

void MoveMesh(isoslab_mesh &mesh, const isoslab_contour_options &options,
              const ScalarsLabel &scalars, vtkPolyData *output) {
  const auto take = [&mesh](auto *&buffer, int vtkType, int componentCount, const char *name) {
    auto array = NewArray(vtkType, componentCount);
    array->SetName(name);
    Adopt(array, std::exchange(buffer, nullptr), mesh.point_count);
    return array;
  };
  // SetScalars() and its like would remove the array that had the role before.
  const auto activate = [data = output->GetPointData()](vtkDataArray *array, int role) {
    data->SetActiveAttribute(data->AddArray(array), role);
  };

  vtkNew<vtkPoints> points;
  points->SetData(take(mesh.points, VTKType(mesh.point_type), 3, "Points"));
  output->SetPoints(points);

  if (mesh.triangle_count > 0) {
    vtkNew<vtkCellArray> cells;
    if (mesh.index_type == ISOSLAB_INT32) {
      MoveTriangles<vtkTypeInt32Array>(mesh, cells);
    } else {
      MoveTriangles<vtkTypeInt64Array>(mesh, cells);
    }
    output->SetPolys(cells);
  }

  if (options.with_scalars) {
    activate(take(mesh.scalars, scalars.VTKType, 1, scalars.Name), vtkDataSetAttributes::SCALARS);
  }
  if (options.normals != ISOSLAB_NORMALS_NONE) {
    activate(take(mesh.normals, VTK_FLOAT, 3, "Normals"), vtkDataSetAttributes::NORMALS);
  }
  if (options.with_gradients) {
    activate(take(mesh.gradients, VTK_FLOAT, 3, "Gradients"), vtkDataSetAttributes::VECTORS);
  }
}

} // namespace isoslab_vtk

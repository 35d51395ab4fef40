#include "fallback/Planes.h"

#include "common/Arrays.h"
#include "common/Failure.h"
#include "input/GridCells.h"
#include "output/MeshOutput.h"

#include <vtkHyperTreeGrid.h>
#include <vtkHyperTreeGridPlaneCutter.h>
#include <vtkMath.h>
#include <vtkTriangleFilter.h>

namespace isoslab_vtk {

vtkSmartPointer<vtkDataArray> DistancesFromPlane(const isoslab_contour_options &options,
                                                 vtkDataSet *data, const ChosenCells *cells) {
  auto distances = NamedArray(nullptr, VTK_DOUBLE, data->GetNumberOfPoints());
  auto *values = static_cast<double *>(distances->GetVoidPointer(0));
  const auto measure = [&](vtkIdType point) {
    double offset[3];
    data->GetPoint(point, offset);
    vtkMath::Subtract(offset, options.plane_origin, offset);
    values[point] = vtkMath::Dot(offset, options.plane_normal);
  };
  if (!cells) {
    for (vtkIdType point = 0; point < distances->GetNumberOfTuples(); ++point) {
      measure(point);
    }
    return distances;
  }
  vtkNew<vtkIdList> corners;
  for (const vtkIdType cell : cells->Ids) {
    data->GetCellPoints(cell, corners);
    std::for_each(corners->begin(), corners->end(), measure);
  }
  return distances;
}

vtkSmartPointer<vtkPolyData> SliceTrees(const isoslab_contour_options &options,
                                        vtkHyperTreeGrid *trees) {
  if (trees->GetDimension() != 3) {
    Fail("A hyper-tree grid must have three dimensions to be sliced. Convert this one with Hyper "
         "Tree Grid To Unstructured Grid.");
  }
  auto output = vtkSmartPointer<vtkPolyData>::New();
  const double *normal = options.plane_normal;
  const double length = vtkMath::Norm(normal);
  for (size_t i = 0; i < options.isovalue_count; ++i) {
    vtkNew<vtkHyperTreeGridPlaneCutter> cutter;
    cutter->SetInputData(trees);
    cutter->SetPlane(normal[0] / length, normal[1] / length, normal[2] / length,
                     (vtkMath::Dot(normal, options.plane_origin) + options.isovalues[i]) / length);
    vtkNew<vtkTriangleFilter> triangles;
    triangles->SetInputConnection(cutter->GetOutputPort());
    triangles->Update();
    Append(triangles->GetOutput(), output);
  }
  return output;
}

} // namespace isoslab_vtk

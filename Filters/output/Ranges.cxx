#include "output/Ranges.h"

#include <vtkDataSetAttributes.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>

#include <algorithm>

namespace isoslab_vtk {
namespace {

// vtkPoints does not ask its array's cache, and keeps its own for subclasses.
struct PointsCache : vtkPoints {
  static void SetBounds(vtkPoints &points, const double *bounds) {
    std::copy_n(bounds, 6, points.*&PointsCache::Bounds);
    (points.*&PointsCache::ComputeTime).Modified();
  }
};

// Returns the ranges, or null if the mesh has none for the array.
const double *CacheRange(const isoslab_mesh &mesh, vtkDataArray *array) {
  const double *ranges = array && array->HasStandardMemoryLayout()
                             ? isoslab_mesh_ranges(&mesh, array->GetVoidPointer(0))
                             : nullptr;
  if (!ranges) {
    return nullptr;
  }
  const int componentCount = array->GetNumberOfComponents();
  const auto range = [ranges](size_t index) { return &ranges[2 * index]; };
  vtkInformation *info = array->GetInformation();
  for (auto *key : {vtkDataArray::PER_COMPONENT(), vtkDataArray::PER_FINITE_COMPONENT()}) {
    vtkNew<vtkInformationVector> components;
    components->SetNumberOfInformationObjects(componentCount);
    for (int i = 0; i < componentCount; ++i) {
      components->GetInformationObject(i)->Set(vtkDataArray::COMPONENT_RANGE(), range(i), 2);
    }
    info->Set(key, components);
  }
  info->Set(vtkDataArray::L2_NORM_RANGE(), range(componentCount), 2);
  info->Set(vtkDataArray::L2_NORM_FINITE_RANGE(), range(componentCount), 2);
  return ranges;
}

} // namespace

void CacheRanges(const isoslab_mesh &mesh, vtkPolyData *output) {
  if (const double *bounds = CacheRange(mesh, output->GetPoints()->GetData())) {
    PointsCache::SetBounds(*output->GetPoints(), bounds);
  }
  for (const int kind : {vtkDataObject::POINT, vtkDataObject::CELL}) {
    vtkFieldData *data = output->GetAttributes(kind);
    for (int i = 0; i < data->GetNumberOfArrays(); ++i) {
      CacheRange(mesh, data->GetArray(i));
    }
  }
}

} // namespace isoslab_vtk

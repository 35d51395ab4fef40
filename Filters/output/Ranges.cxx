#include "output/Ranges.h"

#include <vtkAOSDataArrayTemplate.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

namespace isoslab_vtk {
namespace {

void CacheRange(isoslab_context *context, vtkAbstractArray *array) {
  auto *floats = vtkAOSDataArrayTemplate<float>::FastDownCast(array);
  const int componentCount = array->GetNumberOfComponents();
  double ranges[2 * (3 + 1)];
  if (!floats || !isoslab_find_ranges(context, floats->GetPointer(0), floats->GetNumberOfTuples(),
                                      componentCount, ranges)) {
    return;
  }
  const auto range = [&ranges](size_t index) { return &ranges[2 * index]; };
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
}

} // namespace

void CacheRanges(isoslab_context *context, vtkPolyData *mesh) {
  if (mesh->GetNumberOfPoints() == 0) {
    return;
  }
  CacheRange(context, mesh->GetPoints()->GetData());
  for (int i = 0; i < mesh->GetPointData()->GetNumberOfArrays(); ++i) {
    CacheRange(context, mesh->GetPointData()->GetAbstractArray(i));
  }
}

} // namespace isoslab_vtk

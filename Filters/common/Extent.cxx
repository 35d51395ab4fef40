#include "common/Extent.h"

#include <vtkImageData.h>
#include <vtkRectilinearGrid.h>
#include <vtkStructuredGrid.h>

namespace isoslab_vtk {
namespace {

const int *BoundsOf(vtkDataObject *data) {
  if (auto *image = vtkImageData::SafeDownCast(data)) {
    return image->GetExtent();
  }
  if (auto *rectilinear = vtkRectilinearGrid::SafeDownCast(data)) {
    return rectilinear->GetExtent();
  }
  auto *curvilinear = vtkStructuredGrid::SafeDownCast(data);
  return curvilinear ? curvilinear->GetExtent() : nullptr;
}

} // namespace

bool IsStructured(vtkDataObject *data) {
  return BoundsOf(data) != nullptr;
}

Extent ExtentOf(vtkDataObject *data) {
  return Extent(BoundsOf(data));
}

} // namespace isoslab_vtk

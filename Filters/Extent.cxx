#include "Extent.h"

#include "Settings.h"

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

void RequireFreeMemory(const Extent &extent, size_t sampleSize, const char *remedies) {
  const auto needed = static_cast<uint64_t>(extent.SampleCount()) * sampleSize;
  const uint64_t available = isoslab_available_memory();
  if (needed > available) {
    Fail("The samples ", extent, " take ", needed / MiB, " MiB, but only ", available / MiB,
         " MiB are free. ", remedies,
         ", or open the file with Isoslab Contour File, which never loads the whole volume.");
  }
}

} // namespace isoslab_vtk

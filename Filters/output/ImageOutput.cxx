#include "output/ImageOutput.h"

#include "common/Arrays.h"
#include "common/Settings.h"

#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <cmath>
#include <iomanip>

namespace isoslab_vtk {

void AnnounceImage(const isoslab_volume &whole, vtkInformation *outInfo) {
  outInfo->Set(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(),
               Extent::OfCore(whole.start, whole.dims).Bounds.data(), 6);
  outInfo->Set(vtkDataObject::ORIGIN(), whole.origin, 3);
  outInfo->Set(vtkDataObject::SPACING(), whole.spacing, 3);
  outInfo->Set(vtkDataObject::DIRECTION(), whole.direction, 9);
  outInfo->Remove(vtkDataObject::POINT_DATA_VECTOR());
  outInfo->Remove(vtkDataObject::CELL_DATA_VECTOR());
  vtkDataObject::SetPointDataActiveScalarInfo(outInfo, VTKType(whole.type), 1);
}

void ClearImage(vtkImageData *image) {
  image->GetPointData()->Initialize();
  image->SetExtent(Extent().Bounds.data());
}

void SetImage(const isoslab_volume &placement, Extent extent, vtkDataArray *scalars,
              vtkImageData *image) {
  image->SetExtent(extent.Bounds.data());
  image->SetOrigin(placement.origin);
  image->SetSpacing(placement.spacing);
  image->SetDirectionMatrix(placement.direction);
  image->GetPointData()->SetScalars(scalars);
}

void RequireFreeMemory(double bytes, const char *remedies) {
  if (const uint64_t available = isoslab_available_memory(); bytes > available) {
    Fail("The output needs ", std::setprecision(15), std::ceil(bytes / MiB), " MiB, but only ",
         available / MiB, " MiB are free. ", remedies);
  }
}

} // namespace isoslab_vtk

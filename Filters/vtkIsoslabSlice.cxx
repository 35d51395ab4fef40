#include "vtkIsoslabSlice.h"

#include "common/Failure.h"
#include "common/Ranks.h"
#include "contour/ContourRun.h"
#include "contour/SliceLevels.h"
#include "streaming/Upstream.h"

#include <vtkDataSetAttributes.h>
#include <vtkInformationVector.h>
#include <vtkLinearTransform.h>
#include <vtkMath.h>
#include <vtkObjectFactory.h>
#include <vtkPlane.h>

#include <algorithm>

using namespace isoslab_vtk;

vtkStandardNewMacro(vtkIsoslabSlice);

// With these settings, no ghost cells are asked for.
vtkIsoslabSlice::vtkIsoslabSlice() {
  this->vtkAlgorithm::SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS,
                                             vtkDataSetAttributes::SCALARS);
  this->ComputeNormals = this->ComputeScalars = 0;
  this->SetValue(0, 0);
}

vtkIsoslabSlice::~vtkIsoslabSlice() = default;

vtkMTimeType vtkIsoslabSlice::GetMTime() {
  vtkMTimeType time = this->Superclass::GetMTime();
  for (vtkImplicitFunction *function : {this->CutFunction, this->HyperTreeGridCutFunction}) {
    time = std::max(time, function ? function->GetMTime() : 0);
  }
  return time;
}

// A plane's offset and transform show only in its values.
bool vtkIsoslabSlice::GetCutPlane(double origin[3], double normal[3]) {
  vtkDataObject *input =
      this->GetNumberOfInputConnections(0) > 0 ? this->GetInputDataObject(0, 0) : nullptr;
  const bool isTrees = input && input->IsA("vtkHyperTreeGrid");
  auto *plane = vtkPlane::SafeDownCast(isTrees && this->HyperTreeGridCutFunction
                                           ? this->HyperTreeGridCutFunction
                                           : this->CutFunction);
  if (!plane ||
      (plane->GetTransform() && !vtkLinearTransform::SafeDownCast(plane->GetTransform()))) {
    return false;
  }
  plane->GetOrigin(origin);
  plane->FunctionGradient(origin, normal);
  const double value = plane->FunctionValue(origin);
  // With a plain plane and a dataset, ParaView's Slice does not divide by the normal's length.
  const double divisor = isTrees || plane->GetTransform() ? vtkMath::Dot(normal, normal) : 1;
  for (int axis = 0; axis < 3 && value != 0; ++axis) {
    origin[axis] -= normal[axis] * value / divisor;
  }
  return true;
}

void vtkIsoslabSlice::Contour(ContourRun &run, vtkInformationVector **inputVector,
                              vtkInformation *outInfo) {
  double origin[3];
  double normal[3];
  if (!this->GetCutPlane(origin, normal)) {
    Fail("The cut function must be a vtkPlane, with no transform or a linear one.");
  }
  if (this->CrinkleSlice) {
    Fail("Isoslab Slice cuts cells. For a crinkle slice, use ParaView's Slice.");
  }
  if (this->GetAutomaticIsovalue()) {
    Fail("A slice has no automatic isovalue.");
  }
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  run.SetIsovalues(SliceLevels(run.GetOptions(), vtkDataObject::GetData(inInfo),
                               Upstream(inInfo).GetWholeExtent(), Ranks(outInfo)));
  this->Superclass::Contour(run, inputVector, outInfo);
}

void vtkIsoslabSlice::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "CutFunction: " << this->CutFunction << "\n"
     << indent << "HyperTreeGridCutFunction: " << this->HyperTreeGridCutFunction << "\n"
     << indent << "CrinkleSlice: " << this->CrinkleSlice << "\n";
}

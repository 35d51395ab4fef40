#include "vtkIsoslabPrepare.h"

#include "common/Arrays.h"
#include "common/Ranks.h"
#include "output/ImageOutput.h"
#include "streaming/PreparedInput.h"

#include <vtkCompositeDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <optional>

using namespace isoslab_vtk;

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

// The whole input as upstream announces it, without samples.
isoslab_volume AnnouncedVolume(vtkInformation *inInfo) {
  isoslab_volume volume = isoslab_volume_defaults();
  Extent(inInfo->Get(Pipeline::WHOLE_EXTENT())).ToCore(volume.start, volume.dims);
  inInfo->Get(vtkDataObject::ORIGIN(), volume.origin);
  inInfo->Get(vtkDataObject::SPACING(), volume.spacing);
  inInfo->Get(vtkDataObject::DIRECTION(), volume.direction);
  volume.type = CoreType(NewArray(vtkImageData::GetScalarType(inInfo), 1));
  return volume;
}

// What a fit depends on: the pipeline's modification time, and the time step.
using Version = std::pair<vtkMTimeType, double>;

Version VersionOf(vtkAlgorithm &filter, vtkInformation *inInfo) {
  return {std::max(filter.GetMTime(), Upstream(inInfo).GetLatestChange()),
          inInfo->Get(Pipeline::UPDATE_TIME_STEP())};
}

} // namespace

struct vtkIsoslabPrepare::Internals {
  Preparation Asked;
  std::exception_ptr Failure; // waits for RequestData(), as properties may still be half set
  std::optional<Preparation> Fitted;
  Version FittedVersion;
  Extent Gathered; // what to take from the ranks' pieces; empty if upstream is asked for it

  const Preparation &GetSteps() const { return this->Fitted ? *this->Fitted : this->Asked; }
};

vtkStandardNewMacro(vtkIsoslabPrepare);

vtkIsoslabPrepare::vtkIsoslabPrepare() : State(std::make_unique<Internals>()) {
  this->vtkAlgorithm::SetInputArrayToProcess(
      0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
}

vtkIsoslabPrepare::~vtkIsoslabPrepare() = default;

int vtkIsoslabPrepare::FillInputPortInformation(int, vtkInformation *info) {
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkImageData");
  // To refuse it. The pipeline would prepare each block by itself, with seams between them.
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet");
  return 1;
}

int vtkIsoslabPrepare::RequestInformation(vtkInformation *, vtkInformationVector **inputVector,
                                          vtkInformationVector *outputVector) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  isoslab_volume prepared = isoslab_volume_defaults();
  this->State->Failure = nullptr;
  try {
    if (vtkCompositeDataSet::GetData(inInfo)) {
      Fail("The input is a composite dataset, but only a single image can be prepared.");
    }
    if (const Extent whole = Upstream(inInfo).GetWholeExtent(); !whole.IsEmpty()) {
      this->State->Asked = Preparation(*this, whole);
      isoslab_volume volume = AnnouncedVolume(inInfo);
      this->State->Asked.Attach(volume, whole);
      isoslab_context *context = this->Engine.GetContext();
      Check(context, isoslab_describe_prepared(context, &volume, &prepared));
    }
  } catch (const std::exception &) {
    this->State->Failure = std::current_exception();
    prepared = isoslab_volume_defaults();
  }
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  AnnounceImage(prepared, outInfo);
  outInfo->Set(vtkAlgorithm::CAN_PRODUCE_SUB_EXTENT(), 1);
  return 1;
}

int vtkIsoslabPrepare::RequestUpdateExtent(vtkInformation *, vtkInformationVector **inputVector,
                                           vtkInformationVector *outputVector) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  if (this->State->FittedVersion != VersionOf(*this, inInfo)) {
    this->State->Fitted.reset();
  }
  const Upstream upstream(inInfo, outputVector->GetInformationObject(0));
  const Extent whole = upstream.GetWholeExtent();
  this->State->Gathered = {};
  if (whole.IsEmpty()) {
    return 1;
  }
  Extent needed = whole.Corner();
  bool inSlabs = false;
  const Extent wanted = RequestedExtent(outputVector->GetInformationObject(0));
  if (!this->State->Failure && !wanted.IsEmpty()) {
    const Preparation &steps = this->State->GetSteps();
    try {
      needed = SourceOf(this->Engine.GetContext(), steps, whole, wanted);
    } catch (const std::runtime_error &) {
      needed = whole.Corner(); // RequestData() meets the same failure, and reports it
    }
    // A fit looks at a few slices from all over the box, which a reader can give one by one.
    if (steps.NeedsFit() && !needed.Contains(steps.Box)) {
      inSlabs = upstream.IsSliceable();
      needed = steps.Box;
    }
  }
  if (upstream.IsSplit() && Ranks(outputVector->GetInformationObject(0)).GetCount() > 1) {
    this->State->Gathered = needed;
    upstream.RequestOwnPiece();
    return 1;
  }
  inSlabs = inSlabs || upstream.EstimateBytes(needed) > this->Engine.GetHostBudgetBytes();
  upstream.Request(needed, inSlabs && upstream.MayStream());
  return 1;
}

int vtkIsoslabPrepare::RequestData(vtkInformation *, vtkInformationVector **inputVector,
                                   vtkInformationVector *outputVector) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  vtkImageData *output = vtkImageData::GetData(outputVector);
  ClearImage(output);
  const Upstream upstream(inInfo, outputVector->GetInformationObject(0));
  const bool gathers = !this->State->Gathered.IsEmpty();
  this->ErrorCode = Attempt(this, [&] {
    if (this->State->Failure) {
      std::rethrow_exception(this->State->Failure);
    }
    PreparedInput input(*this, this->Engine, upstream);
    if (gathers) {
      input.Gather(Ranks(outputVector->GetInformationObject(0)), this->State->Gathered);
    }
    const Extent wanted =
        Extent(outputVector->GetInformationObject(0)->Get(Pipeline::UPDATE_EXTENT()));
    if (wanted.IsEmpty() || upstream.GetWholeExtent().IsEmpty()) {
      return;
    }
    this->State->Fitted = input.Prepare(this->State->GetSteps(), wanted, output);
  });
  // Taking slabs may mark a reader as modified, which is no reason to fit again.
  if (!gathers && !upstream.GetWholeExtent().IsEmpty()) {
    upstream.Rewind();
  }
  this->State->FittedVersion = VersionOf(*this, inInfo);
  return 1;
}

void vtkIsoslabPrepare::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  const int *border = this->CropBorder;
  const double *center = this->CylinderCenter;
  os << indent << "ArrayComponent: " << this->ArrayComponent << "\n"
     << indent << "UseCropBox: " << this->UseCropBox << "\n"
     << indent << "CropBox: " << Extent(this->CropBox) << "\n"
     << indent << "CropBorder: " << border[0] << " " << border[1] << " " << border[2] << "\n"
     << indent << "Downsample: " << this->Downsample << "\n"
     << indent << "Cylinder: " << this->Cylinder << "\n"
     << indent << "CylinderCenter: " << center[0] << " " << center[1] << "\n"
     << indent << "CylinderRadius: " << this->CylinderRadius << "\n"
     << indent << "BeamHardening: " << this->BeamHardening << "\n"
     << indent << "Median: " << this->Median << "\n"
     << indent << "SmoothSigma: " << this->SmoothSigma << "\n";
  this->Engine.PrintSelf(os, indent);
}

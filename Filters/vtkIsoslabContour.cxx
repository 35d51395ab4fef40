#include "vtkIsoslabContour.h"

#include "ImageInput.h"
#include "Job.h"
#include "Selection.h"
#include "Upstream.h"

#include <vtkCellData.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

using namespace isoslab_vtk;

namespace {

// Points and cells apart, since a thin image has far fewer cells for each sample than a slab.
double BytesPerSample(vtkImageData *image) {
  return 1024.0 * image->GetPointData()->GetActualMemorySize() / image->GetNumberOfPoints() +
         1024.0 * image->GetCellData()->GetActualMemorySize() / image->GetNumberOfCells();
}

} // namespace

struct vtkIsoslabContour::Internals {
  ImageInput Input;
  Extent Streamed; // what to take from upstream in slabs; empty if the input comes at once
};

vtkStandardNewMacro(vtkIsoslabContour);

vtkIsoslabContour::vtkIsoslabContour() : State(std::make_unique<Internals>()) {
  this->vtkAlgorithm::SetInputArrayToProcess(
      0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
}

vtkIsoslabContour::~vtkIsoslabContour() = default;

int vtkIsoslabContour::FillInputPortInformation(int, vtkInformation *info) {
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkImageData");
  return 1;
}

int vtkIsoslabContour::RequestUpdateExtent(vtkInformation *, vtkInformationVector **inputVector,
                                           vtkInformationVector *) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  const Upstream upstream(inInfo);
  const Extent piece = upstream.GetStreamableExtent();
  if (piece.HasVoxels() && upstream.EstimateBytes(piece) > this->GetHostBudgetBytes()) {
    // One layer shows what a slice really costs, and whether upstream gives everything anyway.
    this->State->Streamed = piece;
    upstream.Request(piece.With(2, piece.First(2), piece.First(2) + 1));
    return 1;
  }
  this->State->Streamed = {};
  // Differences reach one sample beyond a piece, and so does the average of a cell array.
  const bool needsDifferences = this->GetComputeNormals() || this->GetComputeGradients();
  inInfo->Set(vtkStreamingDemandDrivenPipeline::UPDATE_NUMBER_OF_GHOST_LEVELS(),
              needsDifferences + MaySelectCells(*this));
  return 1;
}

int vtkIsoslabContour::RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                                   vtkInformationVector *outputVector) {
  const int result = this->Superclass::RequestData(request, inputVector, outputVector);
  // Also after a failure, which may come when upstream has made only the first layer.
  if (!this->State->Streamed.IsEmpty()) {
    Upstream(inputVector[0]->GetInformationObject(0)).Rewind();
  }
  return result;
}

void vtkIsoslabContour::Contour(Job &job, vtkInformationVector **inputVector,
                                vtkInformation *outInfo) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  vtkImageData *image = vtkImageData::GetData(inInfo);
  vtkPolyData *output = vtkPolyData::GetData(outInfo);
  const Extent extent(image->GetExtent());
  const Upstream upstream(inInfo);
  const Extent whole = upstream.GetWholeExtent();
  if (extent.IsEmpty()) {
    return;
  }
  if (const Extent &streamed = this->State->Streamed;
      !streamed.IsEmpty() && !(streamed == whole && extent.Contains(whole))) {
    this->ContourInSlabs(job, inInfo, output);
    return;
  }
  if (!extent.HasVoxels()) {
    RequireVoxels(whole);
    return;
  }
  ImageInput &input = this->State->Input;
  const Mesh mesh =
      job.Contour(input.Describe(image, Select(*this, image), whole, upstream.GetDatasetTime()));
  input.MoveToOutput(*mesh, job.GetOptions(), output);
}

void vtkIsoslabContour::ContourInSlabs(Job &job, vtkInformation *inInfo, vtkPolyData *output) {
  const Upstream upstream(inInfo);
  const Extent whole = upstream.GetWholeExtent();
  const Extent owned = this->State->Streamed;
  this->State->Input = {};

  // The core needs one slice around a slab. An average of cells, made here or by a filter upstream,
  // is wrong on the outermost slice, so it needs another.
  vtkImageData *probe = vtkImageData::GetData(inInfo);
  const int halo = upstream.IsSliceable() && !Select(*this, probe).OnCells ? 1 : 2;
  const double sliceSamples = owned.ClippedTo(whole, halo).With(2, 0, 0).SampleCount();
  const int extraSlices = 1 + 2 * halo;
  const auto sliceBytes = static_cast<uint64_t>(BytesPerSample(probe) * sliceSamples) + 1;
  const int64_t thickness =
      job.ShareHostBudget((extraSlices + 1) * sliceBytes) / sliceBytes - extraSlices;

  ImageInput input;
  job.Begin(owned.First(2), owned.Length(2) - 1);
  for (int64_t first = owned.First(2); first < owned.Last(2); first += thickness) {
    const int64_t last = std::min<int64_t>(first + thickness, owned.Last(2));
    vtkImageData *slab = upstream.Fetch(owned.With(2, first, last).ClippedTo(whole, halo));
    job.Add(input.DescribePart(slab, Select(*this, slab), whole, owned), last - first);
  }
  input.MoveToOutput(*job.End(), job.GetOptions(), output);
}

void vtkIsoslabContour::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "ArrayComponent: " << this->ArrayComponent << "\n"
     << indent << "InterpolateAttributes: " << this->InterpolateAttributes << "\n";
}

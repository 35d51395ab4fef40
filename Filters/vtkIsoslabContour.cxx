#include "vtkIsoslabContour.h"

#include "Blocks.h"
#include "Job.h"
#include "Leaf.h"
#include "Selection.h"
#include "Upstream.h"

#include <vtkCellData.h>
#include <vtkCompositeDataSet.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

using namespace isoslab_vtk;

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

// Points and cells apart, since a thin grid has far fewer cells for each sample than a slab.
double BytesPerSample(vtkDataSet *grid) {
  auto *curvilinear = vtkPointSet::SafeDownCast(grid);
  vtkPoints *positions = curvilinear ? curvilinear->GetPoints() : nullptr;
  const double pointKiB = grid->GetPointData()->GetActualMemorySize() +
                          (positions ? positions->GetActualMemorySize() : 0);
  return 1024.0 * pointKiB / grid->GetNumberOfPoints() +
         1024.0 * grid->GetCellData()->GetActualMemorySize() / grid->GetNumberOfCells();
}

// As the pipeline chooses it for vtkContourFilter. AMR cannot hold surfaces.
const char *OutputClass(vtkDataObject *input) {
  if (!vtkCompositeDataSet::SafeDownCast(input)) {
    return "vtkPolyData";
  }
  return input->IsA("vtkUniformGridAMR") ? "vtkMultiBlockDataSet" : input->GetClassName();
}

} // namespace

struct vtkIsoslabContour::Internals {
  Leaf Input;
  Blocks CompositeInput;
  Extent Streamed; // what to take from upstream in slabs; empty if the input comes at once
};

vtkStandardNewMacro(vtkIsoslabContour);

vtkIsoslabContour::vtkIsoslabContour() : State(std::make_unique<Internals>()) {
  this->vtkAlgorithm::SetInputArrayToProcess(
      0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
}

vtkIsoslabContour::~vtkIsoslabContour() = default;

int vtkIsoslabContour::FillInputPortInformation(int, vtkInformation *info) {
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkDataSet");
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkHyperTreeGrid");
  // Taken whole. The pipeline's own loop over the leaves would be slower, and go on after an error.
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet");
  return 1;
}

vtkTypeBool vtkIsoslabContour::ProcessRequest(vtkInformation *request,
                                              vtkInformationVector **inputVector,
                                              vtkInformationVector *outputVector) {
  if (request->Has(vtkDemandDrivenPipeline::REQUEST_DATA_OBJECT())) {
    // The executive makes an output of this class. Until there is an input, it is vtkPolyData.
    this->GetOutputPortInformation(0)->Set(vtkDataObject::DATA_TYPE_NAME(),
                                           OutputClass(vtkDataObject::GetData(inputVector[0])));
    return 1;
  }
  return this->Superclass::ProcessRequest(request, inputVector, outputVector);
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
  inInfo->Set(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS(), needsDifferences + MaySelectCells(*this));
  return 1;
}

int vtkIsoslabContour::RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                                   vtkInformationVector *outputVector) {
  if (auto *blocks = vtkCompositeDataSet::GetData(inputVector[0])) {
    vtkCompositeDataSet::GetData(outputVector)->CopyStructure(blocks);
  }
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
  vtkDataObject *input = vtkDataObject::GetData(inInfo);
  const Upstream upstream(inInfo);
  if (auto *blocks = vtkCompositeDataSet::SafeDownCast(input)) {
    auto *original = vtkCompositeDataSet::SafeDownCast(upstream.GetOriginal());
    const bool isPiece = inInfo->Get(Pipeline::UPDATE_NUMBER_OF_PIECES()) > 1;
    this->State->Input = {};
    this->State->CompositeInput.Contour(job, *this, blocks, original ? original : blocks, isPiece,
                                        vtkCompositeDataSet::GetData(outInfo));
    return;
  }
  this->State->CompositeInput = {};
  vtkPolyData *output = vtkPolyData::GetData(outInfo);
  const Extent whole = upstream.GetWholeExtent();
  if (!HasCells(input)) {
    return;
  }
  if (const Extent &streamed = this->State->Streamed;
      !streamed.IsEmpty() && !(streamed == whole && ExtentOf(input).Contains(whole))) {
    this->ContourInSlabs(job, inInfo, output);
    return;
  }
  Leaf &leaf = this->State->Input;
  leaf.Prepare(input, Select(*this, input), whole, StampOf(upstream.GetOriginal()));
  leaf.RunCore(job, job.GetContext());
  leaf.NoteResidency(job);
  job.GetOutcome() = leaf.Finish(job, output);
  job.RequireWithinLimit();
}

void vtkIsoslabContour::ContourInSlabs(Job &job, vtkInformation *inInfo, vtkPolyData *output) {
  const Upstream upstream(inInfo);
  const Extent whole = upstream.GetWholeExtent();
  const Extent owned = this->State->Streamed;
  this->State->Input = {};

  // The core needs one slice around a slab. An average of cells, made here or by a filter upstream,
  // is wrong on the outermost slice, so it needs another.
  vtkDataSet *probe = vtkDataSet::GetData(inInfo);
  const int halo = upstream.IsSliceable() && !Select(*this, probe).OnCells ? 1 : 2;
  const double sliceSamples = owned.ClippedTo(whole, halo).With(2, 0, 0).SampleCount();
  const int extraSlices = 1 + 2 * halo;
  const auto sliceBytes = static_cast<uint64_t>(BytesPerSample(probe) * sliceSamples) + 1;
  const int64_t thickness =
      job.ShareHostBudget((extraSlices + 1) * sliceBytes) / sliceBytes - extraSlices;

  StructuredInput input;
  job.Begin(owned.First(2), owned.Length(2) - 1);
  for (int64_t first = owned.First(2); first < owned.Last(2); first += thickness) {
    const int64_t last = std::min<int64_t>(first + thickness, owned.Last(2));
    vtkDataSet *slab = upstream.Fetch(owned.With(2, first, last).ClippedTo(whole, halo));
    job.Add(input.DescribePart(slab, Select(*this, slab), whole, owned), last - first);
  }
  const Mesh mesh = job.End();
  job.RequireWithinLimit();
  input.GetFields().MoveToOutput(*mesh, job.GetOptions(), output);
}

void vtkIsoslabContour::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "ArrayComponent: " << this->ArrayComponent << "\n"
     << indent << "InterpolateAttributes: " << this->InterpolateAttributes << "\n";
}

#include "vtkIsoslabContour.h"

#include "common/Ranks.h"
#include "common/Settings.h"
#include "contour/CompositeContour.h"
#include "contour/ContourRun.h"
#include "contour/DatasetContour.h"
#include "contour/StreamedContour.h"
#include "contour/Threshold.h"
#include "finish/FinishSurfaces.h"
#include "input/Selection.h"
#include "streaming/Upstream.h"

#include <vtkCompositeDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPolyData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <cmath>

using namespace isoslab_vtk;

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

void RequireWholeImage(bool isInSlabs, bool isPiece) {
  if (isInSlabs) {
    Fail("Components and labels need the whole image in memory, but it exceeds HostMemoryBudget. "
         "Raise that, or open the file with Isoslab Contour File.");
  }
  if (isPiece) {
    Fail("Components and labels need the whole image, but this is one piece of it. Under MPI, take "
         "it from a reader of sub-extents, either straight or through Isoslab Prepare.");
  }
}

// The smallest spacing of any rank's images, or 0 if there are none.
double VoxelSize(vtkDataObject *input, const Ranks &ranks) {
  std::vector<double> sizes;
  for (const Leaf &leaf : LeavesOf(input, input)) {
    if (auto *image = vtkImageData::SafeDownCast(leaf.Data)) {
      const double *spacing = image->GetSpacing();
      sizes.push_back(std::min({std::abs(spacing[0]), std::abs(spacing[1]), std::abs(spacing[2])}));
    }
  }
  sizes = ranks.Concatenate(sizes);
  return sizes.empty() ? 0 : *std::min_element(sizes.begin(), sizes.end());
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
  DatasetContour Input;
  CompositeContour CompositeInput;
  CellAverages Averages;
  Extent Streamed;      // what to take from upstream in slabs; empty if the input comes at once
  bool Gathers = false; // the first piece has asked for the whole input, and the others for none
  bool TakesCellsInstead = false; // of the point array that was asked for
  int Component = 0;              // as GetMTime() last saw it
  vtkTimeStamp ComponentTime;
};

vtkStandardNewMacro(vtkIsoslabContour);

vtkIsoslabContour::vtkIsoslabContour() : State(std::make_unique<Internals>()) {
  this->vtkAlgorithm::SetInputArrayToProcess(
      0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
}

vtkIsoslabContour::~vtkIsoslabContour() = default;

// In ParaView 5.11, SetArrayComponent() is not virtual and leaves the filter's time as it is.
vtkMTimeType vtkIsoslabContour::GetMTime() {
  if (this->State->Component != this->GetArrayComponent()) {
    this->State->Component = this->GetArrayComponent();
    this->State->ComponentTime.Modified();
  }
  return std::max(this->Superclass::GetMTime(), this->State->ComponentTime.GetMTime());
}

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
                                           vtkInformationVector *outputVector) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  const Upstream upstream(inInfo, outputVector->GetInformationObject(0));
  const Extent whole = upstream.GetWholeExtent();
  const isoslab_contour_options options = ContourOptions(*this);
  // The first piece is then the whole, and the others are empty.
  const bool gathers = upstream.IsPiece() && (NeedsWholeImage(options) || ReshapesMesh(options)) &&
                       upstream.MayStream() && whole.HasVoxels();
  const Extent own = upstream.IsFirstPiece() ? whole : whole.Corner();
  const Extent piece = gathers ? own : upstream.GetStreamableExtent();
  const bool streams =
      piece.HasVoxels() && upstream.EstimateBytes(piece) > this->GetHostBudgetBytes();
  this->State->Streamed = streams ? piece : Extent();
  this->State->Gathers = gathers;
  if (streams || gathers) {
    upstream.Request(piece, streams);
    return 1;
  }
  // Differences and caps look one sample beyond a piece, and so does the average of a cell array.
  const bool looksBeyond = this->GetComputeNormals() || this->GetComputeGradients() ||
                           this->GetCapBoundaries() != CAP_NONE;
  inInfo->Set(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS(), looksBeyond + MaySelectCells(*this));
  return 1;
}

int vtkIsoslabContour::RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                                   vtkInformationVector *outputVector) {
  if (auto *blocks = vtkCompositeDataSet::GetData(inputVector[0])) {
    vtkCompositeDataSet::GetData(outputVector)->CopyStructure(blocks);
  }
  // ParaView has then averaged each block and piece by itself, which would leave gaps between them.
  const Upstream upstream(inputVector[0]->GetInformationObject(0));
  this->State->TakesCellsInstead =
      upstream.HasPostFilter() &&
      AsksForCellArrayOnPoints(*this, upstream.GetOriginal(),
                               Ranks(outputVector->GetInformationObject(0)));
  const auto ask = [this](int association) {
    if (this->State->TakesCellsInstead) {
      this->GetInputArrayInformation(0)->Set(vtkDataObject::FIELD_ASSOCIATION(), association);
    }
  };
  ask(vtkDataObject::FIELD_ASSOCIATION_CELLS);
  const int result = this->Superclass::RequestData(request, inputVector, outputVector);
  ask(vtkDataObject::FIELD_ASSOCIATION_POINTS);
  // Also after a failure, which may come when upstream has made only the first layer.
  if (!this->State->Streamed.IsEmpty() || this->State->Gathers) {
    upstream.Rewind();
  }
  return result;
}

// The core finishes one whole volume as it contours it. The surfaces of anything else are finished
// together afterwards, and so is a grid with cavities to fill, which the core does only in an
// image.
void vtkIsoslabContour::Contour(ContourRun &run, vtkInformationVector **inputVector,
                                vtkInformation *outInfo) {
  const Upstream upstream(inputVector[0]->GetInformationObject(0), outInfo);
  vtkDataObject *input = vtkDataObject::GetData(inputVector[0]);
  const bool isOneVolume = this->State->Gathers || (!upstream.IsPiece() && IsStructured(input) &&
                                                    upstream.GetWholeExtent().HasVoxels());
  const bool leavesCavities = run.GetOptions().fill_cavities && !vtkImageData::SafeDownCast(input);
  if (!ReshapesMesh(run.GetOptions()) || (isOneVolume && !leavesCavities)) {
    this->MakeSurfaces(run, inputVector, outInfo);
    return;
  }
  const Ranks ranks = this->State->Gathers ? Ranks() : Ranks(outInfo);
  if (!this->State->Gathers) {
    RequireWholeSurface(outInfo);
  }
  const double voxel = VoxelSize(input, ranks);
  const isoslab_finish_options later = run.PostponeFinishing(voxel);
  ranks.Agree([&] { this->MakeSurfaces(run, inputVector, outInfo); });
  run.SetProgressRange(1, 1);
  vtkDataObject *output = vtkDataObject::GetData(outInfo);
  try {
    RunReport report = FinishSurfaces(run.GetContext(), later, ranks, output);
    report.Finishing.ErrorBound /= voxel > 0 ? voxel : 1;
    run.GetRunReport().Add(report);
  } catch (...) {
    EmptyLeaves(output);
    throw;
  }
}

void vtkIsoslabContour::MakeSurfaces(ContourRun &run, vtkInformationVector **inputVector,
                                     vtkInformation *outInfo) {
  vtkInformation *inInfo = inputVector[0]->GetInformationObject(0);
  const Upstream upstream(inInfo, outInfo);
  vtkDataObject *input =
      this->State->TakesCellsInstead ? upstream.GetOriginal() : vtkDataObject::GetData(inInfo);
  const Ranks ranks(outInfo);
  const Ranks peers = MustSelectCells(*this) ? ranks : Ranks(); // that average cells together
  const Extent whole = upstream.GetWholeExtent();
  const Extent &streamed = this->State->Streamed;
  auto *blocks = vtkCompositeDataSet::SafeDownCast(input);
  const bool hasWork =
      (blocks || HasCells(input)) && (!this->State->Gathers || upstream.IsFirstPiece());
  const bool hasWhole = IsStructured(input) && ExtentOf(input).Contains(whole);

  std::optional<StreamedContour> slabs;
  const auto plan = [&] {
    if (run.GetOptions().by_label) {
      RequireLabelsOnPoints(*this, upstream.GetOriginal());
    }
    const bool inSlabs = !streamed.IsEmpty() && !(streamed == whole && hasWhole);
    if (blocks ? SelectsComponents(run.GetOptions()) : NeedsWholeImage(run.GetOptions())) {
      RequireWholeImage(inSlabs, upstream.IsPiece() && !hasWhole);
    }
    if (inSlabs) {
      slabs.emplace(run, *this, upstream, streamed);
    }
  };
  if (this->GetAutomaticIsovalue() &&
      (upstream.IsPiece() || !streamed.IsEmpty() || !hasWork || !IsOnePart(*this, input, whole))) {
    if (upstream.IsPiece() && ranks.GetCount() == 1 && !this->State->Gathers) {
      Fail("An automatic isovalue depends on all of the input, but this is one piece of it, and "
           "no other MPI rank has the rest.");
    }
    Threshold threshold(*this);
    ranks.Agree([&] {
      if (hasWork) {
        plan();
        slabs ? slabs->AddTo(threshold) : threshold.AddLeaves(input, whole);
      }
    });
    threshold.Find(run, ranks);
  } else {
    peers.Agree([&] {
      if (hasWork) {
        plan();
      }
    });
  }

  const std::vector<Leaf> leaves =
      hasWork && !slabs ? LeavesOf(input, upstream.GetOriginal()) : std::vector<Leaf>();
  CellAverages &averages = this->State->Averages;
  averages.Update(run, *this, leaves, peers);
  if (blocks) {
    this->State->Input = {};
    this->State->CompositeInput.Contour(run, *this, blocks, leaves, averages, upstream.IsPiece(),
                                        vtkCompositeDataSet::GetData(outInfo));
    return;
  }
  this->State->CompositeInput = {};
  vtkPolyData *output = vtkPolyData::GetData(outInfo);
  if (slabs) {
    this->State->Input = {};
    slabs->Contour(run, output);
  } else if (hasWork) {
    DatasetContour &leaf = this->State->Input;
    leaf.Prepare(input, averages.Select(*this, input), whole, leaves[0].Times);
    leaf.RunCore(run, run.GetContext());
    leaf.NoteResidency(run);
    run.GetRunReport().Add(leaf.Finish(run, output));
    run.RequireWithinLimit();
  }
}

void vtkIsoslabContour::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "VectorMode: " << this->VectorMode << "\n"
     << indent << "ArrayComponent: " << this->GetArrayComponent() << "\n"
     << indent << "InterpolateAttributes: " << this->InterpolateAttributes << "\n";
}

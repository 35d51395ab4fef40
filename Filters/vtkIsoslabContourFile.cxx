#include "vtkIsoslabContourFile.h"

#include "common/Arrays.h"
#include "common/Failure.h"
#include "common/Settings.h"
#include "contour/ContourRun.h"
#include "input/Preparation.h"
#include "input/VolumeFile.h"
#include "output/MeshOutput.h"

#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPolyData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

using namespace isoslab_vtk;

namespace {

// An equal share of the cell layers. Whole slices, because a picture is decoded as a whole.
Extent RequestedPiece(vtkInformation *outInfo, const Extent &whole, bool isDivisible) {
  using Pipeline = vtkStreamingDemandDrivenPipeline;
  const int count =
      isDivisible ? std::max(1, outInfo->Get(Pipeline::UPDATE_NUMBER_OF_PIECES())) : 1;
  const auto boundary = [&](int64_t piece) {
    return whole.First(2) + (whole.Length(2) - 1) * std::clamp<int64_t>(piece, 0, count) / count;
  };
  const int64_t piece = outInfo->Get(Pipeline::UPDATE_PIECE_NUMBER());
  return whole.With(2, boundary(piece), boundary(piece + 1));
}

// Returns the type of the mesh's scalars.
isoslab_type RequirePreparedVoxels(isoslab_context *context, const isoslab_volume &volume) {
  isoslab_volume prepared = isoslab_volume_defaults();
  Check(context, isoslab_describe_prepared(context, &volume, &prepared));
  RequireVoxels(Extent::OfCore(prepared.start, prepared.dims));
  return prepared.type;
}

template <typename Part> void Replace(vtkObject &owner, vtkSmartPointer<Part> &part, Part *other) {
  if (other != part) {
    part = other ? vtkSmartPointer<Part>(other) : vtkSmartPointer<Part>::New();
    owner.Modified();
  }
}

} // namespace

vtkStandardNewMacro(vtkIsoslabContourFile);

vtkIsoslabContourFile::vtkIsoslabContourFile()
    : Reader(vtkSmartPointer<vtkIsoslabVolumeReader>::New()),
      Preparation(vtkSmartPointer<vtkIsoslabPrepare>::New()), File(std::make_unique<VolumeFile>()) {
  this->vtkAlgorithm::SetNumberOfInputPorts(0);
}

vtkIsoslabContourFile::~vtkIsoslabContourFile() = default;

vtkMTimeType vtkIsoslabContourFile::GetMTime() {
  return std::max(
      {this->Superclass::GetMTime(), this->Reader->GetMTime(), this->Preparation->GetMTime()});
}

void vtkIsoslabContourFile::SetReader(vtkIsoslabVolumeReader *reader) {
  Replace(*this, this->Reader, reader);
}

void vtkIsoslabContourFile::SetPreparation(vtkIsoslabPrepare *preparation) {
  Replace(*this, this->Preparation, preparation);
}

int *vtkIsoslabContourFile::GetFileDimensions() {
  return this->File->GetFacts().Dimensions;
}

double *vtkIsoslabContourFile::GetFileSpacing() {
  return this->File->GetFacts().Spacing;
}

bool vtkIsoslabContourFile::GetFileMayBeRaw() {
  return this->File->GetFacts().MayBeRaw;
}

double *vtkIsoslabContourFile::GetSampleLimits() {
  return this->File->GetFacts().SampleLimits;
}

int vtkIsoslabContourFile::RequestInformation(vtkInformation *, vtkInformationVector **,
                                              vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  this->File->Open(*this->Reader, this->GetHostBudgetBytes() / ISOSLAB_READER_SHARE);
  this->File->AnnounceTimes(outInfo);
  outInfo->Set(vtkAlgorithm::CAN_HANDLE_PIECE_REQUEST(), 1);
  return 1;
}

void vtkIsoslabContourFile::Contour(ContourRun &run, vtkInformationVector **,
                                    vtkInformation *outInfo) {
  VolumeFile &file = *this->File;
  vtkPolyData *output = vtkPolyData::GetData(outInfo);
  if (file.HasChanged()) {
    file.Open(*this->Reader, this->GetHostBudgetBytes() / ISOSLAB_READER_SHARE);
  }
  file.GoToRequestedTime(outInfo, output);
  file.Report(this, output);
  RequireVoxels(file.GetWholeExtent());
  isoslab_vtk::Preparation steps(*this->Preparation, file.GetWholeExtent());
  const Extent whole = steps.Box;
  RequireVoxels(whole);
  const Extent piece =
      RequestedPiece(outInfo, whole,
                     !steps.AltersSamples() && !NeedsWholeImage(run.GetOptions()) &&
                         !ReshapesMesh(run.GetOptions()));
  if (!piece.HasVoxels()) {
    return;
  }
  isoslab_volume volume = file.Select(whole);
  isoslab_type type = volume.type;
  if (steps.AltersSamples()) {
    steps.Attach(volume, whole);
    type = run.GetOptions().by_label ? type : RequirePreparedVoxels(run.GetContext(), volume);
  }
  const isoslab_reader reader = file.GetReader();
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume;
  chain.reader = &reader;
  if (!(piece == whole)) {
    // The contour reads only these layers and the slices next to them.
    chain.first_layer = piece.First(2);
    chain.layer_count = piece.Length(2) - 1;
  }
  const ChainResult result = run.Contour(run.GetContext(), chain, run.GetRunReport());
  run.RequireWithinLimit();
  MoveMesh(*result->mesh, run.GetOptions(), {file.GetArrayName(), VTKType(type)}, output);
  if (result->preparation) {
    steps.Steps = *result->preparation;
    steps.AddToFieldData(output);
  }
}

void vtkIsoslabContourFile::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "Reader:\n";
  this->Reader->PrintSelf(os, indent.GetNextIndent());
  os << indent << "Preparation:\n";
  this->Preparation->PrintSelf(os, indent.GetNextIndent());
}

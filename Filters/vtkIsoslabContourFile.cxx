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

// Well under the half that reading may take, as an automatic budget moves with free memory.
constexpr uint64_t DecodingShare = 4;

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

Mesh ContourPiece(ContourRun &run, const isoslab_volume &volume, const Extent &piece) {
  run.Begin(piece.First(2), piece.Length(2) - 1);
  run.Add(volume, piece.Length(2) - 1);
  return run.End();
}

// Fits `steps` in place, and returns the type of the mesh's scalars.
isoslab_type Prepare(ContourRun &run, Preparation &steps, isoslab_volume &volume) {
  steps.Attach(volume, steps.Box);
  if (run.GetOptions().by_label) {
    return volume.type;
  }
  isoslab_context *context = run.GetContext();
  if (steps.NeedsFit()) {
    isoslab_preparation fitted = isoslab_preparation_defaults();
    run.Survey([&] { return isoslab_fit_preparation(context, &volume, &fitted); });
    steps.Steps = fitted;
  }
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

int vtkIsoslabContourFile::RequestInformation(vtkInformation *, vtkInformationVector **,
                                              vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  this->File->Open(*this->Reader, this->GetHostBudgetBytes() / DecodingShare);
  this->File->AnnounceTimes(outInfo);
  outInfo->Set(vtkAlgorithm::CAN_HANDLE_PIECE_REQUEST(), 1);
  return 1;
}

void vtkIsoslabContourFile::Contour(ContourRun &run, vtkInformationVector **,
                                    vtkInformation *outInfo) {
  VolumeFile &file = *this->File;
  vtkPolyData *output = vtkPolyData::GetData(outInfo);
  if (file.HasChanged()) {
    file.Open(*this->Reader, this->GetHostBudgetBytes() / DecodingShare);
  }
  file.GoToRequestedTime(outInfo, output);
  file.Report(this, output);
  RequireVoxels(file.GetWholeExtent());
  isoslab_vtk::Preparation steps(*this->Preparation, file.GetWholeExtent());
  const Extent whole = steps.Box;
  RequireVoxels(whole);
  const Extent piece =
      RequestedPiece(outInfo, whole, !steps.AltersSamples() && !NeedsWholeImage(run.GetOptions()));
  if (!piece.HasVoxels()) {
    return;
  }
  // The core reads only the piece's layers and the slices next to them.
  isoslab_volume volume = file.Select(whole);
  run.ShareHostBudget(file.GetDecodingBytes());
  try {
    const isoslab_type type = steps.AltersSamples() ? Prepare(run, steps, volume) : volume.type;
    if (this->GetAutomaticIsovalue()) {
      double threshold = 0;
      const isoslab_threshold_rule rule = ThresholdRule(this->GetAutomaticIsovalue());
      run.Survey(
          [&] { return isoslab_find_threshold(run.GetContext(), &volume, rule, &threshold); });
      run.SetIsovalue(threshold);
    }
    const Mesh mesh = piece == whole ? run.Contour(volume) : ContourPiece(run, volume, piece);
    run.RequireWithinLimit();
    file.RequireUnchanged();
    MoveMesh(*mesh, run.GetOptions(), {file.GetArrayName(), VTKType(type)}, output);
    steps.AddToFieldData(output);
  } catch (const std::runtime_error &) {
    file.RethrowReadFailure();
    throw;
  }
}

void vtkIsoslabContourFile::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "Reader:\n";
  this->Reader->PrintSelf(os, indent.GetNextIndent());
  os << indent << "Preparation:\n";
  this->Preparation->PrintSelf(os, indent.GetNextIndent());
}

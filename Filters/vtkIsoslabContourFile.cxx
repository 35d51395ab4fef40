#include "vtkIsoslabContourFile.h"

#include "Arrays.h"
#include "Failure.h"
#include "Job.h"
#include "MeshOutput.h"
#include "VolumeFile.h"

#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPolyData.h>
#include <vtkStreamingDemandDrivenPipeline.h>

using namespace isoslab_vtk;

namespace {

// An equal share of the cell layers. Whole slices, because a picture is decoded as a whole.
Extent RequestedPiece(vtkInformation *outInfo, const Extent &whole) {
  using Pipeline = vtkStreamingDemandDrivenPipeline;
  const int count = std::max(1, outInfo->Get(Pipeline::UPDATE_NUMBER_OF_PIECES()));
  const auto boundary = [&](int64_t piece) {
    return whole.First(2) + (whole.Length(2) - 1) * std::clamp<int64_t>(piece, 0, count) / count;
  };
  const int64_t piece = outInfo->Get(Pipeline::UPDATE_PIECE_NUMBER());
  return whole.With(2, boundary(piece), boundary(piece + 1));
}

Mesh ContourPiece(Job &job, const isoslab_volume &volume, const Extent &piece) {
  job.Begin(piece.First(2), piece.Length(2) - 1);
  job.Add(volume, piece.Length(2) - 1);
  return job.End();
}

} // namespace

vtkStandardNewMacro(vtkIsoslabContourFile);

vtkIsoslabContourFile::vtkIsoslabContourFile()
    : Reader(vtkSmartPointer<vtkIsoslabVolumeReader>::New()), File(std::make_unique<VolumeFile>()) {
  this->vtkAlgorithm::SetNumberOfInputPorts(0);
}

vtkIsoslabContourFile::~vtkIsoslabContourFile() = default;

vtkMTimeType vtkIsoslabContourFile::GetMTime() {
  return std::max(this->Superclass::GetMTime(), this->Reader->GetMTime());
}

void vtkIsoslabContourFile::SetReader(vtkIsoslabVolumeReader *reader) {
  if (reader != this->Reader) {
    this->Reader = reader;
    if (!reader) {
      this->Reader = vtkSmartPointer<vtkIsoslabVolumeReader>::New();
    }
    this->Modified();
  }
}

int vtkIsoslabContourFile::RequestInformation(vtkInformation *, vtkInformationVector **,
                                              vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  // Well under the half that reading may take, as an automatic budget moves with free memory.
  this->File->Open(*this->Reader, this->GetHostBudgetBytes() / 4);
  this->File->AnnounceTimes(outInfo);
  outInfo->Set(vtkAlgorithm::CAN_HANDLE_PIECE_REQUEST(), 1);
  return 1;
}

void vtkIsoslabContourFile::Contour(Job &job, vtkInformationVector **, vtkInformation *outInfo) {
  VolumeFile &file = *this->File;
  vtkPolyData *output = vtkPolyData::GetData(outInfo);
  file.GoToRequestedTime(outInfo, output);
  const Extent whole = file.GetWholeExtent();
  RequireVoxels(whole);
  const Extent piece = RequestedPiece(outInfo, whole);
  if (!piece.HasVoxels()) {
    return;
  }
  // The core reads only the piece's layers and the slices next to them.
  const isoslab_volume volume = file.Select(whole);
  job.ShareHostBudget(file.GetDecodingBytes());
  try {
    const Mesh mesh = piece == whole ? job.Contour(volume) : ContourPiece(job, volume, piece);
    job.RequireWithinLimit();
    MoveMesh(*mesh, job.GetOptions(), {file.GetArrayName(), VTKType(volume.type)}, output);
  } catch (const std::runtime_error &) {
    file.RethrowReadFailure();
    throw;
  }
}

void vtkIsoslabContourFile::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "Reader:\n";
  this->Reader->PrintSelf(os, indent.GetNextIndent());
}

#include "vtkIsoslabVolumeReader.h"

#include "common/Arrays.h"
#include "common/Settings.h"
#include "input/VolumeFile.h"
#include "output/ImageOutput.h"

#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkStreamingDemandDrivenPipeline.h>

using namespace isoslab_vtk;

namespace {

// Slices are decoded in parallel, so a batch must be thick enough for every core.
constexpr int64_t SlicesPerProgressStep = 64;

template <typename Value>
void PrintValues(ostream &os, vtkIndent indent, const char *name, const Value &values) {
  os << indent << name << ":";
  for (const auto &value : values) {
    os << " " << value;
  }
  os << "\n";
}

} // namespace

vtkStandardNewMacro(vtkIsoslabVolumeReader);

vtkIsoslabVolumeReader::vtkIsoslabVolumeReader() : File(std::make_unique<VolumeFile>()) {
  this->vtkAlgorithm::SetNumberOfInputPorts(0);
}

vtkIsoslabVolumeReader::~vtkIsoslabVolumeReader() {
  delete[] this->DatasetName;
  delete[] this->Unit;
}

void vtkIsoslabVolumeReader::SetFileName(const char *name) {
  std::vector<std::string> names;
  if (name) {
    names.emplace_back(name);
  }
  if (names != this->FileNames) {
    this->FileNames = names;
    this->Modified();
  }
}

void vtkIsoslabVolumeReader::AddFileName(const char *name) {
  if (name && *name) {
    this->FileNames.emplace_back(name);
    this->Modified();
  }
}

void vtkIsoslabVolumeReader::RemoveAllFileNames() {
  this->SetFileName(nullptr);
}

int vtkIsoslabVolumeReader::GetNumberOfFileNames() {
  return static_cast<int>(this->FileNames.size());
}

const char *vtkIsoslabVolumeReader::GetFileName(int index) {
  return index >= 0 && index < this->GetNumberOfFileNames() ? this->FileNames[index].c_str()
                                                            : nullptr;
}

int vtkIsoslabVolumeReader::CanReadFile(const char *name) {
  return name && isoslab_source_can_read(name);
}

int *vtkIsoslabVolumeReader::GetFileDimensions() {
  return this->File->GetFacts().Dimensions;
}

double *vtkIsoslabVolumeReader::GetFileSpacing() {
  return this->File->GetFacts().Spacing;
}

bool vtkIsoslabVolumeReader::GetFileMayBeRaw() {
  return this->File->GetFacts().MayBeRaw;
}

int vtkIsoslabVolumeReader::RequestInformation(vtkInformation *, vtkInformationVector **,
                                               vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  this->File->Open(*this, 0);
  this->File->AnnounceTimes(outInfo);
  AnnounceImage(this->File->GetWholeVolume(), outInfo);
  outInfo->Set(vtkAlgorithm::CAN_PRODUCE_SUB_EXTENT(), 1);
  return 1;
}

int vtkIsoslabVolumeReader::RequestData(vtkInformation *, vtkInformationVector **,
                                        vtkInformationVector *outputVector) {
  vtkImageData *output = vtkImageData::GetData(outputVector);
  ClearImage(output);
  this->ErrorCode =
      Attempt(this, [&] { this->Read(outputVector->GetInformationObject(0), output); });
  return 1;
}

void vtkIsoslabVolumeReader::Reopen() {
  const Extent promised = this->File->GetWholeExtent();
  const isoslab_type promisedType = this->File->GetWholeVolume().type;
  this->File->Open(*this, 0);
  this->Modified(); // A filter that is taking slabs sees this, and does not mix the two versions.
  if (const Extent found = this->File->GetWholeExtent();
      !found.IsEmpty() &&
      !(found == promised && this->File->GetWholeVolume().type == promisedType)) {
    Fail(this->GetFileName(), ": its size or type has changed since it was opened. Reload it.");
  }
}

void vtkIsoslabVolumeReader::Read(vtkInformation *outInfo, vtkImageData *output) {
  if (this->File->HasChanged()) {
    this->Reopen();
  }
  this->File->GoToRequestedTime(outInfo, output);
  this->File->Report(this, output);
  const Extent extent(outInfo->Get(vtkStreamingDemandDrivenPipeline::UPDATE_EXTENT()));
  if (extent.IsEmpty()) {
    return;
  }
  const isoslab_volume volume = this->File->Select(extent);
  RequireFreeMemory(extent.SampleCount() * isoslab_type_size(volume.type),
                    "Crop with VOI, raise SampleRate, or open the file with Isoslab Contour File, "
                    "which never loads the whole volume.");
  const auto samples = NamedArray(this->File->GetArrayName(), VTKType(volume.type),
                                  static_cast<vtkIdType>(extent.SampleCount()));

  const int64_t sliceCount = extent.Length(2);
  for (int64_t first = 0; first < sliceCount; first += SlicesPerProgressStep) {
    if (!ReportProgress(*this, static_cast<double>(first) / sliceCount)) {
      throw Cancelled();
    }
    this->File->Read(first, std::min(SlicesPerProgressStep, sliceCount - first),
                     samples->GetVoidPointer(first * extent.Length(0) * extent.Length(1)));
  }
  this->File->RequireUnchanged();
  SetImage(volume, extent, samples, output);
}

void vtkIsoslabVolumeReader::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  PrintValues(os, indent, "FileNames", this->FileNames);
  PrintValues(os, indent, "Spacing", this->Spacing);
  PrintValues(os, indent, "Origin", this->Origin);
  PrintValues(os, indent, "VOI", this->VOI);
  PrintValues(os, indent, "SampleRate", this->SampleRate);
  PrintValues(os, indent, "RawDimensions", this->RawDimensions);
  os << indent << "RawScalarType: " << this->RawScalarType << "\n"
     << indent << "RawBigEndian: " << this->RawBigEndian << "\n"
     << indent << "RawHeaderSize: " << this->RawHeaderSize << "\n"
     << indent << "IgnoreFileOrigin: " << this->IgnoreFileOrigin << "\n"
     << indent << "ReadAsStack: " << this->ReadAsStack << "\n"
     << indent << "Channel: " << this->Channel << "\n"
     << indent << "Unit: " << (this->Unit ? this->Unit : "(none)") << "\n"
     << indent << "DatasetName: " << (this->DatasetName ? this->DatasetName : "(none)") << "\n";
}

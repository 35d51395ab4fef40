#include "input/VolumeFile.h"

#include "common/Arrays.h"
#include "common/Failure.h"
#include "output/RunReport.h"
#include "vtkIsoslabVolumeReader.h"

#include <vtkDataArray.h>
#include <vtkDataObject.h>
#include <vtkInformation.h>
#include <vtkStreamingDemandDrivenPipeline.h>

#include <numeric>
#include <utility>

namespace isoslab_vtk {
namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

constexpr size_t NoStep = SIZE_MAX;

bool AnyNonZero(const double values[3]) {
  return values[0] != 0 || values[1] != 0 || values[2] != 0;
}

isoslab_type RawType(int vtkType) {
  const bool isNumeric = (vtkType >= VTK_CHAR && vtkType <= VTK_ID_TYPE) ||
                         (vtkType >= VTK_SIGNED_CHAR && vtkType <= VTK_UNSIGNED_LONG_LONG);
  if (!isNumeric) {
    Fail("RawScalarType is ", vtkType, ", which is not one of VTK's numeric types.");
  }
  return CoreType(NewArray(vtkType, 1));
}

isoslab_source_options SourceOptions(vtkIsoslabVolumeReader &reader) {
  isoslab_source_options options = isoslab_source_defaults();
  std::copy_n(reader.GetRawDimensions(), 3, options.raw_dims);
  options.raw_type = RawType(reader.GetRawScalarType());
  options.raw_big_endian = reader.GetRawBigEndian();
  options.raw_offset = reader.GetRawHeaderSize();
  reader.GetSpacing(options.spacing);
  reader.GetOrigin(options.origin);
  options.has_spacing = AnyNonZero(options.spacing);
  options.has_origin = AnyNonZero(options.origin) || reader.GetIgnoreFileOrigin();
  options.single_file = !reader.GetReadAsStack();
  options.has_channel = reader.GetChannel() >= 0;
  options.channel = std::max(reader.GetChannel(), 0);
  return options;
}

isoslab_selection SelectionOf(vtkIsoslabVolumeReader &reader) {
  const Extent voi(reader.GetVOI());
  isoslab_selection selection = isoslab_selection_defaults();
  for (size_t axis = 0; axis < 3; ++axis) {
    selection.first[axis] = voi.First(axis);
    selection.last[axis] = voi.Last(axis) < 0 ? INT64_MAX : voi.Last(axis);
    selection.rate[axis] = reader.GetSampleRate()[axis];
  }
  return selection;
}

} // namespace

VolumeFile::VolumeFile() : Source(isoslab_source_create(), isoslab_source_destroy) {
  if (!this->Source) {
    throw std::bad_alloc();
  }
}

void VolumeFile::Open(vtkIsoslabVolumeReader &reader, uint64_t decodingBytes) {
  this->OpenFailure = nullptr;
  this->Facts = {};
  try {
    this->OpenFirstStep(reader, decodingBytes);
  } catch (const std::exception &) {
    this->OpenFailure = std::current_exception();
    this->Whole = isoslab_volume_defaults();
    this->Times.clear();
  }
}

void VolumeFile::OpenFirstStep(vtkIsoslabVolumeReader &reader, uint64_t decodingBytes) {
  std::vector<const char *> names(reader.GetNumberOfFileNames());
  for (size_t i = 0; i < names.size(); ++i) {
    names[i] = reader.GetFileName(static_cast<int>(i));
  }
  if (names.empty()) {
    Fail("There is no file to read: set FileName.");
  }
  if (std::exchange(this->FirstName, names[0]) != names[0]) {
    this->ToldNotes.clear();
  }
  this->DatasetName = reader.GetDatasetName() ? reader.GetDatasetName() : "";
  this->Unit = reader.GetUnit() ? reader.GetUnit() : "";
  this->Options = SourceOptions(reader);
  this->Options.unit = this->Unit.c_str();
  this->Options.dataset = this->DatasetName.c_str();
  this->Options.memory_bytes = decodingBytes;
  this->VOI = SelectionOf(reader);
  this->Series.clear();
  this->OpenStep = 0;

  isoslab_source *source = this->Source.get();
  if (names.size() > 1 && isoslab_paths_are_slices(names.data(), names.size(), &this->Options)) {
    this->CheckStatus(
        isoslab_source_open_slices(source, names.data(), names.size(), &this->Options));
  } else {
    this->CheckStatus(isoslab_source_open(source, names[0], &this->Options));
    if (names.size() > 1) {
      this->Series.assign(names.begin(), names.end());
    }
  }
  this->NoteFacts();
  this->Whole = this->Apply(this->VOI);

  if (this->Series.empty()) {
    const isoslab_source_info *info = isoslab_source_describe(source);
    this->Times.assign(info->times, info->times + info->time_step_count);
  } else {
    this->Times.resize(this->Series.size());
    std::iota(this->Times.begin(), this->Times.end(), 0.0);
  }
}

void VolumeFile::NoteFacts() {
  const isoslab_source_info &info = *isoslab_source_describe(this->Source.get());
  std::copy_n(info.dims, 3, this->Facts.Dimensions);
  if (!this->Options.has_spacing) {
    std::copy_n(info.spacing, 3, this->Facts.Spacing);
  }
  if (isoslab_type_size(info.type) <= 2) {
    vtkDataArray::GetDataTypeRange(VTKType(info.type), this->Facts.SampleLimits);
  }
  const int64_t *rawDims = this->Options.raw_dims;
  this->Facts.MayBeRaw = rawDims[0] != 0 || rawDims[1] != 0 || rawDims[2] != 0;
}

void VolumeFile::OpenSeriesStep(size_t step) {
  const char *name = this->Series[step].c_str();
  this->OpenStep = NoStep;
  this->CheckStatus(isoslab_source_open(this->Source.get(), name, &this->Options));
  // The pipeline has been promised the first step's extent and type.
  const isoslab_volume volume = this->Apply(this->VOI);
  if (volume.type != this->Whole.type ||
      !std::equal(volume.dims, volume.dims + 3, this->Whole.dims)) {
    Fail(name, ": its size or type differs from that of the first time step, ", this->Series[0]);
  }
  this->OpenStep = step;
}

bool VolumeFile::HasChanged() const {
  return !this->OpenFailure && this->OpenStep != NoStep &&
         isoslab_source_check_unchanged(this->Source.get()) != ISOSLAB_OK;
}

void VolumeFile::RequireUnchanged() const {
  this->CheckStatus(isoslab_source_check_unchanged(this->Source.get()));
}

Extent VolumeFile::GetWholeExtent() const {
  return Extent::OfCore(this->Whole.start, this->Whole.dims);
}

void VolumeFile::AnnounceTimes(vtkInformation *outInfo) const {
  outInfo->Remove(Pipeline::TIME_STEPS());
  outInfo->Remove(Pipeline::TIME_RANGE());
  if (this->Times.size() > 1) {
    const double range[2] = {this->Times.front(), this->Times.back()};
    outInfo->Set(Pipeline::TIME_STEPS(), this->Times.data(), static_cast<int>(this->Times.size()));
    outInfo->Set(Pipeline::TIME_RANGE(), range, 2);
  }
}

void VolumeFile::GoToRequestedTime(vtkInformation *outInfo, vtkDataObject *output) {
  if (this->OpenFailure) {
    std::rethrow_exception(this->OpenFailure);
  }
  size_t step = 0;
  if (this->Times.size() > 1) {
    if (outInfo->Has(Pipeline::UPDATE_TIME_STEP())) {
      const auto second = this->Times.begin() + 1;
      const double time = outInfo->Get(Pipeline::UPDATE_TIME_STEP());
      step = std::upper_bound(second, this->Times.end(), time) - second;
    }
    output->GetInformation()->Set(vtkDataObject::DATA_TIME_STEP(), this->Times[step]);
  }
  if (this->Series.empty()) {
    this->VOI.time_step = static_cast<int64_t>(step);
  } else if (step != this->OpenStep) {
    this->OpenSeriesStep(step);
  }
}

isoslab_volume VolumeFile::Select(const Extent &extent) {
  isoslab_selection part = this->VOI;
  for (size_t axis = 0; axis < 3; ++axis) {
    part.first[axis] += (extent.First(axis) - this->Whole.start[axis]) * part.rate[axis];
    part.last[axis] = part.first[axis] + (extent.Length(axis) - 1) * part.rate[axis];
  }
  return this->Apply(part);
}

void VolumeFile::Read(int64_t firstSlice, int64_t sliceCount, void *samples) {
  this->CheckStatus(isoslab_source_read(this->Source.get(), firstSlice, sliceCount, samples));
}

isoslab_reader VolumeFile::GetReader() const {
  isoslab_reader reader = isoslab_reader_defaults();
  this->CheckStatus(isoslab_source_reader(this->Source.get(), &reader));
  return reader;
}

const char *VolumeFile::GetArrayName() const {
  return isoslab_source_describe(this->Source.get())->array_name;
}

void VolumeFile::Report(vtkObject *owner, vtkDataObject *output) {
  const isoslab_source_info &info = *isoslab_source_describe(this->Source.get());
  AddText(output, "IsoslabUnit", info.unit);
  AddText(output, "IsoslabSpace", info.space);
  for (size_t i = 0; i < info.note_count; ++i) {
    if (this->ToldNotes.insert(info.notes[i]).second) {
      vtkWarningWithObjectMacro(owner, << this->FirstName << ": " << info.notes[i]);
    }
  }
}

isoslab_volume VolumeFile::Apply(const isoslab_selection &selection) {
  this->CheckStatus(isoslab_source_select(this->Source.get(), &selection));
  isoslab_volume volume = isoslab_volume_defaults();
  this->CheckStatus(isoslab_source_volume(this->Source.get(), &volume));
  return volume;
}

void VolumeFile::CheckStatus(isoslab_status status) const {
  if (status != ISOSLAB_OK) {
    Fail(isoslab_source_error(this->Source.get()));
  }
}

} // namespace isoslab_vtk

#include "vtkIsoslabWireScanReader.h"

#include "Arrays.h"
#include "Extent.h"
#include "Failure.h"
#include "Settings.h"

#include <isoslab_wire.h>

#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkTable.h>

#include <algorithm>
#include <memory>

using namespace isoslab_vtk;

namespace {

const char *OrEmpty(const char *text) {
  return text ? text : "";
}

isoslab_depth_options OptionsOf(vtkIsoslabWireScanReader &reader) {
  isoslab_depth_options options = isoslab_depth_defaults();
  reader.GetDepthRange(options.start, options.end);
  options.resolution = reader.GetDepthResolution();
  options.edge = static_cast<isoslab_wire_edge>(reader.GetEdge());
  options.percent = reader.GetPercent();
  options.compatible = reader.GetCompatible();
  options.exponent = reader.GetExponent();
  options.threshold = reader.GetThreshold();
  options.remove_cosmic_rays = reader.GetRemoveCosmicRays();
  return options;
}

/// A reader's open files and the grid of its image.
struct OpenScan {
  OpenScan(vtkIsoslabWireScanReader &reader, uint64_t hostBytes) : Options(OptionsOf(reader)) {
    if (!*OrEmpty(reader.GetFileName()) || !*OrEmpty(reader.GetGeometryFileName())) {
      Fail("Set FileName to a wire scan, and GeometryFileName to its geoN XML file.");
    }
    // Not the reader's own context, which would show this as progress.
    const std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context(
        isoslab_context_create(), isoslab_context_destroy);
    int64_t depthCount = 0;
    Check(context.get(), isoslab_count_depths(context.get(), &this->Options, &depthCount));

    isoslab_wire_options reading = isoslab_wire_defaults();
    reading.detector = reader.GetDetector();
    reading.monitor = reader.GetMonitorName();
    reading.memory_bytes = hostBytes / 4;
    if (isoslab_wire_open(this->Source.get(), reader.GetFileName(), reader.GetGeometryFileName(),
                          &reading) != ISOSLAB_OK) {
      Fail(isoslab_wire_error(this->Source.get()));
    }
    this->Info = isoslab_wire_describe(this->Source.get());
    const isoslab_wire_scan &scan = *this->Info->scan;
    for (int axis = 0; axis < 2; ++axis) {
      this->Whole.Bounds[2 * axis] = 0;
      this->Whole.Bounds[2 * axis + 1] = static_cast<int>(scan.dims[axis] - 1);
      this->Spacing[axis] = static_cast<double>(scan.binning[axis]);
      this->Origin[axis] =
          static_cast<double>(scan.roi_start[axis]) + (this->Spacing[axis] - 1) / 2;
    }
    this->Whole.Bounds[4] = 0;
    this->Whole.Bounds[5] = static_cast<int>(depthCount - 1);
    this->Spacing[2] = this->Options.resolution;
    this->Origin[2] = isoslab_depth_at(&this->Options, 0);
  }

  std::unique_ptr<isoslab_wire_source, void (*)(isoslab_wire_source *)> Source{
      isoslab_wire_create(), isoslab_wire_destroy};
  isoslab_depth_options Options;
  const isoslab_wire_info *Info = nullptr;
  Extent Whole;
  double Origin[3] = {};
  double Spacing[3] = {};
};

vtkSmartPointer<vtkDataArray> NamedArray(const char *name, int type, int64_t count) {
  auto array = NewArray(type, 1);
  array->SetName(name);
  Allocate(array, count);
  return array;
}

void Resolve(vtkIsoslabWireScanReader &reader, isoslab_context *context, uint64_t hostBytes,
             vtkImageData *image, vtkTable *table) {
  OpenScan scan(reader, hostBytes);
  const auto sampleCount = static_cast<int64_t>(scan.Whole.SampleCount());
  const uint64_t available = isoslab_available_memory();
  if (sampleCount * sizeof(float) > available) {
    Fail("The ", scan.Whole.Length(2), " depths take ", sampleCount * sizeof(float) / MiB,
         " MiB, but only ", available / MiB, " MiB are free. Narrow DepthRange, raise ",
         "DepthResolution, or write the depths to files with the command isoslab depth.");
  }
  const auto stack = NamedArray("Intensity", VTK_FLOAT, sampleCount);
  const auto depths = NamedArray("Depth", VTK_DOUBLE, scan.Whole.Length(2));
  const auto sums = NamedArray("Intensity", VTK_DOUBLE, scan.Whole.Length(2));
  scan.Options.stack = stack->GetVoidPointer(0);
  scan.Options.profile = static_cast<double *>(sums->GetVoidPointer(0));
  isoslab_set_host_budget(context, hostBytes - std::min(scan.Info->decoding_bytes, hostBytes - 1));
  const isoslab_status status =
      isoslab_resolve_depths(context, scan.Info->geometry, scan.Info->scan, &scan.Options, nullptr);
  if (status != ISOSLAB_OK && *isoslab_wire_error(scan.Source.get())) {
    Fail(isoslab_wire_error(scan.Source.get()));
  }
  Check(context, status);
  for (size_t i = 0; i < scan.Info->note_count; ++i) {
    vtkWarningWithObjectMacro(&reader, << reader.GetFileName() << ": " << scan.Info->notes[i]);
  }
  if (*isoslab_warning(context)) {
    vtkWarningWithObjectMacro(&reader, << reader.GetFileName() << ": " << isoslab_warning(context));
  }

  for (vtkIdType index = 0; index < depths->GetNumberOfTuples(); ++index) {
    depths->SetTuple1(index, isoslab_depth_at(&scan.Options, index));
  }
  table->AddColumn(depths);
  table->AddColumn(sums);
  image->SetExtent(scan.Whole.Bounds.data());
  image->SetOrigin(scan.Origin);
  image->SetSpacing(scan.Spacing);
  image->GetPointData()->SetScalars(stack);
}

} // namespace

vtkStandardNewMacro(vtkIsoslabWireScanReader);

vtkIsoslabWireScanReader::vtkIsoslabWireScanReader() {
  this->vtkAlgorithm::SetNumberOfInputPorts(0);
  this->vtkAlgorithm::SetNumberOfOutputPorts(2);
}

vtkIsoslabWireScanReader::~vtkIsoslabWireScanReader() {
  delete[] this->FileName;
  delete[] this->GeometryFileName;
  delete[] this->MonitorName;
}

int vtkIsoslabWireScanReader::CanReadFile(const char *name) {
  return isoslab_is_wire_scan(name);
}

vtkTable *vtkIsoslabWireScanReader::GetProfile() {
  return vtkTable::SafeDownCast(this->GetOutputDataObject(1));
}

int vtkIsoslabWireScanReader::FillOutputPortInformation(int port, vtkInformation *info) {
  info->Set(vtkDataObject::DATA_TYPE_NAME(), port == 0 ? "vtkImageData" : "vtkTable");
  return 1;
}

int vtkIsoslabWireScanReader::RequestInformation(vtkInformation *, vtkInformationVector **,
                                                 vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  vtkDataObject::SetPointDataActiveScalarInfo(outInfo, VTK_FLOAT, 1);
  try {
    const OpenScan scan(*this, 0);
    outInfo->Set(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(), scan.Whole.Bounds.data(), 6);
    outInfo->Set(vtkDataObject::ORIGIN(), scan.Origin, 3);
    outInfo->Set(vtkDataObject::SPACING(), scan.Spacing, 3);
  } catch (const std::exception &) {
    // ParaView asks before the user could name the geometry. RequestData() tells the cause.
    outInfo->Set(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(), Extent().Bounds.data(), 6);
  }
  return 1;
}

int vtkIsoslabWireScanReader::RequestData(vtkInformation *, vtkInformationVector **,
                                          vtkInformationVector *outputVector) {
  vtkImageData *image = vtkImageData::GetData(outputVector, 0);
  vtkTable *table = vtkTable::GetData(outputVector, 1);
  // An image keeps its old scalars, which would count against free memory.
  image->GetPointData()->Initialize();
  image->SetExtent(Extent().Bounds.data());
  table->Initialize();
  this->ErrorCode = Attempt(this, [&] {
    isoslab_context *context = this->Engine.Start();
    Resolve(*this, context, this->Engine.GetHostBudgetBytes(), image, table);
  });
  return 1;
}

void vtkIsoslabWireScanReader::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "FileName: " << OrEmpty(this->FileName) << "\n"
     << indent << "GeometryFileName: " << OrEmpty(this->GeometryFileName) << "\n"
     << indent << "Detector: " << this->Detector << "\n"
     << indent << "DepthRange: " << this->DepthRange[0] << " " << this->DepthRange[1] << "\n"
     << indent << "DepthResolution: " << this->DepthResolution << "\n"
     << indent << "Edge: " << this->Edge << "\n"
     << indent << "Percent: " << this->Percent << "\n"
     << indent << "Compatible: " << this->Compatible << "\n"
     << indent << "MonitorName: " << OrEmpty(this->MonitorName) << "\n"
     << indent << "Exponent: " << this->Exponent << "\n"
     << indent << "Threshold: " << this->Threshold << "\n"
     << indent << "RemoveCosmicRays: " << this->RemoveCosmicRays << "\n";
  this->Engine.PrintSelf(os, indent);
}

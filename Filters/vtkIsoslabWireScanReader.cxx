#include "vtkIsoslabWireScanReader.h"

#include "common/Arrays.h"
#include "common/Settings.h"
#include "output/ImageOutput.h"
#include "output/RunReport.h"

#include <isoslab_wire.h>

#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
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
  using Reader = vtkIsoslabWireScanReader;
  static_assert(int{ISOSLAB_EDGE_LEADING} == int{Reader::LEADING} &&
                int{ISOSLAB_EDGE_TRAILING} == int{Reader::TRAILING} &&
                int{ISOSLAB_EDGE_BOTH} == int{Reader::BOTH});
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
  OpenScan(vtkIsoslabWireScanReader &reader, uint64_t decodingBytes) : Options(OptionsOf(reader)) {
    if (!*OrEmpty(reader.GetFileName()) || !*OrEmpty(reader.GetGeometryFileName())) {
      Fail("Set FileName to a wire scan, and GeometryFileName to its geoN XML file.");
    }
    // Not the reader's own context, which would show this as progress.
    const OwnedContext context = NewContext();
    int64_t depthCount = 0;
    Check(context.get(), isoslab_count_depths(context.get(), &this->Options, &depthCount));

    isoslab_wire_options reading = isoslab_wire_defaults();
    reading.detector = reader.GetDetector();
    reading.monitor = reader.GetMonitorName();
    reading.memory_bytes = decodingBytes;
    if (isoslab_wire_open(this->Source.get(), reader.GetFileName(), reader.GetGeometryFileName(),
                          &reading) != ISOSLAB_OK) {
      Fail(isoslab_wire_error(this->Source.get()));
    }
    this->Info = isoslab_wire_describe(this->Source.get());
    isoslab_depth_grid(this->Info->scan, &this->Options, depthCount, &this->Grid);
  }

  std::unique_ptr<isoslab_wire_source, void (*)(isoslab_wire_source *)> Source{
      isoslab_wire_create(), isoslab_wire_destroy};
  isoslab_depth_options Options;
  const isoslab_wire_info *Info = nullptr;
  isoslab_volume Grid = isoslab_volume_defaults();
};

/// Decoding takes about `decodingBytes` of `hostBytes`. If the rest is too little, this leaves the
/// outputs alone and returns the budget that both need together. Else it returns 0.
uint64_t Resolve(vtkIsoslabWireScanReader &reader, isoslab_context *context, uint64_t hostBytes,
                 uint64_t decodingBytes) {
  OpenScan scan(reader, decodingBytes);
  const Extent whole = Extent::OfCore(scan.Grid.start, scan.Grid.dims);
  RequireFreeMemory(whole.SampleCount() * sizeof(float),
                    "Narrow DepthRange, raise DepthResolution, or write the depths to files with "
                    "the command isoslab depth.");
  const auto stack =
      NamedArray("Intensity", VTK_FLOAT, static_cast<vtkIdType>(whole.SampleCount()));
  const auto depths = NamedArray("Depth", VTK_DOUBLE, whole.Length(2));
  const auto sums = NamedArray("Intensity", VTK_DOUBLE, whole.Length(2));
  scan.Options.stack = stack->GetVoidPointer(0);
  scan.Options.profile = static_cast<double *>(sums->GetVoidPointer(0));
  isoslab_set_host_budget(context, hostBytes - std::min(scan.Info->decoding_bytes, hostBytes - 1));
  const isoslab_status status =
      isoslab_resolve_depths(context, scan.Info->geometry, scan.Info->scan, &scan.Options, nullptr);
  if (const uint64_t needed = isoslab_last_report(context)->needed_host_bytes;
      needed && status == ISOSLAB_ERROR_BUDGET) {
    return needed + scan.Info->decoding_bytes;
  }
  if (status != ISOSLAB_OK && *isoslab_wire_error(scan.Source.get())) {
    Fail(isoslab_wire_error(scan.Source.get()));
  }
  Check(context, status);
  for (size_t i = 0; i < scan.Info->note_count; ++i) {
    vtkWarningWithObjectMacro(&reader, << reader.GetFileName() << ": " << scan.Info->notes[i]);
  }

  for (vtkIdType index = 0; index < depths->GetNumberOfTuples(); ++index) {
    depths->SetTuple1(index, isoslab_depth_at(&scan.Options, index));
  }
  reader.GetProfile()->AddColumn(depths);
  reader.GetProfile()->AddColumn(sums);
  SetImage(scan.Grid, whole, stack, reader.GetOutput());
  RunReport::OfLastCall(context).Report(&reader, reader.GetOutput());
  return 0;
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
  try {
    AnnounceImage(OpenScan(*this, 0).Grid, outInfo);
  } catch (const std::exception &) {
    // ParaView asks before the user could name the geometry. RequestData() tells the cause.
    AnnounceImage(isoslab_volume_defaults(), outInfo);
  }
  return 1;
}

int vtkIsoslabWireScanReader::RequestData(vtkInformation *, vtkInformationVector **,
                                          vtkInformationVector *) {
  ClearImage(this->GetOutput());
  this->GetProfile()->Initialize();
  this->ErrorCode = Attempt(this, [&] {
    isoslab_context *context = this->Engine.Start();
    const uint64_t hostBytes = this->Engine.GetHostBudgetBytes();
    if (Resolve(*this, context, hostBytes, hostBytes / 4) == 0) {
      return;
    }
    // Decoding can do with less, only more slowly.
    if (const uint64_t needed = Resolve(*this, context, hostBytes, 1)) {
      Fail("HostMemoryBudget is too small for this scan: it needs at least ",
           (needed + MiB - 1) / MiB, " MiB.");
    }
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

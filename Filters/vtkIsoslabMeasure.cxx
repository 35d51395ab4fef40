#include "vtkIsoslabMeasure.h"

#include "common/Arrays.h"
#include "common/Settings.h"
#include "output/ImageOutput.h"
#include "output/RunReport.h"
#include "output/Tables.h"
#include "streaming/WholeScan.h"

#include <isoslab_pores.h>
#include <isoslab_units.h>

#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkTable.h>

#include <utility>

using namespace isoslab_vtk;

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

isoslab_measure_options OptionsOf(vtkIsoslabMeasure &filter) {
  isoslab_measure_options options = isoslab_measure_defaults();
  options.threshold = filter.GetThreshold();
  options.threshold_rule = PoreThresholdRule(filter.GetAutomaticThreshold(), options.threshold);
  static_assert(int{ISOSLAB_PHASE_BELOW} == int{vtkIsoslabMeasure::BELOW} &&
                int{ISOSLAB_PHASE_ABOVE} == int{vtkIsoslabMeasure::ABOVE} &&
                int{ISOSLAB_PHASE_DEFAULT} == int{vtkIsoslabMeasure::DEFAULT_PHASE});
  options.pore = static_cast<isoslab_phase>(filter.GetPore());
  options.connectivity = filter.GetConnectivity();
  options.with_histogram = 1;
  return options;
}

isoslab_pore_size_options SizeOptionsOf(vtkIsoslabMeasure &filter, const WholeScan &scan) {
  isoslab_pore_size_options options = isoslab_pore_size_defaults();
  static_assert(int{ISOSLAB_INLET_X_MIN} == int{vtkIsoslabMeasure::X_MIN} &&
                int{ISOSLAB_INLET_ALL} == int{vtkIsoslabMeasure::ALL_FACES});
  options.inlet = static_cast<isoslab_inlet>(filter.GetInlet());
  options.radius_step = filter.GetRadiusStep();
  options.surface_tension = filter.GetSurfaceTension();
  options.contact_angle = filter.GetContactAngle();
  options.metres_per_unit = isoslab_unit_in_metres(scan.GetUnit(filter.GetUnit()).c_str());
  return options;
}

// The type of the image at a port, or VTK_VOID if there is none.
int ImageTypeAt(vtkIsoslabMeasure &filter, int port) {
  if (port == vtkIsoslabMeasure::LABELS) {
    return filter.GetGenerateLabels() && !filter.GetByLabel() ? VTK_UNSIGNED_INT : VTK_VOID;
  }
  return filter.GetGenerateThickness() && filter.GetComputePoreSizes() && !filter.GetByLabel()
             ? VTK_FLOAT
             : VTK_VOID;
}

vtkSmartPointer<vtkDataArray> ImageArrayAt(vtkIsoslabMeasure &filter, int port, const char *name,
                                           const Extent &whole, const char *remedies) {
  if (ImageTypeAt(filter, port) == VTK_VOID) {
    return nullptr;
  }
  RequireFreeMemory(whole.SampleCount() * sizeof(uint32_t), remedies);
  return NamedArray(name, ImageTypeAt(filter, port), static_cast<vtkIdType>(whole.SampleCount()));
}

} // namespace

struct vtkIsoslabMeasure::Internals {
  StructuredInput Input;

  void Execute(vtkIsoslabMeasure &filter, const WholeScan &scan);
};

void vtkIsoslabMeasure::Internals::Execute(vtkIsoslabMeasure &filter, const WholeScan &scan) {
  const Extent whole = scan.GetExtent();
  const auto labels =
      ImageArrayAt(filter, LABELS, "Label", whole, "Turn GenerateLabels off, or crop.");
  const auto thickness =
      ImageArrayAt(filter, THICKNESS, "PoreRadius", whole, "Turn GenerateThickness off, or crop.");
  isoslab_chain chain = isoslab_chain_defaults();
  isoslab_phase_options phases = isoslab_phase_defaults();
  isoslab_measure_options options;
  isoslab_pore_size_options sizes;
  if (filter.GetByLabel()) {
    phases.connectivity = filter.GetConnectivity();
    chain.phases = &phases;
  } else {
    options = OptionsOf(filter);
    options.labels = labels ? static_cast<uint32_t *>(labels->GetVoidPointer(0)) : nullptr;
    chain.measure = &options;
    chain.with_paths = filter.GetComputeDistances();
  }
  if (chain.measure && filter.GetComputePoreSizes()) {
    sizes = SizeOptionsOf(filter, scan);
    sizes.thickness = thickness ? static_cast<float *>(thickness->GetVoidPointer(0)) : nullptr;
    chain.pore_sizes = &sizes;
  }
  const auto select = [&](vtkDataSet *data) {
    return SelectVoxels(filter, data, filter.ArrayComponent,
                        !filter.ByLabel && filter.Pore == DEFAULT_PHASE);
  };
  const ChainResult result = scan.Run(filter, filter.Engine.Start(), this->Input, select, chain);
  const isoslab_type type = CoreType(select(scan.GetHeld()).Array);
  for (const auto &[port, name] : {std::pair{SUMMARY, "Summary"},
                                   {SLICES, "Slices"},
                                   {SIZES, "Sizes"},
                                   {HISTOGRAM, "Histogram"},
                                   {WALL_DISTANCES, "WallDistances"},
                                   {PORE_SIZES, "PoreSizes"},
                                   {DRAINAGE, "Drainage"},
                                   {CONTACTS, "Contacts"}}) {
    FillTable(isoslab_tabulate_measures(result.get(), name, type), filter.GetOutput(port));
  }
  const isoslab_volume placement = scan.GetPlacement();
  if (labels) {
    SetImage(placement, whole, labels, filter.GetLabelOutput());
  }
  if (thickness) {
    SetImage(placement, whole, thickness, filter.GetThicknessOutput());
  }
  RunReport report = RunReport::OfLastCall(filter.Engine.GetContext());
  if (result->why_no_paths) {
    report.Warning += ". Turn ComputeDistances off to skip them.";
  }
  report.Report(&filter, filter.GetOutput(SUMMARY));
}

vtkStandardNewMacro(vtkIsoslabMeasure);

vtkIsoslabMeasure::vtkIsoslabMeasure() : State(std::make_unique<Internals>()) {
  this->vtkAlgorithm::SetNumberOfOutputPorts(CONTACTS + 1);
  this->vtkAlgorithm::SetInputArrayToProcess(
      0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
}

vtkIsoslabMeasure::~vtkIsoslabMeasure() = default;

vtkImageData *vtkIsoslabMeasure::GetLabelOutput() {
  return vtkImageData::SafeDownCast(this->GetOutputDataObject(LABELS));
}

vtkImageData *vtkIsoslabMeasure::GetThicknessOutput() {
  return vtkImageData::SafeDownCast(this->GetOutputDataObject(THICKNESS));
}

int vtkIsoslabMeasure::FillInputPortInformation(int, vtkInformation *info) {
  WholeScan::Accept(info);
  return 1;
}

int vtkIsoslabMeasure::FillOutputPortInformation(int port, vtkInformation *info) {
  info->Set(vtkDataObject::DATA_TYPE_NAME(),
            port == LABELS || port == THICKNESS ? "vtkImageData" : "vtkTable");
  return 1;
}

int vtkIsoslabMeasure::RequestInformation(vtkInformation *, vtkInformationVector **,
                                          vtkInformationVector *outputVector) {
  for (int port = 0; port <= CONTACTS; ++port) {
    vtkInformation *outInfo = outputVector->GetInformationObject(port);
    outInfo->Remove(vtkDataObject::POINT_DATA_VECTOR());
    outInfo->Remove(vtkDataObject::CELL_DATA_VECTOR());
    if (port != LABELS && port != THICKNESS) {
      outInfo->Remove(Pipeline::WHOLE_EXTENT());
    } else if (ImageTypeAt(*this, port) != VTK_VOID) {
      vtkDataObject::SetPointDataActiveScalarInfo(outInfo, ImageTypeAt(*this, port), 1);
    } else {
      outInfo->Set(Pipeline::WHOLE_EXTENT(), Extent().Bounds.data(), 6);
    }
  }
  return 1;
}

int vtkIsoslabMeasure::RequestUpdateExtent(vtkInformation *request,
                                           vtkInformationVector **inputVector,
                                           vtkInformationVector *outputVector) {
  WholeScan(request, inputVector, outputVector).Request(this->Engine.GetHostBudgetBytes());
  return 1;
}

int vtkIsoslabMeasure::RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                                   vtkInformationVector *outputVector) {
  const auto clear = [this] {
    for (int port = 0; port <= CONTACTS; ++port) {
      this->GetOutputDataObject(port)->Initialize();
    }
    ClearImage(this->GetLabelOutput());
    ClearImage(this->GetThicknessOutput());
  };
  clear();
  const WholeScan scan(request, inputVector, outputVector);
  this->ErrorCode = Attempt(this, [&] {
    if (scan.HasWork()) {
      this->State->Execute(*this, scan);
    }
  });
  if (this->ErrorCode != vtkErrorCode::NoError) {
    clear();
  }
  scan.Finish({LABELS, THICKNESS});
  return 1;
}

void vtkIsoslabMeasure::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "ArrayComponent: " << this->ArrayComponent << "\n"
     << indent << "Threshold: " << this->Threshold << "\n"
     << indent << "AutomaticThreshold: " << this->AutomaticThreshold << "\n"
     << indent << "Pore: " << this->Pore << "\n"
     << indent << "Connectivity: " << this->Connectivity << "\n"
     << indent << "ComputeDistances: " << this->ComputeDistances << "\n"
     << indent << "GenerateLabels: " << this->GenerateLabels << "\n"
     << indent << "ByLabel: " << this->ByLabel << "\n"
     << indent << "ComputePoreSizes: " << this->ComputePoreSizes << "\n"
     << indent << "Inlet: " << this->Inlet << "\n"
     << indent << "RadiusStep: " << this->RadiusStep << "\n"
     << indent << "SurfaceTension: " << this->SurfaceTension << "\n"
     << indent << "ContactAngle: " << this->ContactAngle << "\n"
     << indent << "Unit: " << this->Unit << "\n"
     << indent << "GenerateThickness: " << this->GenerateThickness << "\n";
  this->Engine.PrintSelf(os, indent);
}

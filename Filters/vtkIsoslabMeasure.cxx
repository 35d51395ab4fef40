#include "vtkIsoslabMeasure.h"

#include "common/Arrays.h"
#include "common/Chain.h"
#include "common/Settings.h"
#include "input/StructuredInput.h"
#include "output/ImageOutput.h"
#include "output/RunReport.h"
#include "output/Tables.h"
#include "streaming/StreamedImage.h"

#include <isoslab_pores.h>
#include <isoslab_units.h>

#include <vtkCompositeDataSet.h>
#include <vtkFieldData.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkStringArray.h>
#include <vtkTable.h>

#include <limits>
#include <utility>

using namespace isoslab_vtk;

namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

// With the piece that the updated output asks for.
Upstream UpstreamOf(vtkInformation *request, vtkInformationVector **inputVector,
                    vtkInformationVector *outputVector) {
  const int port = std::max(request->Get(vtkExecutive::FROM_OUTPUT_PORT()), 0);
  return Upstream(inputVector[0]->GetInformationObject(0),
                  outputVector->GetInformationObject(port));
}

Selection SelectVoxels(vtkIsoslabMeasure &filter, vtkDataSet *data) {
  Selection selection = SelectOnPoints(filter, data, filter.GetArrayComponent(), "measure");
  if (selection.Array->GetDataType() == VTK_BIT && !filter.GetByLabel() &&
      filter.GetPore() == vtkIsoslabMeasure::DEFAULT_PHASE) {
    Fail("A mask does not say which side is pore. Set Pore to Above if the ones are, or to Below.");
  }
  return selection;
}

isoslab_measure_options OptionsOf(vtkIsoslabMeasure &filter) {
  isoslab_measure_options options = isoslab_measure_defaults();
  options.threshold = filter.GetThreshold();
  options.threshold_rule = ThresholdRule(filter.GetAutomaticThreshold(), options.threshold);
  if (options.threshold_rule == ISOSLAB_THRESHOLD_GIVEN &&
      options.threshold == vtkIsoslabThresholdRule::NotGiven) {
    Fail("AutomaticThreshold is off, so set Threshold.");
  }
  static_assert(int{ISOSLAB_PHASE_BELOW} == int{vtkIsoslabMeasure::BELOW} &&
                int{ISOSLAB_PHASE_ABOVE} == int{vtkIsoslabMeasure::ABOVE} &&
                int{ISOSLAB_PHASE_DEFAULT} == int{vtkIsoslabMeasure::DEFAULT_PHASE});
  options.pore = static_cast<isoslab_phase>(filter.GetPore());
  options.connectivity = filter.GetConnectivity();
  options.with_histogram = 1;
  return options;
}

isoslab_pore_size_options SizeOptionsOf(vtkIsoslabMeasure &filter, vtkDataSet *input) {
  isoslab_pore_size_options options = isoslab_pore_size_defaults();
  static_assert(int{ISOSLAB_INLET_X_MIN} == int{vtkIsoslabMeasure::X_MIN} &&
                int{ISOSLAB_INLET_ALL} == int{vtkIsoslabMeasure::ALL_FACES});
  options.inlet = static_cast<isoslab_inlet>(filter.GetInlet());
  options.radius_step = filter.GetRadiusStep();
  options.surface_tension = filter.GetSurfaceTension();
  options.contact_angle = filter.GetContactAngle();
  options.metres_per_unit = isoslab_unit_in_metres(filter.GetUnit());
  auto *unit = vtkStringArray::SafeDownCast(input->GetFieldData()->GetAbstractArray("IsoslabUnit"));
  if (*filter.GetUnit() && options.metres_per_unit == 0) {
    Fail("Unit is \"", filter.GetUnit(), "\", which is no unit of length such as um or mm.");
  }
  if (!*filter.GetUnit() && unit && unit->GetNumberOfValues() > 0) {
    options.metres_per_unit = isoslab_unit_in_metres(unit->GetValue(0).c_str());
  }
  return options;
}

constexpr int ImagePorts[] = {vtkIsoslabMeasure::LABELS, vtkIsoslabMeasure::THICKNESS};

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

// Samples that the core reads in slabs have no flags, so hidden ones have to be NaN.
vtkSmartPointer<vtkDataArray> WithHiddenAsNaN(vtkDataSet *slab, const Selection &selection) {
  const isoslab_type type = CoreType(selection.Array);
  auto copy =
      NewArray(type == ISOSLAB_FLOAT32 || isoslab_type_size(type) <= 2 ? VTK_FLOAT : VTK_DOUBLE, 1);
  const vtkIdType count = slab->GetNumberOfPoints();
  const uint8_t *flags = BytesOrNull(GhostArray(slab->GetPointData(), count));
  Allocate(copy, count);
  for (vtkIdType i = 0; i < count; ++i) {
    copy->SetComponent(i, 0,
                       flags && flags[i] & ISOSLAB_POINT_HIDDEN
                           ? std::numeric_limits<double>::quiet_NaN()
                           : selection.Array->GetComponent(i, selection.Component));
  }
  return copy;
}

ChainResult MeasureInSlabs(vtkIsoslabMeasure &filter, isoslab_context *context,
                           const Upstream &upstream, isoslab_chain chain) {
  const bool hasGhosts = upstream.GetHeld()->GetPointGhostArray() != nullptr;
  vtkSmartPointer<vtkDataArray> copy;
  const auto select = [&](vtkDataSet *slab) {
    const Selection selection = SelectVoxels(filter, slab);
    if (!hasGhosts && slab->HasAnyBlankPoints()) {
      Fail("Only some slabs of the input have a ghost array. Raise HostMemoryBudget.");
    }
    copy = nullptr;
    copy = hasGhosts ? WithHiddenAsNaN(slab, selection) : nullptr;
    return hasGhosts ? Selection{copy, false, 0, false} : selection;
  };
  // The copy is at most twice the size of a slab's samples and flags.
  StreamedImage image(context, upstream, upstream.GetWholeExtent(), select, hasGhosts ? 3 : 1);
  chain.volume = &image.GetVolume();
  return image.Run(filter, chain);
}

} // namespace

struct vtkIsoslabMeasure::Internals {
  StructuredInput Input; // keeps its handle, so that a new threshold uploads nothing

  ChainResult Measure(vtkIsoslabMeasure &filter, const Upstream &upstream, isoslab_chain chain);
  void Execute(vtkIsoslabMeasure &filter, const Upstream &upstream);
};

ChainResult vtkIsoslabMeasure::Internals::Measure(vtkIsoslabMeasure &filter,
                                                  const Upstream &upstream, isoslab_chain chain) {
  isoslab_context *context = filter.Engine.Start();
  const Extent whole = upstream.GetWholeExtent();
  vtkDataSet *held = upstream.GetHeld();
  if (ExtentOf(held).Contains(whole)) {
    isoslab_volume volume = this->Input.Describe(held, SelectVoxels(filter, held), ExtentOf(held),
                                                 ChangeTimesOf(upstream.GetOriginal()).Contents);
    volume.cell_flags = nullptr;
    chain.volume = &volume;
    ChainResult result;
    Check(context, RunChain(context, chain, result));
    return result;
  }
  if (!upstream.MayStream()) {
    Fail("The input holds the samples ", ExtentOf(held), " of ", whole, ". ",
         upstream.IsPiece() ? "Components cannot be joined across ranks: measure the output of a "
                              "reader or of Isoslab Prepare, or use one rank."
                            : "All of them are needed.");
  }
  return MeasureInSlabs(filter, context, upstream, chain);
}

void vtkIsoslabMeasure::Internals::Execute(vtkIsoslabMeasure &filter, const Upstream &upstream) {
  Extent whole = upstream.GetWholeExtent();
  if (ExtentOf(upstream.GetHeld()).Contains(whole)) {
    whole = ExtentOf(upstream.GetHeld());
  }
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
    sizes = SizeOptionsOf(filter, upstream.GetHeld());
    sizes.thickness = thickness ? static_cast<float *>(thickness->GetVoidPointer(0)) : nullptr;
    chain.pore_sizes = &sizes;
  }
  const ChainResult result = this->Measure(filter, upstream, chain);
  const isoslab_type type = CoreType(SelectVoxels(filter, upstream.GetHeld()).Array);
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
  isoslab_volume placement = isoslab_volume_defaults();
  DescribePlacement(vtkImageData::SafeDownCast(upstream.GetHeld()), placement);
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
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkImageData");
  // To refuse it. The pipeline would measure each block by itself.
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet");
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
  const Upstream upstream = UpstreamOf(request, inputVector, outputVector);
  const Extent whole = upstream.GetWholeExtent();
  if (whole.IsEmpty()) {
    return 1;
  }
  if (upstream.IsSplit()) {
    upstream.RequestOwnPiece();
  } else if (upstream.IsPiece() && !upstream.IsFirstPiece()) {
    upstream.Request(whole.Corner());
  } else {
    upstream.Request(whole, upstream.MayStream() &&
                                upstream.EstimateBytes(whole) > this->Engine.GetHostBudgetBytes());
  }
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
  const Upstream upstream = UpstreamOf(request, inputVector, outputVector);
  const bool hasWork = !upstream.IsPiece() || upstream.IsFirstPiece();
  const bool hasVoxels = !upstream.GetWholeExtent().IsEmpty();
  this->ErrorCode = Attempt(this, [&] {
    if (vtkCompositeDataSet::GetData(inputVector[0])) {
      Fail("The input is a composite dataset, but only a single image can be measured.");
    }
    if (hasWork && hasVoxels) {
      this->State->Execute(*this, upstream);
    }
  });
  if (this->ErrorCode != vtkErrorCode::NoError) {
    clear();
  }
  if (hasVoxels && !upstream.IsPiece()) {
    upstream.Rewind();
    // The pipeline would run a failed update again for as long as an image lacks its extent.
    for (const int port : ImagePorts) {
      outputVector->GetInformationObject(port)->Set(
          Pipeline::WHOLE_EXTENT(), vtkImageData::GetData(outputVector, port)->GetExtent(), 6);
    }
  }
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

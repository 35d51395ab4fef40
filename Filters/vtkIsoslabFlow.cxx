#include "vtkIsoslabFlow.h"

#include "DeclaredFlowOptions.h"
#include "common/Arrays.h"
#include "common/Settings.h"
#include "output/ImageOutput.h"
#include "output/RunReport.h"
#include "output/Tables.h"
#include "streaming/WholeScan.h"

#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkTable.h>

#include <map>
#include <vector>

using namespace isoslab_vtk;

namespace {

// By the member of the options that points at each.
using FieldArrays = std::map<float **, vtkSmartPointer<vtkDataArray>>;

std::vector<isoslab_flow_field> ListFields(isoslab_flow_options &options, int axes) {
  std::vector<isoslab_flow_field> fields(ISOSLAB_MAX_FLOW_FIELDS);
  fields.resize(isoslab_list_flow_fields(&options, axes, fields.data()));
  return fields;
}

FieldArrays MakeRoom(isoslab_context *context, const WholeScan &scan,
                     isoslab_flow_options &options) {
  const isoslab_volume placement = scan.GetPlacement();
  int axes = 0;
  int64_t first = 0, count = 0;
  Check(context, isoslab_plan_flow(context, &placement, &options, &axes, &first, &count));
  const std::vector<isoslab_flow_field> fields = ListFields(options, axes);
  const double voxelCount = scan.GetExtent().SampleCount();
  double bytes = 0;
  for (const isoslab_flow_field &field : fields) {
    bytes += voxelCount * field.component_count * sizeof(float);
  }
  RequireFreeMemory(bytes, "Choose one axis, turn GenerateFields off, or crop.");
  FieldArrays arrays;
  for (const isoslab_flow_field &field : fields) {
    arrays[field.place] =
        NamedArray("", VTK_FLOAT, static_cast<vtkIdType>(voxelCount), field.component_count);
    *field.place = static_cast<float *>(arrays[field.place]->GetVoidPointer(0));
  }
  return arrays;
}

// The first vectors and the first scalars become the active ones.
void AddFields(const std::vector<isoslab_flow_field> &fields, const FieldArrays &arrays,
               vtkPointData *data) {
  for (const isoslab_flow_field &field : fields) {
    vtkDataArray *array = arrays.at(field.place);
    array->SetName(field.name);
    const int index = data->AddArray(array);
    const int role = field.component_count == 3 ? vtkPointData::VECTORS : vtkPointData::SCALARS;
    if (!data->GetAttribute(role)) {
      data->SetActiveAttribute(index, role);
    }
  }
}

} // namespace

struct vtkIsoslabFlow::Internals {
  StructuredInput Input;

  void Execute(vtkIsoslabFlow &filter, const WholeScan &scan);
};

void vtkIsoslabFlow::Internals::Execute(vtkIsoslabFlow &filter, const WholeScan &scan) {
  isoslab_flow_options options = isoslab_flow_defaults();
  SetDeclaredOptions(options, filter);
  options.threshold = filter.Threshold;
  isoslab_chain chain = isoslab_chain_defaults();
  chain.threshold_rule = PoreThresholdRule(filter.AutomaticThreshold, filter.Threshold);
  chain.flow = &options;
  const std::string unit = scan.GetUnit(filter.Unit);
  isoslab_context *context = filter.Engine.Start();
  const FieldArrays arrays =
      filter.GenerateFields ? MakeRoom(context, scan, options) : FieldArrays();
  const auto select = [&](vtkDataSet *data) {
    return SelectVoxels(filter, data, filter.ArrayComponent, filter.Pore == DEFAULT_PHASE);
  };
  const ChainResult result = scan.Run(filter, context, this->Input, select, chain);
  FillTable(isoslab_tabulate_flow(&chain, result.get(), unit.c_str()), filter.GetSummaryOutput());
  if (filter.GenerateFields) {
    AddFields(ListFields(options, result->flow->axes), arrays,
              filter.GetOutput(FIELDS)->GetPointData());
  }
  RunReport::OfLastCall(context).Report(&filter, filter.GetSummaryOutput());
}

vtkStandardNewMacro(vtkIsoslabFlow);

vtkIsoslabFlow::vtkIsoslabFlow() : State(std::make_unique<Internals>()) {
  this->vtkAlgorithm::SetNumberOfOutputPorts(2);
  this->vtkAlgorithm::SetInputArrayToProcess(
      0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, vtkDataSetAttributes::SCALARS);
}

vtkIsoslabFlow::~vtkIsoslabFlow() = default;

vtkTable *vtkIsoslabFlow::GetSummaryOutput() {
  return vtkTable::SafeDownCast(this->GetOutputDataObject(SUMMARY));
}

int vtkIsoslabFlow::FillInputPortInformation(int, vtkInformation *info) {
  WholeScan::Accept(info);
  return 1;
}

int vtkIsoslabFlow::FillOutputPortInformation(int port, vtkInformation *info) {
  info->Set(vtkDataObject::DATA_TYPE_NAME(), port == FIELDS ? "vtkImageData" : "vtkTable");
  return 1;
}

int vtkIsoslabFlow::RequestInformation(vtkInformation *, vtkInformationVector **,
                                       vtkInformationVector *outputVector) {
  vtkInformation *fields = outputVector->GetInformationObject(FIELDS);
  vtkInformation *summary = outputVector->GetInformationObject(SUMMARY);
  for (vtkInformation *outInfo : {fields, summary}) {
    outInfo->Remove(vtkDataObject::POINT_DATA_VECTOR());
    outInfo->Remove(vtkDataObject::CELL_DATA_VECTOR());
  }
  summary->Remove(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT());
  if (this->GenerateFields) {
    vtkDataObject::SetPointDataActiveScalarInfo(fields, VTK_FLOAT, 1);
  } else {
    fields->Set(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(), Extent().Bounds.data(), 6);
  }
  return 1;
}

int vtkIsoslabFlow::RequestUpdateExtent(vtkInformation *request, vtkInformationVector **inputVector,
                                        vtkInformationVector *outputVector) {
  WholeScan(request, inputVector, outputVector).Request(this->Engine.GetHostBudgetBytes());
  return 1;
}

int vtkIsoslabFlow::RequestData(vtkInformation *request, vtkInformationVector **inputVector,
                                vtkInformationVector *outputVector) {
  vtkImageData *image = this->GetOutput(FIELDS);
  ClearImage(image);
  this->GetSummaryOutput()->Initialize();
  const WholeScan scan(request, inputVector, outputVector);
  this->ErrorCode = Attempt(this, [&] {
    if (!scan.HasWork()) {
      return;
    }
    // The image keeps its grid after a failure too, or a view would ask for the work again.
    if (this->GenerateFields) {
      SetImage(scan.GetPlacement(), scan.GetExtent(), nullptr, image);
    }
    this->State->Execute(*this, scan);
  });
  if (this->ErrorCode != vtkErrorCode::NoError) {
    image->GetPointData()->Initialize();
    this->GetSummaryOutput()->Initialize();
  }
  scan.Finish({FIELDS});
  return 1;
}

void vtkIsoslabFlow::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  PrintDeclaredOptions(os, indent, *this);
  os << indent << "Threshold: " << this->Threshold << "\n"
     << indent << "Unit: " << this->Unit << "\n";
  this->Engine.PrintSelf(os, indent);
}

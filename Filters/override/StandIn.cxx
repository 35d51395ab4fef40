#include "override/StandIn.h"

#include "common/Arrays.h"
#include "common/Extent.h"
#include "common/Settings.h"
#include "override/KeptFilters.h"
#include "streaming/Upstream.h"
#include "vtkIsoslabContourOverride.h"

#include <vtkCellData.h>
#include <vtkCompositeDataSet.h>
#include <vtkEventForwarderCommand.h>
#include <vtkIncrementalPointLocator.h>
#include <vtkObjectFactory.h>
#include <vtkPointData.h>

namespace isoslab_vtk {
namespace {

// A smaller input is uploaded faster than it is looked up among many leaves.
constexpr vtkIdType CellsWorthKeeping = 1 << 15;

bool MergesOnlyEqualPoints(vtkIncrementalPointLocator *locator) {
  return !locator || locator->IsA("vtkMergePoints") ||
         (!locator->IsA("vtkNonMergingPointLocator") && locator->GetTolerance() == 0);
}

// ParaView's Contour makes a new filter for each execution. Their only link is that filter's first
// observer, which forwards its progress.
vtkAlgorithm *ParaViewsContourAround(vtkContourFilter *filter) {
  auto *forwarder = vtkEventForwarderCommand::SafeDownCast(filter->GetCommand(1));
  auto *target = forwarder ? static_cast<vtkObject *>(forwarder->GetTarget()) : nullptr;
  return target && target->IsA("vtkPVContourFilter") ? vtkAlgorithm::SafeDownCast(target) : nullptr;
}

bool HaveSameArrays(vtkFieldData *a, vtkFieldData *b) {
  bool areSame = a->GetNumberOfArrays() == b->GetNumberOfArrays();
  for (int i = 0; areSame && i < a->GetNumberOfArrays(); ++i) {
    areSame = a->GetAbstractArray(i) == b->GetAbstractArray(i);
  }
  return areSame;
}

} // namespace

vtkStandardNewMacro(vtkIsoslabContourStandIn);

int vtkIsoslabContourStandIn::RequestData(vtkInformation *request,
                                          vtkInformationVector **inputVector,
                                          vtkInformationVector *outputVector) {
  this->ErrorCode = 0;
  vtkDataSet *input = vtkDataSet::GetData(inputVector[0]);
  int association = vtkDataObject::FIELD_ASSOCIATION_NONE;
  vtkDataArray *array = input ? this->GetInputArrayToProcess(0, input, association) : nullptr;
  if (!vtkIsoslabContourOverride::GetEnabled() || !array ||
      association != vtkDataObject::FIELD_ASSOCIATION_POINTS || !this->SuitsIsoslab(input, array)) {
    return this->Superclass::RequestData(request, inputVector, outputVector);
  }
  vtkDataSet *original = this->OriginalOf(input);
  const KeptFilters::Filter filter = KeptFilters::Get().Take(original, NameOf(array));
  this->PassSettings(original, filter);
  this->Run(filter, original, vtkPolyData::GetData(outputVector));
  if (vtkIsoslabContourOverride::GetEnabled()) {
    KeptFilters::Get().Keep(original, NameOf(array), filter);
  }
  return 1;
}

bool vtkIsoslabContourStandIn::SuitsIsoslab(vtkDataSet *input, vtkDataArray *array) {
  const int component = this->GetArrayComponent();
  return (ExtentOf(input).HasVoxels() || input->IsA("vtkUnstructuredGrid")) &&
         this->GetGenerateTriangles() && MergesOnlyEqualPoints(this->GetLocator()) &&
         component >= 0 && component < array->GetNumberOfComponents();
}

// ParaView hands Contour a new shallow copy of its input in each update, which would look like new
// data. This finds the dataset that was copied, and gives `input` if that is in any doubt.
vtkDataSet *vtkIsoslabContourStandIn::OriginalOf(vtkDataSet *input) {
  vtkAlgorithm *contour = ParaViewsContourAround(this);
  if (!contour || input->GetNumberOfCells() < CellsWorthKeeping) {
    return input;
  }
  std::vector<vtkDataSet *> matches;
  const Upstream upstream(contour->GetInputInformation());
  for (vtkDataSet *leaf : vtkCompositeDataSet::GetDataSets(upstream.GetOriginal())) {
    if (HaveSameArrays(leaf->GetPointData(), input->GetPointData()) &&
        HaveSameArrays(leaf->GetCellData(), input->GetCellData())) {
      matches.push_back(leaf);
    }
  }
  return matches.size() == 1 ? matches[0] : input;
}

void vtkIsoslabContourStandIn::PassSettings(vtkDataSet *input, vtkIsoslabContour *filter) {
  filter->SetDevice(vtkIsoslabContourOverride::GetDevice());
  filter->SetDeviceMemoryBudget(vtkIsoslabContourOverride::GetDeviceMemoryBudget());
  filter->SetInputArrayToProcess(0, this->GetInputArrayInformation(0));
  filter->SetArrayComponent(this->GetArrayComponent());
  const auto count = static_cast<int>(this->GetNumberOfContours());
  filter->SetNumberOfContours(count);
  for (int i = 0; i < count; ++i) {
    filter->SetValue(i, this->GetValue(i));
  }
  // VTK's default of -1 is "on" for these inputs, and it has gradients only for structured ones.
  filter->SetComputeNormals(this->GetComputeNormals() != 0);
  filter->SetComputeGradients(this->GetComputeGradients() && IsStructured(input));
  filter->SetComputeScalars(this->GetComputeScalars());
  filter->SetOutputPointsPrecision(this->GetOutputPointsPrecision());
}

void vtkIsoslabContourStandIn::Run(vtkIsoslabContour *filter, vtkDataSet *input,
                                   vtkPolyData *output) {
  vtkNew<vtkCallbackCommand> progress;
  progress->SetClientData(this);
  progress->SetCallback([](vtkObject *caller, unsigned long, void *self, void *fraction) {
    if (!ReportProgress(*static_cast<vtkIsoslabContourStandIn *>(self),
                        *static_cast<double *>(fraction))) {
      vtkAlgorithm::SafeDownCast(caller)->SetAbortExecute(1);
    }
  });
  filter->AddObserver(vtkCommand::ProgressEvent, progress);
  vtkNew<vtkEventForwarderCommand> messages;
  messages->SetTarget(this);
  for (const unsigned long event : {vtkCommand::ErrorEvent, vtkCommand::WarningEvent}) {
    if (this->HasObserver(event)) {
      filter->AddObserver(event, messages);
    }
  }

  filter->SetAbortExecute(0);
  filter->SetInputData(input);
  filter->Update();
  this->ErrorCode = filter->GetErrorCode();
  output->ShallowCopy(filter->GetOutput());
  if (!this->GetComputeScalars()) {
    // ParaView would overwrite any other active scalars with the isovalues.
    output->GetPointData()->SetActiveAttribute(-1, vtkDataSetAttributes::SCALARS);
  }
  filter->GetOutput()->Initialize();
  filter->SetInputData(nullptr);
  filter->RemoveAllObservers();
}

} // namespace isoslab_vtk

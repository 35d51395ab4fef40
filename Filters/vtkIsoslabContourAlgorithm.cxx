#include "vtkIsoslabContourAlgorithm.h"

#include "DeclaredOptions.h"
#include "common/Failure.h"
#include "contour/ContourRun.h"

#include <vtkContourValues.h>
#include <vtkInformationVector.h>
#include <vtkPolyData.h>

using namespace isoslab_vtk;

vtkIsoslabContourAlgorithm::vtkIsoslabContourAlgorithm() = default;

vtkIsoslabContourAlgorithm::~vtkIsoslabContourAlgorithm() = default;

vtkMTimeType vtkIsoslabContourAlgorithm::GetMTime() {
  return std::max(this->Superclass::GetMTime(), this->ContourValues->GetMTime());
}

void vtkIsoslabContourAlgorithm::SetValue(int i, double value) {
  this->ContourValues->SetValue(i, value);
}

double vtkIsoslabContourAlgorithm::GetValue(int i) {
  return this->ContourValues->GetValue(i);
}

double *vtkIsoslabContourAlgorithm::GetValues() {
  return this->ContourValues->GetValues();
}

void vtkIsoslabContourAlgorithm::GetValues(double *values) {
  this->ContourValues->GetValues(values);
}

void vtkIsoslabContourAlgorithm::SetNumberOfContours(int count) {
  this->ContourValues->SetNumberOfContours(count);
}

vtkIdType vtkIsoslabContourAlgorithm::GetNumberOfContours() {
  return this->ContourValues->GetNumberOfContours();
}

void vtkIsoslabContourAlgorithm::GenerateValues(int count, double range[2]) {
  this->ContourValues->GenerateValues(count, range);
}

void vtkIsoslabContourAlgorithm::GenerateValues(int count, double first, double last) {
  this->ContourValues->GenerateValues(count, first, last);
}

const isoslab_report *vtkIsoslabContourAlgorithm::GetLastReport() {
  return isoslab_last_report(this->Engine.GetContext());
}

int vtkIsoslabContourAlgorithm::RequestData(vtkInformation *, vtkInformationVector **inputVector,
                                            vtkInformationVector *outputVector) {
  this->ErrorCode = vtkErrorCode::NoError;
  if (this->GetNumberOfContours() == 0 && !this->AutomaticIsovalue &&
      this->ContourLabels != ALL_LABELS) {
    return 1;
  }
  vtkDataObject *output = vtkDataObject::GetData(outputVector);
  bool isComplete = false;
  this->ErrorCode = Attempt(this, [&] {
    ContourRun run(this->Engine, *this);
    this->Contour(run, inputVector, outputVector->GetInformationObject(0));
    isComplete = true;
    run.GetRunReport().Report(this, output);
    if (this->AutomaticIsovalue && run.GetOptions().isovalue_count > 0) {
      AddNumbers(output, "IsoslabIsovalue", {run.GetOptions().isovalues[0]});
    }
  });
  // A composite output gets its leaves last, and keeps the structure that MPI ranks must agree on.
  if (!isComplete && vtkPolyData::SafeDownCast(output)) {
    output->Initialize();
  }
  return 1;
}

void vtkIsoslabContourAlgorithm::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  this->ContourValues->PrintSelf(os, indent.GetNextIndent());
  PrintDeclaredOptions(os, indent, *this);
  this->Engine.PrintSelf(os, indent);
}

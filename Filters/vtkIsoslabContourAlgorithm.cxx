#include "vtkIsoslabContourAlgorithm.h"

#include "Failure.h"
#include "Job.h"
#include "Settings.h"

#include <vtkContourValues.h>
#include <vtkInformationVector.h>
#include <vtkPolyData.h>
#include <vtkStringArray.h>

#include <new>

using namespace isoslab_vtk;

vtkIsoslabContourAlgorithm::vtkIsoslabContourAlgorithm() : Context(isoslab_context_create()) {
  if (!this->Context) {
    throw std::bad_alloc();
  }
  this->vtkIsoslabContourAlgorithm::SetDevice("auto");
}

vtkIsoslabContourAlgorithm::~vtkIsoslabContourAlgorithm() {
  isoslab_context_destroy(this->Context);
  delete[] this->Device;
}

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

vtkStringArray *vtkIsoslabContourAlgorithm::GetAvailableDevices() {
  this->AvailableDevices->Reset();
  this->AvailableDevices->InsertNextValue("auto");
  for (size_t i = 0; i < isoslab_device_count(); ++i) {
    this->AvailableDevices->InsertNextValue(isoslab_device_at(i)->name);
  }
  this->AvailableDevices->InsertNextValue("all");
  return this->AvailableDevices;
}

bool vtkIsoslabContourAlgorithm::OpenDevices() {
  return Attempt(this, [this] {
           Configure(this->Context, *this);
           Check(this->Context, isoslab_open_devices(this->Context));
         }) == vtkErrorCode::NoError;
}

const isoslab_report *vtkIsoslabContourAlgorithm::GetLastReport() {
  return isoslab_last_report(this->Context);
}

vtkTypeUInt64 vtkIsoslabContourAlgorithm::GetHostBudgetBytes() {
  isoslab_set_host_budget(this->Context, this->HostMemoryBudget * MiB);
  return isoslab_host_budget(this->Context);
}

int vtkIsoslabContourAlgorithm::RequestData(vtkInformation *, vtkInformationVector **inputVector,
                                            vtkInformationVector *outputVector) {
  this->ErrorCode = vtkErrorCode::NoError;
  if (this->GetNumberOfContours() == 0) {
    return 1;
  }
  vtkDataObject *output = vtkDataObject::GetData(outputVector);
  bool isComplete = false;
  this->ErrorCode = Attempt(this, [&] {
    Job job(this->Context, *this);
    this->Contour(job, inputVector, outputVector->GetInformationObject(0));
    isComplete = true;
    job.GetOutcome().AddToFieldData(output);
    if (const std::string &warning = job.GetOutcome().Warning; !warning.empty()) {
      vtkWarningMacro(<< warning);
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
  os << indent << "ComputeNormals: " << this->ComputeNormals << "\n"
     << indent << "NormalsMethod: " << this->NormalsMethod << "\n"
     << indent << "ComputeGradients: " << this->ComputeGradients << "\n"
     << indent << "ComputeScalars: " << this->ComputeScalars << "\n"
     << indent << "OutputPointsPrecision: " << this->OutputPointsPrecision << "\n"
     << indent << "Method: " << this->Method << "\n"
     << indent << "Device: " << (this->Device ? this->Device : "(none)") << "\n"
     << indent << "DeviceMemoryBudget: " << this->DeviceMemoryBudget << "\n"
     << indent << "HostMemoryBudget: " << this->HostMemoryBudget << "\n"
     << indent << "SlicesPerSlab: " << this->SlicesPerSlab << "\n"
     << indent << "MaximumTriangles: " << this->MaximumTriangles << "\n"
     << indent << "Profiling: " << this->Profiling << "\n";
}

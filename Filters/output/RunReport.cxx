#include "output/RunReport.h"

#include <vtkDataObject.h>
#include <vtkDoubleArray.h>
#include <vtkFieldData.h>
#include <vtkNew.h>
#include <vtkStringArray.h>
#include <vtkTypeInt64Array.h>

#include <algorithm>

namespace isoslab_vtk {
namespace {

void AddCount(vtkFieldData *fields, const char *name, uint64_t count) {
  vtkNew<vtkTypeInt64Array> array;
  array->SetName(name);
  array->InsertNextValue(static_cast<vtkTypeInt64>(count));
  fields->AddArray(array);
}

} // namespace

void AddNumbers(vtkDataObject *output, const char *name, std::initializer_list<double> numbers) {
  vtkNew<vtkDoubleArray> array;
  array->SetName(name);
  array->SetNumberOfComponents(static_cast<int>(numbers.size()));
  array->InsertNextTypedTuple(numbers.begin());
  output->GetFieldData()->AddArray(array);
}

void AddText(vtkDataObject *output, const char *name, const std::string &text) {
  if (!text.empty()) {
    vtkNew<vtkStringArray> array;
    array->SetName(name);
    array->InsertNextValue(text);
    output->GetFieldData()->AddArray(array);
  }
}

RunReport RunReport::OfLastCall(const isoslab_context *context) {
  const isoslab_report &report = *isoslab_last_report(context);
  RunReport result{{},
                   report.slab_count,
                   report.peak_device_bytes,
                   report.uploaded_bytes,
                   isoslab_warning(context)};
  result.Finishing = {report.error_bound, report.point_count_before, report.triangle_count_before};
  const std::string list = report.device;
  for (size_t first = 0; first < list.size();) {
    const size_t comma = std::min(list.find(',', first), list.size());
    result.AddDevice(list.substr(first, comma - first));
    first = comma + 1;
  }
  return result;
}

void RunReport::Add(const RunReport &other) {
  for (const std::string &device : other.Devices) {
    this->AddDevice(device);
  }
  this->SlabCount += other.SlabCount;
  this->PeakDeviceBytes = std::max(this->PeakDeviceBytes, other.PeakDeviceBytes);
  this->UploadedBytes += other.UploadedBytes;
  this->Finishing = {std::max(this->Finishing.ErrorBound, other.Finishing.ErrorBound),
                     this->Finishing.PointsBefore + other.Finishing.PointsBefore,
                     this->Finishing.TrianglesBefore + other.Finishing.TrianglesBefore};
  if (this->Warning.empty()) {
    this->Warning = other.Warning;
  }
}

void RunReport::AddDevice(const std::string &device) {
  if (std::find(this->Devices.begin(), this->Devices.end(), device) == this->Devices.end()) {
    this->Devices.push_back(device);
  }
}

void RunReport::AddToFieldData(vtkDataObject *output) const {
  vtkFieldData *fields = output->GetFieldData();
  if (this->Finishing.TrianglesBefore > 0) {
    AddNumbers(output, "IsoslabErrorBound", {this->Finishing.ErrorBound});
    AddCount(fields, "IsoslabPointsBefore", this->Finishing.PointsBefore);
    AddCount(fields, "IsoslabTrianglesBefore", this->Finishing.TrianglesBefore);
  }
  if (this->Devices.empty()) {
    return;
  }
  std::string list;
  for (const std::string &device : this->Devices) {
    list += (list.empty() ? "" : ",") + device;
  }
  AddText(output, "IsoslabDevice", list);
  AddCount(fields, "IsoslabSlabs", this->SlabCount);
  AddCount(fields, "IsoslabPeakDeviceBytes", this->PeakDeviceBytes);
  AddCount(fields, "IsoslabUploadedBytes", this->UploadedBytes);
}

void RunReport::Report(vtkObject *owner, vtkDataObject *output) const {
  this->AddToFieldData(output);
  if (!this->Warning.empty()) {
    vtkWarningWithObjectMacro(owner, << this->Warning);
  }
}

} // namespace isoslab_vtk

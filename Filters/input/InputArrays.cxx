#include "input/InputArrays.h"

#include "common/Arrays.h"
#include "input/CellAverage.h"
#include "output/MeshOutput.h"

#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

namespace isoslab_vtk {

void InputArrays::Update(vtkDataSet *data, const Selection &selection, const Time &contentsTime) {
  std::vector<uint64_t> key{reinterpret_cast<uintptr_t>(selection.Array),
                            selection.Array->GetMTime(),
                            contentsTime.first,
                            contentsTime.second,
                            selection.OnCells,
                            static_cast<uint64_t>(selection.Component)};
  const Extent extent = ExtentOf(data);
  key.insert(key.end(), extent.Bounds.begin(), extent.Bounds.end());
  if (SharedHandle handle = HandleFor(key); handle != this->Handle) {
    *this = InputArrays();
    this->Handle = std::move(handle);
  }
  this->Take(data, selection);
}

void InputArrays::UpdateForPart(vtkDataSet *data, const Selection &selection) {
  this->Handle = nullptr;
  this->Converted = nullptr;
  this->PointArrays.ForgetCopies();
  this->CellArrays.ForgetCopies();
  this->Take(data, selection);
}

void InputArrays::MoveToOutput(isoslab_mesh &mesh, const isoslab_contour_options &options,
                               vtkPolyData *output) const {
  this->PointArrays.MoveTo(output->GetPointData(), mesh.point_arrays, mesh.point_count);
  this->CellArrays.MoveTo(output->GetCellData(), mesh.cell_arrays, mesh.triangle_count);
  vtkDataArray *contoured = this->Selected.Array;
  MoveMesh(mesh, options, {contoured->GetName(), PlainType(contoured)}, output);
}

void InputArrays::Take(vtkDataSet *data, const Selection &selection) {
  this->Selected = selection;
  if (!this->Converted && (selection.OnCells || !IsPlain(selection.Array))) {
    vtkSmartPointer<vtkDataArray> plain = selection.Array;
    if (!IsPlain(plain)) {
      plain = PlainCopy(plain);
    }
    this->Converted = selection.OnCells ? AverageOntoPoints(data, plain) : plain;
  }
  this->Samples = this->Converted ? this->Converted.Get() : selection.Array;
  this->SampleType = CoreType(this->Samples);

  const bool carry = selection.WithAttributes;
  this->PointArrays.Describe(carry ? data->GetPointData() : nullptr, data->GetNumberOfPoints(),
                             selection.Array);
  this->CellArrays.Describe(carry ? data->GetCellData() : nullptr, data->GetNumberOfCells(),
                            nullptr);
}

} // namespace isoslab_vtk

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
                            selection.Array ? selection.Array->GetMTime() : 0,
                            selection.Averages ? selection.Averages->GetMTime() : 0,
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
  this->Magnitudes = nullptr;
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
  MoveMesh(mesh, options,
           contoured ? ScalarsLabel{contoured->GetName(), PlainType(contoured)} : ScalarsLabel{},
           output);
}

// As in vtkContourFilter, they are all set. A mapper would take bytes for colours, and draw black.
void InputArrays::RestoreBits(const isoslab_contour_options &options, vtkPolyData *output) const {
  vtkDataArray *contoured = this->Selected.Array;
  if (contoured && contoured->GetDataType() == VTK_BIT && options.with_scalars &&
      !options.by_label) {
    const vtkIdType count = output->GetNumberOfPoints();
    const auto bits = NamedArray(contoured->GetName(), VTK_BIT, count);
    std::fill_n(static_cast<uint8_t *>(bits->GetVoidPointer(0)), (count + 7) / 8, 0xff);
    output->GetPointData()->SetScalars(bits);
  }
}

void InputArrays::Take(vtkDataSet *data, const Selection &chosen) {
  const Selection selection = AsComponent(chosen, this->Magnitudes);
  this->Selected = selection;
  if (selection.OnCells) {
    this->Converted = selection.Averages ? vtkSmartPointer<vtkDataArray>(selection.Averages)
                                         : AverageOntoPoints(data, selection);
    this->Selected.Component = 0;
  } else if (!this->Converted && selection.Array && !IsPlain(selection.Array)) {
    this->Converted = PlainCopy(selection.Array);
  }
  this->Samples = this->Converted ? this->Converted.Get() : selection.Array;

  const bool carry = selection.WithAttributes;
  this->PointArrays.Describe(carry ? data->GetPointData() : nullptr, data->GetNumberOfPoints(),
                             selection.Array);
  this->CellArrays.Describe(carry ? data->GetCellData() : nullptr, data->GetNumberOfCells(),
                            nullptr);
  this->Warning = this->PointArrays.GetWarning() + this->CellArrays.GetWarning();
  if (selection.Array && !selection.OnCells &&
      selection.Array->GetNumberOfTuples() > data->GetNumberOfPoints()) {
    this->Warning += "The array '" + std::string(NameOf(chosen.Array)) +
                     "' has more tuples than the input has points, and the rest is not used. ";
  }
}

} // namespace isoslab_vtk

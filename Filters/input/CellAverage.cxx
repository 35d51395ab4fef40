#include "input/CellAverage.h"

#include "common/Arrays.h"
#include "common/Extent.h"
#include "input/CellChecks.h"

#include <vtkCellData.h>
#include <vtkCellDataToPointData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkUniformGrid.h>

namespace isoslab_vtk {
namespace {

vtkSmartPointer<vtkDataSet> StructureOf(vtkDataSet *data) {
  if (IsStructured(data)) {
    // Positions do not matter, and for this class VTK leaves hidden cells out of the averages.
    auto grid = vtkSmartPointer<vtkUniformGrid>::New();
    grid->SetExtent(ExtentOf(data).Bounds.data());
    return grid;
  }
  RequireSoundCells(data);
  auto structure = vtkSmartPointer<vtkDataSet>::Take(data->NewInstance());
  structure->CopyStructure(data);
  return structure;
}

} // namespace

vtkSmartPointer<vtkDataArray> AverageOntoPoints(vtkDataSet *data, vtkDataArray *cellValues) {
  const auto values = NewArray(cellValues->GetDataType(), 1);
  values->ShallowCopy(cellValues);
  values->SetName("values");
  const auto structure = StructureOf(data);
  structure->GetCellData()->AddArray(values);
  if (vtkDataArray *ghosts = GhostArray(data->GetCellData(), data->GetNumberOfCells())) {
    structure->GetCellData()->AddArray(ghosts);
  }
  vtkNew<vtkCellDataToPointData> converter;
  converter->SetInputData(structure);
  converter->Update();
  vtkDataArray *averages = converter->GetOutput()->GetPointData()->GetArray("values");
  if (!averages) {
    Fail("The cell array could not be averaged onto the points.");
  }
  return averages;
}

} // namespace isoslab_vtk

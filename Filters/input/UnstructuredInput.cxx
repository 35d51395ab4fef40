#include "input/UnstructuredInput.h"

#include "common/Arrays.h"
#include "input/CellChecks.h"

#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkUnstructuredGrid.h>

namespace isoslab_vtk {

isoslab_unstructured UnstructuredInput::Describe(vtkUnstructuredGrid *grid,
                                                 const Selection &selection,
                                                 const ChangeTimes &times) {
  if (!grid->GetPoints()) {
    Fail("The grid has cells but no points.");
  }
  isoslab_unstructured input = isoslab_unstructured_defaults();
  input.point_count = input.sample_count = input.point_flag_count = grid->GetNumberOfPoints();
  input.cell_count = input.cell_flag_count = grid->GetNumberOfCells();
  input.skip_other_cells = 1;

  vtkDataArray *points = grid->GetPoints()->GetData();
  input.position_type = PositionType(points);
  // Neighbouring pieces split a shared face alike if they go by global ids.
  vtkDataArray *globalIds = grid->GetPointData()->GetGlobalIds();
  if (const PlainKey key(points, globalIds, CellStorageOf(grid), times.Structure);
      key != this->Plain) {
    this->Positions = AsPlain(points, input.position_type);
    this->GlobalIds = globalIds ? AsPlain(globalIds, ISOSLAB_INT64) : nullptr;
    GridCells cells(grid);
    if (cells.GetOnlyType() != this->Cells.GetOnlyType()) {
      this->OtherCells = {};
    }
    this->Cells = std::move(cells);
    this->Plain = key;
  }
  input.positions = this->Positions->GetVoidPointer(0);
  if (globalIds) {
    RequireTuples(globalIds, grid->GetNumberOfPoints());
    input.global_ids = static_cast<const int64_t *>(this->GlobalIds->GetVoidPointer(0));
    input.global_id_count = this->GlobalIds->GetNumberOfValues();
  }

  this->Cells.Describe(input);

  vtkDataArray *pointGhosts = GhostArray(grid->GetPointData(), grid->GetNumberOfPoints());
  vtkDataArray *cellGhosts = GhostArray(grid->GetCellData(), grid->GetNumberOfCells());
  input.point_flags = BytesOrNull(pointGhosts);
  input.cell_flags = BytesOrNull(cellGhosts);

  std::vector<vtkDataArray *> arrays = this->Cells.GetArrays();
  arrays.insert(arrays.end(), {this->Positions, this->GlobalIds, pointGhosts, cellGhosts});
  if (this->Version.Update(arrays, times.Structure)) {
    this->OtherCells = {};
  }
  input.handle = this->Version.GetHandle();
  this->Arrays.Update(grid, selection, times.Contents);
  this->Arrays.Describe(input);
  input.samples_handle = this->Arrays.GetHandle();
  return input;
}

const ChosenCells &UnstructuredInput::GetOtherCells(vtkUnstructuredGrid *grid) {
  if (this->OtherCells.Ids.empty()) {
    RequireSoundCells(grid);
    std::vector<int64_t> cells;
    for (vtkIdType cell = 0, count = grid->GetNumberOfCells(); cell < count; ++cell) {
      const int type = grid->GetCellType(cell);
      if (type != VTK_EMPTY_CELL && !isoslab_contours_cell_type(type)) {
        cells.push_back(cell);
      }
    }
    this->OtherCells.Ids = std::move(cells);
  }
  this->OtherCells.Lists = this->Cells.GetLists();
  return this->OtherCells;
}

} // namespace isoslab_vtk

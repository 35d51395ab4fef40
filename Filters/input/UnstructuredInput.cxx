#include "input/UnstructuredInput.h"

#include "common/Arrays.h"
#include "input/CellChecks.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>

namespace isoslab_vtk {

isoslab_unstructured UnstructuredInput::Describe(vtkUnstructuredGrid *grid,
                                                 const Selection &selection,
                                                 const ChangeTimes &times) {
  // Without types, the core would take it for a grid of tetrahedra.
  if (!grid->GetPoints() || !BytesOrNull(grid->GetCellTypesArray())) {
    Fail("The grid has cells but no ", grid->GetPoints() ? "cell types." : "points.");
  }
  isoslab_unstructured input = isoslab_unstructured_defaults();
  input.point_count = input.sample_count = input.point_flag_count = grid->GetNumberOfPoints();
  input.cell_count = input.cell_flag_count = grid->GetNumberOfCells();
  input.skip_other_cells = 1;

  vtkDataArray *points = grid->GetPoints()->GetData();
  input.position_type = PositionType(points);
  // Neighbouring pieces split a shared face alike if they go by global ids.
  vtkDataArray *globalIds = grid->GetPointData()->GetGlobalIds();
  if (const PlainKey key(points, globalIds, times.Structure); key != this->Plain) {
    this->Positions = AsPlain(points, input.position_type);
    this->GlobalIds = globalIds ? AsPlain(globalIds, ISOSLAB_INT64) : nullptr;
    this->Plain = key;
  }
  input.positions = this->Positions->GetVoidPointer(0);
  if (globalIds) {
    RequireTuples(globalIds, grid->GetNumberOfPoints());
    input.global_ids = static_cast<const int64_t *>(this->GlobalIds->GetVoidPointer(0));
    input.global_id_count = this->GlobalIds->GetNumberOfValues();
  }

  vtkDataArray *connectivity = grid->GetCells()->GetConnectivityArray();
  vtkDataArray *offsets = grid->GetCells()->GetOffsetsArray();
  vtkDataArray *types = grid->GetCellTypesArray();
  input.index_type = CoreType(connectivity);
  input.connectivity = connectivity->GetVoidPointer(0);
  input.connectivity_count = connectivity->GetNumberOfValues();
  input.offsets = offsets->GetVoidPointer(0);
  input.offset_count = offsets->GetNumberOfValues();
  input.cell_types = BytesOrNull(types);
  input.cell_type_count = types->GetNumberOfValues();

  vtkDataArray *pointGhosts = GhostArray(grid->GetPointData(), grid->GetNumberOfPoints());
  vtkDataArray *cellGhosts = GhostArray(grid->GetCellData(), grid->GetNumberOfCells());
  input.point_flags = BytesOrNull(pointGhosts);
  input.cell_flags = BytesOrNull(cellGhosts);

  if (this->Version.Update(
          {this->Positions, this->GlobalIds, connectivity, offsets, types, pointGhosts, cellGhosts},
          times.Structure)) {
    this->OtherCells.clear();
  }
  input.handle = this->Version.GetHandle();
  this->Arrays.Update(grid, selection, times.Contents);
  this->Arrays.Describe(input);
  input.samples_handle = this->Arrays.GetHandle();
  return input;
}

const std::vector<vtkIdType> &UnstructuredInput::GetOtherCells(vtkUnstructuredGrid *grid) {
  if (this->OtherCells.empty()) {
    RequireSoundCells(grid);
    std::vector<vtkIdType> cells;
    const uint8_t *types = BytesOrNull(grid->GetCellTypesArray());
    for (vtkIdType cell = 0, count = grid->GetNumberOfCells(); cell < count; ++cell) {
      if (types[cell] != VTK_EMPTY_CELL && !isoslab_contours_cell_type(types[cell])) {
        cells.push_back(cell);
      }
    }
    this->OtherCells = std::move(cells);
  }
  return this->OtherCells;
}

} // namespace isoslab_vtk

#include "input/CellAverage.h"

#include "common/Arrays.h"
#include "common/Extent.h"
#include "common/Settings.h"
#include "input/CellChecks.h"
#include "input/GridCells.h"
#include "input/StructuredInput.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkGenericCell.h>
#include <vtkImageData.h>
#include <vtkPolyData.h>
#include <vtkRectilinearGrid.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>

namespace isoslab_vtk {
namespace {

vtkSmartPointer<vtkCellArray> CellsOf(vtkDataSet *data) {
  if (auto *grid = vtkUnstructuredGrid::SafeDownCast(data)) {
    RequireCellTypes(grid);
    return grid->GetCells();
  }
  RequireSoundCells(data);
  auto cells = vtkSmartPointer<vtkCellArray>::New();
  vtkNew<vtkIdList> corners;
  for (vtkIdType cell = 0, count = data->GetNumberOfCells(); cell < count; ++cell) {
    data->GetCellPoints(cell, corners);
    cells->InsertNextCell(corners);
  }
  return cells;
}

vtkSmartPointer<vtkDataArray> PositionsOf(vtkDataSet *data) {
  if (auto *pointSet = vtkPointSet::SafeDownCast(data); pointSet && pointSet->GetPoints()) {
    return pointSet->GetPoints()->GetData();
  }
  auto positions = NamedArray(nullptr, VTK_DOUBLE, data->GetNumberOfPoints(), 3);
  for (vtkIdType point = 0; point < positions->GetNumberOfTuples(); ++point) {
    positions->SetTuple(point, data->GetPoint(point));
  }
  return positions;
}

// That of its highest cells, so that a solid is not joined to the patches on its boundary.
int DimensionOf(vtkDataSet *data) {
  std::array<bool, 256> isSeen{};
  vtkNew<vtkGenericCell> model;
  int dimension = 0;
  for (vtkIdType cell = 0, count = data->GetNumberOfCells(); cell < count && dimension < 3;
       ++cell) {
    if (const int type = data->GetCellType(cell); !std::exchange(isSeen[type & 255], true)) {
      model->SetCellType(type);
      dimension = std::max(dimension, model->GetCellDimension());
    }
  }
  return dimension;
}

} // namespace

CellBlock::CellBlock(vtkDataSet *data, const Selection &selection) {
  vtkSmartPointer<vtkDataArray> magnitudes;
  const Selection values = AsComponent(selection, magnitudes);
  const isoslab_type type = CoreType(values.Array);
  const auto describe = [&](auto &input) {
    input.samples = this->Hold(values.Array, type);
    input.type = type;
    input.component_count = values.Array->GetNumberOfComponents();
    input.component = values.Component;
    input.cell_flags = BytesOrNull(GhostArray(data->GetCellData(), data->GetNumberOfCells()));
  };
  if (IsStructured(data)) {
    describe(this->Volume);
    this->DescribeVolume(data);
  } else {
    describe(this->Grid);
    this->DescribeGrid(data);
  }
  this->Averages = NamedArray(nullptr, PlainType(values.Array), data->GetNumberOfPoints());
  this->Block.averages = this->Averages->GetVoidPointer(0);
}

void CellBlock::DescribeVolume(vtkDataSet *data) {
  RequireCoordinates(data);
  isoslab_volume &volume = this->Volume;
  ExtentOf(data).ToCore(volume.start, volume.dims);
  if (auto *image = vtkImageData::SafeDownCast(data)) {
    DescribePlacement(image, volume);
  } else if (auto *grid = vtkRectilinearGrid::SafeDownCast(data)) {
    volume.position_type = ISOSLAB_FLOAT64;
    volume.coordinates[0] = this->Hold(grid->GetXCoordinates(), ISOSLAB_FLOAT64);
    volume.coordinates[1] = this->Hold(grid->GetYCoordinates(), ISOSLAB_FLOAT64);
    volume.coordinates[2] = this->Hold(grid->GetZCoordinates(), ISOSLAB_FLOAT64);
  } else {
    const auto positions = PositionsOf(data);
    volume.position_type = PositionType(positions);
    volume.positions = this->Hold(positions, volume.position_type);
  }
  this->Block.volume = &volume;
}

void CellBlock::DescribeGrid(vtkDataSet *data) {
  isoslab_unstructured &grid = this->Grid;
  grid.point_count = data->GetNumberOfPoints();
  grid.cell_count = grid.sample_count = grid.cell_flag_count = data->GetNumberOfCells();
  const auto positions = PositionsOf(data);
  grid.position_type = PositionType(positions);
  grid.positions = this->Hold(positions, grid.position_type);
  const PlainLists cells(CellsOf(data));
  cells.DescribeCells(grid);
  this->Held.insert(this->Held.end(), {cells.Ids, cells.Offsets});
  this->Block.grid = &grid;
  this->Block.dimension = DimensionOf(data);
}

const void *CellBlock::Hold(vtkDataArray *array, isoslab_type type) {
  return this->Held.emplace_back(AsPlain(array, type))->GetVoidPointer(0);
}

vtkSmartPointer<vtkDataArray> AverageOntoPoints(vtkDataSet *data, const Selection &selection) {
  const CellBlock block(data, selection);
  const OwnedContext context = NewContext();
  Check(context.get(), isoslab_set_device(context.get(), "cpu"));
  Check(context.get(), isoslab_average_cells(context.get(), &block.GetDescription(), 1,
                                             ISOSLAB_MARCHING_CUBES, nullptr, nullptr));
  return block.GetAverages();
}

} // namespace isoslab_vtk

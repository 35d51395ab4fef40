#include "input/StructuredInput.h"

#include "common/Arrays.h"
#include "input/CellChecks.h"

#include <vtkCellData.h>
#include <vtkImageData.h>
#include <vtkMatrix3x3.h>
#include <vtkPointData.h>
#include <vtkRectilinearGrid.h>
#include <vtkStructuredGrid.h>

namespace isoslab_vtk {
namespace {

// The grid's own cell flags, with the cells outside the x and y range of `owned` as duplicates.
std::vector<uint8_t> FlagNeighbours(vtkDataSet *grid, const uint8_t *flags, const Extent &owned) {
  const Extent extent = ExtentOf(grid);
  std::vector<uint8_t> result(grid->GetNumberOfCells());
  size_t cell = 0;
  for (int z = extent.First(2); z < extent.Last(2); ++z) {
    for (int y = extent.First(1); y < extent.Last(1); ++y) {
      for (int x = extent.First(0); x < extent.Last(0); ++x, ++cell) {
        const bool isOwned =
            x >= owned.First(0) && x < owned.Last(0) && y >= owned.First(1) && y < owned.Last(1);
        result[cell] = (flags ? flags[cell] : 0) | (isOwned ? 0 : ISOSLAB_CELL_DUPLICATE);
      }
    }
  }
  return result;
}

// Plain, and all of one type.
std::vector<vtkSmartPointer<vtkDataArray>> CoordinatesOf(vtkDataSet *grid) {
  auto *rectilinear = vtkRectilinearGrid::SafeDownCast(grid);
  if (!rectilinear) {
    vtkDataArray *positions = vtkStructuredGrid::SafeDownCast(grid)->GetPoints()->GetData();
    return {AsPlain(positions, PositionType(positions))};
  }
  std::vector<vtkSmartPointer<vtkDataArray>> axes{rectilinear->GetXCoordinates(),
                                                  rectilinear->GetYCoordinates(),
                                                  rectilinear->GetZCoordinates()};
  const isoslab_type type =
      std::max({PositionType(axes[0]), PositionType(axes[1]), PositionType(axes[2])});
  for (auto &axis : axes) {
    axis = AsPlain(axis, type);
  }
  return axes;
}

} // namespace

void DescribePlacement(vtkImageData *image, isoslab_volume &volume) {
  image->GetOrigin(volume.origin);
  image->GetSpacing(volume.spacing);
  std::copy_n(image->GetDirectionMatrix()->GetData(), 9, volume.direction);
}

isoslab_volume StructuredInput::Describe(vtkDataSet *grid, const Selection &selection,
                                         const Extent &whole, const Time &contentsTime) {
  RequireCoordinates(grid);
  const isoslab_handle previous = this->Arrays.GetHandle();
  this->Arrays.Update(grid, selection, contentsTime);
  if (this->Arrays.GetHandle() != previous) {
    this->Coordinates.clear();
  }
  isoslab_volume volume = this->Translate(grid, whole);
  volume.handle = this->Arrays.GetHandle();
  return volume;
}

isoslab_volume StructuredInput::DescribePart(vtkDataSet *grid, const Selection &selection,
                                             const Extent &whole, const Extent &owned) {
  RequireCoordinates(grid);
  this->Coordinates.clear();
  this->Arrays.UpdateForPart(grid, selection);
  isoslab_volume volume = this->Translate(grid, whole);
  if (!owned.Contains(ExtentOf(grid).With(2, owned.First(2), owned.Last(2)))) {
    this->CellFlags = FlagNeighbours(grid, volume.cell_flags, owned);
    volume.cell_flags = this->CellFlags.data();
  }
  return volume;
}

isoslab_volume StructuredInput::Translate(vtkDataSet *grid, const Extent &whole) {
  isoslab_volume volume = isoslab_volume_defaults();
  this->Arrays.Describe(volume);
  const Extent extent = ExtentOf(grid);
  extent.ToCore(volume.start, volume.dims);
  if (whole.Contains(extent)) {
    whole.ToCore(volume.whole_start, volume.whole_dims);
  }
  this->DescribeGeometry(grid, volume);
  volume.point_flags = BytesOrNull(GhostArray(grid->GetPointData(), grid->GetNumberOfPoints()));
  volume.cell_flags = BytesOrNull(GhostArray(grid->GetCellData(), grid->GetNumberOfCells()));
  return volume;
}

void StructuredInput::DescribeGeometry(vtkDataSet *grid, isoslab_volume &volume) {
  if (auto *image = vtkImageData::SafeDownCast(grid)) {
    DescribePlacement(image, volume);
    return;
  }
  if (this->Coordinates.empty()) {
    this->Coordinates = CoordinatesOf(grid);
  }
  volume.position_type = CoreType(this->Coordinates[0]);
  const void **addresses = this->Coordinates.size() == 1 ? &volume.positions : volume.coordinates;
  for (const auto &array : this->Coordinates) {
    *addresses++ = array->GetVoidPointer(0);
  }
}

} // namespace isoslab_vtk

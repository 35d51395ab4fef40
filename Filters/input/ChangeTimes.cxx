#include "input/ChangeTimes.h"

#include "input/GridCells.h"

#include <vtkDataSetAttributes.h>
#include <vtkRectilinearGrid.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>

#include <algorithm>

namespace isoslab_vtk {

ChangeTimes ChangeTimesOf(vtkDataObject *data, vtkDataObject *parent) {
  const vtkMTimeType own = data->vtkObject::GetMTime(); // NOLINT(bugprone-parent-virtual-call)
  vtkMTimeType structure = own;
  const auto include = [&structure](vtkObject *part) {
    structure = std::max(structure, part ? part->GetMTime() : 0);
  };
  include(parent);
  if (auto *pointSet = vtkPointSet::SafeDownCast(data)) {
    include(pointSet->GetPoints());
  }
  if (auto *grid = vtkRectilinearGrid::SafeDownCast(data)) {
    include(grid->GetXCoordinates());
    include(grid->GetYCoordinates());
    include(grid->GetZCoordinates());
  }
  if (auto *grid = vtkUnstructuredGrid::SafeDownCast(data)) {
    for (vtkObject *part : CellStorageOf(grid)) {
      include(part);
    }
  }
  for (const int association : {vtkDataObject::POINT, vtkDataObject::CELL}) {
    include(data->GetGhostArray(association));
  }
  if (vtkDataSetAttributes *points = data->GetAttributes(vtkDataObject::POINT)) {
    include(points->GetGlobalIds());
  }
  return {{own, std::max(structure, data->GetMTime())}, {own, structure}};
}

} // namespace isoslab_vtk

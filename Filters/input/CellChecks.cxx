#include "input/CellChecks.h"

#include "common/Arrays.h"
#include "common/Extent.h"
#include "common/Failure.h"
#include "input/GridCells.h"

#include <isoslab_crossed.h>

#include <vtkCellArray.h>
#include <vtkGenericCell.h>
#include <vtkPolyData.h>
#include <vtkRectilinearGrid.h>
#include <vtkStructuredGrid.h>
#include <vtkUnstructuredGrid.h>

namespace isoslab_vtk {
namespace {

void CheckCells(vtkCellArray *cells, vtkIdType firstCell, vtkIdType pointCount) {
  const PlainLists plain(cells);
  const isoslab_id_lists lists = plain.Describe();
  const uint64_t bad = isoslab_find_bad_list(&lists, pointCount);
  if (bad == lists.list_count) {
    return;
  }
  const auto index = static_cast<vtkIdType>(bad);
  const vtkIdType begin = cells->GetOffsetsArray()->GetVariantValue(index).ToLongLong();
  const vtkIdType end = cells->GetOffsetsArray()->GetVariantValue(index + 1).ToLongLong();
  if (begin < 0 || begin > end || end > plain.Ids->GetNumberOfValues()) {
    Fail("Cell ", firstCell + index, " has offsets ", begin, " and ", end,
         "; they must rise within the connectivity, from 0 to ", lists.id_count, ".");
  }
  for (vtkIdType corner = begin; corner < end; ++corner) {
    const vtkIdType id = plain.Ids->GetVariantValue(corner).ToLongLong();
    if (id < 0 || id >= pointCount) {
      Fail("Cell ", firstCell + index, " has point id ", id, ", and the input has ", pointCount,
           " points, with ids from 0.");
    }
  }
}

bool IsBetween(int type, int first, int last) {
  return type >= first && type <= last;
}

bool IsKnown(int type) {
  return type <= VTK_HEXAGONAL_PRISM ||
         IsBetween(type, VTK_QUADRATIC_EDGE, VTK_TRIQUADRATIC_PYRAMID) ||
         IsBetween(type, VTK_CONVEX_POINT_SET, VTK_POLYHEDRON) ||
         IsBetween(type, VTK_LAGRANGE_CURVE, VTK_BEZIER_PYRAMID);
}

bool HasFixedSize(int type) {
  return type == VTK_LINE || type == VTK_TRIANGLE ||
         (IsBetween(type, VTK_PIXEL, VTK_TRIQUADRATIC_PYRAMID) && type != VTK_QUADRATIC_POLYGON);
}

void CheckTypes(vtkUnstructuredGrid *grid) {
  vtkNew<vtkGenericCell> model; // a new cell of a fixed size has that many points
  std::array<vtkIdType, 256> sizes{};
  for (vtkIdType cell = 0, count = grid->GetNumberOfCells(); cell < count; ++cell) {
    const int type = grid->GetCellType(cell);
    if (!IsKnown(type)) {
      Fail("Cell ", cell, " has type ", type, ", which VTK cannot contour.");
    }
    // The core checks its own types, which may have extra points.
    if (isoslab_contours_cell_type(type) || !HasFixedSize(type)) {
      continue;
    }
    if (sizes[type] == 0) {
      model->SetCellType(type);
      sizes[type] = model->GetNumberOfPoints();
    }
    if (const vtkIdType size = grid->GetCells()->GetCellSize(cell); size != sizes[type]) {
      model->SetCellType(type);
      Fail("Cell ", cell, " is a ", model->GetRepresentativeCell()->GetClassName(), " with ", size,
           " points; it must have ", sizes[type], ".");
    }
  }
}

} // namespace

void RequireSoundCells(vtkDataSet *data) {
  if (auto *grid = vtkUnstructuredGrid::SafeDownCast(data)) {
    RequireCellTypes(grid);
    CheckCells(grid->GetCells(), 0, data->GetNumberOfPoints());
    CheckTypes(grid);
  } else if (auto *surface = vtkPolyData::SafeDownCast(data)) {
    vtkIdType firstCell = 0;
    for (vtkCellArray *cells :
         {surface->GetVerts(), surface->GetLines(), surface->GetPolys(), surface->GetStrips()}) {
      CheckCells(cells, firstCell, data->GetNumberOfPoints());
      firstCell += cells->GetNumberOfCells();
    }
  }
}

void RequireCoordinates(vtkDataSet *data) {
  const Extent extent = ExtentOf(data);
  if (auto *grid = vtkRectilinearGrid::SafeDownCast(data)) {
    size_t axis = 0;
    for (vtkDataArray *values :
         {grid->GetXCoordinates(), grid->GetYCoordinates(), grid->GetZCoordinates()}) {
      if (const vtkIdType count = values ? values->GetNumberOfValues() : 0;
          count != extent.Length(axis)) {
        Fail("The grid has ", count, " ", "xyz"[axis], " coordinates, but its extent is ", extent,
             ".");
      }
      ++axis;
    }
  } else if (auto *curvilinear = vtkStructuredGrid::SafeDownCast(data)) {
    vtkPoints *points = curvilinear->GetPoints();
    if (const vtkIdType count = points ? points->GetNumberOfPoints() : 0;
        count != extent.SampleCount()) {
      Fail("The grid has ", count, " points, but its extent is ", extent, ".");
    }
  }
}

} // namespace isoslab_vtk

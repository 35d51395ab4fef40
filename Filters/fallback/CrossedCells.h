// Copies the cells that an isovalue crosses into a small grid, for VTK's own contour.
#ifndef isoslab_vtk_CrossedCells_h
#define isoslab_vtk_CrossedCells_h

#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkUnstructuredGrid.h>

#include <vector>

namespace isoslab_vtk {

struct ChosenCells;

/// VTK's contours differ by class in what they do with ghosts, NaN and attributes. Given only these
/// cells, they all come down to one.
struct CrossedCells {
  vtkNew<vtkUnstructuredGrid> Grid; // with double points, and no arrays
  vtkNew<vtkIdList> PointIds;       // in the input, for each point of the grid
  vtkNew<vtkIdList> CellIds;

  /// Looks at `cells` of `data`, or at all of a surface or a flat grid. Leaves out hidden cells and
  /// those with a NaN corner, but not duplicates, which shape normals. `isovalues` are sorted.
  CrossedCells(vtkDataSet *data, const ChosenCells *cells, vtkDataArray *samples, int component,
               const std::vector<double> &isovalues);
};

} // namespace isoslab_vtk

#endif

// Checks cells before VTK reads them, since VTK trusts offsets and point ids.
#ifndef isoslab_vtk_CellChecks_h
#define isoslab_vtk_CellChecks_h

class vtkDataSet;

namespace isoslab_vtk {

/// Fails unless offsets rise within the connectivity, every id is a point's, and each cell has a
/// known type and that type's number of points. Reads every cell.
void RequireSoundCells(vtkDataSet *data);
/// Fails unless a structured grid has a position for each sample of its extent.
void RequireCoordinates(vtkDataSet *data);

} // namespace isoslab_vtk

#endif

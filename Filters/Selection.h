// What is to be contoured in a dataset.
#ifndef isoslab_vtk_Selection_h
#define isoslab_vtk_Selection_h

class vtkDataArray;
class vtkDataObject;
class vtkIsoslabContour;

namespace isoslab_vtk {

struct Selection {
  vtkDataArray *Array;
  bool OnCells;
  int Component;
  bool WithAttributes;
};

/// Looks up the filter's array in `data`. Fails unless it is there and fit to be contoured.
Selection Select(vtkIsoslabContour &filter, vtkDataObject *data);
/// Whether the filter's array is in `data`, fit or not.
bool HasArray(vtkIsoslabContour &filter, vtkDataObject *data);

/// Whether Select() could choose a cell array. This is known before there is any data.
bool MaySelectCells(vtkIsoslabContour &filter);

} // namespace isoslab_vtk

#endif

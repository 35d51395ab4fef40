// The array of a dataset that a filter works on.
#ifndef isoslab_vtk_Selection_h
#define isoslab_vtk_Selection_h

#include <isoslab.h>

#include <vtkSmartPointer.h>

class vtkAlgorithm;
class vtkDataArray;
class vtkDataObject;
class vtkIsoslabContour;

namespace isoslab_vtk {

class Ranks;

struct Selection {
  vtkDataArray *Array; // null for a slice
  bool OnCells;
  int Component; // or the number of components, for the magnitude
  bool WithAttributes;
  vtkDataArray *Averages =
      nullptr; // of a cell array, if they have been made together with other blocks
};

/// Looks up the filter's array in `data`. Fails unless it is there and fit for use. `verb` is
/// for the message: "There is no array to measure".
Selection Select(vtkAlgorithm &filter, vtkDataObject *data, int component, const char *verb);
/// Also fails if the array is on cells.
Selection SelectOnPoints(vtkAlgorithm &filter, vtkDataObject *data, int component,
                         const char *verb);
Selection Select(vtkIsoslabContour &filter, vtkDataObject *data);
/// Whether the selection is of a vector's magnitude, which only a contour takes.
bool IsMagnitude(const Selection &selection);
/// The same values as a component of an array. For a magnitude that array is `magnitudes`, which is
/// made if it is null.
Selection AsComponent(const Selection &selection, vtkSmartPointer<vtkDataArray> &magnitudes);
/// The type of that array, without making it.
isoslab_type SampleTypeOf(const Selection &selection);
/// Whether the filter's array is in `data`, fit or not.
bool HasArray(vtkAlgorithm &filter, vtkDataObject *data);

/// Fails if a leaf of `data` has the filter's array only on its cells. In ParaView, give it the
/// data from before the post filter, which may have averaged that array onto the points already.
void RequireLabelsOnPoints(vtkAlgorithm &filter, vtkDataObject *data);

/// Whether the filter asks for a point array that the leaves of `original` have only on their
/// cells. All of `ranks` call this together.
bool AsksForCellArrayOnPoints(vtkAlgorithm &filter, vtkDataObject *original, const Ranks &ranks);

/// Whether only a cell array will do, which all MPI ranks know alike.
bool MustSelectCells(vtkAlgorithm &filter);
/// Whether Select() could choose a cell array. This is known before there is any data.
bool MaySelectCells(vtkAlgorithm &filter);

} // namespace isoslab_vtk

#endif

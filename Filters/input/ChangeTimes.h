// Tells when a dataset last changed, which its own GetMTime() does only in part.
#ifndef isoslab_vtk_ChangeTimes_h
#define isoslab_vtk_ChangeTimes_h

#include <vtkType.h>

#include <utility>

class vtkDataObject;

namespace isoslab_vtk {

/// The dataset's own time, which tells it from others that share its parts, and the latest time.
using Time = std::pair<vtkMTimeType, vtkMTimeType>;

struct ChangeTimes {
  /// Of anything in the dataset.
  Time Contents;
  /// Of anything that may stand for an edit of points, cells, ghosts or global ids. Users edit
  /// through NumPy and mark only the dataset, so that counts. Marking or replacing another array
  /// does not.
  Time Structure;
};

/// `parent` is the composite dataset that holds `data`, or null.
ChangeTimes ChangeTimesOf(vtkDataObject *data, vtkDataObject *parent = nullptr);

} // namespace isoslab_vtk

#endif

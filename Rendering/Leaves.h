// Lists the visible leaves of a mapper's input, with what their blocks set for them.
#ifndef isoslab_vtk_Leaves_h
#define isoslab_vtk_Leaves_h

#include <vtkColor.h>

#include <optional>
#include <vector>

class vtkCompositeDataDisplayAttributes;
class vtkDataObject;
class vtkPolyData;

namespace isoslab_vtk {

struct Leaf {
  vtkPolyData *Data = nullptr;
  std::optional<double> Opacity;
  std::optional<vtkColor3d> Color;
  bool HidesScalars = false;
  /// A block has its own array, colour map or texture.
  bool HasOwnColoring = false;
};

/// Those that have cells. `data` and `attributes` may be null.
std::vector<Leaf> VisibleLeaves(vtkDataObject *data, vtkCompositeDataDisplayAttributes *attributes);

} // namespace isoslab_vtk

#endif

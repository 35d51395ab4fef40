// After each update ParaView finds the bounds and the range of every array, in several passes and
// often on one thread. VTK caches both, so what the core found on its way can spare it those.
#ifndef isoslab_vtk_Ranges_h
#define isoslab_vtk_Ranges_h

#include <isoslab.h>

class vtkPolyData;

namespace isoslab_vtk {

/// For those arrays of `output` that came from `mesh` and have ranges there. VTK forgets them when
/// an array or the points are marked as modified, so call this last.
void CacheRanges(const isoslab_mesh &mesh, vtkPolyData *output);

} // namespace isoslab_vtk

#endif

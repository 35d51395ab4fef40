// After each update ParaView finds the range of every array, in four passes and often on one
// thread. VTK caches ranges in an array's information, so one pass on all threads can spare it
// those.
#ifndef isoslab_vtk_Ranges_h
#define isoslab_vtk_Ranges_h

#include <isoslab.h>

class vtkPolyData;

namespace isoslab_vtk {

/// For the points, and those point arrays that hold finite floats in one or three components.
void CacheRanges(isoslab_context *context, vtkPolyData *mesh);

} // namespace isoslab_vtk

#endif

// Translates a mesh of the core into vtkPolyData. Buffers change owner; none is copied or read.
#ifndef isoslab_vtk_MeshOutput_h
#define isoslab_vtk_MeshOutput_h

#include <isoslab.h>

class vtkPolyData;

namespace isoslab_vtk {

/// What the array of isovalues inherits from the contoured array.
struct ScalarsLabel {
  const char *Name;
  int VTKType;
};

/// Moves points, triangles and the point arrays that `options` asked for. Those replace carried
/// arrays of the same name or role, so move carried arrays first.
void MoveMesh(isoslab_mesh &mesh, const isoslab_contour_options &options,
              const ScalarsLabel &scalars, vtkPolyData *output);

} // namespace isoslab_vtk

#endif

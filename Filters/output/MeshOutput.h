// Translates a mesh of the core into vtkPolyData. Buffers change owner; none is copied or read.
#ifndef isoslab_vtk_MeshOutput_h
#define isoslab_vtk_MeshOutput_h

#include <isoslab.h>

class vtkDataArray;
class vtkDataSetAttributes;
class vtkPolyData;

namespace isoslab_vtk {

/// What the array of isovalues inherits from the contoured array.
struct ScalarsLabel {
  const char *Name;
  int VTKType;
};

/// Moves points, triangles and the arrays that `options` asked for. Those replace carried
/// arrays of the same name or role, so move carried arrays first. Ranges go into VTK's caches.
void MoveMesh(isoslab_mesh &mesh, const isoslab_contour_options &options,
              const ScalarsLabel &scalars, vtkPolyData *output);

/// Adds the cell array Patch, and to the field data PatchNames.
void AddPatches(vtkDataArray *patches, vtkPolyData *output);

/// Adds an array in a role. The array that had the role stays, which SetScalars() would remove.
void Activate(vtkDataArray *array, const char *name, int role, vtkDataSetAttributes *data);

/// Adds the points, cells and arrays of `surface` to those of `output`.
void Append(vtkPolyData *surface, vtkPolyData *output);

} // namespace isoslab_vtk

#endif

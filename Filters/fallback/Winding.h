// Gives the triangles of VTK's contour the winding, normals and gradients of the core's.
// VTK's own winding depends on the cell's type and on the order of its corners.
#ifndef isoslab_vtk_Winding_h
#define isoslab_vtk_Winding_h

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

class vtkPointSet;
class vtkPolyData;

namespace isoslab_vtk {

/// Adds a point array from which, once it is interpolated, FaceDownhill() can tell the high side.
/// The points and the samples are plain doubles.
void AddSlopeArray(vtkPointSet *grid, vtkDataArray *samples, double isovalue);

struct Directions {
  vtkSmartPointer<vtkDataArray> Normals;   // of unit length
  vtkSmartPointer<vtkDataArray> Gradients; // null without a slope array
};

/// Turns the triangles towards lower values, if the contoured grid had a slope array. A point
/// without a triangle gets the direction of the edge that it lies on.
Directions FaceDownhill(vtkPolyData *surface);

} // namespace isoslab_vtk

#endif

// Joins what VTK has contoured to the core's surface.
#ifndef isoslab_vtk_Seam_h
#define isoslab_vtk_Seam_h

class vtkPolyData;

namespace isoslab_vtk {

/// Appends `surface` to the triangles in `output`, with one point wherever the two meet.
void AppendWelded(vtkPolyData *surface, vtkPolyData *output);

} // namespace isoslab_vtk

#endif

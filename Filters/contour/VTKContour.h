// VTK's own contour, for what the core does not take, under the same settings and rules.
#ifndef isoslab_vtk_VTKContour_h
#define isoslab_vtk_VTKContour_h

#include "contour/ContourRun.h"
#include "input/InputArrays.h"

#include <vtkPolyData.h>

class vtkHyperTreeGrid;

namespace isoslab_vtk {

struct ChosenCells;

/// Contours `cells` of `data`, or all if that is null. `arrays` are those of `data`. Lines and
/// points get computed normals only if the result `joinsTriangles` that have them.
vtkSmartPointer<vtkPolyData> ContourWithVTK(ContourRun &run, vtkDataSet *data,
                                            const ChosenCells *cells, const InputArrays &arrays,
                                            bool joinsTriangles);
vtkSmartPointer<vtkPolyData> ContourWithVTK(ContourRun &run, vtkHyperTreeGrid *trees,
                                            const Selection &selection);

} // namespace isoslab_vtk

#endif

// What VTK needs to slice the cells that the core does not take.
#ifndef isoslab_vtk_Planes_h
#define isoslab_vtk_Planes_h

#include <isoslab.h>

#include <vtkPolyData.h>

class vtkHyperTreeGrid;

namespace isoslab_vtk {

struct ChosenCells;

/// A tuple for each point, with the plane's distance at those of `cells`, or at all if that is
/// null.
vtkSmartPointer<vtkDataArray> DistancesFromPlane(const isoslab_contour_options &options,
                                                 vtkDataSet *data, const ChosenCells *cells);

vtkSmartPointer<vtkPolyData> SliceTrees(const isoslab_contour_options &options,
                                        vtkHyperTreeGrid *trees);

} // namespace isoslab_vtk

#endif

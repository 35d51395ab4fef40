// Turns a cell array into samples, as Cell Data to Point Data would.
#ifndef isoslab_vtk_CellAverage_h
#define isoslab_vtk_CellAverage_h

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

class vtkDataSet;

namespace isoslab_vtk {

/// `cellValues` is plain, and so is the result.
vtkSmartPointer<vtkDataArray> AverageOntoPoints(vtkDataSet *data, vtkDataArray *cellValues);

} // namespace isoslab_vtk

#endif

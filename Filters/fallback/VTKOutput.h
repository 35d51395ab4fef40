// Takes arrays through VTK's own contour, and makes its output like a mesh of the core.
#ifndef isoslab_vtk_VTKOutput_h
#define isoslab_vtk_VTKOutput_h

#include "input/CarriedArrays.h"

#include <vtkPolyData.h>

namespace isoslab_vtk {

/// VTK is given no array under a user's name, so this cannot clash.
constexpr const char *SamplesName = "samples";

/// Adds the array by which the output's cells know the input's.
void AddCellIds(vtkIdList *cellIds, vtkDataSetAttributes *target);

struct VTKOutput {
  const isoslab_contour_options &Options;
  std::vector<double> Isovalues; // sorted
  int PointType;
  vtkDataArray *Contoured;
  const CarriedArrays &PointArrays;
  const CarriedArrays &CellArrays;
  const uint8_t *CellFlags; // may be null
  bool JoinsTriangles;

  /// Adds what VTK is to interpolate for the point arrays, at those points of the input.
  void AddStandIns(vtkIdList *pointIds, vtkDataSetAttributes *target) const;

  /// Drops what duplicate cells gave, and restores the arrays. As in Contour, a result without
  /// triangles keeps the input's normals, since computed ones would only follow edges.
  vtkSmartPointer<vtkPolyData> Translate(vtkSmartPointer<vtkPolyData> raw) const;
  /// Has points and arrays of no length.
  vtkSmartPointer<vtkPolyData> Empty() const;
};

} // namespace isoslab_vtk

#endif

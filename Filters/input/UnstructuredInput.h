// Translates vtkUnstructuredGrid into the core's grid, without a copy and without reading a cell.
#ifndef isoslab_vtk_UnstructuredInput_h
#define isoslab_vtk_UnstructuredInput_h

#include "input/ChangeTimes.h"
#include "input/GridCells.h"
#include "input/InputArrays.h"
#include "input/MeshVersion.h"

#include <tuple>
#include <vector>

class vtkUnstructuredGrid;

namespace isoslab_vtk {

/// A description points into the grid and into this object, and lasts until the next call.
class UnstructuredInput {
public:
  isoslab_unstructured Describe(vtkUnstructuredGrid *grid, const Selection &selection,
                                const ChangeTimes &times);

  const InputArrays &GetArrays() const { return this->Arrays; }
  MeshVersion &GetMeshVersion() { return this->Version; }

  /// The cells that the core skips. They are listed once for each mesh.
  const ChosenCells &GetOtherCells(vtkUnstructuredGrid *grid);

private:
  using PlainKey = std::tuple<vtkDataArray *, vtkDataArray *, std::vector<vtkObject *>, Time>;

  InputArrays Arrays;
  MeshVersion Version;
  // The grid's own arrays, or plain copies.
  vtkSmartPointer<vtkDataArray> Positions;
  vtkSmartPointer<vtkDataArray> GlobalIds;
  GridCells Cells;
  PlainKey Plain;
  ChosenCells OtherCells;
};

} // namespace isoslab_vtk

#endif

// Translates VTK's cells, in whichever way this version of VTK stores them, into the core's.
#ifndef isoslab_vtk_GridCells_h
#define isoslab_vtk_GridCells_h

#include <isoslab.h>

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

#include <vector>

class vtkCellArray;
class vtkUnstructuredGrid;

namespace isoslab_vtk {

/// Points at VTK's own arrays, or at copies of those that are neither plain nor of one step.
struct PlainLists {
  /// `cells` may be null.
  explicit PlainLists(vtkCellArray *cells = nullptr);

  isoslab_id_lists Describe() const;
  /// Sets the members for connectivity and offsets.
  void DescribeCells(isoslab_unstructured &input) const;

  vtkSmartPointer<vtkDataArray> Ids;
  vtkSmartPointer<vtkDataArray> Offsets; // null if all lists are equally long
  vtkIdType FixedCount = 0;              // of the lists, in that case
};

/// Some of a grid's cells, whose lists are sound.
struct ChosenCells {
  isoslab_id_lists Lists{}; // of all cells
  std::vector<int64_t> Ids;
};

/// From VTK 9.6 on, this need not be an array in memory. It may be null.
vtkDataArray *CellTypesOf(vtkUnstructuredGrid *grid);
/// Fails unless each cell has one.
void RequireCellTypes(vtkUnstructuredGrid *grid);
/// All that the cells are stored in. Some may be null.
std::vector<vtkObject *> CellStorageOf(vtkUnstructuredGrid *grid);

class GridCells {
public:
  GridCells() = default;
  explicit GridCells(vtkUnstructuredGrid *grid);

  /// Sets the members for connectivity, types and faces.
  void Describe(isoslab_unstructured &input) const;
  /// The plain arrays that a description points at. Some may be null.
  std::vector<vtkDataArray *> GetArrays() const;
  isoslab_id_lists GetLists() const { return this->Cells.Describe(); }
  /// 0 if each cell has a type of its own.
  int GetOnlyType() const { return this->OnlyType; }

private:
  PlainLists Cells;
  vtkSmartPointer<vtkDataArray> Types; // null if all cells have OnlyType
  int OnlyType = 0;
  PlainLists Faces;
  PlainLists CellFaces;
  vtkSmartPointer<vtkDataArray> FaceStream; // with FaceLocations, in place of those before VTK 9.4
  vtkSmartPointer<vtkDataArray> FaceLocations;
};

} // namespace isoslab_vtk

#endif

// Contours one dataset by the route that suits it, and remembers it from one update to the next.
#ifndef isoslab_vtk_DatasetContour_h
#define isoslab_vtk_DatasetContour_h

#include "contour/ContourRun.h"
#include "input/StructuredInput.h"
#include "input/UnstructuredInput.h"

#include <vtkUnstructuredGrid.h>

#include <optional>

namespace isoslab_vtk {

/// Whether `data` is a dataset or a hyper-tree grid with anything in it.
bool HasCells(vtkDataObject *data);

/// The steps are apart so that the core can work on several leaves at once. Only RunCore() may be
/// called from another thread: it touches no VTK object.
class DatasetContour {
public:
  /// A structured grid may be a piece of `whole`. `data` must stay alive until Finish().
  void Prepare(vtkDataObject *data, const Selection &selection, const Extent &whole,
               const ChangeTimes &times);
  bool UsesCore() const { return this->Description.has_value(); }
  void RunCore(ContourRun &run, isoslab_context *context);
  /// For a leaf that has the filter's device to itself, so that its mesh can stay there.
  void NoteResidency(const ContourRun &run);
  /// Has VTK contour what the core does not take, and fills `output`.
  RunReport Finish(ContourRun &run, vtkPolyData *output);

private:
  const InputArrays &GetArrays() const;
  vtkSmartPointer<vtkPolyData> RunVTK(ContourRun &run, bool joinsTriangles);
  vtkUnstructuredGrid *AsUnstructured(vtkDataSet *data, const ChangeTimes &times);

  std::variant<InputArrays, StructuredInput, UnstructuredInput>
      Input;                                      // bare arrays for VTK's route
  vtkSmartPointer<vtkUnstructuredGrid> Converted; // from a class that the core cannot read
  Time ConvertedTime;

  // Of the current update.
  vtkDataObject *Data = nullptr; // null if there is nothing to do
  Selection Selected{};
  std::optional<CoreInput> Description;
  Mesh Surface;
  RunReport Done;
  uint64_t SkippedCellCount = 0;
};

} // namespace isoslab_vtk

#endif

// Contours one dataset by the route that suits it, and remembers it from one update to the next.
#ifndef isoslab_vtk_Leaf_h
#define isoslab_vtk_Leaf_h

#include "Job.h"
#include "StructuredInput.h"
#include "UnstructuredInput.h"

#include <vtkUnstructuredGrid.h>

#include <optional>

namespace isoslab_vtk {

/// Whether `data` is a dataset or a hyper-tree grid with anything in it.
bool HasCells(vtkDataObject *data);

/// The steps are apart so that the core can work on several leaves at once. Only RunCore() may be
/// called from another thread: it touches no VTK object.
class Leaf {
public:
  /// A structured grid may be a piece of `whole`. `data` must stay alive until Finish().
  void Prepare(vtkDataObject *data, const Selection &selection, const Extent &whole,
               const Stamp &stamp);
  bool UsesCore() const { return this->Description.has_value(); }
  void RunCore(Job &job, isoslab_context *context);
  /// For a leaf that has the job's device to itself, so that its mesh can stay there.
  void NoteResidency(const Job &job);
  /// Has VTK contour what the core does not take, and fills `output`.
  Outcome Finish(Job &job, vtkPolyData *output);

private:
  vtkSmartPointer<vtkPolyData> RunVTK(Job &job);
  vtkUnstructuredGrid *AsUnstructured(vtkDataSet *data, const Stamp &stamp);

  std::variant<Fields, StructuredInput, UnstructuredInput> Input; // bare Fields for VTK's route
  vtkSmartPointer<vtkUnstructuredGrid> Converted; // from a class that the core cannot read
  Time ConvertedTime;

  // Of the current update.
  vtkDataObject *Data = nullptr; // null if there is nothing to do
  Selection Selected{};
  std::optional<CoreInput> Description;
  Mesh Surface;
  Outcome Done;
  uint64_t SkippedCellCount = 0;
};

} // namespace isoslab_vtk

#endif

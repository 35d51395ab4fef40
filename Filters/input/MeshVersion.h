// Decides whether the points and cells that a GPU holds are still those of the input.
#ifndef isoslab_vtk_MeshVersion_h
#define isoslab_vtk_MeshVersion_h

#include "input/ChangeTimes.h"
#include "input/SharedHandle.h"

#include <isoslab.h>

#include <utility>
#include <vector>

class vtkDataArray;

namespace isoslab_vtk {

/// Other arrays, or marked ones, are a new mesh. The same arrays in a marked dataset may be a new
/// time step or an edit through NumPy. Times cannot tell which, so a checksum does.
class MeshVersion {
public:
  /// `arrays` are plain or null. Returns whether they are a new mesh, which gets a new handle.
  bool Update(const std::vector<vtkDataArray *> &arrays, const Time &structureTime);
  isoslab_handle GetHandle() const { return *this->Handle; }

  /// Says that a GPU has just been sent the arrays of the latest Update(), and keeps them. Only
  /// then is a checksum worth taking, on the threads of `context`.
  void NoteUpload(isoslab_context *context);
  void NoteNoGPU() { this->Context = nullptr; }

private:
  using Checksums = std::vector<uint64_t>;
  Checksums TakeChecksums() const;

  std::vector<std::pair<vtkDataArray *, vtkMTimeType>> Arrays;
  Time StructureTime;
  SharedHandle Handle;
  Checksums Known;                    // of what the handle names; empty if they were not taken
  isoslab_context *Context = nullptr; // whose GPU holds the mesh, if any does
};

} // namespace isoslab_vtk

#endif

// One execution of a contour algorithm: the calls into the core, with failures thrown.
#ifndef isoslab_vtk_Job_h
#define isoslab_vtk_Job_h

#include <isoslab.h>

#include <memory>
#include <vector>

class vtkIsoslabContourAlgorithm;

namespace isoslab_vtk {

struct MeshDeleter {
  void operator()(isoslab_mesh *mesh) const { isoslab_mesh_destroy(mesh); }
};
using Mesh = std::unique_ptr<isoslab_mesh, MeshDeleter>;

class Job {
public:
  Job(isoslab_context *context, vtkIsoslabContourAlgorithm &algorithm);
  ~Job();
  Job(const Job &) = delete;
  Job &operator=(const Job &) = delete;

  const isoslab_contour_options &GetOptions() const { return this->Options; }
  /// Whether the core has made a mesh.
  bool IsDone() const { return this->Done; }

  Mesh Contour(const isoslab_volume &volume);

  /// Leaves half of the host budget to the core and returns the other half, for reading the input.
  /// Fails if that is less than `neededBytes`. Call it before contouring.
  uint64_t ShareHostBudget(uint64_t neededBytes);

  ///@{
  /// Contours part by part; see isoslab_contour_begin(). The destructor abandons an open stream.
  void Begin(int64_t firstLayer, int64_t layerCount);
  void Add(const isoslab_volume &part, int64_t layerCount);
  Mesh End();
  ///@}

private:
  void CheckStatus(isoslab_status status) const;
  Mesh Finish(isoslab_status status, isoslab_mesh *mesh);

  isoslab_context *Context;
  isoslab_contour_options Options;
  // A copy, because a progress observer may change the algorithm's.
  std::vector<double> Isovalues;
  isoslab_contour_stream *Stream = nullptr;
  bool BudgetIsShared = false;
  bool Done = false;
};

} // namespace isoslab_vtk

#endif

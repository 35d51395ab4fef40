// One execution of a contour algorithm: the calls into the core, with failures thrown.
#ifndef isoslab_vtk_ContourRun_h
#define isoslab_vtk_ContourRun_h

#include "common/Chain.h"
#include "output/RunReport.h"

#include <isoslab_finish.h>

#include <atomic>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

class vtkIsoslabContourAlgorithm;

namespace isoslab_vtk {

class Engine;

struct MeshDeleter {
  void operator()(isoslab_mesh *mesh) const { isoslab_mesh_destroy(mesh); }
};
using Mesh = std::unique_ptr<isoslab_mesh, MeshDeleter>;

using CoreInput = std::variant<isoslab_volume, isoslab_unstructured>;

/// A call gives no mesh once the run is over MaximumTriangles. Later calls then only count, so that
/// RequireWithinLimit() can state the true number.
class ContourRun {
public:
  ContourRun(const Engine &engine, vtkIsoslabContourAlgorithm &algorithm);
  ~ContourRun();
  ContourRun(const ContourRun &) = delete;
  ContourRun &operator=(const ContourRun &) = delete;

  const isoslab_contour_options &GetOptions() const { return this->Options; }
  isoslab_context *GetContext() const { return this->Context; }
  const Engine &GetEngine() const { return this->Devices; }
  /// What the algorithm is to report.
  RunReport &GetRunReport() { return this->Total; }

  /// Gives a context the algorithm's settings and this run's progress bar.
  void Attach(isoslab_context *context);
  /// Runs a step that comes before the contour, in a part of the bar of its own.
  void RunFirst(const std::function<void()> &work);

  /// Finds the automatic isovalue of an input that takes several calls to contour, or none that the
  /// core could find it in. With null, there is no input, and so no isovalue.
  void FindIsovalue(const isoslab_parts *parts);
  /// In the place of the algorithm's isovalues or rule.
  void SetIsovalues(std::vector<double> isovalues);
  /// Takes smoothing, simplifying and the cavities out of the options, and gives them for the
  /// finished contour, whose voxel has this size, or 0 if it comes from no image.
  isoslab_finish_options PostponeFinishing(double voxel);
  /// Fails if the options ask for more than such an input can give.
  void RequireSupportFor(bool isVolume, bool isImage) const;

  /// Runs a chain that has its input, with the algorithm's options. The chain finds an automatic
  /// isovalue unless FindIsovalue() was called. This adds to `report`.
  ChainResult Contour(isoslab_context *context, isoslab_chain chain, RunReport &report);
  /// Once the isovalues are known, threads may call this at once, each with a context and a report
  /// of its own.
  Mesh Contour(isoslab_context *context, const CoreInput &input, RunReport &report);
  /// Has the core check the isovalues and the device, for input that never reaches it.
  void CheckSettings();

  /// For triangles that the core did not make.
  void CountTriangles(uint64_t count) { this->TriangleCount += count; }
  void RequireWithinLimit() const;

  /// The part of the progress bar that the next calls fill.
  void SetProgressRange(double first, double last) { this->ProgressRange = {first, last}; }
  /// Moves the bar within that part. Throws Cancelled if the user has asked to stop.
  void ProgressOrStop(double fraction);

  /// Leaves half of the host budget to the core and returns the other half, for slabs from
  /// upstream. Fails if that is less than `neededBytes`. Call it before contouring.
  uint64_t ShareHostBudget(uint64_t neededBytes);

  ///@{
  /// Contours part by part; see isoslab_contour_begin(). The destructor abandons an open stream.
  void Begin(int64_t firstLayer, int64_t layerCount);
  void Add(const isoslab_volume &part, int64_t layerCount);
  Mesh End();
  ///@}

private:
  bool Progress(double fraction);
  isoslab_contour_options OptionsOfNextCall() const;
  void CheckStatus(const isoslab_context *context, isoslab_status status) const;
  void NoteCall(const isoslab_context *context, isoslab_status status, RunReport &report);

  vtkIsoslabContourAlgorithm &Algorithm;
  const Engine &Devices;
  isoslab_context *Context;
  isoslab_contour_options Options;
  // A copy, because a progress observer may change the algorithm's.
  std::vector<double> Isovalues;
  isoslab_threshold_rule Rule; // the given one once the isovalues are known
  isoslab_contour_stream *Stream = nullptr;
  bool BudgetIsShared = false;
  bool SettingsAreChecked = false;
  std::atomic<uint64_t> TriangleCount = 0;
  std::pair<double, double> ProgressRange{0, 1};
  double ShownProgress = 0;
  double FirstStepsProgress = 0; // the range lies within the rest of the bar
  RunReport Total;
};

} // namespace isoslab_vtk

#endif

#include "common/Settings.h"

#include "DeclaredOptions.h"
#include "common/Failure.h"
#include "vtkIsoslabSlice.h"

#include <vtkVersion.h>

namespace isoslab_vtk {
namespace {

isoslab_normals Normals(vtkIsoslabContourAlgorithm &algorithm) {
  if (!algorithm.GetComputeNormals()) {
    return ISOSLAB_NORMALS_NONE;
  }
  return algorithm.GetNormalsMethod() == vtkIsoslabContourAlgorithm::FACES
             ? ISOSLAB_NORMALS_FACES
             : ISOSLAB_NORMALS_GRADIENT;
}

[[noreturn]] void FailOverBudget(uint64_t neededBytes) {
  Fail("HostMemoryBudget is too small to take this input in slabs: it needs at least ",
       (neededBytes + MiB - 1) / MiB, " MiB.");
}

} // namespace

OwnedContext NewContext() {
  OwnedContext context(isoslab_context_create(), isoslab_context_destroy);
  if (!context) {
    throw std::bad_alloc();
  }
  return context;
}

isoslab_contour_options ContourOptions(vtkIsoslabContourAlgorithm &algorithm) {
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = algorithm.GetValues();
  options.isovalue_count = algorithm.GetNumberOfContours();
  SetDeclaredOptions(options, algorithm);
  options.normals = Normals(algorithm);
  // From VTK 9.6, cells of one size need no array of offsets.
  options.with_offsets = VTK_MAJOR_VERSION == 9 && VTK_MINOR_VERSION < 6;
  if (auto *slice = vtkIsoslabSlice::SafeDownCast(&algorithm)) {
    options.by_plane = slice->GetCutPlane(options.plane_origin, options.plane_normal);
    options.normals = ISOSLAB_NORMALS_NONE;
    options.with_gradients = options.with_scalars = 0;
  }

  using Algorithm = vtkIsoslabContourAlgorithm;
  options.by_label = algorithm.GetContourLabels() != Algorithm::NO_LABELS;
  if (!NeedsWholeImage(options) && options.cap == ISOSLAB_CAP_NONE) {
    options.connectivity = 0; // An unstructured grid takes no other.
  }
  if (algorithm.GetAutomaticIsovalue() || algorithm.GetContourLabels() == Algorithm::ALL_LABELS) {
    options.isovalue_count = 0;
  }
  return options;
}

isoslab_threshold_rule ThresholdRule(int rule, double value) {
  using Rule = vtkIsoslabThresholdRule;
  switch (rule) {
  case Rule::OFF: return ISOSLAB_THRESHOLD_GIVEN;
  case Rule::OTSU: return ISOSLAB_THRESHOLD_OTSU;
  case Rule::AUTO: return ISOSLAB_THRESHOLD_AUTO;
  case Rule::UNLESS_GIVEN:
    return value == Rule::NotGiven ? ISOSLAB_THRESHOLD_AUTO : ISOSLAB_THRESHOLD_GIVEN;
  default: Fail(rule, " is no rule for an automatic threshold.");
  }
}

uint64_t HalveHostBudget(isoslab_context *context, uint64_t neededBytes) {
  const uint64_t half = isoslab_host_budget(context) / 2;
  if (neededBytes > half) {
    FailOverBudget(2 * neededBytes);
  }
  isoslab_set_host_budget(context, half);
  return half;
}

void CheckInSlabs(const isoslab_context *context, isoslab_status status, bool isHalved) {
  if (const uint64_t needed = isoslab_last_report(context)->needed_host_bytes;
      needed && status == ISOSLAB_ERROR_BUDGET) {
    FailOverBudget(isHalved ? 2 * needed : needed);
  }
  Check(context, status);
}

bool ReportProgress(vtkAlgorithm &algorithm, double fraction) {
  algorithm.UpdateProgress(fraction);
  // CheckAbort() also makes the next update run again. It came with ParaView 5.11 and VTK 9.3.
#if VTK_MAJOR_VERSION > 9 || VTK_MINOR_VERSION > 2 || VTK_BUILD_VERSION >= 20221101
  return !algorithm.CheckAbort();
#else
  return !algorithm.GetAbortExecute();
#endif
}

} // namespace isoslab_vtk

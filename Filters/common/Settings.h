// Translates an algorithm's properties into the core's settings.
#ifndef isoslab_vtk_Settings_h
#define isoslab_vtk_Settings_h

#include "vtkIsoslabThresholdRule.h"

#include <isoslab.h>

#include <memory>

class vtkAlgorithm;
class vtkIsoslabContourAlgorithm;

namespace isoslab_vtk {

constexpr uint64_t MiB = uint64_t{1} << 20;

using OwnedContext = std::unique_ptr<isoslab_context, void (*)(isoslab_context *)>;
/// Never null.
OwnedContext NewContext();

/// The result points at the algorithm's isovalues.
isoslab_contour_options ContourOptions(vtkIsoslabContourAlgorithm &algorithm);

/// From a vtkIsoslabThresholdRule and the value that goes with it.
isoslab_threshold_rule ThresholdRule(int rule, double value = vtkIsoslabThresholdRule::NotGiven);

inline bool SelectsComponents(const isoslab_contour_options &options) {
  return options.largest_component || options.smallest_component_size > 0;
}
inline bool ReshapesMesh(const isoslab_contour_options &options) {
  return options.smooth_steps || options.simplify != 0 || options.target_triangles ||
         options.fill_cavities;
}
/// Whether the core cannot make the surface part by part.
inline bool NeedsWholeImage(const isoslab_contour_options &options) {
  return SelectsComponents(options) || options.by_label;
}

/// Leaves half of the host budget to the core and returns the other half, for reading the input.
/// Fails if that is less than `neededBytes`. This is for calls outside a chain, since a chain sets
/// its reader's part aside itself.
uint64_t HalveHostBudget(isoslab_context *context, uint64_t neededBytes);
/// As Check(), for an input that is read in slabs. A budget that is too small is stated in MiB, and
/// as a whole if it `isHalved`.
void CheckInSlabs(const isoslab_context *context, isoslab_status status, bool isHalved = false);

/// Moves the progress bar. False if the user has asked to stop.
bool ReportProgress(vtkAlgorithm &algorithm, double fraction);

} // namespace isoslab_vtk

#endif

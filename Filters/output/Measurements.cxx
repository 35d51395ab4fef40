#include "output/Measurements.h"

namespace isoslab_vtk {

isoslab_status Measurements::Measure(isoslab_context *context, const isoslab_volume &volume) {
  isoslab_measures *measures = nullptr;
  isoslab_status status = isoslab_measure(context, &volume, &this->Options, &measures);
  this->Measures.reset(measures);
  this->Done = RunReport::OfLastCall(context);
  if (status != ISOSLAB_OK || !this->WithPaths) {
    return status;
  }
  isoslab_path_options options = isoslab_path_defaults();
  options.threshold = measures->threshold;
  options.pore =
      this->Options.pore == ISOSLAB_PHASE_ABOVE ? ISOSLAB_PHASE_ABOVE : ISOSLAB_PHASE_BELOW;
  for (int axis = 0; axis < 3; ++axis) {
    options.skip_axis[axis] = measures->connected_porosity[axis] == 0;
  }
  isoslab_paths *paths = nullptr;
  status = isoslab_measure_paths(context, &volume, &options, &paths);
  this->Paths.reset(paths);
  if (status == ISOSLAB_CANCELLED || status == ISOSLAB_ERROR_DEVICE || status == ISOSLAB_ERROR_IO) {
    return status;
  }
  this->Done.Add(RunReport::OfLastCall(context));
  this->Done.SlabCount -= isoslab_last_report(context)->slab_count; // of the same image again
  if (!paths) {
    this->Done.Warning += this->Done.Warning.empty() ? "" : ". ";
    this->Done.Warning += std::string("The wall distances and the tortuosity are left out: ") +
                          isoslab_error(context) + ". Turn ComputeDistances off to skip them.";
  }
  return ISOSLAB_OK;
}

} // namespace isoslab_vtk

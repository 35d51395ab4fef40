// The core's calls behind vtkIsoslabMeasure, and what they found.
#ifndef isoslab_vtk_Measurements_h
#define isoslab_vtk_Measurements_h

#include "output/RunReport.h"

#include <memory>

namespace isoslab_vtk {

struct Measurements {
  /// Paths that the budgets or the grid rule out are left out, with a warning in the outcome.
  isoslab_status Measure(isoslab_context *context, const isoslab_volume &volume);

  isoslab_measure_options Options;
  bool WithPaths;
  std::unique_ptr<isoslab_measures, void (*)(isoslab_measures *)> Measures{
      nullptr, isoslab_measures_destroy};
  std::unique_ptr<isoslab_paths, void (*)(isoslab_paths *)> Paths{nullptr, isoslab_paths_destroy};
  RunReport Done{};
};

} // namespace isoslab_vtk

#endif

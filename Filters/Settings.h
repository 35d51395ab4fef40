// Translates an algorithm's properties into the core's settings.
#ifndef isoslab_vtk_Settings_h
#define isoslab_vtk_Settings_h

#include <isoslab.h>

class vtkAlgorithm;
class vtkIsoslabContourAlgorithm;

namespace isoslab_vtk {

constexpr uint64_t MiB = uint64_t{1} << 20;

/// The result points at the algorithm's isovalues.
isoslab_contour_options ContourOptions(vtkIsoslabContourAlgorithm &algorithm);

/// Moves the progress bar. False if the user has asked to stop.
bool ReportProgress(vtkAlgorithm &algorithm, double fraction);

} // namespace isoslab_vtk

#endif

// Translates the core's measures into the tables of vtkIsoslabMeasure.
#ifndef isoslab_vtk_MeasureTables_h
#define isoslab_vtk_MeasureTables_h

#include <isoslab.h>

class vtkTable;

namespace isoslab_vtk {

void FillSummary(const isoslab_measures &measures, vtkTable *table);
void FillSlices(const isoslab_measures &measures, vtkTable *table);
void FillSizes(const isoslab_measures &measures, vtkTable *table);
/// Integers get no bins narrower than 1, even if the core was given them as floats.
void FillHistogram(const isoslab_histogram &histogram, bool isOfIntegers, vtkTable *table);
/// Adds to the summary.
void FillPaths(const isoslab_paths &paths, vtkTable *summary, vtkTable *wallDistances);

} // namespace isoslab_vtk

#endif

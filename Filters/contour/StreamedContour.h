// Contours a structured input that does not fit in memory, as slabs from upstream.
#ifndef isoslab_vtk_StreamedContour_h
#define isoslab_vtk_StreamedContour_h

#include "streaming/Upstream.h"

#include <vector>

class vtkIsoslabContour;
class vtkPolyData;

namespace isoslab_vtk {

class ContourRun;
class Threshold;

class StreamedContour {
public:
  /// Cuts `owned` to fit half of the host budget. Upstream must hold some of it.
  StreamedContour(ContourRun &run, vtkIsoslabContour &filter, const Upstream &upstream,
                  const Extent &owned);

  void AddTo(Threshold &threshold) const;
  void Contour(ContourRun &run, vtkPolyData *output) const;

private:
  vtkDataSet *Fetch(const Extent &slab) const;

  vtkIsoslabContour &Filter;
  Upstream Source;
  Extent Whole;
  Extent Owned;
  int Halo;
  std::vector<Extent> Extents; // each shares a slice with the next
};

} // namespace isoslab_vtk

#endif

// Contours a structured input that does not fit in memory, as slabs from upstream.
#ifndef isoslab_vtk_Slabs_h
#define isoslab_vtk_Slabs_h

#include "Upstream.h"

#include <vector>

class vtkIsoslabContour;
class vtkPolyData;

namespace isoslab_vtk {

class Job;
class Threshold;

class Slabs {
public:
  /// Cuts `owned` to fit half of the job's host budget. Upstream must hold some of it.
  Slabs(Job &job, vtkIsoslabContour &filter, const Upstream &upstream, const Extent &owned);

  void AddTo(Threshold &threshold) const;
  void Contour(Job &job, vtkPolyData *output) const;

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

// The pipeline above a filter, as a source of slabs for an input that does not fit in memory.
#ifndef isoslab_vtk_Upstream_h
#define isoslab_vtk_Upstream_h

#include "Extent.h"

class vtkAlgorithm;
class vtkDataObject;
class vtkDataSet;
class vtkInformation;

namespace isoslab_vtk {

class Upstream {
public:
  /// `inInfo` is the filter's input information.
  explicit Upstream(vtkInformation *inInfo);

  Extent GetWholeExtent() const;

  /// The dataset that upstream made, of which the input may be a shallow copy. Its times count.
  vtkDataObject *GetOriginal() const;

  /// Whether the input comes straight from a source that can make any sub-extent on its own.
  bool IsSliceable() const;

  /// The samples whose cells the requested piece has, if that piece may be taken in slabs. Empty if
  /// it may not, or if upstream is known to hold it already.
  Extent GetStreamableExtent() const;

  /// From the arrays that upstream has announced, and the points of a curvilinear grid.
  double EstimateBytes(const Extent &extent) const;

  /// Replaces the pending request with one for `extent`. For RequestUpdateExtent().
  void Request(const Extent &extent) const;

  /// Updates upstream now, and fails unless all of `extent` comes back. For RequestData().
  vtkDataSet *Fetch(const Extent &extent) const;

  /// If upstream is left with a slab, makes it ready to serve its whole extent again.
  void Rewind() const;

private:
  /// Info, or in ParaView that of the input before the post filter.
  vtkInformation *GetOriginalInfo() const;

  vtkInformation *Info;
  vtkAlgorithm *Producer;
  int Port;
};

} // namespace isoslab_vtk

#endif

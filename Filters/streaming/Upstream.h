// The pipeline above a filter, as a source of slabs for an input that does not fit in memory.
#ifndef isoslab_vtk_Upstream_h
#define isoslab_vtk_Upstream_h

#include "common/Extent.h"

#include <vtkType.h>

class vtkAlgorithm;
class vtkDataObject;
class vtkDataSet;
class vtkInformation;

namespace isoslab_vtk {

/// The samples that a source with CAN_PRODUCE_SUB_EXTENT will be told to make, ghosts included.
Extent RequestedExtent(vtkInformation *outInfo);

class Upstream {
public:
  /// `inInfo` is the filter's input information. Request() and Fetch() overwrite the piece that it
  /// asks for, so give `outInfo` too where that matters afterwards.
  explicit Upstream(vtkInformation *inInfo, vtkInformation *outInfo = nullptr);

  Extent GetWholeExtent() const;

  /// Whether ParaView stands between, and converts arrays to what the filter asks for.
  bool HasPostFilter() const;

  /// The dataset that upstream made, of which the input may be a shallow copy. Its times count.
  vtkDataObject *GetOriginal() const;

  /// The input as it is now.
  vtkDataSet *GetHeld() const;

  /// The latest modification time of any algorithm upstream.
  vtkMTimeType GetLatestChange() const;

  /// Whether the input comes from a source that can make any sub-extent on its own, either straight
  /// or through Isoslab Prepare.
  bool IsSliceable() const;

  /// Whether this is one of several pieces, as under MPI.
  bool IsPiece() const { return this->PieceCount > 1; }
  bool IsFirstPiece() const { return this->Piece == 0; }

  /// Whether this is a piece of an input that only all ranks together can make.
  bool IsSplit() const { return this->IsPiece() && !this->IsSliceable(); }

  /// Whether the input may be taken in slabs.
  bool MayStream() const;

  /// The samples whose cells the requested piece has, if that piece may be taken in slabs. Empty if
  /// it may not, or if upstream is known to hold it already.
  Extent GetStreamableExtent() const;

  /// Of what upstream holds now.
  double BytesPerSample() const;

  /// From the arrays that upstream has announced, and the points of a curvilinear grid.
  double EstimateBytes(const Extent &extent) const;

  /// Replaces the pending request with one for `extent`. For RequestUpdateExtent().
  /// `inSlabs` asks only for its first layer, which shows what a slice really costs, and whether
  /// upstream gives everything anyway.
  void Request(const Extent &extent, bool inSlabs = false) const;

  /// Instead asks for this rank's piece of the whole, as filters that communicate need all to do.
  void RequestOwnPiece() const;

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
  int Piece;
  int PieceCount;
  vtkMTimeType ReadersTime; // moves when an Isoslab reader finds that its file has changed
};

} // namespace isoslab_vtk

#endif

// An image that the core reads from upstream in slabs, as often as it likes.
#ifndef isoslab_vtk_StreamedImage_h
#define isoslab_vtk_StreamedImage_h

#include "common/Chain.h"
#include "input/Selection.h"
#include "streaming/Upstream.h"

#include <vtkSmartPointer.h>

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

class vtkAlgorithm;

namespace isoslab_vtk {

class StreamedImage {
public:
  /// Finds a point array in a slab, or throws.
  using Selector = std::function<Selection(vtkDataSet *slab)>;

  /// Upstream must hold some part of the image, from which this learns the type and the geometry.
  /// Slabs fit the reader's share of the context's budget, even if `select` makes each take
  /// `growth` times its size. They have at least a slice. Their ghost arrays are not read.
  StreamedImage(isoslab_context *context, const Upstream &upstream, const Extent &extent,
                Selector select, uint64_t growth = 1);
  StreamedImage(const StreamedImage &) = delete;
  StreamedImage &operator=(const StreamedImage &) = delete;

  /// For calls within Run() only.
  const isoslab_volume &GetVolume() const { return this->Volume; }
  /// Slices above this one are fetched only when the core asks for them.
  void ReadAheadUpTo(int64_t z) { this->LastAhead = z; }

  /// Runs a chain on that volume from another thread, while this one updates upstream: a pipeline
  /// must stay on its own thread. Throws if either fails. Unsets the context's progress function.
  ChainResult Run(vtkAlgorithm &filter, isoslab_chain chain);

private:
  struct Request {
    int64_t FirstSlice;
    int64_t SliceCount;
    char *Samples;
  };

  isoslab_status Ask(const Request &request);
  int NoteProgress(double fraction);
  void Serve(const Request &request);
  void TakeSlab(int z, int64_t askedCount);
  void CopySlice(int z, char *samples) const;

  isoslab_context *Context;
  isoslab_reader Reader = isoslab_reader_defaults();
  Upstream Source;
  Extent Box;
  Selector Selecting;
  int64_t Thickness;
  int64_t LastAhead = INT32_MAX;
  isoslab_volume Volume;

  Extent Served; // the part of Box that the slab is good for
  vtkDataSet *Slab = nullptr;
  vtkSmartPointer<vtkDataArray> Samples;
  int Component = 0;

  std::mutex Mutex; // guards the rest
  std::condition_variable Changed;
  const Request *Pending = nullptr;
  double Fraction = 0;
  bool IsDone = false;
  std::exception_ptr Failure;
};

} // namespace isoslab_vtk

#endif

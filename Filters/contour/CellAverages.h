// The averages of a cell array over all blocks and ranks, kept from one update to the next.
#ifndef isoslab_vtk_CellAverages_h
#define isoslab_vtk_CellAverages_h

#include "contour/ContourRun.h"
#include "contour/Leaves.h"
#include "input/Selection.h"

#include <isoslab_average.h>

#include <map>

class vtkPolyData;

namespace isoslab_vtk {

class Ranks;

class CellAverages {
public:
  /// Averages anew if a leaf of any rank has changed. All of `ranks` call this together.
  void Update(ContourRun &run, vtkIsoslabContour &filter, const std::vector<Leaf> &leaves,
              const Ranks &ranks);

  /// The filter's array in a leaf of the latest Update(), with its averages if it is on cells.
  Selection Select(vtkIsoslabContour &filter, vtkDataObject *data) const;
  /// Makes that leaf's surface meet those of coarser levels.
  void CloseSeams(const ContourRun &run, vtkDataObject *data, vtkPolyData *surface) const;

private:
  void Average(ContourRun &run, vtkIsoslabContour &filter, const std::vector<const Leaf *> &leaves,
               const Ranks &ranks);

  std::vector<uint64_t> Key;                           // of all that the averages depend on
  std::map<vtkDataObject *, size_t> Numbers;           // of the current update's leaves
  std::vector<vtkSmartPointer<vtkDataArray>> Averages; // by number
  std::unique_ptr<isoslab_seams, void (*)(isoslab_seams *)> Seams{nullptr, isoslab_seams_destroy};
};

} // namespace isoslab_vtk

#endif

// Contours a composite dataset leaf by leaf, and remembers the leaves from one update to the next.
#ifndef isoslab_vtk_CompositeContour_h
#define isoslab_vtk_CompositeContour_h

#include "common/Settings.h"
#include "contour/CellAverages.h"
#include "contour/DatasetContour.h"

namespace isoslab_vtk {

/// The datasets in `data`, composite or not, that have cells and the filter's array.
std::vector<vtkDataObject *> LeavesWithArray(vtkIsoslabContour &filter, vtkDataObject *data);

class CompositeContour {
public:
  /// `output` has the input's structure, and gets no leaf unless all succeed. `leaves` are those
  /// of `input`. Unless the input `isPiece`, some leaf must have the array.
  void Contour(ContourRun &run, vtkIsoslabContour &filter, vtkCompositeDataSet *input,
               const std::vector<Leaf> &leaves, const CellAverages &averages, bool isPiece,
               vtkCompositeDataSet *output);

private:
  struct Task : Leaf {
    DatasetContour *Work;
    double CellCount;
    vtkSmartPointer<vtkPolyData> Surface;
  };

  std::vector<Task> Prepare(vtkIsoslabContour &filter, const std::vector<Leaf> &leaves,
                            const CellAverages &averages, bool isPiece);
  void RunAtOnce(ContourRun &run, const std::vector<const Task *> &tasks);

  std::map<unsigned int, DatasetContour> Leaves; // by flat index
  std::vector<OwnedContext> ThreadContexts;
};

} // namespace isoslab_vtk

#endif

// Contours a composite dataset leaf by leaf, and remembers the leaves from one update to the next.
#ifndef isoslab_vtk_CompositeContour_h
#define isoslab_vtk_CompositeContour_h

#include "common/Settings.h"
#include "contour/DatasetContour.h"

#include <string>

class vtkCompositeDataSet;

namespace isoslab_vtk {

/// The datasets in `data`, composite or not, that have cells and the filter's array.
std::vector<vtkDataObject *> LeavesWithArray(vtkIsoslabContour &filter, vtkDataObject *data);

class CompositeContour {
public:
  /// `output` has the input's structure, and gets no leaf unless all succeed. `original` is what
  /// `input` is a shallow copy of. Unless the input `isPiece`, some leaf must have the array.
  void Contour(ContourRun &run, vtkIsoslabContour &filter, vtkCompositeDataSet *input,
               vtkCompositeDataSet *original, bool isPiece, vtkCompositeDataSet *output);

private:
  struct Task {
    DatasetContour *Work;
    vtkDataObject *Data;
    unsigned int FlatIndex;
    std::string Name;
    double CellCount;
    vtkSmartPointer<vtkPolyData> Surface;
  };

  std::vector<Task> Prepare(vtkIsoslabContour &filter, vtkCompositeDataSet *input,
                            vtkCompositeDataSet *original, bool isPiece);
  void RunAtOnce(ContourRun &run, const std::vector<const Task *> &tasks);

  std::map<unsigned int, DatasetContour> Leaves; // by flat index
  std::vector<OwnedContext> ThreadContexts;
};

} // namespace isoslab_vtk

#endif

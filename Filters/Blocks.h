// Contours a composite dataset leaf by leaf, and remembers the leaves from one update to the next.
#ifndef isoslab_vtk_Blocks_h
#define isoslab_vtk_Blocks_h

#include "Leaf.h"
#include "Settings.h"

#include <string>

class vtkCompositeDataSet;

namespace isoslab_vtk {

/// The datasets in `data`, composite or not, that have cells and the filter's array.
std::vector<vtkDataObject *> LeavesWithArray(vtkIsoslabContour &filter, vtkDataObject *data);

class Blocks {
public:
  /// `output` has the input's structure, and gets no leaf unless all succeed. `original` is what
  /// `input` is a shallow copy of. Unless the input `isPiece`, some leaf must have the array.
  void Contour(Job &job, vtkIsoslabContour &filter, vtkCompositeDataSet *input,
               vtkCompositeDataSet *original, bool isPiece, vtkCompositeDataSet *output);

private:
  struct Task {
    Leaf *Work;
    vtkDataObject *Data;
    unsigned int FlatIndex;
    std::string Name;
    double CellCount;
    vtkSmartPointer<vtkPolyData> Surface;
  };

  std::vector<Task> Prepare(vtkIsoslabContour &filter, vtkCompositeDataSet *input,
                            vtkCompositeDataSet *original, bool isPiece);
  void RunAtOnce(Job &job, const std::vector<const Task *> &tasks);

  std::map<unsigned int, Leaf> Leaves; // by flat index
  std::vector<OwnedContext> Lanes;
};

} // namespace isoslab_vtk

#endif

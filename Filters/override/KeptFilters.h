// Keeps the filters that hold inputs on a device, for callers that last only one execution.
#ifndef isoslab_vtk_KeptFilters_h
#define isoslab_vtk_KeptFilters_h

#include "vtkIsoslabContour.h"

#include <vtkCallbackCommand.h>
#include <vtkNew.h>
#include <vtkSmartPointer.h>

#include <list>
#include <mutex>
#include <string>

class vtkDataSet;

namespace isoslab_vtk {

/// A filter is out of the list while it runs, so threads and nested pipelines never share one.
class KeptFilters {
public:
  using Filter = vtkSmartPointer<vtkIsoslabContour>;

  static KeptFilters &Get();

  /// The filter that last contoured that array of `input`. Otherwise it is a new one, or that of
  /// the smallest input if the list is full.
  Filter Take(vtkDataSet *input, const std::string &array);
  /// Until `input` is deleted. The filter must no longer be connected to it.
  void Keep(vtkDataSet *input, const std::string &array, Filter filter);

  void Clear();
  int GetCount();

private:
  struct Entry {
    const vtkObject *Input;
    std::string Array;
    vtkIdType CellCount;
    Filter Contour;
  };

  KeptFilters();
  void Forget(const vtkObject *input);

  std::mutex Mutex;
  std::list<Entry> Entries;
  vtkNew<vtkCallbackCommand> OnDelete;
};

} // namespace isoslab_vtk

#endif

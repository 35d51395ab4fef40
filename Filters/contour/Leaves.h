// The datasets of an input, composite or not, that a contour works on.
#ifndef isoslab_vtk_Leaves_h
#define isoslab_vtk_Leaves_h

#include "common/Failure.h"
#include "input/ChangeTimes.h"

#include <vtkCompositeDataIterator.h>
#include <vtkCompositeDataSet.h>
#include <vtkSmartPointer.h>

#include <string>
#include <vector>

namespace isoslab_vtk {

struct Leaf {
  vtkDataObject *Data;
  ChangeTimes Times;
  bool IsBlock; // of a composite dataset
  unsigned int FlatIndex;
  std::string Name;
};

/// Those of `input` that have cells. `original` is what `input` is a shallow copy of.
std::vector<Leaf> LeavesOf(vtkDataObject *input, vtkDataObject *original);

/// Calls `visit` with an iterator at each leaf that is not null.
template <typename Visit> void ForEachLeaf(vtkCompositeDataSet *data, const Visit &visit) {
  const auto leaf = vtkSmartPointer<vtkCompositeDataIterator>::Take(data->NewIterator());
  for (leaf->InitTraversal(); !leaf->IsDoneWithTraversal(); leaf->GoToNextItem()) {
    visit(leaf.Get());
  }
}

/// Has a failure of `work` name the block.
template <typename Work> void SayWhere(const Leaf &leaf, const Work &work) {
  try {
    work();
  } catch (const std::runtime_error &failure) {
    if (!leaf.IsBlock) {
      throw;
    }
    Fail("Block ", leaf.FlatIndex, leaf.Name.empty() ? "" : " '" + leaf.Name + "'", ": ",
         failure.what());
  }
}

} // namespace isoslab_vtk

#endif

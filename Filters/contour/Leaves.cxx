#include "contour/Leaves.h"

#include "contour/DatasetContour.h"

#include <vtkInformation.h>

#include <map>

namespace isoslab_vtk {

std::vector<Leaf> LeavesOf(vtkDataObject *input, vtkDataObject *original) {
  std::vector<Leaf> leaves;
  auto *blocks = vtkCompositeDataSet::SafeDownCast(input);
  if (!blocks) {
    if (HasCells(input)) {
      leaves.push_back({input, ChangeTimesOf(original), false, 0, ""});
    }
    return leaves;
  }
  auto *parent = vtkCompositeDataSet::SafeDownCast(original);
  parent = parent ? parent : blocks;
  std::map<unsigned int, vtkDataObject *> originals;
  ForEachLeaf(parent, [&](vtkCompositeDataIterator *leaf) {
    originals[leaf->GetCurrentFlatIndex()] = leaf->GetCurrentDataObject();
  });
  ForEachLeaf(blocks, [&](vtkCompositeDataIterator *leaf) {
    vtkDataObject *data = leaf->GetCurrentDataObject();
    const unsigned int index = leaf->GetCurrentFlatIndex();
    const char *name = leaf->HasCurrentMetaData()
                           ? leaf->GetCurrentMetaData()->Get(vtkCompositeDataSet::NAME())
                           : nullptr;
    if (HasCells(data)) {
      leaves.push_back({data, ChangeTimesOf(originals[index] ? originals[index] : data, parent),
                        true, index, name ? name : ""});
    }
  });
  return leaves;
}

} // namespace isoslab_vtk

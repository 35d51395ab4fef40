#include "Leaves.h"

#include <vtkCompositeDataDisplayAttributes.h>
#include <vtkDataObjectTreeRange.h>
#include <vtkPolyData.h>
#include <vtkVersionMacros.h>

namespace isoslab_vtk {
namespace {

void Inherit(vtkCompositeDataDisplayAttributes &set, vtkDataObject *block, Leaf &leaf) {
  if (set.HasBlockOpacity(block)) {
    leaf.Opacity = set.GetBlockOpacity(block);
  }
  if (set.HasBlockColor(block)) {
    leaf.Color = set.GetBlockColor(block);
  }
#if VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 3, 0)
  if (set.HasBlockScalarVisibility(block)) {
    leaf.HidesScalars = !set.GetBlockScalarVisibility(block);
    leaf.HasOwnColoring |= !leaf.HidesScalars;
  }
  leaf.HasOwnColoring |= set.HasBlockScalarMode(block) || set.HasBlockColorMode(block) ||
                         set.HasBlockArrayAccessMode(block) || set.HasBlockArrayName(block) ||
                         set.HasBlockArrayId(block) || set.HasBlockArrayComponent(block) ||
                         set.HasBlockFieldDataTupleId(block) || set.HasBlockLookupTable(block) ||
                         set.HasBlockScalarRange(block) ||
                         set.HasBlockUseLookupTableScalarRange(block) ||
                         set.HasBlockInterpolateScalarsBeforeMapping(block);
#endif
#if VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 6, 0)
  leaf.HasOwnColoring |= set.HasBlockTexture(block);
#endif
}

void Collect(vtkDataObject *block, vtkCompositeDataDisplayAttributes *attributes, Leaf leaf,
             bool isVisible, std::vector<Leaf> &leaves) {
  if (attributes && block) {
    Inherit(*attributes, block, leaf);
    isVisible =
        attributes->HasBlockVisibility(block) ? attributes->GetBlockVisibility(block) : isVisible;
  }
  if (auto *tree = vtkDataObjectTree::SafeDownCast(block)) {
    for (vtkDataObject *child : vtk::Range(tree, vtk::DataObjectTreeOptions::None)) {
      Collect(child, attributes, leaf, isVisible, leaves);
    }
  }
  leaf.Data = vtkPolyData::SafeDownCast(block);
  if (isVisible && leaf.Data && leaf.Data->GetNumberOfPoints() && leaf.Data->GetNumberOfCells()) {
    leaves.push_back(leaf);
  }
}

} // namespace

std::vector<Leaf> VisibleLeaves(vtkDataObject *data,
                                vtkCompositeDataDisplayAttributes *attributes) {
  std::vector<Leaf> leaves;
  Collect(data, attributes, {}, true, leaves);
  return leaves;
}

} // namespace isoslab_vtk

// Translates a dataset with a cell array into a block that the core averages onto its points.
#ifndef isoslab_vtk_CellAverage_h
#define isoslab_vtk_CellAverage_h

#include "input/Selection.h"

#include <isoslab_average.h>

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

#include <vector>

class vtkDataSet;

namespace isoslab_vtk {

/// The description points into the dataset and into this object.
class CellBlock {
public:
  CellBlock(vtkDataSet *data, const Selection &selection);
  CellBlock(const CellBlock &) = delete;
  CellBlock &operator=(const CellBlock &) = delete;

  const isoslab_cell_block &GetDescription() const { return this->Block; }
  /// A plain value for each point, once the core has filled it.
  vtkDataArray *GetAverages() const { return this->Averages; }

private:
  void DescribeVolume(vtkDataSet *data);
  void DescribeGrid(vtkDataSet *data);
  const void *Hold(vtkDataArray *array, isoslab_type type);

  isoslab_cell_block Block = isoslab_cell_block_defaults();
  isoslab_volume Volume = isoslab_volume_defaults();
  isoslab_unstructured Grid = isoslab_unstructured_defaults();
  std::vector<vtkSmartPointer<vtkDataArray>> Held;
  vtkSmartPointer<vtkDataArray> Averages;
};

/// For one dataset by itself, on the CPU.
vtkSmartPointer<vtkDataArray> AverageOntoPoints(vtkDataSet *data, const Selection &selection);

} // namespace isoslab_vtk

#endif

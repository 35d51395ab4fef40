// Translates an image, a rectilinear grid or a curvilinear one into the core's volume.
#ifndef isoslab_vtk_StructuredInput_h
#define isoslab_vtk_StructuredInput_h

#include "input/InputArrays.h"

#include <vector>

class vtkImageData;

namespace isoslab_vtk {

/// Sets origin, spacing and direction.
void DescribePlacement(vtkImageData *image, isoslab_volume &volume);

/// A description points into the grid and into this object, and lasts until the next call.
class StructuredInput {
public:
  /// The grid may be a piece of `whole`.
  isoslab_volume Describe(vtkDataSet *grid, const Selection &selection, const Extent &whole,
                          const Time &contentsTime);

  /// One of the parts of a streamed input. Its cells beside `owned` belong to other ranks.
  isoslab_volume DescribePart(vtkDataSet *grid, const Selection &selection, const Extent &whole,
                              const Extent &owned);

  const InputArrays &GetArrays() const { return this->Arrays; }

private:
  isoslab_volume Translate(vtkDataSet *grid, const Extent &whole);
  void DescribeGeometry(vtkDataSet *grid, isoslab_volume &volume);

  InputArrays Arrays;
  std::vector<vtkSmartPointer<vtkDataArray>> Coordinates; // plain; one array, or one for each axis
  std::vector<uint8_t> CellFlags;
};

} // namespace isoslab_vtk

#endif

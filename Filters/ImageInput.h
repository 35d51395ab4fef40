// Translates vtkImageData into the core's volume, and remembers it from one update to the next.
#ifndef isoslab_vtk_ImageInput_h
#define isoslab_vtk_ImageInput_h

#include "CarriedArrays.h"
#include "Extent.h"
#include "Selection.h"

#include <isoslab.h>

#include <tuple>
#include <vector>

class vtkImageData;
class vtkPolyData;

namespace isoslab_vtk {

/// A description points into the image and into this object, and lasts until the next call.
class ImageInput {
public:
  /// The image may be a piece of `whole`. The handle stays the same for as long as the selection,
  /// its array's time, `datasetTime` and the extent do.
  isoslab_volume Describe(vtkImageData *image, const Selection &selection, const Extent &whole,
                          vtkMTimeType datasetTime);

  /// One of the parts of a streamed input. Its cells beside `owned` belong to other ranks.
  isoslab_volume DescribePart(vtkImageData *image, const Selection &selection, const Extent &whole,
                              const Extent &owned);

  /// Fills `output` with the mesh of the latest description, whose image must still be alive.
  void MoveToOutput(isoslab_mesh &mesh, const isoslab_contour_options &options,
                    vtkPolyData *output) const;

private:
  // Users edit through NumPy and mark only the dataset, so both times count.
  using ContentsKey =
      std::tuple<vtkDataArray *, vtkMTimeType, vtkMTimeType, Extent, bool, int, bool>;

  isoslab_volume Translate(vtkImageData *image, const Selection &selection, const Extent &whole);
  vtkDataArray *Samples(vtkImageData *image, const Selection &selection);

  ContentsKey Key;
  isoslab_handle Handle = 0;
  vtkDataArray *Contoured = nullptr;
  vtkSmartPointer<vtkDataArray> ConvertedSamples; // if the core cannot read Contoured in place
  std::vector<uint8_t> CellFlags;
  CarriedArrays PointArrays;
  CarriedArrays CellArrays;
};

} // namespace isoslab_vtk

#endif

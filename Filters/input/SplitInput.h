// An image or a surface as the core takes it, from however the ranks hold it.
#ifndef isoslab_vtk_SplitInput_h
#define isoslab_vtk_SplitInput_h

#include "common/Ranks.h"

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

class vtkImageData;
class vtkPolyData;

namespace isoslab_vtk {

/// The geometry of the first piece that is not empty, over the extent `whole`.
isoslab_volume SharedGrid(const Ranks &ranks, vtkImageData *image, const Extent &whole);

struct Slab {
  isoslab_volume Volume;
  vtkSmartPointer<vtkDataArray> Samples;
};

/// The extent `wanted` of a point array, with its name.
/// `choose` is called where the image is not empty.
Slab GatherSlab(const Ranks &ranks, vtkImageData *image, const isoslab_volume &grid,
                const Extent &wanted, const std::function<vtkDataArray *()> &choose);

struct Surface {
  std::vector<double> Points; // three to a triangle, if it has any
  bool HasTriangles;
};

/// All ranks' polygons and strips, or else their points.
Surface GatherSurface(const Ranks &ranks, vtkPolyData *piece);

} // namespace isoslab_vtk

#endif

// Translates a slice's offsets into the values of the plane's distance that the core contours.
#ifndef isoslab_vtk_SliceLevels_h
#define isoslab_vtk_SliceLevels_h

#include <isoslab.h>

#include <vector>

class vtkDataObject;

namespace isoslab_vtk {

struct Extent;
class Ranks;

/// `options` has the plane, and the offsets as its isovalues. `whole` is the extent of an input
/// that is one image. For a composite input, all of `ranks` call this together.
std::vector<double> SliceLevels(const isoslab_contour_options &options, vtkDataObject *input,
                                const Extent &whole, const Ranks &ranks);

} // namespace isoslab_vtk

#endif

// What the algorithms whose output is an image share.
#ifndef isoslab_vtk_ImageOutput_h
#define isoslab_vtk_ImageOutput_h

#include "common/Extent.h"

class vtkDataArray;
class vtkImageData;
class vtkInformation;

namespace isoslab_vtk {

/// For RequestInformation(): the extent, the placement and the type of `whole`.
void AnnounceImage(const isoslab_volume &whole, vtkInformation *outInfo);
/// Also frees the old samples, which would count against free memory.
void ClearImage(vtkImageData *image);
/// Fills an empty image, and places it as `placement` is.
void SetImage(const isoslab_volume &placement, Extent extent, vtkDataArray *scalars,
              vtkImageData *image);

/// Fails unless an output of that size fits. `remedies` is the message's last sentence.
void RequireFreeMemory(double bytes, const char *remedies);

} // namespace isoslab_vtk

#endif

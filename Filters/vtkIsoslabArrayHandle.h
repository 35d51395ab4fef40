/**
 * @file    vtkIsoslabArrayHandle.h
 * @brief   names an array's contents for isoslab_draw(), so that a GPU holds them only once
 */
#ifndef vtkIsoslabArrayHandle_h
#define vtkIsoslabArrayHandle_h

#include "vtkIsoslabFiltersModule.h"

#include <cstdint>

class vtkDataArray;

#ifndef __VTK_WRAP__
namespace isoslab_vtk {

/// The handle stays the same until the array is marked as modified. Until then the points, normals
/// and connectivity of a contour share the one under which its GPU may have kept them. Null gives
/// 0.
VTKISOSLABFILTERS_EXPORT uint64_t HandleOf(vtkDataArray *array);

/// Gives the array's present contents a handle. It is forgotten when the array is deleted.
void SetHandle(vtkDataArray *array, uint64_t handle);

} // namespace isoslab_vtk
#endif

#endif

// Fills OpenGL's buffers with large arrays, through a small buffer that is mapped. NVIDIA's driver
// takes them six times quicker so than in one call, as VTK gives them.
#ifndef isoslab_vtk_Buffers_h
#define isoslab_vtk_Buffers_h

#include <vtkDataArray.h>
#include <vtkOpenGLIndexBufferObject.h>
#include <vtkOpenGLVertexBufferObject.h>
#include <vtkOpenGLVertexBufferObjectCache.h>
#include <vtkSmartPointer.h>

namespace isoslab_vtk {

/// `ids` is a plain array of 32-bit integers, with at least one.
void UploadIndices(vtkOpenGLIndexBufferObject *buffer, vtkDataArray *ids);

/// Gives the cache an up-to-date buffer for `array`, which it keeps while the result is held. Does
/// nothing unless that is a plain array of three floats a tuple.
vtkSmartPointer<vtkOpenGLVertexBufferObject> UploadVectors(vtkOpenGLVertexBufferObjectCache *cache,
                                                           vtkDataArray *array);

} // namespace isoslab_vtk

#endif

// Draws opaque triangles with the core, and shows the result in a renderer.
#ifndef isoslab_vtk_KernelDrawing_h
#define isoslab_vtk_KernelDrawing_h

#include "DrawnMesh.h"
#include "ImageShader.h"

#include <vtkWeakPointer.h>
#include <vtkWindow.h>

namespace isoslab_vtk {

class KernelDrawing {
public:
  /// Whether the picture would be that of OpenGL.
  static bool CanDraw(const std::vector<DrawnLeaf> &pieces, vtkIsoslabMapper &mapper,
                      vtkActor *actor);

  /// The kernels run only if the view, a piece or the mapper has changed. May throw.
  isoslab_status Draw(isoslab_context *context, const std::vector<DrawnLeaf> &pieces,
                      vtkIsoslabMapper &mapper, vtkRenderer *renderer, vtkActor *actor);
  void ReleaseGraphicsResources(vtkWindow *window);

private:
  vtkNew<ImageShader> Shader;
  std::optional<ColorMap> Map;
  vtkTimeStamp MapperTime;
  vtkWeakPointer<vtkWindow> Window;
  /// The bytes of the view and the meshes that the shader's images show.
  std::string Shown;
};

} // namespace isoslab_vtk

#endif

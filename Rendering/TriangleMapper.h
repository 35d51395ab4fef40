// VTK's OpenGL mapper for a mesh of triangles alone, whose arrays then go to OpenGL as they are.
#ifndef isoslab_vtk_TriangleMapper_h
#define isoslab_vtk_TriangleMapper_h

#include "Coloring.h"

#include <vtkOpenGLPolyDataMapper.h>

namespace isoslab_vtk {

/// It serves one version of one mesh, as a surface with or without edges, and takes no selections.
class TriangleMapper : public vtkOpenGLPolyDataMapper {
public:
  static TriangleMapper *New();
  vtkTypeMacro(TriangleMapper, vtkOpenGLPolyDataMapper);

  void Draw(vtkPolyData *data, const Paint &paint, vtkIsoslabMapper &parent, vtkRenderer *renderer,
            vtkActor *actor);
  void ReleaseGraphicsResources(vtkWindow *window) override;

protected:
  void ComputeBounds() override;
  void BuildBufferObjects(vtkRenderer *renderer, vtkActor *actor) override;
  void BuildIBO(vtkRenderer *renderer, vtkActor *actor, vtkPolyData *data) override;
  void BuildCellTextures(vtkRenderer *renderer, vtkActor *actor, vtkCellArray *cells[4],
                         int representation) override;
  void SetPropertyShaderParameters(vtkOpenGLHelper &helper, vtkRenderer *renderer,
                                   vtkActor *actor) override;

private:
  Paint Look;
  vtkTimeStamp CopyTime;
  bool HasTriangles = false;
};

} // namespace isoslab_vtk

#endif

// Turns the kernels' images into a picture, with the shader that VTK builds for a lit surface.
#ifndef isoslab_vtk_ImageShader_h
#define isoslab_vtk_ImageShader_h

#include <isoslab_draw.h>

#include <vtkBoundingBox.h>
#include <vtkNew.h>
#include <vtkOpenGLPolyDataMapper.h>
#include <vtkOpenGLTexture.h>
#include <vtkTextureObject.h>

#include <array>
#include <vector>

namespace isoslab_vtk {

/// How the pixels of one mesh are shaded. It is laid out as a texel of four floats.
struct Style {
  enum Flags { HasColor = 1, HasValues = 2, FacesCamera = 4 };
  std::array<float, 3> Color{};
  float Flags = 0;

  bool operator==(const Style &other) const { return Color == other.Color && Flags == other.Flags; }
};

/// Its input is a square, which it stretches over the actor's part of the viewport.
class ImageShader : public vtkOpenGLPolyDataMapper {
public:
  static ImageShader *New();
  vtkTypeMacro(ImageShader, vtkOpenGLPolyDataMapper);

  /// The renderer's viewport and camera, as VTK's own mappers see them now.
  static isoslab_view ViewOf(vtkRenderer *renderer);

  /// The values are places along `colorMap`, or colours if that is null. `box` holds the meshes,
  /// before the actor's transform.
  void Upload(const isoslab_images &images, vtkImageData *colorMap, const vtkBoundingBox &box,
              vtkRenderer *renderer, vtkActor *actor);
  /// There is a style for each mesh. Without mesh numbers, the first holds for all. Throws if
  /// OpenGL refuses the shader.
  void Draw(const std::vector<Style> &styles, vtkRenderer *renderer, vtkActor *actor);

  void ReleaseGraphicsResources(vtkWindow *window) override;

protected:
  ImageShader();

  void BuildShaders(std::map<vtkShader::Type, vtkShader *> shaders, vtkRenderer *renderer,
                    vtkActor *actor) override;
  void ReplaceShaderValues(std::map<vtkShader::Type, vtkShader *> shaders, vtkRenderer *renderer,
                           vtkActor *actor) override;
  void SetCameraShaderParameters(vtkOpenGLHelper &helper, vtkRenderer *renderer,
                                 vtkActor *actor) override;

private:
  /// The textures that the shader reads now, by their names in it.
  std::vector<std::pair<const char *, vtkTextureObject *>> TexturesInUse();

  vtkNew<vtkTextureObject> Depths, Normals, Values, MeshNumbers, Styles;
  vtkNew<vtkOpenGLTexture> ColorMap;
  bool HasValues = false, HasColorMap = false, HasMeshNumbers = false;
  bool HasHighlights = false, IsRefused = false;
  /// The part of the viewport where the textures hold the images.
  std::array<float, 4> Box{};
};

} // namespace isoslab_vtk

#endif

#include "KernelDrawing.h"

#include "vtkIsoslabMapper.h"

#include <vtkActor.h>
#include <vtkInformation.h>
#include <vtkLightingMapPass.h>
#include <vtkMatrix4x4.h>
#include <vtkOpenGLRenderPass.h>
#include <vtkPolyData.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>

#include <algorithm>
#include <cmath>

namespace isoslab_vtk {
namespace {

bool HasRenderPass(vtkActor *actor) {
  vtkInformation *keys = actor->GetPropertyKeys();
  return keys && (keys->Length(vtkOpenGLRenderPass::RenderPasses()) > 0 ||
                  keys->Has(vtkLightingMapPass::RENDER_NORMALS()) ||
                  keys->Has(vtkLightingMapPass::RENDER_LUMINANCE()));
}

// The images do not tell how steep a triangle is.
bool HasOffsetBySlope(vtkMapper &mapper) {
  double factor = 0, units = 0;
  mapper.GetCoincidentTopologyPolygonOffsetParameters(factor, units);
  return vtkMapper::GetResolveCoincidentTopology() == VTK_RESOLVE_POLYGON_OFFSET && factor != 0;
}

bool IsFinite(const double *matrix) {
  return std::all_of(matrix, matrix + 16, [](double element) { return std::isfinite(element); });
}

// A camera passes through such states while it is set up, and OpenGL then draws nothing either.
bool SeesNothing(const isoslab_view &view, vtkActor *actor) {
  return view.width < 1 || view.height < 1 || !IsFinite(view.world_to_eye) ||
         !IsFinite(view.eye_to_clip) || !IsFinite(actor->GetMatrix()->GetData());
}

bool AnyUsesColorMap(const std::vector<DrawnLeaf> &pieces) {
  return std::any_of(pieces.begin(), pieces.end(),
                     [](const DrawnLeaf &piece) { return piece.Look.UsesColorMap; });
}

isoslab_culling CullingOf(vtkProperty *property) {
  if (property->GetBackfaceCulling()) {
    return ISOSLAB_CULL_BACK;
  }
  return property->GetFrontfaceCulling() ? ISOSLAB_CULL_FRONT : ISOSLAB_CULL_NONE;
}

Style StyleOf(const Paint &paint, const isoslab_drawn_mesh &mesh) {
  Style style;
  if (paint.Color) {
    std::copy_n(paint.Color->GetData(), 3, style.Color.begin());
  }
  style.Flags = (paint.Color ? Style::HasColor : 0) | (mesh.values ? Style::HasValues : 0) |
                (mesh.normals ? 0 : Style::FacesCamera);
  return style;
}

} // namespace

bool KernelDrawing::CanDraw(const std::vector<DrawnLeaf> &pieces, vtkIsoslabMapper &mapper,
                            vtkActor *actor) {
  vtkProperty *property = actor->GetProperty();
  if (property->GetInterpolation() == VTK_PBR || property->GetEdgeVisibility() ||
      property->GetNumberOfTextures() || actor->GetTexture() || actor->GetBackfaceProperty() ||
      mapper.GetNumberOfClippingPlanes() || HasRenderPass(actor) || HasOffsetBySlope(mapper)) {
    return false;
  }
  // There is one image of values, for either numbers or colours.
  const bool usesColorMap = AnyUsesColorMap(pieces);
  return std::all_of(pieces.begin(), pieces.end(), [usesColorMap](const DrawnLeaf &piece) {
    return piece.Look.IsOpaque && (!piece.Look.Scalars || piece.Look.UsesColorMap == usesColorMap);
  });
}

isoslab_status KernelDrawing::Draw(isoslab_context *context, const std::vector<DrawnLeaf> &pieces,
                                   vtkIsoslabMapper &mapper, vtkRenderer *renderer,
                                   vtkActor *actor) {
  isoslab_view view = ImageShader::ViewOf(renderer);
  if (SeesNothing(view, actor)) {
    return ISOSLAB_OK;
  }
  // VTK would free the other window's textures only as it draws, and the new ones with them.
  if (this->Window != renderer->GetRenderWindow()) {
    this->ReleaseGraphicsResources(this->Window);
    this->Window = renderer->GetRenderWindow();
  }
  if (this->MapperTime < mapper.GetMTime()) {
    this->Shader->vtkMapper::ShallowCopy(&mapper);
    this->Map.reset();
    this->Shown.clear();
    this->MapperTime.Modified();
  }
  const bool usesColorMap = AnyUsesColorMap(pieces);
  if (usesColorMap && !this->Map) {
    this->Map.emplace(mapper);
  }

  vtkProperty *property = actor->GetProperty();
  view.culling = CullingOf(property);
  std::vector<isoslab_drawn_mesh> meshes;
  std::vector<Style> styles;
  vtkBoundingBox box;
  for (const DrawnLeaf &piece : pieces) {
    box.AddBounds(piece.Data->GetPoints()->GetBounds());
    isoslab_drawn_mesh &mesh = meshes.emplace_back(
        piece.Geometry->Describe(piece.Look, mapper, property->GetInterpolation() == VTK_FLAT));
    actor->GetMatrix(mesh.model_to_world);
    if (piece.Look.UsesColorMap) {
      mesh.value_shift = this->Map->Shift;
      mesh.value_scale = this->Map->Scale;
    }
    styles.push_back(StyleOf(piece.Look, mesh));
    view.with_mesh_numbers |= !(styles.back() == styles.front());
  }

  std::string wanted(reinterpret_cast<const char *>(&view), sizeof view);
  wanted.append(reinterpret_cast<const char *>(meshes.data()), meshes.size() * sizeof meshes[0]);
  if (wanted != this->Shown) {
    isoslab_images *images = nullptr;
    if (const isoslab_status status =
            isoslab_draw(context, &view, meshes.data(), meshes.size(), &images)) {
      return status;
    }
    this->Shader->Upload(*images, usesColorMap ? this->Map->Texture.Get() : nullptr, box, renderer,
                         actor);
    isoslab_images_destroy(images);
    this->Shown = std::move(wanted);
  }
  this->Shader->Draw(styles, renderer, actor);
  return ISOSLAB_OK;
}

void KernelDrawing::ReleaseGraphicsResources(vtkWindow *window) {
  this->Shader->ReleaseGraphicsResources(window);
  this->Shown.clear();
}

} // namespace isoslab_vtk

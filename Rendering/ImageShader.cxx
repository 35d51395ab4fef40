#include "ImageShader.h"

#include "OpenGL.h"
#include "common/Failure.h"

#include <vtkActor.h>
#include <vtkCellArray.h>
#include <vtkImageData.h>
#include <vtkMatrix4x4.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLCamera.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkOpenGLRenderer.h>
#include <vtkOpenGLShaderCache.h>
#include <vtkOpenGLState.h>
#include <vtkPolyData.h>
#include <vtkProperty.h>
#include <vtkShaderProgram.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace isoslab_vtk {
namespace {

constexpr int StylesInRow = 1024;

constexpr const char *Declarations = R"(
uniform sampler2D isoslabDepths, isoslabValues, isoslabStyles, isoslabColorMap;
uniform usampler2D isoslabNormals, isoslabMeshNumbers;
uniform mat4 isoslabClipToEye;
uniform vec4 isoslabViewport;
uniform float isoslabDepthOffset;
uniform int isoslabIsParallel;
//VTK::PositionVC::Dec
)";

constexpr const char *Position = R"(
  vec2 place = gl_FragCoord.xy - isoslabViewport.xy;
  ivec2 pixel = ivec2(place);
  float pixelDepth = texelFetch(isoslabDepths, pixel, 0).r;
  if (pixelDepth >= 1.0) {
    discard;
  }
  vec4 vertexVC =
      isoslabClipToEye * vec4(2.0 * vec3(place / isoslabViewport.zw, pixelDepth) - 1.0, 1.0);
  vertexVC /= vertexVC.w;
#if HAS_MESH_NUMBERS
  int meshNumber = int(texelFetch(isoslabMeshNumbers, pixel, 0).r);
#else
  int meshNumber = 0;
#endif
  vec4 style =
      texelFetch(isoslabStyles, ivec2(meshNumber % STYLES_IN_ROW, meshNumber / STYLES_IN_ROW), 0);
  int styleFlags = int(style.a);
)";

constexpr const char *Color = R"(
  //VTK::Color::Impl
#if HAS_VALUES
  vec3 valueColor = texelFetch(isoslabValues, pixel, 0).rgb;
#if HAS_COLOR_MAP
  vec2 mapPlace = isnan(valueColor.r) ? vec2(0.5, 0.75) : vec2(clamp(valueColor.r, 0.0, 1.0), 0.25);
  valueColor = textureLod(isoslabColorMap, mapPlace, 0.0).rgb;
#endif
  style.rgb = (styleFlags & STYLE_HAS_VALUES) != 0 ? valueColor : style.rgb;
#endif
  if ((styleFlags & (STYLE_HAS_COLOR | STYLE_HAS_VALUES)) != 0) {
    ambientColor = ambientIntensity * style.rgb;
    diffuseColor = diffuseIntensity * style.rgb;
  }
  opacity = 1.0;
#if IS_MATTE
  specularColor = vec3(0.0);
#endif
)";

// It unpacks as isoslab_unpack_normal() does. A triangle's own normal is turned to the camera.
constexpr const char *Normal = R"(
  uint packedNormal = texelFetch(isoslabNormals, pixel, 0).r;
  vec2 folded = vec2(packedNormal & 32767u, (packedNormal >> 15) & 32767u) / 16383.0 - 1.0;
  float height = 1.0 - abs(folded.x) - abs(folded.y);
  folded += min(height, 0.0) * (2.0 * step(0.0, folded) - 1.0);
  vec3 normalVCVSOutput = normalize(vec3(folded, height));
  vec3 toCamera = isoslabIsParallel != 0 ? vec3(0.0, 0.0, 1.0) : -vertexVC.xyz;
  if ((styleFlags & STYLE_FACES_CAMERA) != 0 ? dot(normalVCVSOutput, toCamera) < 0.0
                                             : (packedNormal >> 31) != 0u) {
    normalVCVSOutput = -normalVCVSOutput;
  }
)";

constexpr const char *BlankVertex = "//VTK::System::Dec\nvoid main() { gl_Position = vec4(0.0); }";
constexpr const char *BlankFragment = "//VTK::System::Dec\nvoid main() { discard; }";

struct Format {
  unsigned Internal, Channels, Type;
  int ChannelCount, VTKType;
};
constexpr Format Floats{GL_R32F, GL_RED, GL_FLOAT, 1, VTK_FLOAT};
constexpr Format Words{GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, 1, VTK_UNSIGNED_INT};
constexpr Format FourBytes{GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4, VTK_UNSIGNED_CHAR};
constexpr Format FourFloats{GL_RGBA32F, GL_RGBA, GL_FLOAT, 4, VTK_FLOAT};

void Fill(vtkTextureObject *texture, const Format &format, int width, int height, void *texels,
          vtkRenderer *renderer) {
  texture->SetContext(vtkOpenGLRenderWindow::SafeDownCast(renderer->GetRenderWindow()));
  texture->SetInternalFormat(format.Internal);
  texture->SetFormat(format.Channels);
  texture->SetDataType(format.Type);
  texture->Create2DFromRaw(width, height, format.ChannelCount, format.VTKType, texels);
}

vtkOpenGLState *StateOf(vtkRenderer *renderer) {
  return static_cast<vtkOpenGLRenderer *>(renderer)->GetState();
}

std::array<int, 4> ViewportOf(vtkRenderer *renderer) {
  std::array<int, 4> viewport{};
  StateOf(renderer)->vtkglGetIntegerv(GL_VIEWPORT, viewport.data());
  return viewport;
}

// Replaces only the texels within `box`, which OpenGL takes far quicker than a whole new texture.
void Refill(vtkTextureObject *texture, const Format &format, int width, int height, void *texels,
            const std::array<float, 4> &box, vtkRenderer *renderer) {
  if (!texture->GetHandle() || texture->GetWidth() != static_cast<unsigned>(width) ||
      texture->GetHeight() != static_cast<unsigned>(height) ||
      texture->GetVTKDataType() != format.VTKType) {
    Fill(texture, format, width, height, nullptr, renderer);
  }
  const auto low = [](float side, int count) { return static_cast<int>((side + 1.) / 2 * count); };
  const auto high = [&](float side, int count) { return std::min(low(side, count) + 1, count); };
  const int left = low(box[0], width), bottom = low(box[1], height);
  const int right = high(box[2], width), top = high(box[3], height);
  if (left < right && bottom < top) {
    texture->Activate();
    glPixelStorei(GL_UNPACK_ROW_LENGTH, width);
    glTexSubImage2D(GL_TEXTURE_2D, 0, left, bottom, right - left, top - bottom, format.Channels,
                    format.Type,
                    static_cast<uint32_t *>(texels) + static_cast<size_t>(bottom) * width + left);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);
    texture->Deactivate();
  }
}

// The lower left and upper right corner of what the meshes can cover, from -1 to 1. The actor's own
// bounds will not do: vtkLODActor and vtkFollower draw through a stand-in that has none.
std::array<float, 4> BoxOnScreen(const isoslab_view &view, const vtkBoundingBox &meshBox,
                                 vtkActor *actor) {
  double toEye[16], toClip[16];
  vtkMatrix4x4::Multiply4x4(view.world_to_eye, actor->GetMatrix()->GetData(), toEye);
  vtkMatrix4x4::Multiply4x4(view.eye_to_clip, toEye, toClip);
  vtkBoundingBox box;
  for (int corner = 0; corner < 8; ++corner) {
    double point[4] = {0, 0, 0, 1};
    meshBox.GetCorner(corner, point);
    vtkMatrix4x4::MultiplyPoint(toClip, point, point);
    if (!(point[3] > 0) || !std::isfinite((point[0] + point[1]) / point[3])) {
      return {-1, -1, 1, 1};
    }
    box.AddPoint(point[0] / point[3], point[1] / point[3], 0);
  }
  box.Inflate(2.0 / view.width, 2.0 / view.height, 0);
  const auto side = [&box](int i) {
    return static_cast<float>(std::clamp(box.GetBound(i), -1., 1.));
  };
  return {side(0), side(2), side(1), side(3)};
}

std::string Define(const char *name, int value) {
  return std::string("\n#define ") + name + " " + std::to_string(value);
}

} // namespace

vtkStandardNewMacro(ImageShader);

ImageShader::ImageShader() {
  vtkNew<vtkPoints> corners;
  corners->InsertNextPoint(0, 0, 0);
  corners->InsertNextPoint(1, 0, 0);
  corners->InsertNextPoint(1, 1, 0);
  corners->InsertNextPoint(0, 1, 0);
  vtkNew<vtkCellArray> square;
  square->InsertNextCell({0, 1, 2, 3});
  vtkNew<vtkPolyData> cover;
  cover->SetPoints(corners);
  cover->SetPolys(square);
  this->SetInputData(cover);
  this->StaticOn();
  this->ColorMap->RepeatOff();
  this->ColorMap->EdgeClampOn();
}

isoslab_view ImageShader::ViewOf(vtkRenderer *renderer) {
  vtkMatrix4x4 *worldToEye, *eyeToClip, *worldToClip;
  vtkMatrix3x3 *normals;
  static_cast<vtkOpenGLCamera *>(renderer->GetActiveCamera())
      ->GetKeyMatrices(renderer, worldToEye, normals, eyeToClip, worldToClip);
  isoslab_view view = isoslab_view_defaults();
  vtkMatrix4x4::Transpose(worldToEye->GetData(), view.world_to_eye);
  vtkMatrix4x4::Transpose(eyeToClip->GetData(), view.eye_to_clip);
  const auto viewport = ViewportOf(renderer);
  view.width = viewport[2];
  view.height = viewport[3];
  return view;
}

void ImageShader::Upload(const isoslab_images &images, vtkImageData *colorMap,
                         const vtkBoundingBox &box, vtkRenderer *renderer, vtkActor *actor) {
  this->Box = BoxOnScreen(ViewOf(renderer), box, actor);
  const auto fill = [&](vtkTextureObject *texture, const Format &format, void *pixels) {
    if (pixels) {
      Refill(texture, format, images.width, images.height, pixels, this->Box, renderer);
    }
  };
  fill(this->Depths, Floats, images.depths);
  fill(this->Normals, Words, images.normals);
  fill(this->Values, colorMap ? Floats : FourBytes, images.values);
  fill(this->MeshNumbers, Words, images.mesh_numbers);
  if (colorMap) {
    this->ColorMap->SetInputData(colorMap);
  }

  auto kind = std::tie(this->HasValues, this->HasColorMap, this->HasMeshNumbers);
  const std::tuple<bool, bool, bool> newKind(images.values, colorMap, images.mesh_numbers);
  if (kind != newKind) {
    kind = newKind;
    this->Modified();
  }
}

void ImageShader::Draw(const std::vector<Style> &styles, vtkRenderer *renderer, vtkActor *actor) {
  // Actors that share a mapper may differ in this.
  const bool hasHighlights = actor->GetProperty()->GetSpecular() != 0;
  if (std::exchange(this->HasHighlights, hasHighlights) != hasHighlights) {
    this->Modified();
  }

  const int count = this->HasMeshNumbers ? static_cast<int>(styles.size()) : 1;
  const int width = std::min(count, StylesInRow), height = (count + width - 1) / width;
  std::vector<Style> texels(styles.begin(), styles.begin() + count);
  texels.resize(static_cast<size_t>(width) * height);
  Fill(this->Styles, FourFloats, width, height, texels.data(), renderer);
  if (this->HasColorMap) {
    this->ColorMap->Load(renderer);
  }
  for (const auto &texture : this->TexturesInUse()) {
    texture.second->Activate();
  }

  // The kernels have done the culling.
  const vtkOpenGLState::ScopedglEnableDisable culling(StateOf(renderer), GL_CULL_FACE);
  StateOf(renderer)->vtkglDisable(GL_CULL_FACE);
  this->RenderPiece(renderer, actor);

  for (const auto &texture : this->TexturesInUse()) {
    texture.second->Deactivate();
  }
  if (this->IsRefused) {
    Fail("This OpenGL does not take the shader that shows the kernels' images.");
  }
}

void ImageShader::ReleaseGraphicsResources(vtkWindow *window) {
  for (vtkTextureObject *texture : {this->Depths.Get(), this->Normals.Get(), this->Values.Get(),
                                    this->MeshNumbers.Get(), this->Styles.Get()}) {
    texture->ReleaseGraphicsResources(window);
  }
  this->ColorMap->ReleaseGraphicsResources(window);
  this->Superclass::ReleaseGraphicsResources(window);
}

std::vector<std::pair<const char *, vtkTextureObject *>> ImageShader::TexturesInUse() {
  std::vector<std::pair<const char *, vtkTextureObject *>> textures{
      {"isoslabDepths", this->Depths},
      {"isoslabNormals", this->Normals},
      {"isoslabStyles", this->Styles}};
  if (this->HasValues) {
    textures.emplace_back("isoslabValues", this->Values);
  }
  if (this->HasColorMap) {
    textures.emplace_back("isoslabColorMap", this->ColorMap->GetTextureObject());
  }
  if (this->HasMeshNumbers) {
    textures.emplace_back("isoslabMeshNumbers", this->MeshNumbers);
  }
  return textures;
}

// VTK 9.2 crashes on a shader that does not compile, so it gets one that draws nothing instead.
void ImageShader::BuildShaders(std::map<vtkShader::Type, vtkShader *> shaders,
                               vtkRenderer *renderer, vtkActor *actor) {
  this->Superclass::BuildShaders(shaders, renderer, actor);
  vtkShader *vertex = shaders[vtkShader::Vertex], *fragment = shaders[vtkShader::Fragment];
  this->IsRefused = !StateOf(renderer)->GetShaderCache()->ReadyShaderProgram(
      vertex->GetSource().c_str(), fragment->GetSource().c_str(), "");
  if (this->IsRefused) {
    vertex->SetSource(BlankVertex);
    fragment->SetSource(BlankFragment);
  }
}

// What VTK would interpolate over a triangle comes from the images. The lights stay VTK's.
void ImageShader::ReplaceShaderValues(std::map<vtkShader::Type, vtkShader *> shaders,
                                      vtkRenderer *renderer, vtkActor *actor) {
  vtkShader *vertex = shaders[vtkShader::Vertex];
  vtkShaderProgram::Substitute(vertex, "//VTK::PositionVC::Dec",
                               "uniform vec4 isoslabBox;\n//VTK::PositionVC::Dec");
  vtkShaderProgram::Substitute(
      vertex, "//VTK::PositionVC::Impl",
      "gl_Position = vec4(mix(isoslabBox.xy, isoslabBox.zw, vertexMC.xy), 0.0, 1.0);");
  // Without highlights, the compiler can drop half of the lights' work, which software OpenGL
  // feels.
  const bool isMatte =
      this->PrimitiveInfo[this->LastBoundBO].LastLightComplexity > 0 && !this->HasHighlights;
  vtkShader *fragment = shaders[vtkShader::Fragment];
  vtkShaderProgram::Substitute(fragment, "//VTK::PositionVC::Dec",
                               Define("IS_MATTE", isMatte) + Define("HAS_VALUES", this->HasValues) +
                                   Define("HAS_COLOR_MAP", this->HasColorMap) +
                                   Define("HAS_MESH_NUMBERS", this->HasMeshNumbers) +
                                   Define("STYLES_IN_ROW", StylesInRow) +
                                   Define("STYLE_HAS_COLOR", Style::HasColor) +
                                   Define("STYLE_HAS_VALUES", Style::HasValues) +
                                   Define("STYLE_FACES_CAMERA", Style::FacesCamera) + Declarations);
  vtkShaderProgram::Substitute(fragment, "//VTK::PositionVC::Impl", Position);
  vtkShaderProgram::Substitute(fragment, "//VTK::Depth::Impl",
                               "gl_FragDepth = pixelDepth + isoslabDepthOffset;");
  vtkShaderProgram::Substitute(fragment, "//VTK::Color::Impl", Color);
  vtkShaderProgram::Substitute(fragment, "//VTK::Normal::Impl", Normal);
  this->Superclass::ReplaceShaderValues(shaders, renderer, actor);
}

void ImageShader::SetCameraShaderParameters(vtkOpenGLHelper &helper, vtkRenderer *renderer,
                                            vtkActor *actor) {
  this->Superclass::SetCameraShaderParameters(helper, renderer, actor);
  vtkShaderProgram *program = helper.Program;
  for (const auto &[name, texture] : this->TexturesInUse()) {
    program->SetUniformi(name, texture->GetTextureUnit());
  }

  const isoslab_view view = ViewOf(renderer);
  program->SetUniform4f("isoslabBox", this->Box.data());
  vtkNew<vtkMatrix4x4> clipToEye;
  vtkMatrix4x4::Invert(view.eye_to_clip, clipToEye->GetData());
  clipToEye->Transpose();
  program->SetUniformMatrix("isoslabClipToEye", clipToEye);
  const auto corners = ViewportOf(renderer);
  std::array<float, 4> viewport{};
  std::copy(corners.begin(), corners.end(), viewport.begin());
  program->SetUniform4f("isoslabViewport", viewport.data());
  program->SetUniformi("isoslabIsParallel", renderer->GetActiveCamera()->GetParallelProjection());

  constexpr float offsetsInDepthRange = 65000; // as in VTK's shaders
  float factor = 0, offset = 0;
  this->GetCoincidentParameters(renderer, actor, factor, offset);
  program->SetUniformf("isoslabDepthOffset", offset / offsetsInDepthRange);
}

} // namespace isoslab_vtk

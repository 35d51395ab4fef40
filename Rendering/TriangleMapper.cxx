#include "TriangleMapper.h"

#include "Buffers.h"
#include "common/Arrays.h"
#include "vtkIsoslabMapper.h"

#include <vtkActor.h>
#include <vtkBoundingBox.h>
#include <vtkCellArray.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLIndexBufferObject.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkProperty.h>
#include <vtkRenderer.h>
#include <vtkShaderProgram.h>
#include <vtkTextureObject.h>
#include <vtkUnsignedCharArray.h>

namespace isoslab_vtk {
namespace {

// VTK's methods for shifting and scaling points, whose names have moved between its versions.
enum ShiftScale { Never, IfNeeded, Always };

// Shifting takes a copy of the points, and gains nothing for floats that lie around the origin.
int ShiftScaleFor(vtkPolyData *data, int wanted) {
  const vtkBoundingBox box(data->GetPoints()->GetBounds());
  double centre[3];
  box.GetCenter(centre);
  const bool isNeedless = data->GetPoints()->GetDataType() == VTK_FLOAT &&
                          vtkMath::Norm(centre) < 4 * box.GetDiagonalLength();
  return isNeedless && (wanted == IfNeeded || wanted == Always) ? Never : wanted;
}

// Makes the two objects if they are missing. VTK's mapper owns them.
void UploadPerCell(const unsigned char *bytes, vtkIdType cellCount, int componentCount,
                   vtkRenderer *renderer, vtkTextureObject *&texture,
                   vtkOpenGLBufferObject *&buffer) {
  if (!texture) {
    texture = vtkTextureObject::New();
    buffer = vtkOpenGLBufferObject::New();
    buffer->SetType(vtkOpenGLBufferObject::TextureBuffer);
  }
  texture->SetContext(vtkOpenGLRenderWindow::SafeDownCast(renderer->GetRenderWindow()));
  buffer->Upload(bytes, cellCount * componentCount, vtkOpenGLBufferObject::TextureBuffer);
  texture->CreateTextureBuffer(cellCount, componentCount, VTK_UNSIGNED_CHAR, buffer);
}

} // namespace

vtkStandardNewMacro(TriangleMapper);

void TriangleMapper::Draw(vtkPolyData *data, const Paint &paint, vtkIsoslabMapper &parent,
                          vtkRenderer *renderer, vtkActor *actor) {
  if (this->CopyTime < parent.GetMTime()) {
    this->vtkMapper::ShallowCopy(&parent); // NOLINT(bugprone-parent-virtual-call): not the input
    this->SetSeamlessU(parent.GetSeamlessU());
    this->SetSeamlessV(parent.GetSeamlessV());
    this->SetVBOShiftScaleMethod(ShiftScaleFor(data, parent.GetVBOShiftScaleMethod()));
    this->SetInputData(data);
    this->StaticOn();
    this->CopyTime.Modified();
  }
  this->SetScalarVisibility(paint.Scalars != nullptr);
  this->Look = paint;
  this->RenderPiece(renderer, actor);
}

void TriangleMapper::ReleaseGraphicsResources(vtkWindow *window) {
  this->HasTriangles = false;
  this->Superclass::ReleaseGraphicsResources(window);
}

void TriangleMapper::ComputeBounds() {
  this->GetInput()->GetPoints()->GetBounds(this->Bounds);
}

// VTK finds the buffers of these two arrays in the window's cache, and up to date.
void TriangleMapper::BuildBufferObjects(vtkRenderer *renderer, vtkActor *actor) {
  auto *cache = vtkOpenGLRenderWindow::SafeDownCast(renderer->GetRenderWindow())->GetVBOCache();
  const bool isShifted = static_cast<int>(this->GetVBOShiftScaleMethod()) != Never;
  const bool isFlat = actor->GetProperty()->GetInterpolation() == VTK_FLAT;
  vtkPolyData *data = this->CurrentInput;
  const auto points = UploadVectors(cache, isShifted ? nullptr : data->GetPoints()->GetData());
  const auto normals = UploadVectors(cache, isFlat ? nullptr : data->GetPointData()->GetNormals());
  this->Superclass::BuildBufferObjects(renderer, actor);
}

// VTK's own buffers leave out triangles without area, so with its cell normals all must be its own.
void TriangleMapper::BuildIBO(vtkRenderer *renderer, vtkActor *actor, vtkPolyData *data) {
  if (this->HaveCellNormals) {
    this->IBOBuildState.Clear();
    this->HasTriangles = false;
    this->Superclass::BuildIBO(renderer, actor, data);
    return;
  }
  vtkOpenGLIndexBufferObject *indices = this->Primitives[PrimitiveTris].IBO;
  if (!std::exchange(this->HasTriangles, true)) {
    const auto ids = AsPlain(data->GetPolys()->GetConnectivityArray(), ISOSLAB_INT32);
    indices->IndexCount = 3 * data->GetNumberOfCells();
    UploadIndices(indices, ids);
    this->EdgeValues.clear();
  }
  if (actor->GetProperty()->GetEdgeVisibility() && this->EdgeValues.empty()) {
    constexpr unsigned char allThreeEdges = 0b111;
    this->EdgeValues.assign(data->GetNumberOfCells(), allThreeEdges);
    UploadPerCell(this->EdgeValues.data(), data->GetNumberOfCells(), 1, renderer, this->EdgeTexture,
                  this->EdgeBuffer);
  }
}

void TriangleMapper::BuildCellTextures(vtkRenderer *renderer, vtkActor *actor,
                                       vtkCellArray *cells[4], int representation) {
  if (this->HaveCellNormals) {
    this->Superclass::BuildCellTextures(renderer, actor, cells, representation);
  } else if (this->HaveCellScalars) {
    UploadPerCell(this->Colors->GetPointer(0), this->CurrentInput->GetNumberOfCells(), 4, renderer,
                  this->CellScalarTexture, this->CellScalarBuffer);
  }
}

void TriangleMapper::SetPropertyShaderParameters(vtkOpenGLHelper &helper, vtkRenderer *renderer,
                                                 vtkActor *actor) {
  this->Superclass::SetPropertyShaderParameters(helper, renderer, actor);
  helper.Program->SetUniformf("opacityUniform", static_cast<float>(this->Look.Opacity));
  if (this->Look.Color) {
    helper.Program->SetUniform3f("ambientColorUniform", this->Look.Color->GetData());
    helper.Program->SetUniform3f("diffuseColorUniform", this->Look.Color->GetData());
  }
}

} // namespace isoslab_vtk

#include "vtkIsoslabMapper.h"

#include "KernelDrawing.h"
#include "common/Failure.h"
#include "common/Settings.h"
#include "vtkIsoslabContourAlgorithm.h"

#include <vtkActor.h>
#include <vtkBoundingBox.h>
#include <vtkCommand.h>
#include <vtkInformation.h>
#include <vtkObjectFactory.h>
#include <vtkOpenGLRenderPass.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkSelection.h>
#include <vtkShaderProperty.h>
#include <vtkWeakPointer.h>

#include <algorithm>
#include <cstring>

using namespace isoslab_vtk;

namespace {

// Each leaf that goes to OpenGL as it is has buffers and a shader of its own. Beyond these, VTK's
// own mapper does better by joining the leaves.
constexpr size_t FewLeaves = 16;
constexpr vtkIdType TrianglesOfLargeLeaf = 20000;

bool HasValuePass(vtkActor *actor) {
  vtkInformation *keys = actor->GetPropertyKeys();
  auto *passes = vtkOpenGLRenderPass::RenderPasses();
  for (int i = 0; keys && i < keys->Length(passes); ++i) {
    if (keys->Get(passes, i)->IsA("vtkValuePass")) {
      return true;
    }
  }
  return false;
}

bool IsPlainSurface(vtkIsoslabMapper &mapper, vtkActor *actor) {
  vtkShaderProperty *shaders = actor->GetShaderProperty();
  const bool hasOwnShaders = shaders->GetNumberOfShaderReplacements() ||
                             shaders->HasVertexShaderCode() || shaders->HasGeometryShaderCode() ||
                             shaders->HasFragmentShaderCode() ||
                             mapper.HasObserver(vtkCommand::UpdateShaderEvent);
  const bool showsSelection = mapper.GetSelection() && mapper.GetSelection()->GetNumberOfNodes();
  return actor->GetProperty()->GetRepresentation() == VTK_SURFACE &&
         !actor->GetProperty()->GetVertexVisibility() && !hasOwnShaders && !showsSelection &&
         !HasValuePass(actor);
}

bool PaysOneByOne(const std::vector<DrawnLeaf> &pieces) {
  vtkIdType triangleCount = 0;
  for (const DrawnLeaf &piece : pieces) {
    triangleCount += piece.Data->GetNumberOfCells();
  }
  return pieces.size() <= FewLeaves ||
         triangleCount >= TrianglesOfLargeLeaf * static_cast<vtkIdType>(pieces.size());
}

vtkIsoslabContourAlgorithm *ContourAbove(vtkAlgorithm *algorithm) {
  while (algorithm && !vtkIsoslabContourAlgorithm::SafeDownCast(algorithm)) {
    const bool hasInput =
        algorithm->GetNumberOfInputPorts() && algorithm->GetNumberOfInputConnections(0);
    algorithm = hasInput ? algorithm->GetInputAlgorithm() : nullptr;
  }
  return vtkIsoslabContourAlgorithm::SafeDownCast(algorithm);
}

} // namespace

struct vtkIsoslabMapper::State {
  explicit State(vtkIsoslabMapper &mapper) : Mapper(mapper) {}

  /// False if it is for VTK's own mapper to draw.
  bool Draw(vtkRenderer *renderer, vtkActor *actor);
  bool DrawByKernels(const std::vector<DrawnLeaf> &pieces, vtkRenderer *renderer, vtkActor *actor);
  void ChooseDevice(isoslab_context *context);

  vtkIsoslabMapper &Mapper;
  vtkWeakPointer<vtkAlgorithm> Followed;
  DrawnMeshes Meshes;
  KernelDrawing Kernels;
  std::string DrawnBy;
  /// The mapper's time when the kernels last failed on these meshes.
  vtkMTimeType FailureTime = 0;
  bool HasBadMesh = false;
  /// Whether VTK's own mapper has buffers, and whether those are of other meshes.
  bool HasBuffers = false, BuffersAreOld = false;
};

bool vtkIsoslabMapper::State::Draw(vtkRenderer *renderer, vtkActor *actor) {
  const auto leaves = VisibleLeaves(this->Mapper.GetInputDataObject(0, 0),
                                    this->Mapper.GetCompositeDataDisplayAttributes());
  if (this->Meshes.Update(leaves)) {
    this->FailureTime = 0;
    this->HasBadMesh = false;
    this->BuffersAreOld = this->HasBuffers;
  }
  if (!IsPlainSurface(this->Mapper, actor)) {
    return false;
  }

  const bool isTranslucentPass = actor->IsRenderingTranslucentPolygonalGeometry();
  std::vector<DrawnLeaf> opaque, translucent;
  for (const Leaf &leaf : leaves) {
    DrawnMesh &mesh = this->Meshes.Of(leaf.Data);
    const std::optional<Paint> paint = PaintOf(leaf, this->Mapper, *actor);
    if (!paint || !mesh.HasOnlyTriangles() ||
        leaf.Data->GetPointData()->GetAttribute(vtkDataSetAttributes::EDGEFLAG)) {
      return false;
    }
    const bool isOpaque =
        actor->GetForceOpaque() || (paint->IsOpaque && !actor->GetForceTranslucent());
    (isOpaque ? opaque : translucent).push_back({leaf.Data, &mesh, *paint});
  }
  // VTK's mapper would draw each leaf in its own pass too, so the two passes may go different ways.
  const std::vector<DrawnLeaf> &pieces = isTranslucentPass ? translucent : opaque;
  if (pieces.empty()) {
    return true;
  }
  if (!isTranslucentPass && KernelDrawing::CanDraw(pieces, this->Mapper, actor) &&
      this->DrawByKernels(pieces, renderer, actor)) {
    return true;
  }
  if (!PaysOneByOne(pieces)) {
    return false;
  }
  for (const DrawnLeaf &piece : pieces) {
    auto &openGL = piece.Geometry->OpenGL;
    openGL = openGL ? openGL : vtkSmartPointer<TriangleMapper>::New();
    openGL->Draw(piece.Data, piece.Look, this->Mapper, renderer, actor);
  }
  if (!isTranslucentPass || opaque.empty()) {
    this->DrawnBy = "OpenGL";
  }
  return true;
}

bool vtkIsoslabMapper::State::DrawByKernels(const std::vector<DrawnLeaf> &pieces,
                                            vtkRenderer *renderer, vtkActor *actor) {
  if (this->FailureTime == this->Mapper.GetMTime()) {
    return this->HasBadMesh;
  }
  isoslab_context *context = this->Mapper.Engine.GetContext();
  bool isDrawn = false;
  Attempt(&this->Mapper, [&] {
    this->ChooseDevice(context);
    const isoslab_status status =
        this->Kernels.Draw(context, pieces, this->Mapper, renderer, actor);
    this->HasBadMesh = status == ISOSLAB_ERROR_ARGUMENT;
    const bool hasOwnBudget = this->Mapper.DeviceMemoryBudget || this->Mapper.HostMemoryBudget;
    // A contour's budget was not chosen with the images in mind, so that is no error.
    if (status != ISOSLAB_ERROR_BUDGET || hasOwnBudget) {
      Check(context, status);
    }
    isDrawn = status == ISOSLAB_OK;
  });
  if (!isDrawn) {
    this->FailureTime = this->Mapper.GetMTime();
    this->DrawnBy.clear();
    return this->HasBadMesh; // OpenGL would read past its points.
  }
  this->DrawnBy = isoslab_last_report(context)->device;
  for (const DrawnLeaf &piece : pieces) {
    piece.Geometry->OpenGL = nullptr;
  }
  return true;
}

void vtkIsoslabMapper::State::ChooseDevice(isoslab_context *context) {
  const char *device = this->Mapper.Device;
  int deviceMiB = this->Mapper.DeviceMemoryBudget;
  if (auto *contour = ContourAbove(this->Followed ? this->Followed.Get() : &this->Mapper)) {
    device = device && *device && std::strcmp(device, "auto") != 0 ? device : contour->GetDevice();
    deviceMiB = deviceMiB ? deviceMiB : contour->GetDeviceMemoryBudget();
  }
  Check(context, isoslab_set_device(context, device));
  isoslab_set_device_budget(context, deviceMiB * MiB);
  isoslab_set_host_budget(context, this->Mapper.HostMemoryBudget * MiB);
  isoslab_set_profiling(context, this->Mapper.Profiling);
}

vtkStandardNewMacro(vtkIsoslabMapper);

vtkIsoslabMapper::vtkIsoslabMapper() : Own(std::make_unique<State>(*this)) {}

vtkIsoslabMapper::~vtkIsoslabMapper() = default;

void vtkIsoslabMapper::Render(vtkRenderer *renderer, vtkActor *actor) {
  if (!this->GetNumberOfInputConnections(0) || renderer->GetRenderWindow()->CheckAbortStatus()) {
    return;
  }
  if (!this->Static) {
    this->Update();
  }
  State &own = *this->Own;
  if (renderer->GetSelector() || !own.Draw(renderer, actor)) {
    this->Superclass::Render(renderer, actor);
    own.DrawnBy = renderer->GetSelector() ? own.DrawnBy : "vtk";
    own.HasBuffers = true;
    own.BuffersAreOld = false;
  } else if (std::exchange(own.BuffersAreOld, false)) {
    this->Superclass::ReleaseGraphicsResources(renderer->GetRenderWindow());
    own.HasBuffers = false;
  }
}

void vtkIsoslabMapper::ReleaseGraphicsResources(vtkWindow *window) {
  this->Own->Kernels.ReleaseGraphicsResources(window);
  this->Own->Meshes.ReleaseOpenGL();
  this->Superclass::ReleaseGraphicsResources(window);
}

const char *vtkIsoslabMapper::GetDrawnBy() {
  // A renderer does not call a mapper that has no bounds.
  return vtkMath::AreBoundsInitialized(this->Bounds) ? this->Own->DrawnBy.c_str() : "";
}

void vtkIsoslabMapper::FollowDeviceOf(vtkAlgorithm *algorithm) {
  this->Own->Followed = algorithm;
}

// VTK would go through all cells for the points that they use, anew for each copy of the dataset.
void vtkIsoslabMapper::GetVisibleBounds(vtkDataObject *data,
                                        vtkCompositeDataDisplayAttributes *attributes,
                                        double bounds[6]) {
  vtkBoundingBox box;
  for (const Leaf &leaf : VisibleLeaves(data, attributes)) {
    box.AddBounds(leaf.Data->GetPoints()->GetBounds());
  }
  box.IsValid() ? box.GetBounds(bounds) : vtkMath::UninitializeBounds(bounds);
}

void vtkIsoslabMapper::ComputeBounds() {
  GetVisibleBounds(this->GetInputDataObject(0, 0), this->GetCompositeDataDisplayAttributes(),
                   this->Bounds);
}

void vtkIsoslabMapper::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  os << indent << "DrawnBy: " << this->Own->DrawnBy << "\n";
  this->Engine.PrintSelf(os, indent);
}

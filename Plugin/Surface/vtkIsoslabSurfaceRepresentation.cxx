#include "vtkIsoslabSurfaceRepresentation.h"

#include "vtkIsoslabMapper.h"

#include <vtkCompositeDataDisplayAttributes.h>
#include <vtkCompositeDataSet.h>
#include <vtkInformation.h>
#include <vtkMultiProcessController.h>
#include <vtkObjectFactory.h>
#include <vtkPVGeometryFilter.h>
#include <vtkPVRenderView.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <set>

namespace {

bool IsOnOneRank() {
  auto *controller = vtkMultiProcessController::GetGlobalController();
  return !controller || controller->GetNumberOfProcesses() == 1;
}

bool HasOnlyPolyData(vtkDataObject *data) {
  const auto leaves = vtkCompositeDataSet::GetDataSets<vtkDataObject>(data);
  return std::all_of(leaves.begin(), leaves.end(),
                     [](vtkDataObject *leaf) { return leaf->IsA("vtkPolyData"); });
}

// The arrays that give the points and cells of each leaf their ids.
std::multiset<std::vector<vtkObject *>> Structures(vtkDataObject *data) {
  std::multiset<std::vector<vtkObject *>> structures;
  for (vtkPolyData *leaf : vtkCompositeDataSet::GetDataSets<vtkPolyData>(data)) {
    if (leaf->GetNumberOfPoints()) {
      structures.insert({leaf->GetPoints()->GetData(), leaf->GetVerts(), leaf->GetLines(),
                         leaf->GetPolys(), leaf->GetStrips()});
    }
  }
  return structures;
}

} // namespace

vtkStandardNewMacro(vtkIsoslabSurfaceRepresentation);

vtkIsoslabSurfaceRepresentation::vtkIsoslabSurfaceRepresentation() {
  auto *mapper = vtkIsoslabMapper::New();
  mapper->SetProcessIdArrayName("vtkProcessId");
  mapper->SetCompositeIdArrayName("vtkCompositeIndex");
  mapper->FollowDeviceOf(this);
  this->Mapper->Delete();
  this->Mapper = mapper;
  this->SuppressLOD = true;
  this->Superclass::SetArrayIdNames(nullptr, nullptr);
  this->Superclass::SetupDefaults();
}

vtkIsoslabSurfaceRepresentation::~vtkIsoslabSurfaceRepresentation() = default;

vtkIsoslabMapper *vtkIsoslabSurfaceRepresentation::GetIsoslabMapper() {
  return static_cast<vtkIsoslabMapper *>(this->Mapper);
}

const char *vtkIsoslabSurfaceRepresentation::GetDrawnBy() {
  return this->GetIsoslabMapper()->GetDrawnBy();
}

// For selections, ParaView writes out the id of every point and cell. That is needless for a mesh
// that reaches the mapper as it is. Pieces from several ranks may be joined on their way.
int vtkIsoslabSurfaceRepresentation::RequestData(vtkInformation *request,
                                                 vtkInformationVector **inputVector,
                                                 vtkInformationVector *outputVector) {
  const auto extract = [&](bool withIds) {
    auto *filter = static_cast<vtkPVGeometryFilter *>(this->GeometryFilter);
    filter->SetPassThroughPointIds(withIds);
    filter->SetPassThroughCellIds(withIds);
    return this->Superclass::RequestData(request, inputVector, outputVector);
  };
  vtkDataObject *input = vtkDataObject::GetData(inputVector[0]);
  if (input && IsOnOneRank() && HasOnlyPolyData(input) && extract(false) &&
      Structures(input) == Structures(this->MultiBlockMaker->GetOutputDataObject(0))) {
    return 1;
  }
  return extract(true);
}

// The superclass goes through all cells for these bounds, unless it finds them up to date.
void vtkIsoslabSurfaceRepresentation::UpdateBounds() {
  vtkDataObject *data = this->MultiBlockMaker->GetOutputDataObject(0);
  vtkNew<vtkCompositeDataDisplayAttributes> attributes;
  this->PopulateBlockAttributes(attributes, data);
  vtkIsoslabMapper::GetVisibleBounds(data, attributes, this->VisibleDataBounds);
  this->VisibleDataBoundsTime.Modified();
}

int vtkIsoslabSurfaceRepresentation::ProcessViewRequest(vtkInformationRequestKey *request,
                                                        vtkInformation *inInfo,
                                                        vtkInformation *outInfo) {
  // NOLINTNEXTLINE(bugprone-parent-virtual-call): it updates the data, and leaves the bounds alone.
  if (!this->vtkPVDataRepresentation::ProcessViewRequest(request, inInfo, outInfo)) {
    return 0;
  }
  if (request == vtkPVView::REQUEST_UPDATE()) {
    this->UpdateBounds();
  }
  // The size of this piece decides whether the client or the server draws during a drag.
  if (vtkDataObject *data = request == vtkPVView::REQUEST_UPDATE_LOD()
                                ? vtkPVView::GetPiece(inInfo, this)
                                : nullptr) {
    vtkPVView::SetPieceLOD(inInfo, this, data);
  }
  const int result = this->Superclass::ProcessViewRequest(request, inInfo, outInfo);
  // A drag straight after an update has delivered only that piece.
  if (request == vtkPVView::REQUEST_RENDER() && !vtkPVView::GetDeliveredPiece(inInfo, this)) {
    vtkDataObject *data = vtkPVView::GetDeliveredPieceLOD(inInfo, this);
    this->Mapper->SetInputDataObject(data);
    this->PopulateBlockAttributes(this->GetIsoslabMapper()->GetCompositeDataDisplayAttributes(),
                                  data);
  }
  return result;
}

#include "streaming/Upstream.h"

#include "common/Failure.h"

#include <vtkAbstractArray.h>
#include <vtkAlgorithm.h>
#include <vtkCellData.h>
#include <vtkExtentTranslator.h>
#include <vtkInformation.h>
#include <vtkInformationExecutivePortKey.h>
#include <vtkInformationIntegerRequestKey.h>
#include <vtkInformationVector.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkStructuredGrid.h>

namespace isoslab_vtk {
namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

void SetRequest(vtkInformation *request, const Extent &extent) {
  request->Set(Pipeline::UPDATE_EXTENT(), extent.Bounds.data(), 6);
  request->Set(Pipeline::UPDATE_PIECE_NUMBER(), 0);
  request->Set(Pipeline::UPDATE_NUMBER_OF_PIECES(), 1);
  request->Set(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS(), 0);
}

// VTK's TIFF reader forgets after one execution that its file has pages, and then silently returns
// the wrong ones. Once modified, it looks at the file again. ParaView wraps it in a series reader.
void ResetTIFFReaders(vtkAlgorithm *algorithm) {
  if (algorithm->IsA("vtkIsoslabPrepare")) {
    return; // it sees to its own
  }
  if (algorithm->IsA("vtkTIFFReader") || algorithm->IsA("vtkImageFileSeriesReader")) {
    algorithm->Modified();
  }
  for (int port = 0; port < algorithm->GetNumberOfInputPorts(); ++port) {
    for (int i = 0; i < algorithm->GetNumberOfInputConnections(port); ++i) {
      ResetTIFFReaders(algorithm->GetInputAlgorithm(port, i));
    }
  }
}

constexpr const char *ReaderClass = "vtkIsoslabVolumeReader";

vtkMTimeType LatestChange(vtkAlgorithm *algorithm, const char *ofClass) {
  vtkMTimeType latest = algorithm->IsA(ofClass) ? algorithm->GetMTime() : 0;
  for (int port = 0; port < algorithm->GetNumberOfInputPorts(); ++port) {
    for (int i = 0; i < algorithm->GetNumberOfInputConnections(port); ++i) {
      latest = std::max(latest, LatestChange(algorithm->GetInputAlgorithm(port, i), ofClass));
    }
  }
  return latest;
}

Extent PieceOf(Extent whole, int piece, int pieceCount, int ghostLevels, int splitMode) {
  Extent block;
  vtkNew<vtkExtentTranslator> translator;
  translator->PieceToExtentThreadSafe(piece, pieceCount, ghostLevels, whole.Bounds.data(),
                                      block.Bounds.data(), splitMode, 0);
  return block;
}

double AnnouncedTupleBytes(vtkInformationVector *arrays) {
  double bytes = 0;
  for (int i = 0; arrays && i < arrays->GetNumberOfInformationObjects(); ++i) {
    vtkInformation *array = arrays->GetInformationObject(i);
    if (array->Has(vtkDataObject::FIELD_ARRAY_TYPE())) {
      bytes += vtkAbstractArray::GetDataTypeSize(array->Get(vtkDataObject::FIELD_ARRAY_TYPE())) *
               std::max(1, array->Get(vtkDataObject::FIELD_NUMBER_OF_COMPONENTS()));
    }
  }
  return bytes;
}

} // namespace

Extent RequestedExtent(vtkInformation *outInfo) {
  const Extent extent(outInfo->Get(Pipeline::UPDATE_EXTENT()));
  const int pieceCount = outInfo->Get(Pipeline::UPDATE_NUMBER_OF_PIECES());
  if (pieceCount <= 1 || extent.IsEmpty()) {
    return extent;
  }
  vtkInformationIntegerRequestKey *mode = vtkExtentTranslator::UPDATE_SPLIT_MODE();
  return PieceOf(extent, outInfo->Get(Pipeline::UPDATE_PIECE_NUMBER()), pieceCount,
                 outInfo->Get(Pipeline::UPDATE_NUMBER_OF_GHOST_LEVELS()),
                 outInfo->Has(mode) ? outInfo->Get(mode) : int{vtkExtentTranslator::BLOCK_MODE});
}

Upstream::Upstream(vtkInformation *inInfo, vtkInformation *outInfo)
    : Info(inInfo), Producer(vtkExecutive::PRODUCER()->GetExecutive(inInfo)->GetAlgorithm()),
      Port(vtkExecutive::PRODUCER()->GetPort(inInfo)),
      Piece((outInfo ? outInfo : inInfo)->Get(Pipeline::UPDATE_PIECE_NUMBER())),
      PieceCount((outInfo ? outInfo : inInfo)->Get(Pipeline::UPDATE_NUMBER_OF_PIECES())),
      ReadersTime(LatestChange(this->Producer, ReaderClass)) {}

Extent Upstream::GetWholeExtent() const {
  return Extent(this->Info->Get(Pipeline::WHOLE_EXTENT()));
}

bool Upstream::HasPostFilter() const {
  return this->Producer->IsA("vtkPVPostFilter");
}

// ParaView puts a post filter after every source. It makes a new shallow copy for each update of a
// consumer, so the copy's time would make every new isovalue look like a new volume.
vtkInformation *Upstream::GetOriginalInfo() const {
  return this->HasPostFilter() ? this->Producer->GetInputInformation() : this->Info;
}

vtkDataObject *Upstream::GetOriginal() const {
  vtkDataObject *original = vtkDataObject::GetData(this->GetOriginalInfo());
  return original ? original : vtkDataObject::GetData(this->Info);
}

vtkDataSet *Upstream::GetHeld() const {
  return vtkDataSet::GetData(this->Info);
}

vtkMTimeType Upstream::GetLatestChange() const {
  return LatestChange(this->Producer, "vtkAlgorithm");
}

bool Upstream::IsSliceable() const {
  const Upstream original(this->GetOriginalInfo());
  if (original.Producer->IsA("vtkIsoslabPrepare")) {
    return Upstream(original.Producer->GetInputInformation()).IsSliceable();
  }
  return original.Producer->GetNumberOfInputPorts() == 0 &&
         original.Info->Get(vtkAlgorithm::CAN_PRODUCE_SUB_EXTENT());
}

bool Upstream::MayStream() const {
  // Each rank would ask a different number of times, which hangs filters that communicate.
  return !this->Producer->IsA("vtkTrivialProducer") &&
         IsStructured(vtkDataObject::GetData(this->Info)) && !this->IsSplit();
}

Extent Upstream::GetStreamableExtent() const {
  if (!this->MayStream()) {
    return {};
  }
  if (!this->IsPiece()) {
    return this->GetWholeExtent();
  }
  vtkInformation *held = vtkDataObject::GetData(this->Info)->GetInformation();
  if (held->Get(vtkDataObject::DATA_NUMBER_OF_PIECES()) == this->PieceCount &&
      held->Get(vtkDataObject::DATA_PIECE_NUMBER()) == this->Piece) {
    return {};
  }
  // The block that the pipeline would give, so that ranks which stream and ranks which do not
  // still fit together.
  return PieceOf(this->GetWholeExtent(), this->Piece, this->PieceCount, 0,
                 vtkExtentTranslator::BLOCK_MODE);
}

// Points and cells apart, since a thin grid has far fewer cells for each sample than a slab.
double Upstream::BytesPerSample() const {
  vtkDataSet *grid = this->GetHeld();
  auto *curvilinear = vtkPointSet::SafeDownCast(grid);
  vtkPoints *positions = curvilinear ? curvilinear->GetPoints() : nullptr;
  const double pointKiB = grid->GetPointData()->GetActualMemorySize() +
                          (positions ? positions->GetActualMemorySize() : 0);
  return 1024.0 * pointKiB / grid->GetNumberOfPoints() +
         1024.0 * grid->GetCellData()->GetActualMemorySize() / grid->GetNumberOfCells();
}

double Upstream::EstimateBytes(const Extent &extent) const {
  const double announced =
      AnnouncedTupleBytes(this->Info->Get(vtkDataObject::POINT_DATA_VECTOR())) +
      AnnouncedTupleBytes(this->Info->Get(vtkDataObject::CELL_DATA_VECTOR()));
  const double positionBytes = vtkStructuredGrid::GetData(this->Info) ? 3 * sizeof(float) : 0;
  return extent.SampleCount() * ((announced > 0 ? announced : sizeof(double)) + positionBytes);
}

void Upstream::Request(const Extent &extent, bool inSlabs) const {
  const Extent layer = extent.With(2, extent.First(2), extent.First(2) + 1);
  SetRequest(this->Info, inSlabs && extent.Length(2) > 1 ? layer : extent);
}

void Upstream::RequestOwnPiece() const {
  this->Request(this->GetWholeExtent());
  this->Info->Set(Pipeline::UPDATE_PIECE_NUMBER(), this->Piece);
  this->Info->Set(Pipeline::UPDATE_NUMBER_OF_PIECES(), this->PieceCount);
}

vtkDataSet *Upstream::Fetch(const Extent &extent) const {
  ResetTIFFReaders(this->Producer);
  vtkNew<vtkInformationVector> requests;
  requests->SetNumberOfInformationObjects(this->Port + 1);
  SetRequest(requests->GetInformationObject(this->Port), extent);
  const bool updated = this->Producer->Update(this->Port, requests);
  if (LatestChange(this->Producer, ReaderClass) != this->ReadersTime) {
    Fail("The input's file changed while it was read in slabs.");
  }
  vtkDataSet *slab = vtkDataSet::GetData(this->Info);
  if (!updated || !slab) {
    Fail("The input failed to produce the slab ", extent, ".");
  }
  if (const Extent received = ExtentOf(slab); !received.Contains(extent)) {
    Fail("The input was asked for the slab ", extent, " but produced ", received, ".");
  }
  return slab;
}

void Upstream::Rewind() const {
  const Extent whole = this->GetWholeExtent();
  if (!ExtentOf(vtkDataObject::GetData(this->Info)).Contains(whole)) {
    ResetTIFFReaders(this->Producer);
    this->Info->Set(Pipeline::UPDATE_EXTENT(), whole.Bounds.data(), 6);
  }
}

} // namespace isoslab_vtk

#include "Upstream.h"

#include "Failure.h"

#include <vtkAbstractArray.h>
#include <vtkAlgorithm.h>
#include <vtkExtentTranslator.h>
#include <vtkInformation.h>
#include <vtkInformationExecutivePortKey.h>
#include <vtkInformationVector.h>
#include <vtkNew.h>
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
  if (algorithm->IsA("vtkTIFFReader") || algorithm->IsA("vtkImageFileSeriesReader")) {
    algorithm->Modified();
  }
  for (int port = 0; port < algorithm->GetNumberOfInputPorts(); ++port) {
    for (int i = 0; i < algorithm->GetNumberOfInputConnections(port); ++i) {
      ResetTIFFReaders(algorithm->GetInputAlgorithm(port, i));
    }
  }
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

Upstream::Upstream(vtkInformation *inInfo)
    : Info(inInfo), Producer(vtkExecutive::PRODUCER()->GetExecutive(inInfo)->GetAlgorithm()),
      Port(vtkExecutive::PRODUCER()->GetPort(inInfo)) {}

Extent Upstream::GetWholeExtent() const {
  return Extent(this->Info->Get(Pipeline::WHOLE_EXTENT()));
}

// ParaView puts a post filter after every source. It makes a new shallow copy for each update of a
// consumer, so the copy's time would make every new isovalue look like a new volume.
vtkInformation *Upstream::GetOriginalInfo() const {
  return this->Producer->IsA("vtkPVPostFilter") ? this->Producer->GetInputInformation()
                                                : this->Info;
}

vtkDataObject *Upstream::GetOriginal() const {
  vtkDataObject *original = vtkDataObject::GetData(this->GetOriginalInfo());
  return original ? original : vtkDataObject::GetData(this->Info);
}

bool Upstream::IsSliceable() const {
  const Upstream original(this->GetOriginalInfo());
  return original.Producer->GetNumberOfInputPorts() == 0 &&
         original.Info->Get(vtkAlgorithm::CAN_PRODUCE_SUB_EXTENT());
}

Extent Upstream::GetStreamableExtent() const {
  if (this->Producer->IsA("vtkTrivialProducer") ||
      !IsStructured(vtkDataObject::GetData(this->Info))) {
    return {};
  }
  Extent whole = this->GetWholeExtent();
  const int piece = this->Info->Get(Pipeline::UPDATE_PIECE_NUMBER());
  const int pieceCount = this->Info->Get(Pipeline::UPDATE_NUMBER_OF_PIECES());
  if (pieceCount <= 1) {
    return whole;
  }
  // Each rank would ask a different number of times, which hangs filters that communicate.
  if (!this->IsSliceable()) {
    return {};
  }
  vtkInformation *held = vtkDataObject::GetData(this->Info)->GetInformation();
  if (held->Get(vtkDataObject::DATA_NUMBER_OF_PIECES()) == pieceCount &&
      held->Get(vtkDataObject::DATA_PIECE_NUMBER()) == piece) {
    return {};
  }
  // The block that the pipeline would give, so that ranks which stream and ranks which do not
  // still fit together.
  Extent block;
  vtkNew<vtkExtentTranslator> translator;
  translator->PieceToExtentThreadSafe(piece, pieceCount, 0, whole.Bounds.data(),
                                      block.Bounds.data(), vtkExtentTranslator::BLOCK_MODE, 0);
  return block;
}

double Upstream::EstimateBytes(const Extent &extent) const {
  const double announced =
      AnnouncedTupleBytes(this->Info->Get(vtkDataObject::POINT_DATA_VECTOR())) +
      AnnouncedTupleBytes(this->Info->Get(vtkDataObject::CELL_DATA_VECTOR()));
  const double positionBytes = vtkStructuredGrid::GetData(this->Info) ? 3 * sizeof(float) : 0;
  return extent.SampleCount() * ((announced > 0 ? announced : sizeof(double)) + positionBytes);
}

void Upstream::Request(const Extent &extent) const {
  SetRequest(this->Info, extent);
}

vtkDataSet *Upstream::Fetch(const Extent &extent) const {
  ResetTIFFReaders(this->Producer);
  vtkNew<vtkInformationVector> requests;
  requests->SetNumberOfInformationObjects(this->Port + 1);
  SetRequest(requests->GetInformationObject(this->Port), extent);
  const bool updated = this->Producer->Update(this->Port, requests);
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

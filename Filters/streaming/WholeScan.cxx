#include "streaming/WholeScan.h"

#include "common/Arrays.h"
#include "common/Settings.h"

#include <isoslab_units.h>

#include <vtkAlgorithm.h>
#include <vtkCompositeDataSet.h>
#include <vtkExecutive.h>
#include <vtkFieldData.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkStringArray.h>

#include <limits>

namespace isoslab_vtk {
namespace {

// Samples that the core reads in slabs have no flags, so hidden ones have to be NaN.
vtkSmartPointer<vtkDataArray> WithHiddenAsNaN(vtkDataSet *slab, const Selection &selection) {
  const isoslab_type type = CoreType(selection.Array);
  auto copy =
      NewArray(type == ISOSLAB_FLOAT32 || isoslab_type_size(type) <= 2 ? VTK_FLOAT : VTK_DOUBLE, 1);
  const vtkIdType count = slab->GetNumberOfPoints();
  const uint8_t *flags = BytesOrNull(GhostArray(slab->GetPointData(), count));
  Allocate(copy, count);
  for (vtkIdType i = 0; i < count; ++i) {
    copy->SetComponent(i, 0,
                       flags && flags[i] & ISOSLAB_POINT_HIDDEN
                           ? std::numeric_limits<double>::quiet_NaN()
                           : selection.Array->GetComponent(i, selection.Component));
  }
  return copy;
}

ChainResult RunInSlabs(vtkAlgorithm &filter, isoslab_context *context, const Upstream &upstream,
                       const StreamedImage::Selector &selectVoxels, isoslab_chain chain) {
  const bool hasGhosts = upstream.GetHeld()->GetPointGhostArray() != nullptr;
  vtkSmartPointer<vtkDataArray> copy;
  const auto select = [&](vtkDataSet *slab) {
    const Selection selection = selectVoxels(slab);
    if (!hasGhosts && slab->HasAnyBlankPoints()) {
      Fail("Only some slabs of the input have a ghost array. Raise HostMemoryBudget.");
    }
    copy = nullptr;
    copy = hasGhosts ? WithHiddenAsNaN(slab, selection) : nullptr;
    return hasGhosts ? Selection{copy, false, 0, false} : selection;
  };
  // The copy is at most twice the size of a slab's samples and flags.
  StreamedImage image(context, upstream, upstream.GetWholeExtent(), select, hasGhosts ? 3 : 1);
  chain.volume = &image.GetVolume();
  return image.Run(filter, chain);
}

} // namespace

WholeScan::WholeScan(vtkInformation *request, vtkInformationVector **inputVector,
                     vtkInformationVector *outputVector)
    : Source(inputVector[0]->GetInformationObject(0),
             outputVector->GetInformationObject(
                 std::max(request->Get(vtkExecutive::FROM_OUTPUT_PORT()), 0))),
      Inputs(inputVector[0]), Outputs(outputVector) {}

void WholeScan::Accept(vtkInformation *portInfo) {
  portInfo->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkImageData");
  // To refuse it. The pipeline would take each block by itself.
  portInfo->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkCompositeDataSet");
}

void WholeScan::Request(uint64_t hostBudgetBytes) const {
  const Upstream &upstream = this->Source;
  const Extent whole = upstream.GetWholeExtent();
  if (whole.IsEmpty()) {
    return;
  }
  if (upstream.IsSplit()) {
    upstream.RequestOwnPiece();
  } else if (upstream.IsPiece() && !upstream.IsFirstPiece()) {
    upstream.Request(whole.Corner());
  } else {
    upstream.Request(whole,
                     upstream.MayStream() && upstream.EstimateBytes(whole) > hostBudgetBytes);
  }
}

bool WholeScan::HasWork() const {
  if (vtkCompositeDataSet::GetData(this->Inputs)) {
    Fail("The input is a composite dataset, but only a single image can be measured.");
  }
  return (!this->Source.IsPiece() || this->Source.IsFirstPiece()) &&
         !this->Source.GetWholeExtent().IsEmpty();
}

void WholeScan::Finish(std::initializer_list<int> images) const {
  if (this->Source.GetWholeExtent().IsEmpty() || this->Source.IsPiece()) {
    return;
  }
  this->Source.Rewind();
  // The pipeline would run a failed update again for as long as an image lacks its extent.
  for (const int port : images) {
    this->Outputs->GetInformationObject(port)->Set(
        vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(),
        vtkImageData::GetData(this->Outputs, port)->GetExtent(), 6);
  }
}

Extent WholeScan::GetExtent() const {
  const Extent whole = this->Source.GetWholeExtent(), held = ExtentOf(this->GetHeld());
  return held.Contains(whole) ? held : whole;
}

isoslab_volume WholeScan::GetPlacement() const {
  isoslab_volume placement = isoslab_volume_defaults();
  DescribePlacement(vtkImageData::SafeDownCast(this->GetHeld()), placement);
  this->GetExtent().ToCore(placement.start, placement.dims);
  return placement;
}

std::string WholeScan::GetUnit(const std::string &chosen) const {
  if (!chosen.empty() && isoslab_unit_in_metres(chosen.c_str()) == 0) {
    Fail("Unit is \"", chosen, "\", which is no unit of length such as um or mm.");
  }
  auto *noted = vtkStringArray::SafeDownCast(
      this->GetHeld()->GetFieldData()->GetAbstractArray("IsoslabUnit"));
  return chosen.empty() && noted && noted->GetNumberOfValues() > 0 ? noted->GetValue(0) : chosen;
}

ChainResult WholeScan::Run(vtkAlgorithm &filter, isoslab_context *context, StructuredInput &input,
                           const StreamedImage::Selector &select, isoslab_chain chain) const {
  const Upstream &upstream = this->Source;
  const Extent whole = upstream.GetWholeExtent();
  vtkDataSet *held = upstream.GetHeld();
  if (ExtentOf(held).Contains(whole)) {
    isoslab_volume volume = input.Describe(held, select(held), ExtentOf(held),
                                           ChangeTimesOf(upstream.GetOriginal()).Contents);
    volume.cell_flags = nullptr;
    chain.volume = &volume;
    ChainResult result;
    Check(context, RunChain(context, chain, result));
    return result;
  }
  if (!upstream.MayStream()) {
    Fail("The input holds the samples ", ExtentOf(held), " of ", whole, ". ",
         upstream.IsPiece() ? "Components cannot be joined across ranks: measure the output of a "
                              "reader or of Isoslab Prepare, or use one rank."
                            : "All of them are needed.");
  }
  return RunInSlabs(filter, context, upstream, select, chain);
}

Selection SelectVoxels(vtkAlgorithm &filter, vtkDataSet *data, int component, bool lacksSide) {
  Selection selection = SelectOnPoints(filter, data, component, "measure");
  if (selection.Array->GetDataType() == VTK_BIT && lacksSide) {
    Fail("A mask does not say which side is pore. Set Pore to Above if the ones are, or to Below.");
  }
  return selection;
}

isoslab_threshold_rule PoreThresholdRule(int automatic, double threshold) {
  const isoslab_threshold_rule rule = ThresholdRule(automatic, threshold);
  if (rule == ISOSLAB_THRESHOLD_GIVEN && threshold == vtkIsoslabThresholdRule::NotGiven) {
    Fail("AutomaticThreshold is off, so set Threshold.");
  }
  return rule;
}

} // namespace isoslab_vtk

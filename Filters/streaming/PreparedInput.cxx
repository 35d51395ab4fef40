#include "streaming/PreparedInput.h"

#include "common/Arrays.h"
#include "input/SplitInput.h"
#include "input/StructuredInput.h"
#include "output/ImageOutput.h"
#include "output/RunReport.h"
#include "streaming/StreamedImage.h"
#include "vtkIsoslabPrepare.h"

#include <vtkPointData.h>

namespace isoslab_vtk {
namespace {

bool HasHiddenPoints(vtkDataSet *data) {
  const vtkIdType count = data->GetNumberOfPoints();
  const uint8_t *flags = BytesOrNull(GhostArray(data->GetPointData(), count));
  return flags && std::any_of(flags, flags + count,
                              [](uint8_t flag) { return flag & ISOSLAB_POINT_HIDDEN; });
}

} // namespace

Extent SourceOf(isoslab_context *context, const Preparation &steps, const Extent &whole,
                const Extent &wanted) {
  isoslab_volume volume = isoslab_volume_defaults();
  whole.ToCore(volume.start, volume.dims);
  steps.Attach(volume, whole);
  int64_t start[3], dims[3], sourceStart[3], sourceDims[3];
  wanted.ToCore(start, dims);
  Check(context, isoslab_prepared_source(context, &volume, start, dims, sourceStart, sourceDims));
  return Extent::OfCore(sourceStart, sourceDims);
}

void PreparedInput::Gather(const Ranks &ranks, const Extent &needed) {
  vtkImageData *piece = this->GetHeld();
  const Slab slab =
      GatherSlab(ranks, piece, SharedGrid(ranks, piece, this->Source.GetWholeExtent()), needed,
                 [&] { return this->SelectIn(piece).Array; });
  this->Gathered = vtkSmartPointer<vtkImageData>::New();
  SetImage(slab.Volume, needed, slab.Samples, this->Gathered);
}

Preparation PreparedInput::Prepare(Preparation steps, const Extent &wanted, vtkImageData *output) {
  isoslab_context *context = this->Devices.GetContext();
  const Extent whole = this->Source.GetWholeExtent();
  vtkDataArray *array = this->SelectIn(this->GetHeld()).Array;
  isoslab_volume volume = this->DescribeHeld();
  const isoslab_type inputType = volume.type = CoreType(array);
  whole.ToCore(volume.start, volume.dims);
  steps.Attach(volume, whole);
  isoslab_volume prepared = isoslab_volume_defaults();
  Check(context, isoslab_describe_prepared(context, &volume, &prepared));

  const bool isMasked = steps.Steps.cylinder != ISOSLAB_CYLINDER_NONE;
  RequireFreeMemory(wanted.SampleCount() * (isoslab_type_size(prepared.type) + isMasked),
                    "Crop, downsample, or open the file with Isoslab Contour File, which never "
                    "loads the whole volume.");
  const auto count = static_cast<vtkIdType>(wanted.SampleCount());
  const auto samples =
      NamedArray(array->GetName(),
                 prepared.type == inputType ? PlainType(array) : VTKType(prepared.type), count);
  const auto flags =
      isMasked ? NamedArray(vtkDataSetAttributes::GhostArrayName(), VTK_UNSIGNED_CHAR, count)
               : nullptr;
  isoslab_chain chain = isoslab_chain_defaults();
  wanted.ToCore(chain.prepared_start, chain.prepared_dims);
  chain.prepared_samples = samples->GetVoidPointer(0);
  chain.prepared_flags = static_cast<uint8_t *>(flags ? flags->GetVoidPointer(0) : nullptr);
  steps.Steps = *this->Run(steps, SourceOf(context, steps, whole, wanted), chain)->preparation;

  SetImage(prepared, wanted, samples, output);
  if (flags) {
    output->GetPointData()->AddArray(flags);
  }
  steps.AddToFieldData(output);
  RunReport::OfLastCall(context).Report(&this->Filter, output);
  return steps;
}

vtkImageData *PreparedInput::GetHeld() const {
  return this->Gathered ? this->Gathered.Get() : vtkImageData::SafeDownCast(this->Source.GetHeld());
}

Selection PreparedInput::SelectIn(vtkDataSet *data) const {
  if (data == this->Gathered.Get()) {
    return {data->GetPointData()->GetArray(0), false, this->Filter.GetArrayComponent(), false};
  }
  const Selection selection =
      SelectOnPoints(this->Filter, data, this->Filter.GetArrayComponent(), "prepare");
  if (HasHiddenPoints(data)) {
    Fail("The input has hidden points, which the steps would take for samples. Put a cylinder in "
         "the last Isoslab Prepare of a pipeline.");
  }
  return selection;
}

isoslab_volume PreparedInput::DescribeHeld() const {
  vtkImageData *image = this->GetHeld();
  isoslab_volume volume = isoslab_volume_defaults();
  ExtentOf(image).ToCore(volume.start, volume.dims);
  DescribePlacement(image, volume);
  return volume;
}

ChainResult PreparedInput::Run(const Preparation &steps, const Extent &source,
                               isoslab_chain chain) const {
  isoslab_context *context = this->Devices.GetContext();
  this->Devices.Configure(context);
  const Extent whole = this->Source.GetWholeExtent();
  const Extent needed = steps.NeedsFit() ? steps.Box : source;
  vtkDataSet *held = this->GetHeld();
  if (!ExtentOf(held).Contains(needed)) {
    if (!this->Source.MayStream()) {
      Fail("The input was asked for the samples ", needed, " but produced ", ExtentOf(held), ".");
    }
    StreamedImage image(context, this->Source, needed,
                        [this](vtkDataSet *slab) { return this->SelectIn(slab); });
    image.ReadAheadUpTo(source.Last(2));
    isoslab_volume volume = image.GetVolume();
    steps.Attach(volume, whole);
    chain.volume = &volume;
    return image.Run(this->Filter, chain);
  }
  const Selection selection = this->SelectIn(held);
  const auto plain = AsPlain(selection.Array, CoreType(selection.Array));
  isoslab_volume volume = this->DescribeHeld();
  volume.samples = plain->GetVoidPointer(0);
  volume.type = CoreType(plain);
  volume.component_count = plain->GetNumberOfComponents();
  volume.component = selection.Component;
  steps.Attach(volume, whole);
  chain.volume = &volume;
  ChainResult result;
  const isoslab_status status = RunChain(this->Devices.Start(), chain, result);
  isoslab_set_progress(context, nullptr, nullptr); // Describing an image shows no progress.
  Check(context, status);
  return result;
}

} // namespace isoslab_vtk

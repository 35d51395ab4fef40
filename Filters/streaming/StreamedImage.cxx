#include "streaming/StreamedImage.h"

#include "common/Arrays.h"
#include "common/Settings.h"
#include "input/StructuredInput.h"

#include <vtkImageData.h>

#include <cstring>
#include <thread>

namespace isoslab_vtk {
namespace {

// A filter upstream may be wrong on the outermost slices of what it makes.
int64_t HaloOf(const Upstream &upstream) {
  return upstream.IsSliceable() ? 0 : 1;
}

uint64_t SliceBytes(const Upstream &upstream, const Extent &extent) {
  const Extent slice = extent.ClippedTo(upstream.GetWholeExtent(), HaloOf(upstream)).With(2, 0, 0);
  return static_cast<uint64_t>(upstream.BytesPerSample() * slice.SampleCount()) + 1;
}

void CopyRow(vtkDataArray *array, int component, vtkIdType first, int64_t count, char *samples) {
  const size_t size = array->GetDataTypeSize();
  const int stride = array->GetNumberOfComponents();
  const auto *from = static_cast<const char *>(array->GetVoidPointer(first * stride + component));
  if (stride == 1) {
    std::memcpy(samples, from, count * size);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(samples + i * size, from + i * stride * size, size);
  }
}

} // namespace

StreamedImage::StreamedImage(isoslab_context *context, const Upstream &upstream,
                             const Extent &extent, Selector select, uint64_t growth)
    : Context(context), Source(upstream), Box(extent), Selecting(std::move(select)),
      Volume(isoslab_volume_defaults()) {
  const uint64_t sliceBytes = growth * SliceBytes(upstream, extent);
  const uint64_t slabBytes = isoslab_host_budget(context) / ISOSLAB_READER_SHARE;
  const int64_t haloSlices = 2 * HaloOf(upstream);
  this->Thickness = std::max<int64_t>(1, static_cast<int64_t>(slabBytes / sliceBytes) - haloSlices);
  this->Reader.least_bytes = (1 + haloSlices) * sliceBytes;
  vtkDataSet *held = upstream.GetHeld();
  this->Volume.type = CoreType(this->Selecting(held).Array);
  extent.ToCore(this->Volume.start, this->Volume.dims);
  if (auto *image = vtkImageData::SafeDownCast(held)) {
    DescribePlacement(image, this->Volume);
  }
  this->Volume.read_user = this;
  this->Volume.read = [](void *self, int64_t firstSlice, int64_t sliceCount, void *samples) {
    return static_cast<StreamedImage *>(self)->Ask(
        {firstSlice, sliceCount, static_cast<char *>(samples)});
  };
}

ChainResult StreamedImage::Run(vtkAlgorithm &filter, isoslab_chain chain) {
  isoslab_context *context = this->Context;
  chain.reader = &this->Reader;
  ChainResult result;
  this->IsDone = false;
  this->Fraction = 0;
  isoslab_set_progress(
      context,
      [](void *self, double fraction) {
        return static_cast<StreamedImage *>(self)->NoteProgress(fraction);
      },
      this);
  isoslab_status status = ISOSLAB_OK;
  std::thread core([&] {
    status = RunChain(context, chain, result);
    const std::lock_guard lock(this->Mutex);
    this->IsDone = true;
    this->Changed.notify_all();
  });
  std::unique_lock lock(this->Mutex);
  for (;;) {
    this->Changed.wait(lock, [this] { return this->Pending || this->IsDone; });
    if (this->IsDone) {
      break;
    }
    const Request request = *this->Pending;
    const double fraction = this->Fraction;
    std::exception_ptr failure = this->Failure;
    lock.unlock();
    try {
      if (!failure && !ReportProgress(filter, fraction)) {
        throw Cancelled();
      }
      if (!failure) {
        this->Serve(request);
      }
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    this->Failure = failure;
    this->Pending = nullptr;
    this->Changed.notify_all();
  }
  lock.unlock();
  core.join();
  isoslab_set_progress(context, nullptr, nullptr);
  this->Served = {};
  this->Samples = nullptr;
  if (this->Failure) {
    std::rethrow_exception(this->Failure);
  }
  CheckInSlabs(context, status);
  return result;
}

isoslab_status StreamedImage::Ask(const Request &request) {
  std::unique_lock lock(this->Mutex);
  this->Pending = &request;
  this->Changed.notify_all();
  this->Changed.wait(lock, [this] { return !this->Pending; });
  return this->Failure ? ISOSLAB_ERROR_IO : ISOSLAB_OK;
}

int StreamedImage::NoteProgress(double fraction) {
  const std::lock_guard lock(this->Mutex);
  this->Fraction = fraction;
  return !this->Failure;
}

void StreamedImage::Serve(const Request &request) {
  const size_t sliceSize =
      this->Box.Length(0) * this->Box.Length(1) * isoslab_type_size(this->Volume.type);
  for (int64_t slice = 0; slice < request.SliceCount; ++slice) {
    const auto z = static_cast<int>(this->Box.First(2) + request.FirstSlice + slice);
    if (z < this->Served.First(2) || z > this->Served.Last(2)) {
      this->TakeSlab(z, request.SliceCount - slice);
    }
    this->CopySlice(z, request.Samples + slice * sliceSize);
  }
}

void StreamedImage::TakeSlab(int z, int64_t askedCount) {
  this->Samples = nullptr;
  // A fit picks single slices, so reading ahead pays only where the core goes on in order.
  const bool isInOrder = z == this->Box.First(2) || z == this->Served.Last(2) + 1;
  const int64_t wanted = isInOrder ? std::max(askedCount, this->LastAhead + 1 - z) : askedCount;
  const int64_t count = std::min(this->Thickness, wanted);
  this->Served = this->Box.With(2, z, std::min<int64_t>(z + count - 1, this->Box.Last(2)));
  this->Slab = this->Source.Fetch(
      this->Served.ClippedTo(this->Source.GetWholeExtent(), HaloOf(this->Source)));
  const Selection selection = this->Selecting(this->Slab);
  this->Samples = AsPlain(selection.Array, this->Volume.type);
  this->Component = selection.Component;
}

void StreamedImage::CopySlice(int z, char *samples) const {
  const Extent held = ExtentOf(this->Slab);
  const int64_t length = this->Box.Length(0);
  for (int y = this->Box.First(1); y <= this->Box.Last(1); ++y) {
    const vtkIdType row = (z - held.First(2)) * held.Length(1) + (y - held.First(1));
    const vtkIdType first = row * held.Length(0) + (this->Box.First(0) - held.First(0));
    CopyRow(this->Samples, this->Component, first, length, samples);
    samples += length * isoslab_type_size(this->Volume.type);
  }
}

} // namespace isoslab_vtk

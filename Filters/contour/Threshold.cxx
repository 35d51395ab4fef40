#include "contour/Threshold.h"

#include "common/Arrays.h"
#include "common/Ranks.h"
#include "contour/CompositeContour.h"
#include "contour/ContourRun.h"
#include "vtkIsoslabContour.h"

#include <vtkCellData.h>
#include <vtkPointData.h>

namespace isoslab_vtk {
namespace {

using Flag = vtkDataSetAttributes;

constexpr vtkIdType RowLength = 1 << 16;

const uint8_t *FlagsOf(vtkDataObject *data, int association) {
  return BytesOrNull(
      GhostArray(data->GetAttributes(association), data->GetNumberOfElements(association)));
}

// The samples around the cells that are not duplicates, which in a piece form a box.
Extent OwnedBy(vtkDataObject *grid) {
  const Extent extent = ExtentOf(grid);
  const uint8_t *flags = FlagsOf(grid, vtkDataObject::CELL);
  if (!flags) {
    return extent;
  }
  int64_t first = 0;
  int64_t last = grid->GetNumberOfElements(vtkDataObject::CELL) - 1;
  while (first <= last && flags[first] & Flag::DUPLICATECELL) {
    ++first;
  }
  while (first <= last && flags[last] & Flag::DUPLICATECELL) {
    --last;
  }
  Extent owned;
  for (size_t axis = 0; axis < 3 && first <= last; ++axis) {
    const bool isFlat = extent.Length(axis) == 1;
    const int64_t cells = isFlat ? 1 : extent.Length(axis) - 1;
    owned = owned.With(axis, extent.First(axis) + first % cells,
                       extent.First(axis) + last % cells + !isFlat);
    first /= cells;
    last /= cells;
  }
  return owned;
}

// The samples on a face between two parts count for the upper one.
Extent CountedIn(Extent owned, const Extent &whole) {
  for (size_t axis = 0; axis < 3; ++axis) {
    owned = owned.With(axis, owned.First(axis),
                       owned.Last(axis) - (owned.Last(axis) < whole.Last(axis)));
  }
  return owned;
}

} // namespace

bool IsOnePart(vtkIsoslabContour &filter, vtkDataObject *input, const Extent &whole) {
  return input->IsA("vtkImageData") && whole.HasVoxels() && ExtentOf(input) == whole &&
         !Select(filter, input).OnCells && !FlagsOf(input, vtkDataObject::CELL);
}

void Threshold::AddLeaves(vtkDataObject *input, const Extent &whole) {
  for (vtkDataObject *leaf : LeavesWithArray(this->Filter, input)) {
    const Selection selection = Select(this->Filter, leaf);
    if (IsStructured(leaf) && !selection.OnCells) {
      this->AddSlab(leaf, OwnedBy(leaf), leaf == input ? whole : ExtentOf(leaf),
                    [leaf] { return leaf; });
    } else {
      this->AddList(leaf, selection);
    }
  }
}

void Threshold::AddSlab(vtkDataObject *probe, const Extent &owned, const Extent &whole,
                        const std::function<vtkDataObject *()> &fetch) {
  const Selection selection = Select(this->Filter, probe);
  if (selection.OnCells) {
    Fail("In slabs, an automatic isovalue needs a point array, but '", NameOf(selection.Array),
         "' is on cells.");
  }
  if (const Extent box = CountedIn(owned, whole); !box.IsEmpty()) {
    ++this->TypeCounts[SampleTypeOf(selection)];
    this->Parts.emplace_back([this, box, fetch](isoslab_volume &volume) {
      this->Samples = nullptr;
      this->DescribeBox(fetch(), box, volume);
    });
  }
}

// As slices of one row, and a shorter row for the rest.
void Threshold::AddList(vtkDataObject *data, const Selection &selection) {
  const uint8_t *flags =
      FlagsOf(data, selection.OnCells ? vtkDataObject::CELL : vtkDataObject::POINT);
  const int uncounted = selection.OnCells
                            ? Flag::HIDDENCELL | Flag::DUPLICATECELL | Flag::REFINEDCELL
                            : Flag::HIDDENPOINT | Flag::DUPLICATEPOINT;
  const auto addRows = [&](vtkIdType first, vtkIdType length, vtkIdType rowCount) {
    if (length == 0 || rowCount == 0) {
      return;
    }
    ++this->TypeCounts[SampleTypeOf(selection)];
    this->Parts.emplace_back(
        [this, selection, flags, uncounted, first, length, rowCount](isoslab_volume &volume) {
          this->DescribeSamples(selection, first, volume);
          volume.dims[0] = length;
          volume.dims[1] = 1;
          volume.dims[2] = rowCount;
          if (flags) {
            this->Flags.assign(flags + first, flags + first + length * rowCount);
            for (uint8_t &flag : this->Flags) {
              flag = flag & uncounted ? ISOSLAB_POINT_HIDDEN : 0;
            }
            volume.point_flags = this->Flags.data();
          }
        });
  };
  const vtkIdType count = selection.OnCells ? selection.Array->GetNumberOfTuples()
                                            : data->GetNumberOfElements(vtkDataObject::POINT);
  addRows(0, RowLength, count / RowLength);
  addRows(count - count % RowLength, count % RowLength, 1);
}

void Threshold::DescribeBox(vtkDataObject *grid, const Extent &box, isoslab_volume &volume) {
  this->DescribeSamples(Select(this->Filter, grid), 0, volume);
  ExtentOf(grid).ToCore(volume.start, volume.dims);
  volume.point_flags = FlagsOf(grid, vtkDataObject::POINT);
  if (!(box == ExtentOf(grid))) {
    this->Crop.has_crop = 1;
    box.ToCore(this->Crop.crop_start, this->Crop.crop_dims);
    volume.preparation = &this->Crop;
  }
}

void Threshold::DescribeSamples(const Selection &chosen, vtkIdType first, isoslab_volume &volume) {
  vtkSmartPointer<vtkDataArray> magnitudes;
  const Selection selection = AsComponent(chosen, magnitudes);
  this->Samples = AsPlain(selection.Array, this->Type);
  volume.type = this->Type;
  volume.component_count = this->Samples->GetNumberOfComponents();
  volume.component = selection.Component;
  volume.samples = this->Samples->GetVoidPointer(first * volume.component_count);
}

void Threshold::Find(ContourRun &run, const Ranks &ranks) {
  auto &counts = this->TypeCounts;
  ranks.Sum(counts.data(), counts.size());
  const auto isUsed = [](int64_t count) { return count > 0; };
  const auto typeCount = std::count_if(counts.begin(), counts.end(), isUsed);
  if (typeCount == 0) {
    run.FindIsovalue(nullptr);
    return;
  }
  if (typeCount == 1) {
    this->Type = static_cast<isoslab_type>(std::find_if(counts.begin(), counts.end(), isUsed) -
                                           counts.begin());
  }
  isoslab_parts parts = isoslab_parts_defaults();
  parts.type = this->Type;
  parts.count = this->Parts.size();
  parts.user = this;
  parts.get = [](void *user, size_t index, isoslab_volume *part) {
    auto *self = static_cast<Threshold *>(user);
    try {
      self->Parts[index](*part);
    } catch (const std::exception &) {
      self->Failure = std::current_exception();
      return ISOSLAB_ERROR_IO;
    }
    return ISOSLAB_OK;
  };
  const isoslab_ranks peers = ranks.ForCore();
  parts.ranks = &peers;
  try {
    run.FindIsovalue(&parts);
  } catch (const std::runtime_error &) {
    if (this->Failure) {
      std::rethrow_exception(this->Failure);
    }
    throw;
  }
}

} // namespace isoslab_vtk

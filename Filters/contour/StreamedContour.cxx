#include "contour/StreamedContour.h"

#include "contour/ContourRun.h"
#include "contour/Threshold.h"
#include "input/StructuredInput.h"

#include <vtkDataSet.h>

namespace isoslab_vtk {

// The core needs one slice around a slab. An average of cells, made here or by a filter upstream,
// is wrong on the outermost slice, so it needs another.
StreamedContour::StreamedContour(ContourRun &run, vtkIsoslabContour &filter,
                                 const Upstream &upstream, const Extent &owned)
    : Filter(filter), Source(upstream), Whole(upstream.GetWholeExtent()), Owned(owned),
      Halo(upstream.IsSliceable() && !Select(filter, upstream.GetHeld()).OnCells ? 1 : 2) {
  const double sliceSamples = owned.ClippedTo(this->Whole, this->Halo).With(2, 0, 0).SampleCount();
  const int extraSlices = 1 + 2 * this->Halo;
  const auto sliceBytes = static_cast<uint64_t>(upstream.BytesPerSample() * sliceSamples) + 1;
  const int64_t thickness =
      run.ShareHostBudget((extraSlices + 1) * sliceBytes) / sliceBytes - extraSlices;
  for (int64_t first = owned.First(2); first < owned.Last(2); first += thickness) {
    this->Extents.push_back(
        owned.With(2, first, std::min<int64_t>(first + thickness, owned.Last(2))));
  }
}

void StreamedContour::AddTo(Threshold &threshold) const {
  for (const Extent &slab : this->Extents) {
    threshold.AddSlab(this->Source.GetHeld(), slab, this->Whole,
                      [this, slab] { return this->Fetch(slab); });
  }
}

void StreamedContour::Contour(ContourRun &run, vtkPolyData *output) const {
  StructuredInput input;
  run.Begin(this->Owned.First(2), this->Owned.Length(2) - 1);
  for (const Extent &extent : this->Extents) {
    vtkDataSet *slab = this->Fetch(extent);
    run.Add(input.DescribePart(slab, Select(this->Filter, slab), this->Whole, this->Owned),
            extent.Length(2) - 1);
  }
  const Mesh mesh = run.End();
  run.RequireWithinLimit();
  run.GetRunReport().Warning.insert(0, input.GetArrays().GetWarning());
  input.GetArrays().MoveToOutput(*mesh, run.GetOptions(), output);
  input.GetArrays().RestoreBits(run.GetOptions(), output);
}

vtkDataSet *StreamedContour::Fetch(const Extent &slab) const {
  return this->Source.Fetch(slab.ClippedTo(this->Whole, this->Halo));
}

} // namespace isoslab_vtk

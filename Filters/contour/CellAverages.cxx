#include "contour/CellAverages.h"

#include "common/Arrays.h"
#include "common/Ranks.h"
#include "common/Settings.h"
#include "input/CellAverage.h"
#include "vtkIsoslabContour.h"

#include <vtkPolyData.h>

#include <deque>

namespace isoslab_vtk {

void CellAverages::Update(ContourRun &run, vtkIsoslabContour &filter,
                          const std::vector<Leaf> &leaves, const Ranks &ranks) {
  std::vector<uint64_t> key{static_cast<uint64_t>(run.GetOptions().method),
                            static_cast<uint64_t>(ranks.GetCount())};
  std::vector<const Leaf *> onCells;
  this->Numbers.clear();
  ranks.Agree([&] {
    for (const Leaf &leaf : leaves) {
      if (!MaySelectCells(filter) || !leaf.Data->IsA("vtkDataSet") ||
          !HasArray(filter, leaf.Data)) {
        continue;
      }
      Selection selection{};
      SayWhere(leaf, [&] { selection = isoslab_vtk::Select(filter, leaf.Data); });
      if (selection.OnCells && this->Numbers.try_emplace(leaf.Data, onCells.size()).second) {
        onCells.push_back(&leaf);
        const Extent extent = ExtentOf(leaf.Data);
        key.insert(key.end(), extent.Bounds.begin(), extent.Bounds.end());
        key.insert(key.end(),
                   {reinterpret_cast<uintptr_t>(selection.Array), selection.Array->GetMTime(),
                    leaf.Times.Contents.first, leaf.Times.Contents.second,
                    static_cast<uint64_t>(selection.Component)});
      }
    }
  });
  if (ranks.FirstWith(key != this->Key) == ranks.GetCount()) {
    return;
  }
  this->Key.clear();
  this->Averages.clear();
  this->Seams.reset();
  if (!onCells.empty() || ranks.GetCount() > 1) {
    this->Average(run, filter, onCells, ranks);
  }
  this->Key = std::move(key);
}

void CellAverages::Average(ContourRun &run, vtkIsoslabContour &filter,
                           const std::vector<const Leaf *> &leaves, const Ranks &ranks) {
  std::deque<CellBlock> blocks;
  std::vector<isoslab_cell_block> descriptions;
  // In the filter's own context, averaging would put the resident mesh off the device. But a budget
  // that the user has set is for one context.
  OwnedContext spare(nullptr, isoslab_context_destroy);
  ranks.Agree([&] {
    for (const Leaf *leaf : leaves) {
      SayWhere(*leaf, [&] {
        blocks.emplace_back(vtkDataSet::SafeDownCast(leaf->Data),
                            isoslab_vtk::Select(filter, leaf->Data));
      });
      descriptions.push_back(blocks.back().GetDescription());
    }
    if (filter.GetDeviceMemoryBudget() == 0 && filter.GetHostMemoryBudget() == 0) {
      spare = NewContext();
      run.Attach(spare.get());
    }
  });
  isoslab_context *context = spare ? spare.get() : run.GetContext();
  const isoslab_ranks peers = ranks.ForCore();
  isoslab_seams *seams = nullptr;
  run.RunFirst([&] {
    Check(context, isoslab_average_cells(context, descriptions.data(), descriptions.size(),
                                         run.GetOptions().method, &peers, &seams));
  });
  this->Seams.reset(seams);
  RunReport report = RunReport::OfLastCall(context);
  report.Devices.clear(); // they tell where the surface was made
  run.GetRunReport().Add(report);
  for (const CellBlock &block : blocks) {
    this->Averages.emplace_back(block.GetAverages());
  }
}

Selection CellAverages::Select(vtkIsoslabContour &filter, vtkDataObject *data) const {
  Selection selection = isoslab_vtk::Select(filter, data);
  if (const auto number = this->Numbers.find(data); number != this->Numbers.end()) {
    selection.Averages = this->Averages[number->second];
  }
  return selection;
}

// Caps close each block by itself, and their points must stay.
void CellAverages::CloseSeams(const ContourRun &run, vtkDataObject *data,
                              vtkPolyData *surface) const {
  const isoslab_contour_options &options = run.GetOptions();
  const auto number = this->Numbers.find(data);
  if (number == this->Numbers.end() || options.cap != ISOSLAB_CAP_NONE ||
      surface->GetNumberOfPolys() == 0) {
    return;
  }
  vtkDataArray *points = surface->GetPoints()->GetData();
  if (isoslab_close_seams(this->Seams.get(), number->second, options.isovalues,
                          options.isovalue_count, points->GetVoidPointer(0), CoreType(points),
                          points->GetNumberOfTuples()) > 0) {
    surface->GetPoints()->Modified();
    points->Modified();
  }
}

} // namespace isoslab_vtk

#include "fallback/CrossedCells.h"

#include "common/Arrays.h"
#include "common/Extent.h"
#include "input/CellChecks.h"
#include "input/GridCells.h"

#include <isoslab_crossed.h>

#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <memory>
#include <unordered_map>

namespace isoslab_vtk {
namespace {

class Collector {
public:
  Collector(CrossedCells &result, vtkDataSet *data, const isoslab_crossing &crossing, size_t count)
      : Result(result), Data(data), Crossing(crossing), Found(new int64_t[count]) {}

  // The first of `lists` is cell `firstCell` of the data.
  void VisitLists(const isoslab_id_lists &lists, vtkIdType firstCell, const int64_t *chosen,
                  uint64_t count) {
    isoslab_crossing crossing = this->Crossing;
    crossing.cell_flags += crossing.cell_flags ? firstCell : 0;
    count = isoslab_find_crossed_cells(&crossing, &lists, chosen, count, this->Found.get());
    for (uint64_t i = 0; i < count; ++i) {
      const vtkIdType cell = firstCell + this->Found[i];
      this->Data->GetCellPoints(cell, this->Corners);
      this->Keep(cell, this->Data->GetCellType(cell));
    }
  }

  void VisitFlatGrid(const Extent &extent) {
    const vtkIdType width =
        extent.Length(0) > 1 ? extent.Length(0) : extent.Length(extent.Length(1) > 1 ? 1 : 2);
    const vtkIdType height = extent.SampleCount() / width;
    const uint64_t count =
        isoslab_find_crossed_squares(&this->Crossing, width, height, this->Found.get());
    for (uint64_t i = 0; i < count; ++i) {
      const vtkIdType first = this->Found[i] + this->Found[i] / (width - 1);
      this->Corners->Reset();
      for (const vtkIdType id : {first, first + 1, first + width + 1, first + width}) {
        this->Corners->InsertNextId(id);
      }
      // A quadrilateral, since a pixel would have to lie along the axes.
      this->Corners->SetNumberOfIds(height > 1 ? 4 : 2);
      this->Keep(this->Found[i], height > 1 ? VTK_QUAD : VTK_LINE);
    }
  }

private:
  void Keep(vtkIdType cell, int type) {
    for (vtkIdType &id : *this->Corners) {
      const auto [entry, isNew] = this->NewIds.try_emplace(id, this->NewIds.size());
      if (isNew) {
        double position[3];
        this->Data->GetPoint(id, position);
        this->Result.Grid->GetPoints()->InsertNextPoint(position);
        this->Result.PointIds->InsertNextId(id);
      }
      id = entry->second;
    }
    this->Result.Grid->InsertNextCell(type, this->Corners);
    this->Result.CellIds->InsertNextId(cell);
  }

  CrossedCells &Result;
  vtkDataSet *Data;
  isoslab_crossing Crossing;
  std::unique_ptr<int64_t[]> Found; // not cleared, so that only what is used takes memory
  vtkNew<vtkIdList> Corners;
  std::unordered_map<vtkIdType, vtkIdType> NewIds;
};

} // namespace

CrossedCells::CrossedCells(vtkDataSet *data, const ChosenCells *cells, vtkDataArray *samples,
                           int component, const std::vector<double> &isovalues) {
  vtkNew<vtkPoints> points;
  points->SetDataTypeToDouble();
  this->Grid->SetPoints(points);
  this->Grid->Allocate();
  const auto plain = AsPlain(samples, CoreType(samples));
  const isoslab_crossing crossing{
      BytesOrNull(plain),
      CoreType(plain),
      plain->GetNumberOfComponents(),
      component,
      BytesOrNull(GhostArray(data->GetPointData(), data->GetNumberOfPoints())),
      BytesOrNull(GhostArray(data->GetCellData(), data->GetNumberOfCells())),
      isovalues.data(),
      isovalues.size()};
  Collector collector(*this, data, crossing, cells ? cells->Ids.size() : data->GetNumberOfCells());
  if (cells) {
    collector.VisitLists(cells->Lists, 0, cells->Ids.data(), cells->Ids.size());
  } else if (auto *surface = vtkPolyData::SafeDownCast(data)) {
    RequireSoundCells(data);
    vtkIdType firstCell = 0;
    for (vtkCellArray *kind :
         {surface->GetVerts(), surface->GetLines(), surface->GetPolys(), surface->GetStrips()}) {
      collector.VisitLists(PlainLists(kind).Describe(), firstCell, nullptr,
                           kind->GetNumberOfCells());
      firstCell += kind->GetNumberOfCells();
    }
  } else {
    collector.VisitFlatGrid(ExtentOf(data));
  }
}

} // namespace isoslab_vtk

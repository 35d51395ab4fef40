#include "fallback/CrossedCells.h"

#include "common/Arrays.h"
#include "common/Extent.h"
#include "input/CellChecks.h"

#include <vtkCellData.h>
#include <vtkPointData.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace isoslab_vtk {
namespace {

class Collector {
public:
  Collector(CrossedCells &result, vtkDataSet *data, vtkDataArray *samples, int component,
            const std::vector<double> &isovalues)
      : Result(result), Data(data), Samples(samples), Component(component), Isovalues(isovalues),
        PointCount(data->GetNumberOfPoints()),
        PointFlags(BytesOrNull(GhostArray(data->GetPointData(), PointCount))),
        CellFlags(BytesOrNull(GhostArray(data->GetCellData(), data->GetNumberOfCells()))) {}

  void VisitCell(vtkIdType cell) {
    this->Data->GetCellPoints(cell, this->Corners);
    Bands bands;
    for (const vtkIdType id : *this->Corners) {
      bands.Add(this->BandOf(id));
    }
    if (bands.AreCrossed()) {
      this->Keep(cell, this->Data->GetCellType(cell));
    }
  }

  // A photograph has millions of cells, so each row of samples is read only once.
  void VisitFlatGrid(const Extent &extent) {
    const vtkIdType width =
        extent.Length(0) > 1 ? extent.Length(0) : extent.Length(extent.Length(1) > 1 ? 1 : 2);
    std::vector<int> below(width);
    std::vector<int> above(width);
    vtkIdType cell = 0;
    for (vtkIdType row = 0; row < this->PointCount; row += width) {
      below.swap(above);
      for (vtkIdType x = 0; x < width; ++x) {
        above[x] = this->BandOf(row + x);
      }
      for (vtkIdType x = 0; row > 0 && x + 1 < width; ++x, ++cell) {
        Bands bands;
        for (const int band : {below[x], below[x + 1], above[x], above[x + 1]}) {
          bands.Add(band);
        }
        if (bands.AreCrossed()) {
          // A quadrilateral, since a pixel would have to lie along the axes.
          this->Corners->Reset();
          for (const vtkIdType id : {row - width + x, row - width + x + 1, row + x + 1, row + x}) {
            this->Corners->InsertNextId(id);
          }
          this->Keep(cell, VTK_QUAD);
        }
      }
    }
  }

private:
  // A sample's band is the number of isovalues that it is inside of.
  static constexpr int Unusable = -1;
  struct Bands {
    int Lowest = VTK_INT_MAX;
    int Highest = Unusable;
    void Add(int band) {
      this->Lowest = std::min(this->Lowest, band);
      this->Highest = std::max(this->Highest, band);
    }
    bool AreCrossed() const { return this->Lowest != Unusable && this->Lowest < this->Highest; }
  };

  int BandOf(vtkIdType point) const {
    const double value = this->Samples->GetComponent(point, this->Component);
    if (std::isnan(value) || (this->PointFlags && this->PointFlags[point] & ISOSLAB_POINT_HIDDEN)) {
      return Unusable;
    }
    return static_cast<int>(
        std::upper_bound(this->Isovalues.begin(), this->Isovalues.end(), value) -
        this->Isovalues.begin());
  }

  void Keep(vtkIdType cell, int type) {
    if (this->CellFlags && this->CellFlags[cell] & (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED)) {
      return;
    }
    if (type == VTK_POLYHEDRON) {
      // The number of faces, and then each face's length and points.
      vtkUnstructuredGrid::SafeDownCast(this->Data)->GetFaceStream(cell, this->Corners);
      if (this->Corners->GetNumberOfIds() == 0) {
        Fail("Cell ", cell, " is a polyhedron without faces.");
      }
      for (vtkIdType *face = this->Corners->begin() + 1; face < this->Corners->end();
           face += 1 + *face) {
        if (*face < 3 || *face >= this->Corners->end() - face) {
          Fail("Cell ", cell, " is a polyhedron with a face of ", *face, " points.");
        }
        this->Renumber(cell, face + 1, face + 1 + *face);
      }
    } else {
      this->Renumber(cell, this->Corners->begin(), this->Corners->end());
    }
    this->Result.Grid->InsertNextCell(type, this->Corners);
    this->Result.CellIds->InsertNextId(cell);
  }

  void Renumber(vtkIdType cell, vtkIdType *first, const vtkIdType *end) {
    for (vtkIdType *id = first; id != end; ++id) {
      RequirePointId(cell, *id, this->PointCount);
      const auto [entry, isNew] = this->NewIds.try_emplace(*id, this->NewIds.size());
      if (isNew) {
        double position[3];
        this->Data->GetPoint(*id, position);
        this->Result.Grid->GetPoints()->InsertNextPoint(position);
        this->Result.PointIds->InsertNextId(*id);
      }
      *id = entry->second;
    }
  }

  CrossedCells &Result;
  vtkDataSet *Data;
  vtkDataArray *Samples;
  int Component;
  const std::vector<double> &Isovalues;
  vtkIdType PointCount;
  const uint8_t *PointFlags;
  const uint8_t *CellFlags;
  vtkNew<vtkIdList> Corners;
  std::unordered_map<vtkIdType, vtkIdType> NewIds;
};

bool IsSheet(const Extent &extent) {
  return (extent.Length(0) > 1) + (extent.Length(1) > 1) + (extent.Length(2) > 1) == 2;
}

} // namespace

CrossedCells::CrossedCells(vtkDataSet *data, const std::vector<vtkIdType> *cells,
                           vtkDataArray *samples, int component,
                           const std::vector<double> &isovalues) {
  vtkNew<vtkPoints> points;
  points->SetDataTypeToDouble();
  this->Grid->SetPoints(points);
  this->Grid->Allocate();
  Collector collector(*this, data, samples, component, isovalues);
  if (cells) {
    for (const vtkIdType cell : *cells) {
      collector.VisitCell(cell);
    }
  } else if (const Extent extent = ExtentOf(data); IsSheet(extent)) {
    collector.VisitFlatGrid(extent);
  } else {
    RequireSoundCells(data);
    for (vtkIdType cell = 0, count = data->GetNumberOfCells(); cell < count; ++cell) {
      collector.VisitCell(cell);
    }
  }
}

} // namespace isoslab_vtk

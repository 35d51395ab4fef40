#include "fallback/VTKOutput.h"

#include "common/Arrays.h"
#include "fallback/Winding.h"
#include "output/MeshOutput.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkIdTypeArray.h>
#include <vtkPointData.h>
#include <vtkTriangleFilter.h>
#include <vtkVariantArray.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace isoslab_vtk {
namespace {

constexpr const char *CellIdsName = "cell ids";
constexpr const char *PointIdsName = "point ids";

void AddIds(vtkAbstractArray *array, const char *name, vtkIdList *ids,
            vtkDataSetAttributes *target) {
  array->SetName(name);
  for (vtkIdType i = 0; i < ids->GetNumberOfIds(); ++i) {
    array->InsertVariantValue(i, ids->GetId(i));
  }
  target->AddArray(array);
}

vtkSmartPointer<vtkIdList> ReadIds(vtkAbstractArray *array, vtkIdList *at) {
  auto ids = vtkSmartPointer<vtkIdList>::New();
  for (vtkIdType i = 0; array && i < at->GetNumberOfIds(); ++i) {
    ids->InsertNextId(array->GetVariantValue(at->GetId(i)).ToTypeInt64());
  }
  return ids;
}

vtkSmartPointer<vtkPolyData> Triangulated(vtkPolyData *raw) {
  if (raw->GetNumberOfPolys() == 0 || raw->GetPolys()->IsHomogeneous() == 3) {
    return raw;
  }
  vtkNew<vtkTriangleFilter> filter;
  filter->SetInputData(raw);
  filter->Update();
  return filter->GetOutput();
}

// Fills `points` and `cells` with the ids in `raw` of what it has kept.
void CopyOwnCells(vtkPolyData *raw, const uint8_t *flags, vtkPolyData *output, vtkIdList *points,
                  vtkIdList *cells) {
  auto *sources = vtkIdTypeArray::SafeDownCast(raw->GetCellData()->GetArray(CellIdsName));
  std::vector<vtkIdType> newIds(raw->GetNumberOfPoints(), -1);
  vtkNew<vtkIdList> corners;
  vtkIdType cell = 0;
  const auto copy = [&](vtkCellArray *all) {
    auto own = vtkSmartPointer<vtkCellArray>::New();
    for (vtkIdType i = 0; i < all->GetNumberOfCells(); ++i, ++cell) {
      if (flags && flags[sources->GetValue(cell)] & ISOSLAB_CELL_DUPLICATE) {
        continue;
      }
      all->GetCellAtId(i, corners);
      for (vtkIdType &id : *corners) {
        if (newIds[id] < 0) {
          newIds[id] = points->InsertNextId(id);
        }
        id = newIds[id];
      }
      own->InsertNextCell(corners);
      cells->InsertNextId(cell);
    }
    return own;
  };
  output->SetVerts(copy(raw->GetVerts()));
  output->SetLines(copy(raw->GetLines()));
  output->SetPolys(copy(raw->GetPolys()));
}

// VTK's interpolated samples are only close to the isovalues.
vtkSmartPointer<vtkDataArray> NearestIsovalues(vtkDataArray *samples, vtkIdList *at,
                                               const std::vector<double> &isovalues, int vtkType) {
  auto scalars = NewArray(vtkType, 1);
  Allocate(scalars, at->GetNumberOfIds());
  for (vtkIdType i = 0; i < at->GetNumberOfIds(); ++i) {
    const double value = samples->GetTuple1(at->GetId(i));
    auto nearest = std::lower_bound(isovalues.begin(), isovalues.end() - 1, value);
    if (nearest != isovalues.begin() && value - nearest[-1] < *nearest - value) {
      --nearest;
    }
    scalars->SetTuple1(i, *nearest);
  }
  return scalars;
}

vtkSmartPointer<vtkDataArray> GatherAs(vtkDataArray *array, vtkIdList *ids, int vtkType) {
  return AsPlain(vtkDataArray::FastDownCast(Gather(array, ids)),
                 vtkType == VTK_DOUBLE ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32);
}

} // namespace

void AddCellIds(vtkIdList *cellIds, vtkDataSetAttributes *target) {
  AddIds(vtkNew<vtkIdTypeArray>(), CellIdsName, cellIds, target);
}

void VTKOutput::AddStandIns(vtkIdList *pointIds, vtkDataSetAttributes *target) const {
  const auto &descriptions = this->PointArrays.GetDescriptions();
  for (size_t i = 0; i < descriptions.size(); ++i) {
    if (!descriptions[i].nearest) {
      const auto standIn = Gather(this->PointArrays.GetSource(i), pointIds);
      standIn->SetName(std::to_string(i).c_str());
      target->AddArray(standIn);
    } else if (!target->HasArray(PointIdsName)) {
      // VTK blends numbers, but of two variants it takes the nearer.
      AddIds(vtkNew<vtkVariantArray>(), PointIdsName, pointIds, target);
    }
  }
}

vtkSmartPointer<vtkPolyData> VTKOutput::Translate(vtkSmartPointer<vtkPolyData> raw) const {
  if (raw->GetNumberOfCells() == 0) {
    return this->Empty();
  }
  auto output = vtkSmartPointer<vtkPolyData>::New();
  raw = Triangulated(raw);
  const auto [normals, gradients] = FaceDownhill(raw);
  vtkNew<vtkIdList> points;
  vtkNew<vtkIdList> cells;
  CopyOwnCells(raw, this->CellFlags, output, points, cells);
  output->SetPoints(vtkNew<vtkPoints>());
  output->GetPoints()->SetData(GatherAs(raw->GetPoints()->GetData(), points, this->PointType));

  vtkPointData *from = raw->GetPointData();
  vtkPointData *to = output->GetPointData();
  const auto nearerPoints = ReadIds(from->GetAbstractArray(PointIdsName), points);
  for (size_t i = 0; i < this->PointArrays.GetDescriptions().size(); ++i) {
    vtkAbstractArray *blended = from->GetAbstractArray(std::to_string(i).c_str());
    this->PointArrays.Attach(
        i, blended ? Gather(blended, points) : Gather(this->PointArrays.GetSource(i), nearerPoints),
        to);
  }
  const auto sourceCells = ReadIds(raw->GetCellData()->GetAbstractArray(CellIdsName), cells);
  for (size_t i = 0; i < this->CellArrays.GetDescriptions().size(); ++i) {
    this->CellArrays.Attach(i, Gather(this->CellArrays.GetSource(i), sourceCells),
                            output->GetCellData());
  }

  if (this->Options.with_scalars) {
    Activate(NearestIsovalues(from->GetArray(SamplesName), points, this->Isovalues,
                              PlainType(this->Contoured)),
             this->Contoured->GetName(), vtkDataSetAttributes::SCALARS, to);
  }
  if (raw->GetNumberOfPolys() == 0 && !this->JoinsTriangles) {
    return output;
  }
  if (this->Options.normals != ISOSLAB_NORMALS_NONE) {
    Activate(GatherAs(normals, points, VTK_FLOAT), "Normals", vtkDataSetAttributes::NORMALS, to);
  }
  if (gradients && this->Options.with_gradients) {
    Activate(GatherAs(gradients, points, VTK_FLOAT), "Gradients", vtkDataSetAttributes::VECTORS,
             to);
  }
  return output;
}

vtkSmartPointer<vtkPolyData> VTKOutput::Empty() const {
  auto output = vtkSmartPointer<vtkPolyData>::New();
  output->SetPoints(vtkNew<vtkPoints>());
  output->GetPoints()->SetDataType(this->PointType);
  this->PointArrays.MoveTo(output->GetPointData(), nullptr, 0);
  this->CellArrays.MoveTo(output->GetCellData(), nullptr, 0);
  if (this->Options.with_scalars) {
    Activate(NewArray(PlainType(this->Contoured), 1), this->Contoured->GetName(),
             vtkDataSetAttributes::SCALARS, output->GetPointData());
  }
  return output;
}

} // namespace isoslab_vtk

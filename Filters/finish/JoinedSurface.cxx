#include "finish/JoinedSurface.h"

#include "common/Arrays.h"
#include "common/Failure.h"

#include <isoslab_patches.h>

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkTriangleFilter.h>

#include <algorithm>
#include <numeric>

namespace isoslab_vtk {
namespace {

void RequireOwnPoints(vtkCellArray *cells, vtkIdType pointCount) {
  if (!cells->IsValid()) {
    Fail("The mesh is damaged: its cells' offsets do not fit their list of points.");
  }
  if (cells->GetNumberOfConnectivityIds() > 0) {
    const double *range = cells->GetConnectivityArray()->GetRange();
    if (range[0] < 0 || range[1] >= static_cast<double>(pointCount)) {
      Fail("The mesh is damaged: a cell names point ",
           static_cast<int64_t>(range[range[0] < 0 ? 0 : 1]), ", and there are ", pointCount, ".");
    }
  }
}

void RequireRoom(int64_t count) {
  if (count > ISOSLAB_MAX_FINISHED_ELEMENTS) {
    Fail("The mesh has more than ", ISOSLAB_MAX_FINISHED_ELEMENTS, " points or triangles.");
  }
}

vtkSmartPointer<vtkPolyData> Triangulated(vtkPolyData *surface) {
  auto copy = vtkSmartPointer<vtkPolyData>::New();
  copy->ShallowCopy(surface);
  if (surface->GetNumberOfPolys() == surface->GetNumberOfCells() &&
      surface->GetPolys()->IsHomogeneous() == 3) {
    return copy;
  }
  vtkNew<vtkTriangleFilter> filter;
  filter->PassVertsOff();
  filter->PassLinesOff();
  filter->SetInputData(copy);
  filter->Update();
  return filter->GetOutput();
}

vtkDataArray *PatchesOf(vtkPolyData *surface) {
  vtkDataArray *patches = surface->GetCellData()->GetArray("Patch");
  const bool isOurs = patches && patches->GetDataType() == VTK_UNSIGNED_CHAR &&
                      patches->GetNumberOfValues() == surface->GetNumberOfCells() &&
                      patches->GetRange()[1] < ISOSLAB_PATCH_COUNT;
  return isOurs ? patches : nullptr;
}

template <typename Value>
void Append(vtkDataArray *array, isoslab_type type, std::vector<Value> &to) {
  const auto plain = AsPlain(array, type);
  const auto *values = static_cast<const Value *>(plain->GetVoidPointer(0));
  to.insert(to.end(), values, values + plain->GetNumberOfValues());
}

} // namespace

void JoinedSurface::Add(vtkPolyData *surface) {
  if (surface->GetNumberOfPolys() + surface->GetNumberOfStrips() == 0) {
    return;
  }
  RequireOwnPoints(surface->GetPolys(), surface->GetNumberOfPoints());
  RequireOwnPoints(surface->GetStrips(), surface->GetNumberOfPoints());
  for (int i = 0; i < surface->GetPointData()->GetNumberOfArrays(); ++i) {
    RequireTuples(surface->GetPointData()->GetAbstractArray(i), surface->GetNumberOfPoints());
  }
  for (int i = 0; i < surface->GetCellData()->GetNumberOfArrays(); ++i) {
    RequireTuples(surface->GetCellData()->GetAbstractArray(i), surface->GetNumberOfCells());
  }
  SurfacePart &part = this->Parts.emplace_back(
      SurfacePart{surface, Triangulated(surface), static_cast<int64_t>(this->Points.size() / 3),
                  static_cast<int64_t>(this->Cells.size()), 0});
  RequireRoom(part.FirstPoint + surface->GetNumberOfPoints());
  vtkDataArray *positions = surface->GetPoints()->GetData();
  Append(positions, ISOSLAB_FLOAT64, this->Points);
  this->AddTriangles(part.Source, part.FirstPoint);
  part.TriangleCount = static_cast<int64_t>(this->Cells.size()) - part.FirstTriangle;
  this->HasDoubles |= PositionType(positions) == ISOSLAB_FLOAT64;
  this->HasNormals |= surface->GetPointData()->GetNormals() != nullptr;
  this->DropsCells |= surface->GetNumberOfVerts() + surface->GetNumberOfLines() > 0;
}

void JoinedSurface::AddTriangles(vtkPolyData *source, int64_t firstPoint) {
  const vtkIdType count = source->GetNumberOfPolys();
  if (count == 0) {
    return;
  }
  const auto corners = AsPlain(source->GetPolys()->GetConnectivityArray(), ISOSLAB_INT32);
  const auto *ids = static_cast<const int32_t *>(corners->GetVoidPointer(0));
  const uint8_t *ghosts = BytesOrNull(GhostArray(source->GetCellData(), count));
  const uint8_t *patches = BytesOrNull(PatchesOf(source));
  this->HasPatches |= patches != nullptr;
  for (vtkIdType cell = 0; cell < count; ++cell) {
    if (ghosts && ghosts[cell] & (ISOSLAB_CELL_DUPLICATE | ISOSLAB_CELL_HIDDEN)) {
      continue;
    }
    for (int corner = 0; corner < 3; ++corner) {
      this->Triangles.push_back(static_cast<int32_t>(firstPoint + ids[3 * cell + corner]));
    }
    this->Cells.push_back(cell);
    this->Patches.push_back(patches ? patches[cell] : 0);
  }
  this->Groups.resize(this->Cells.size(), static_cast<uint32_t>(this->Parts.size() - 1));
}

void JoinedSurface::Gather(const Ranks &ranks) {
  enum { POINTS, TRIANGLES, PARTS, KINDS };
  const int64_t own[KINDS] = {static_cast<int64_t>(this->Points.size() / 3),
                              static_cast<int64_t>(this->Cells.size()),
                              static_cast<int64_t>(this->Parts.size())};
  std::vector<int64_t> counts(KINDS * ranks.GetCount());
  std::copy_n(own, KINDS, &counts[KINDS * ranks.GetIndex()]);
  ranks.Sum(counts.data(), counts.size());
  int64_t before[KINDS] = {}, totals[KINDS] = {};
  for (size_t i = 0; i < counts.size(); ++i) {
    totals[i % KINDS] += counts[i];
    before[i % KINDS] += static_cast<int>(i / KINDS) < ranks.GetIndex() ? counts[i] : 0;
  }
  RequireRoom(std::max(totals[POINTS], totals[TRIANGLES]));
  for (bool *flag : {&this->HasDoubles, &this->HasNormals, &this->HasPatches}) {
    *flag = ranks.FirstWith(*flag) < ranks.GetCount();
  }
  this->PartCount = totals[PARTS];
  this->FirstTriangle = before[TRIANGLES];
  for (SurfacePart &part : this->Parts) {
    part.FirstPoint += before[POINTS];
    part.FirstTriangle += before[TRIANGLES];
  }
  for (size_t i = 0; i < this->Groups.size() && ranks.GetIndex() > 0; ++i) {
    this->Groups[i] += static_cast<uint32_t>(before[PARTS]);
    for (size_t corner = 3 * i; corner < 3 * i + 3; ++corner) {
      this->Triangles[corner] += static_cast<int32_t>(before[POINTS]);
    }
  }
  ranks.GatherToFirst(this->Points);
  ranks.GatherToFirst(this->Triangles);
  ranks.GatherToFirst(this->Patches);
  ranks.GatherToFirst(this->Groups);
}

isoslab_triangle_mesh JoinedSurface::Describe() {
  isoslab_triangle_mesh mesh = isoslab_triangle_mesh_defaults();
  mesh.point_count = this->Points.size() / 3;
  mesh.triangle_count = this->Groups.size();
  if (!this->HasDoubles) {
    this->NarrowPoints.assign(this->Points.begin(), this->Points.end());
  }
  mesh.points =
      this->HasDoubles ? static_cast<void *>(this->Points.data()) : this->NarrowPoints.data();
  mesh.point_type = this->HasDoubles ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32;
  mesh.triangles = this->Triangles.data();
  mesh.patches = this->HasPatches ? this->Patches.data() : nullptr;
  mesh.groups = this->PartCount > 1 ? this->Groups.data() : nullptr;

  this->Numbers.resize(std::max(mesh.point_count, mesh.triangle_count) + 1);
  std::iota(this->Numbers.begin(), this->Numbers.end(), 0);
  for (isoslab_array &array : this->NumberArrays) {
    array = isoslab_array_defaults();
    array.data = this->Numbers.data();
    array.type = ISOSLAB_INT32;
  }
  this->NumberArrays[0].tuple_count = mesh.point_count;
  this->NumberArrays[1].tuple_count = mesh.triangle_count;
  mesh.point_arrays = &this->NumberArrays[0];
  mesh.cell_arrays = &this->NumberArrays[1];
  mesh.point_array_count = mesh.cell_array_count = 1;
  return mesh;
}

} // namespace isoslab_vtk

#include "DrawnMesh.h"

#include "common/Arrays.h"
#include "vtkIsoslabArrayHandle.h"
#include "vtkIsoslabMapper.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <algorithm>

namespace isoslab_vtk {
namespace {

bool AreAllTriangles(vtkPolyData *data) {
  vtkCellArray *polygons = data->GetPolys();
  if (polygons->GetNumberOfCells() != data->GetNumberOfCells() ||
      polygons->GetNumberOfConnectivityIds() != 3 * polygons->GetNumberOfCells()) {
    return false;
  }
  // Only the arrays of a contour share a handle, which spares a pass over its offsets.
  return HandleOf(polygons->GetConnectivityArray()) == HandleOf(data->GetPoints()->GetData()) ||
         polygons->IsHomogeneous() == 3;
}

// Null unless it has a direction for each of `count` elements.
vtkDataArray *Normals(vtkDataSetAttributes *data, vtkIdType count) {
  vtkDataArray *normals = data->GetNormals();
  const bool fits =
      normals && normals->GetNumberOfComponents() == 3 && normals->GetNumberOfTuples() >= count;
  return fits ? normals : nullptr;
}

} // namespace

DrawnMesh::DrawnMesh(vtkPolyData *data, std::shared_ptr<const Handles> earlier)
    : Data(data), Time(TimeOf(data)), Earlier(std::move(earlier)),
      OnlyTriangles(AreAllTriangles(data)) {}

vtkMTimeType DrawnMesh::TimeOf(vtkPolyData *data) {
  return std::max({data->GetMTime(), data->GetMeshMTime(),
                   data->GetPolys()->GetConnectivityArray()->GetMTime()});
}

Handles DrawnMesh::GetHandles() const {
  Handles handles;
  for (const auto &entry : this->Arrays) {
    handles.insert(entry.second.Original);
  }
  return handles;
}

const DrawnMesh::Named &DrawnMesh::Name(vtkDataArray *array, isoslab_type type) {
  const auto known = this->Arrays.find({array, type});
  if (known != this->Arrays.end()) {
    return known->second;
  }
  Named named{AsPlain(array, type), HandleOf(array), 0};
  // Users edit arrays through NumPy and mark only the dataset, so an array that comes again in a
  // changed dataset may have other contents.
  const bool isAsNamed = named.Array == array && !this->Earlier->count(named.Original);
  named.Handle = isAsNamed ? named.Original : isoslab_new_handle();
  return this->Arrays[{array, type}] = named;
}

isoslab_drawn_mesh DrawnMesh::Describe(const Paint &paint, vtkIsoslabMapper &mapper, bool isFlat) {
  const auto give = [this](vtkDataArray *array, isoslab_type type, isoslab_handle &handle) {
    const Named &named = this->Name(array, type);
    handle = named.Handle;
    return static_cast<const void *>(BytesOrNull(named.Array));
  };
  isoslab_drawn_mesh mesh = isoslab_drawn_mesh_defaults();
  mesh.point_count = this->Data->GetNumberOfPoints();
  mesh.triangle_count = this->Data->GetNumberOfCells();

  vtkDataArray *points = this->Data->GetPoints()->GetData();
  mesh.point_type = PositionType(points);
  mesh.points = give(points, mesh.point_type, mesh.points_handle);
  vtkDataArray *triangles = this->Data->GetPolys()->GetConnectivityArray();
  mesh.index_type = CoreType(triangles) == ISOSLAB_INT32 ? ISOSLAB_INT32 : ISOSLAB_INT64;
  mesh.triangles = give(triangles, mesh.index_type, mesh.triangles_handle);

  vtkDataArray *normals = isFlat ? nullptr : Normals(this->Data->GetPointData(), mesh.point_count);
  if (!normals) {
    normals = Normals(this->Data->GetCellData(), mesh.triangle_count);
    mesh.has_cell_normals = normals != nullptr;
  }
  if (normals) {
    mesh.normals = static_cast<const float *>(give(normals, ISOSLAB_FLOAT32, mesh.normals_handle));
  }

  if (!paint.Scalars) {
    return mesh;
  }
  if (!this->Painted.Array || this->PaintTime < mapper.GetMTime()) {
    this->Painted = ValuesOf(paint, mapper);
    this->PaintTime.Modified();
  }
  vtkDataArray *values = this->Painted.Array;
  mesh.value_type = CoreType(values);
  if (values == paint.Scalars) {
    mesh.values = give(values, mesh.value_type, mesh.values_handle);
  } else {
    mesh.values = BytesOrNull(values);
    mesh.values_handle = HandleOf(values);
  }
  mesh.has_cell_values = paint.IsOnCells;
  mesh.component_count = values->GetNumberOfComponents();
  mesh.component = this->Painted.Component;
  mesh.value_rule = this->Painted.Rule;
  return mesh;
}

bool DrawnMeshes::Update(const std::vector<Leaf> &leaves) {
  std::map<vtkPolyData *, DrawnMesh> kept;
  for (const Leaf &leaf : leaves) {
    const auto known = this->All.find(leaf.Data);
    if (known != this->All.end() && known->second.GetTime() == DrawnMesh::TimeOf(leaf.Data)) {
      kept.insert(this->All.extract(known));
    }
  }
  Handles earlier;
  for (const auto &entry : this->All) {
    earlier.merge(entry.second.GetHandles());
  }
  bool hasChanged = !this->All.empty();
  this->All = std::move(kept);

  const auto shared = std::make_shared<const Handles>(std::move(earlier));
  for (const Leaf &leaf : leaves) {
    hasChanged |= this->All.try_emplace(leaf.Data, leaf.Data, shared).second;
  }
  return hasChanged;
}

void DrawnMeshes::ReleaseOpenGL() {
  for (auto &entry : this->All) {
    entry.second.OpenGL = nullptr;
  }
}

} // namespace isoslab_vtk

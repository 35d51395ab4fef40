#include "finish/FinishSurfaces.h"

#include "common/Arrays.h"
#include "contour/ContourRun.h"
#include "contour/Leaves.h"
#include "finish/JoinedSurface.h"
#include "output/MeshOutput.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkIdList.h>
#include <vtkInformation.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkTypeInt32Array.h>

#include <algorithm>
#include <array>
#include <map>

namespace isoslab_vtk {
namespace {

using Position = std::array<double, 3>;

// The core's mesh as plain data, which can travel between ranks.
struct FinishedPoint {
  Position Place, SourcePlace;
  float Normal[3];
  int32_t Source;
};

struct FinishedTriangle {
  int32_t Corners[3], Source;
  uint8_t Patch;
};

struct Finished {
  std::vector<FinishedPoint> Points;
  std::vector<FinishedTriangle> Triangles; // in the order of their sources
};

template <typename Value> const Value &At(const void *values, size_t index) {
  return static_cast<const Value *>(values)[index];
}

Finished Flatten(const isoslab_mesh &mesh, const JoinedSurface &joined) {
  Finished flat{std::vector<FinishedPoint>(mesh.point_count),
                std::vector<FinishedTriangle>(mesh.triangle_count)};
  for (size_t i = 0; i < 3 * mesh.point_count; ++i) {
    FinishedPoint &point = flat.Points[i / 3];
    point.Source = At<int32_t>(mesh.point_arrays[0], i / 3);
    point.SourcePlace[i % 3] = joined.GetPosition(point.Source)[i % 3];
    point.Place[i % 3] =
        mesh.point_type == ISOSLAB_FLOAT64 ? At<double>(mesh.points, i) : At<float>(mesh.points, i);
    point.Normal[i % 3] = mesh.normals ? mesh.normals[i] : 0;
  }
  for (size_t i = 0; i < 3 * mesh.triangle_count; ++i) {
    FinishedTriangle &triangle = flat.Triangles[i / 3];
    triangle.Source = At<int32_t>(mesh.cell_arrays[0], i / 3);
    triangle.Patch = mesh.cell_array_count > 1 ? At<uint8_t>(mesh.cell_arrays[1], i / 3) : 0;
    triangle.Corners[i % 3] = mesh.index_type == ISOSLAB_INT64
                                  ? static_cast<int32_t>(At<int64_t>(mesh.triangles, i))
                                  : At<int32_t>(mesh.triangles, i);
  }
  return flat;
}

template <typename Value> void Broadcast(const Ranks &ranks, std::vector<Value> &values) {
  size_t count = values.size();
  ranks.Broadcast(&count, sizeof count, 0);
  ranks.Agree([&] { values.resize(count); });
  ranks.Broadcast(values.data(), count * sizeof(Value), 0);
}

// Ghosts are gone, and normals no longer fit.
void Carry(vtkDataSetAttributes *from, vtkIdList *ids, vtkDataSetAttributes *to) {
  for (int i = 0; i < from->GetNumberOfArrays(); ++i) {
    vtkAbstractArray *array = from->GetAbstractArray(i);
    if (array == from->GetNormals() ||
        array == from->GetAbstractArray(vtkDataSetAttributes::GhostArrayName())) {
      continue;
    }
    const auto kept = Gather(array, ids);
    kept->SetName(array->GetName());
    kept->CopyComponentNames(array);
    const int place = to->AddArray(kept);
    for (int role = 0; role < vtkDataSetAttributes::NUM_ATTRIBUTES; ++role) {
      if (from->GetAbstractAttribute(role) == array) {
        to->SetActiveAttribute(place, role);
      }
    }
  }
}

// A point on a seam may have been welded to that of another part, and is then found by its place.
void FindSourcePoints(const SurfacePart &part, const Finished &finished,
                      const std::vector<int32_t> &used, vtkIdList *sources) {
  const vtkIdType count = part.Source->GetNumberOfPoints();
  std::map<Position, vtkIdType> foreign;
  sources->SetNumberOfIds(static_cast<vtkIdType>(used.size()));
  for (size_t i = 0; i < used.size(); ++i) {
    const FinishedPoint &point = finished.Points[used[i]];
    const int64_t id = point.Source - part.FirstPoint;
    if (id >= 0 && id < count) {
      sources->SetId(static_cast<vtkIdType>(i), id);
    } else {
      foreign.emplace(point.SourcePlace, -1);
    }
  }
  for (vtkIdType id = 0; id < count && !foreign.empty(); ++id) {
    Position place;
    part.Source->GetPoint(id, place.data());
    if (const auto found = foreign.find(place); found != foreign.end() && found->second < 0) {
      found->second = id;
    }
  }
  for (size_t i = 0; i < used.size() && !foreign.empty(); ++i) {
    const FinishedPoint &point = finished.Points[used[i]];
    if (const int64_t id = point.Source - part.FirstPoint; id < 0 || id >= count) {
      if (foreign.at(point.SourcePlace) < 0) {
        Fail("Simplifying has moved a corner from one block or piece into another.");
      }
      sources->SetId(static_cast<vtkIdType>(i), foreign.at(point.SourcePlace));
    }
  }
}

void FillPoints(const Finished &finished, const std::vector<int32_t> &used,
                const SurfacePart &part) {
  const auto count = static_cast<vtkIdType>(used.size());
  vtkNew<vtkPoints> points;
  points->SetData(
      NamedArray("Points", VTKType(PositionType(part.Source->GetPoints()->GetData())), count, 3));
  for (vtkIdType i = 0; i < count; ++i) {
    points->SetPoint(i, finished.Points[used[i]].Place.data());
  }
  part.Output->SetPoints(points);
  vtkNew<vtkIdList> sources;
  FindSourcePoints(part, finished, used, sources);
  Carry(part.Source->GetPointData(), sources, part.Output->GetPointData());
  if (vtkDataArray *old = part.Source->GetPointData()->GetNormals()) {
    const auto normals = NamedArray("", VTK_FLOAT, count, 3);
    for (vtkIdType i = 0; i < count; ++i) {
      normals->SetTuple(i, finished.Points[used[i]].Normal);
    }
    Activate(normals, old->GetName(), vtkDataSetAttributes::NORMALS, part.Output->GetPointData());
  }
}

// `newIds` has -1 for each finished point, before and after.
void FillPart(const Finished &finished, const JoinedSurface &joined, const SurfacePart &part,
              bool withPatches, std::vector<int32_t> &newIds) {
  const auto from = [&](int64_t source) {
    return std::partition_point(finished.Triangles.begin(), finished.Triangles.end(),
                                [=](const FinishedTriangle &each) { return each.Source < source; });
  };
  const auto begin = from(part.FirstTriangle);
  const vtkIdType count = from(part.FirstTriangle + part.TriangleCount) - begin;
  std::vector<int32_t> used;
  vtkNew<vtkTypeInt32Array> corners;
  Allocate(corners, 3 * count);
  vtkNew<vtkIdList> sources;
  sources->SetNumberOfIds(count);
  const auto patches = NamedArray("Patch", VTK_UNSIGNED_CHAR, withPatches ? count : 0);
  for (vtkIdType i = 0; i < count; ++i) {
    sources->SetId(i, joined.GetCell(begin[i].Source));
    for (int corner = 0; corner < 3; ++corner) {
      int32_t &id = newIds[begin[i].Corners[corner]];
      if (id < 0) {
        id = static_cast<int32_t>(used.size());
        used.push_back(begin[i].Corners[corner]);
      }
      corners->SetValue(3 * i + corner, id);
    }
    if (withPatches) {
      patches->SetTuple1(i, begin[i].Patch);
    }
  }
  for (const int32_t point : used) {
    newIds[point] = -1;
  }

  vtkNew<vtkFieldData> fields;
  fields->ShallowCopy(part.Output->GetFieldData());
  part.Output->Initialize();
  part.Output->SetFieldData(fields);
  vtkNew<vtkCellArray> cells;
  cells->SetData(3, corners.Get());
  part.Output->SetPolys(cells);
  FillPoints(finished, used, part);
  Carry(part.Source->GetCellData(), sources, part.Output->GetCellData());
  if (withPatches) {
    AddPatches(patches, part.Output);
  }
}

void AddSurfaces(vtkDataObject *data, JoinedSurface &joined) {
  if (auto *blocks = vtkCompositeDataSet::SafeDownCast(data)) {
    ForEachLeaf(blocks, [&](vtkCompositeDataIterator *leaf) {
      AddSurfaces(leaf->GetCurrentDataObject(), joined);
    });
  } else if (auto *surface = vtkPolyData::SafeDownCast(data)) {
    joined.Add(surface);
  } else if (data->GetNumberOfElements(vtkDataObject::CELL) > 0) {
    Fail("A block is a ", data->GetClassName(), ", not a surface. Apply Extract Surface first.");
  }
}

} // namespace

RunReport FinishSurfaces(isoslab_context *context, isoslab_finish_options options,
                         const Ranks &ranks, vtkDataObject *data) {
  JoinedSurface joined;
  ranks.Agree([&] { AddSurfaces(data, joined); });
  joined.Gather(ranks);
  Finished finished;
  RunReport report;
  bool isCancelled = false;
  ranks.Agree([&] {
    if (ranks.GetIndex() > 0) {
      return;
    }
    const isoslab_triangle_mesh mesh = joined.Describe();
    isoslab_apply_default_tolerance(&mesh, &options);
    options.with_normals = joined.HasNormals;
    isoslab_mesh *made = nullptr;
    const isoslab_status status = isoslab_finish_mesh(context, &mesh, &options, &made);
    const Mesh result(made);
    isCancelled = status == ISOSLAB_CANCELLED;
    if (!isCancelled) {
      Check(context, status);
      finished = Flatten(*result, joined);
      report = RunReport::OfLastCall(context);
    }
  });
  if (ranks.FirstWith(isCancelled) < ranks.GetCount()) {
    throw Cancelled();
  }
  ranks.Broadcast(&report.Finishing, sizeof report.Finishing, 0);
  Broadcast(ranks, finished.Points);
  Broadcast(ranks, finished.Triangles);

  std::vector<int32_t> newIds(finished.Points.size(), -1);
  for (const SurfacePart &part : joined.GetParts()) {
    FillPart(finished, joined, part, options.with_patches, newIds);
  }
  if (joined.DropsCells && report.Warning.empty()) {
    report.Warning = "The vertices and lines beside the polygons are left out.";
  }
  return report;
}

void EmptyLeaves(vtkDataObject *output) {
  if (auto *blocks = vtkCompositeDataSet::SafeDownCast(output)) {
    ForEachLeaf(blocks,
                [](vtkCompositeDataIterator *leaf) { leaf->GetCurrentDataObject()->Initialize(); });
  } else {
    output->Initialize();
  }
}

void RequireWholeSurface(vtkInformation *outInfo) {
  if (outInfo->Get(vtkStreamingDemandDrivenPipeline::UPDATE_NUMBER_OF_PIECES()) > 1 &&
      Ranks(outInfo).GetCount() == 1) {
    Fail("Smoothing and simplifying need the whole surface, but this is one piece of it, and no "
         "other MPI rank has the rest.");
  }
}

} // namespace isoslab_vtk

#include "output/MeshOutput.h"

#include "common/Arrays.h"
#include "output/Ranges.h"
#include "vtkIsoslabArrayHandle.h"

#include <isoslab_draw.h>
#include <isoslab_patches.h>

#include <vtkAppendPolyData.h>
#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkStringArray.h>
#include <vtkTypeInt32Array.h>
#include <vtkTypeInt64Array.h>

#include <utility>

namespace isoslab_vtk {
namespace {

// vtkCellArray keeps arrays of exactly its own two classes as they are.
template <typename IndexArray> void MoveTriangles(isoslab_mesh &mesh, vtkCellArray *cells) {
  vtkNew<IndexArray> connectivity;
  Adopt(connectivity, std::exchange(mesh.triangles, nullptr), 3 * mesh.triangle_count);
  if (!mesh.offsets) {
    cells->SetData(3, connectivity.Get());
    return;
  }
  vtkNew<IndexArray> offsets;
  Adopt(offsets, std::exchange(mesh.offsets, nullptr), mesh.triangle_count + 1);
  cells->SetData(offsets.Get(), connectivity.Get());
}

vtkSmartPointer<vtkDataArray> TakeLabels(isoslab_mesh &mesh, int sampleType) {
  if (!mesh.wide_labels) {
    auto labels = NewArray(VTK_TYPE_INT32, 1);
    Adopt(labels, std::exchange(mesh.labels, nullptr), mesh.triangle_count);
    return labels;
  }
  const bool isUnsigned = CoreType(NewArray(sampleType, 1)) == ISOSLAB_UINT64;
  auto labels = NewArray(isUnsigned ? VTK_TYPE_UINT64 : VTK_TYPE_INT64, 1);
  Adopt(labels, std::exchange(mesh.wide_labels, nullptr), mesh.triangle_count);
  return labels;
}

} // namespace

void MoveMesh(isoslab_mesh &mesh, const isoslab_contour_options &options,
              const ScalarsLabel &scalars, vtkPolyData *output) {
  const auto take = [&mesh](auto *&buffer, int vtkType, int componentCount) {
    auto array = NewArray(vtkType, componentCount);
    Adopt(array, std::exchange(buffer, nullptr), mesh.point_count);
    return array;
  };

  vtkNew<vtkPoints> points;
  points->SetData(take(mesh.points, VTKType(mesh.point_type), 3));
  points->GetData()->SetName("Points");
  output->SetPoints(points);

  if (mesh.triangle_count > 0) {
    vtkNew<vtkCellArray> cells;
    if (mesh.index_type == ISOSLAB_INT32) {
      MoveTriangles<vtkTypeInt32Array>(mesh, cells);
    } else {
      MoveTriangles<vtkTypeInt64Array>(mesh, cells);
    }
    output->SetPolys(cells);
  }

  if (options.with_patches) {
    const auto patches = NewArray(VTK_UNSIGNED_CHAR, 1);
    if (mesh.triangle_count > 0) {
      Adopt(patches, std::exchange(mesh.cell_arrays[mesh.cell_array_count - 1], nullptr),
            mesh.triangle_count);
    }
    AddPatches(patches, output);
  }
  if (options.by_label) {
    Activate(TakeLabels(mesh, scalars.VTKType), "Label", vtkDataSetAttributes::SCALARS,
             output->GetCellData());
  }
  vtkPointData *data = output->GetPointData();
  if (options.with_scalars) {
    Activate(take(mesh.scalars, scalars.VTKType, 1), scalars.Name, vtkDataSetAttributes::SCALARS,
             data);
  }
  if (options.normals != ISOSLAB_NORMALS_NONE) {
    Activate(take(mesh.normals, VTK_FLOAT, 3), "Normals", vtkDataSetAttributes::NORMALS, data);
  }
  if (options.with_gradients) {
    Activate(take(mesh.gradients, VTK_FLOAT, 3), "Gradients", vtkDataSetAttributes::VECTORS, data);
  }
  CacheRanges(mesh, output);
  const isoslab_handle handle = isoslab_mesh_handle(&mesh);
  SetHandle(points->GetData(), handle);
  if (options.normals != ISOSLAB_NORMALS_NONE) {
    SetHandle(data->GetNormals(), handle);
  }
  if (mesh.triangle_count > 0) {
    SetHandle(output->GetPolys()->GetConnectivityArray(), handle);
  }
}

void AddPatches(vtkDataArray *patches, vtkPolyData *output) {
  Activate(patches, "Patch", vtkDataSetAttributes::SCALARS, output->GetCellData());
  vtkNew<vtkStringArray> names;
  names->SetName("PatchNames");
  for (int patch = 0; patch < ISOSLAB_PATCH_COUNT; ++patch) {
    names->InsertNextValue(isoslab_patch_names()[patch]);
  }
  output->GetFieldData()->AddArray(names);
}

void Activate(vtkDataArray *array, const char *name, int role, vtkDataSetAttributes *data) {
  array->SetName(name);
  data->SetActiveAttribute(data->AddArray(array), role);
}

void Append(vtkPolyData *surface, vtkPolyData *output) {
  if (surface->GetNumberOfCells() == 0 && output->GetPoints()) {
    return;
  }
  vtkSmartPointer<vtkPolyData> joined = surface;
  if (output->GetNumberOfCells() > 0) {
    vtkNew<vtkPolyData> first;
    first->ShallowCopy(output);
    vtkNew<vtkAppendPolyData> filter;
    filter->AddInputData(first);
    filter->AddInputData(surface);
    filter->Update();
    joined = filter->GetOutput();
  }
  // Not ShallowCopy(), which would replace the field data.
  output->CopyStructure(joined);
  output->GetPointData()->ShallowCopy(joined->GetPointData());
  output->GetCellData()->ShallowCopy(joined->GetCellData());
}

} // namespace isoslab_vtk

#include "fallback/Seam.h"

#include "common/Arrays.h"
#include "output/MeshOutput.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkIdList.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <vector>

namespace isoslab_vtk {
namespace {

// For each point, the one that it becomes.
std::vector<int64_t> FindPartners(vtkPolyData *joined, vtkIdType ownCount) {
  const isoslab_type type = PositionType(joined->GetPoints()->GetData());
  const auto points = AsPlain(joined->GetPoints()->GetData(), type);
  const auto corners = AsPlain(joined->GetPolys()->GetConnectivityArray(), ISOSLAB_INT64);
  vtkDataArray *normals = joined->GetPointData()->GetNormals();
  const bool blendsNormals = normals && IsPlain(normals) && normals->GetDataType() == VTK_FLOAT;
  std::vector<int64_t> merged(joined->GetNumberOfPoints());
  if (isoslab_weld_seam(points->GetVoidPointer(0), type, merged.size(), ownCount,
                        static_cast<const int64_t *>(corners->GetVoidPointer(0)),
                        corners->GetNumberOfValues() / 3,
                        blendsNormals ? static_cast<float *>(normals->GetVoidPointer(0)) : nullptr,
                        merged.data()) != ISOSLAB_OK) {
    throw std::bad_alloc(); // the ids are sound
  }
  return merged;
}

void KeepTuples(vtkDataSetAttributes *data, vtkIdList *ids) {
  const auto all = vtkSmartPointer<vtkDataSetAttributes>::Take(data->NewInstance());
  all->ShallowCopy(data);
  data->CopyAllOn();
  data->CopyAllocate(all, ids->GetNumberOfIds());
  data->CopyData(all, ids);
}

void Merge(std::vector<int64_t> newIds, vtkPolyData *joined) {
  vtkNew<vtkIdList> points;
  for (vtkIdType point = 0; point < joined->GetNumberOfPoints(); ++point) {
    newIds[point] = newIds[point] == point ? points->InsertNextId(point) : newIds[newIds[point]];
  }
  if (points->GetNumberOfIds() == joined->GetNumberOfPoints()) {
    return;
  }
  vtkNew<vtkIdList> cells;
  vtkNew<vtkIdList> corners;
  vtkIdType cell = 0;
  // Leaves out the cells that have come to repeat a point.
  const auto renumber = [&](vtkCellArray *all) {
    auto kept = vtkSmartPointer<vtkCellArray>::New();
    kept->AllocateCopy(all);
    for (vtkIdType i = 0; i < all->GetNumberOfCells(); ++i, ++cell) {
      all->GetCellAtId(i, corners);
      bool repeatsPoint = false;
      for (vtkIdType &id : *corners) {
        id = newIds[id];
        repeatsPoint |= std::find(corners->begin(), &id, id) != &id;
      }
      if (!repeatsPoint) {
        kept->InsertNextCell(corners);
        cells->InsertNextId(cell);
      }
    }
    return kept;
  };
  vtkNew<vtkPolyData> welded;
  welded->SetVerts(renumber(joined->GetVerts()));
  welded->SetLines(renumber(joined->GetLines()));
  welded->SetPolys(renumber(joined->GetPolys()));
  welded->SetPoints(vtkNew<vtkPoints>());
  welded->GetPoints()->SetData(
      vtkDataArray::FastDownCast(Gather(joined->GetPoints()->GetData(), points)));
  joined->CopyStructure(welded);
  KeepTuples(joined->GetPointData(), points);
  KeepTuples(joined->GetCellData(), cells);
}

} // namespace

void AppendWelded(vtkPolyData *surface, vtkPolyData *output) {
  const vtkIdType ownCount = output->GetNumberOfPolys() > 0 ? output->GetNumberOfPoints() : 0;
  Append(surface, output);
  if (ownCount > 0 && output->GetNumberOfPoints() > ownCount) {
    Merge(FindPartners(output, ownCount), output);
  }
}

} // namespace isoslab_vtk

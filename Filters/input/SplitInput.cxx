#include "input/SplitInput.h"

#include "common/Arrays.h"
#include "input/StructuredInput.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPolyData.h>
#include <vtkTriangleFilter.h>

namespace isoslab_vtk {
namespace {

// A cell that another piece also has would count twice in the winding number.
std::vector<double> CornersOf(vtkPolyData *piece) {
  vtkNew<vtkPolyData> surface;
  surface->CopyStructure(piece);
  if (vtkDataArray *flags = GhostArray(piece->GetCellData(), piece->GetNumberOfCells())) {
    surface->GetCellData()->AddArray(flags);
  }
  for (vtkCellArray *cells : {piece->GetPolys(), piece->GetStrips()}) {
    const double *ids = cells->GetConnectivityArray()->GetRange();
    if (cells->GetNumberOfConnectivityIds() > 0 &&
        (ids[0] < 0 || ids[1] >= static_cast<double>(piece->GetNumberOfPoints()))) {
      Fail("A cell of the surface names a point that it does not have.");
    }
  }
  if (piece->GetNumberOfCells() != piece->GetNumberOfPolys() ||
      piece->GetPolys()->IsHomogeneous() != 3) {
    vtkNew<vtkTriangleFilter> triangulate;
    triangulate->PassVertsOff();
    triangulate->PassLinesOff();
    triangulate->SetInputData(surface);
    triangulate->Update();
    surface->ShallowCopy(triangulate->GetOutput());
  }
  const vtkIdType count = surface->GetNumberOfPolys();
  const uint8_t *flags = BytesOrNull(GhostArray(surface->GetCellData(), count));
  std::vector<double> corners;
  corners.reserve(9 * count);
  vtkNew<vtkIdList> ids;
  for (vtkIdType cell = 0; cell < count; ++cell) {
    if (flags && (flags[cell] & (ISOSLAB_CELL_DUPLICATE | ISOSLAB_CELL_HIDDEN))) {
      continue;
    }
    surface->GetPolys()->GetCellAtId(cell, ids);
    for (const vtkIdType id : *ids) {
      corners.resize(corners.size() + 3);
      surface->GetPoint(id, &corners[corners.size() - 3]);
    }
  }
  return corners;
}

std::vector<double> PointsOf(vtkPolyData *piece) {
  if (piece->GetNumberOfLines() > 0) {
    Fail("The input has lines but no surface. Distances are measured from polygons or points.");
  }
  std::vector<double> points(3 * piece->GetNumberOfPoints());
  for (vtkIdType id = 0; id < piece->GetNumberOfPoints(); ++id) {
    piece->GetPoint(id, &points[3 * id]);
  }
  return points;
}

} // namespace

isoslab_volume SharedGrid(const Ranks &ranks, vtkImageData *image, const Extent &whole) {
  const int first = ranks.FirstWith(!ExtentOf(image).IsEmpty());
  if (first == ranks.GetCount() || whole.IsEmpty()) {
    Fail("The input is empty.");
  }
  isoslab_volume grid = isoslab_volume_defaults();
  DescribePlacement(image, grid);
  whole.ToCore(grid.start, grid.dims);
  ranks.Broadcast(&grid, sizeof grid, first);
  return grid;
}

Slab GatherSlab(const Ranks &ranks, vtkImageData *image, const isoslab_volume &grid,
                const Extent &wanted, const std::function<vtkDataArray *()> &choose) {
  const Extent held = ExtentOf(image);
  vtkSmartPointer<vtkDataArray> own;
  std::array<int, 2> layout{};
  ranks.Agree([&] {
    if (!held.IsEmpty()) {
      own = choose();
      own = IsPlain(own) ? own : PlainCopy(own);
      layout = {own->GetDataType(), own->GetNumberOfComponents()};
    }
  });
  const std::array<int, 2> ownLayout = layout;
  const int first = ranks.FirstWith(own != nullptr);
  ranks.Broadcast(layout.data(), sizeof layout, first);
  std::string name = own && own->GetName() ? own->GetName() : "";
  size_t nameLength = name.size();
  ranks.Broadcast(&nameLength, sizeof nameLength, first);
  name.resize(nameLength);
  ranks.Broadcast(name.data(), nameLength, first);
  Slab slab{grid, own};
  if (ranks.FirstWith(!(held == wanted) || layout != ownLayout) < ranks.GetCount()) {
    ranks.Agree([&] {
      if (own && layout != ownLayout) {
        Fail("The array '", NameOf(own), "' does not have the same type on all ranks.");
      }
      slab.Samples = NamedArray(name.empty() ? nullptr : name.c_str(), layout[0],
                                static_cast<vtkIdType>(wanted.SampleCount()), layout[1]);
    });
    ranks.Redistribute(held, held, own ? own->GetVoidPointer(0) : nullptr, wanted,
                       slab.Samples->GetVoidPointer(0),
                       static_cast<size_t>(layout[1]) * slab.Samples->GetDataTypeSize());
  }
  isoslab_volume &volume = slab.Volume;
  std::copy_n(grid.start, 3, volume.whole_start);
  std::copy_n(grid.dims, 3, volume.whole_dims);
  wanted.ToCore(volume.start, volume.dims);
  volume.samples = slab.Samples->GetVoidPointer(0);
  volume.type = CoreType(slab.Samples);
  volume.component_count = layout[1];
  return slab;
}

Surface GatherSurface(const Ranks &ranks, vtkPolyData *piece) {
  const bool hasFaces = piece->GetNumberOfPolys() + piece->GetNumberOfStrips() > 0;
  Surface surface{{}, ranks.FirstWith(hasFaces) < ranks.GetCount()};
  ranks.Agree([&] {
    if (hasFaces || !surface.HasTriangles) {
      surface.Points = hasFaces ? CornersOf(piece) : PointsOf(piece);
    }
  });
  surface.Points = ranks.Concatenate(std::move(surface.Points));
  if (surface.Points.empty()) {
    Fail("The input is empty.");
  }
  return surface;
}

} // namespace isoslab_vtk

#include "input/GridCells.h"

#include "common/Arrays.h"
#include "common/Failure.h"

#include <vtkCellArray.h>
#include <vtkIdTypeArray.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnstructuredGrid.h>
#include <vtkVersionMacros.h>

#define ISOSLAB_HAS_FACE_LISTS (VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 4, 0))
#define ISOSLAB_HAS_IMPLICIT_CELLS (VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 6, 0))

#if ISOSLAB_HAS_IMPLICIT_CELLS
#include <vtkConstantArray.h>
#endif

#include <algorithm>

namespace isoslab_vtk {
namespace {

bool HasOneSize([[maybe_unused]] vtkCellArray *cells) {
#if ISOSLAB_HAS_IMPLICIT_CELLS
  return cells->IsStorageFixedSize() && cells->GetOffset(0) == 0 &&
         cells->GetOffset(cells->GetNumberOfCells()) == cells->GetNumberOfConnectivityIds();
#else
  return false;
#endif
}

bool IsConstant([[maybe_unused]] vtkDataArray *types) {
#if ISOSLAB_HAS_IMPLICIT_CELLS
  return vtkArrayDownCast<vtkConstantArray<unsigned char>>(types) != nullptr;
#else
  return false;
#endif
}

uint64_t LengthOf(vtkDataArray *array) {
  return array ? array->GetNumberOfValues() : 0;
}

const int64_t *IdsOf(vtkDataArray *array) {
  return reinterpret_cast<const int64_t *>(BytesOrNull(array));
}

} // namespace

PlainLists::PlainLists(vtkCellArray *cells) {
  if (!cells || cells->GetNumberOfCells() <= 0) {
    return;
  }
  const bool isNarrow = CoreType(cells->GetConnectivityArray()) == ISOSLAB_INT32;
  const bool hasOneSize = HasOneSize(cells);
  const isoslab_type type =
      isNarrow && (hasOneSize || cells->GetNumberOfConnectivityIds() <= VTK_TYPE_INT32_MAX)
          ? ISOSLAB_INT32
          : ISOSLAB_INT64;
  this->Ids = AsPlain(cells->GetConnectivityArray(), type);
  this->Offsets = hasOneSize ? nullptr : AsPlain(cells->GetOffsetsArray(), type);
  this->FixedCount = cells->GetNumberOfCells();
}

isoslab_id_lists PlainLists::Describe() const {
  if (!this->Ids) {
    return {};
  }
  const vtkIdType count = this->Offsets ? this->Offsets->GetNumberOfValues() - 1 : this->FixedCount;
  return {static_cast<uint64_t>(std::max<vtkIdType>(count, 0)), BytesOrNull(this->Ids),
          LengthOf(this->Ids), BytesOrNull(this->Offsets), CoreType(this->Ids)};
}

void PlainLists::DescribeCells(isoslab_unstructured &input) const {
  const isoslab_id_lists cells = this->Describe();
  input.index_type = this->Ids ? cells.index_type : ISOSLAB_INT64;
  input.connectivity = cells.ids;
  input.connectivity_count = cells.id_count;
  input.offsets = cells.offsets;
  input.offset_count = LengthOf(this->Offsets);
}

vtkDataArray *CellTypesOf(vtkUnstructuredGrid *grid) {
#if ISOSLAB_HAS_IMPLICIT_CELLS
  return grid->GetCellTypes();
#else
  return grid->GetCellTypesArray();
#endif
}

void RequireCellTypes(vtkUnstructuredGrid *grid) {
  const uint64_t count = LengthOf(CellTypesOf(grid));
  if (count != static_cast<uint64_t>(grid->GetNumberOfCells())) {
    Fail("The grid has ", grid->GetNumberOfCells(), " cells but ", count, " cell types.");
  }
}

std::vector<vtkObject *> CellStorageOf(vtkUnstructuredGrid *grid) {
#if ISOSLAB_HAS_FACE_LISTS
  std::vector<vtkObject *> parts{CellTypesOf(grid)};
  const std::vector lists{grid->GetCells(), grid->GetPolyhedronFaces(),
                          grid->GetPolyhedronFaceLocations()};
#else
  std::vector<vtkObject *> parts{CellTypesOf(grid), grid->GetFaces(), grid->GetFaceLocations()};
  const std::vector lists{grid->GetCells()};
#endif
  for (vtkCellArray *cells : lists) {
    if (cells) {
      parts.insert(parts.end(), {cells, cells->GetOffsetsArray(), cells->GetConnectivityArray()});
    }
  }
  return parts;
}

GridCells::GridCells(vtkUnstructuredGrid *grid) : Cells(grid->GetCells()) {
  RequireCellTypes(grid);
  vtkDataArray *types = CellTypesOf(grid);
  if (IsConstant(types)) {
    this->OnlyType = static_cast<int>(types->GetComponent(0, 0));
  } else {
    this->Types = AsPlain(types, ISOSLAB_UINT8);
  }
#if ISOSLAB_HAS_FACE_LISTS
  this->Faces = PlainLists(grid->GetPolyhedronFaces());
  this->CellFaces = PlainLists(grid->GetPolyhedronFaceLocations());
#else
  if (LengthOf(grid->GetFaces()) > 0 && grid->GetFaceLocations()) {
    this->FaceStream = AsPlain(grid->GetFaces(), ISOSLAB_INT64);
    this->FaceLocations = AsPlain(grid->GetFaceLocations(), ISOSLAB_INT64);
  }
#endif
}

void GridCells::Describe(isoslab_unstructured &input) const {
  this->Cells.DescribeCells(input);
  input.cell_types = BytesOrNull(this->Types);
  input.cell_type_count = LengthOf(this->Types);
  input.cell_type = this->OnlyType;
  input.faces = this->Faces.Describe();
  input.cell_faces = this->CellFaces.Describe();
  input.face_stream = IdsOf(this->FaceStream);
  input.face_stream_count = LengthOf(this->FaceStream);
  input.face_locations = IdsOf(this->FaceLocations);
  input.face_location_count = LengthOf(this->FaceLocations);
}

std::vector<vtkDataArray *> GridCells::GetArrays() const {
  return {this->Cells.Ids,         this->Cells.Offsets, this->Types,
          this->Faces.Ids,         this->Faces.Offsets, this->CellFaces.Ids,
          this->CellFaces.Offsets, this->FaceStream,    this->FaceLocations};
}

} // namespace isoslab_vtk

#include "common/Arrays.h"

#include "common/Failure.h"
#include "common/RangeKeepingArray.h"

#include <vtkDataSetAttributes.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkIdList.h>
#include <vtkIntArray.h>
#include <vtkShortArray.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnsignedShortArray.h>

namespace isoslab_vtk {

static_assert(int{ISOSLAB_POINT_HIDDEN} == int{vtkDataSetAttributes::HIDDENPOINT} &&
                  int{ISOSLAB_CELL_DUPLICATE} == int{vtkDataSetAttributes::DUPLICATECELL} &&
                  int{ISOSLAB_CELL_REFINED} == int{vtkDataSetAttributes::REFINEDCELL} &&
                  int{ISOSLAB_CELL_HIDDEN} == int{vtkDataSetAttributes::HIDDENCELL},
              "Ghost arrays go to the core as they are");

namespace {

vtkDataArray *Create(int vtkType) {
  switch (vtkType) {
  case VTK_UNSIGNED_CHAR: return RangeKeepingArray<vtkUnsignedCharArray>::New();
  case VTK_SHORT: return RangeKeepingArray<vtkShortArray>::New();
  case VTK_UNSIGNED_SHORT: return RangeKeepingArray<vtkUnsignedShortArray>::New();
  case VTK_INT: return RangeKeepingArray<vtkIntArray>::New();
  case VTK_FLOAT: return RangeKeepingArray<vtkFloatArray>::New();
  case VTK_DOUBLE: return RangeKeepingArray<vtkDoubleArray>::New();
  default: return vtkDataArray::CreateDataArray(vtkType);
  }
}

vtkSmartPointer<vtkDataArray> CopyAs(vtkDataArray *array, int vtkType) {
  auto copy = NewArray(vtkType, array->GetNumberOfComponents());
  Allocate(copy, array->GetNumberOfTuples());
  copy->DeepCopy(array);
  return copy;
}

} // namespace

isoslab_type CoreType(vtkDataArray *array) {
  if (array->GetDataType() == VTK_FLOAT) {
    return ISOSLAB_FLOAT32;
  }
  if (array->GetDataType() == VTK_DOUBLE) {
    return ISOSLAB_FLOAT64;
  }
  // By size and sign, because those of char, long and vtkIdType depend on the platform.
  const bool isSigned = array->GetDataTypeMin() < 0;
  switch (array->GetDataTypeSize()) {
  case 0: // bits
  case 1: return isSigned ? ISOSLAB_INT8 : ISOSLAB_UINT8;
  case 2: return isSigned ? ISOSLAB_INT16 : ISOSLAB_UINT16;
  case 4: return isSigned ? ISOSLAB_INT32 : ISOSLAB_UINT32;
  default: return isSigned ? ISOSLAB_INT64 : ISOSLAB_UINT64;
  }
}

int VTKType(isoslab_type type) {
  // In the order of isoslab_type.
  constexpr int types[] = {VTK_TYPE_INT8,    VTK_TYPE_UINT8,  VTK_TYPE_INT16, VTK_TYPE_UINT16,
                           VTK_TYPE_INT32,   VTK_TYPE_UINT32, VTK_TYPE_INT64, VTK_TYPE_UINT64,
                           VTK_TYPE_FLOAT32, VTK_TYPE_FLOAT64};
  return types[type];
}

bool IsPlain(vtkAbstractArray *array) {
  return vtkDataArray::FastDownCast(array) && array->GetDataType() != VTK_BIT &&
         array->HasStandardMemoryLayout();
}

int PlainType(vtkDataArray *array) {
  return array->GetDataType() == VTK_BIT ? VTK_UNSIGNED_CHAR : array->GetDataType();
}

vtkSmartPointer<vtkDataArray> PlainCopy(vtkDataArray *array) {
  return CopyAs(array, PlainType(array));
}

vtkSmartPointer<vtkDataArray> AsPlain(vtkDataArray *array, isoslab_type type) {
  if (IsPlain(array) && CoreType(array) == type) {
    return array;
  }
  return CopyAs(array, VTKType(type));
}

isoslab_type PositionType(vtkDataArray *coordinates) {
  return coordinates->GetDataType() == VTK_FLOAT ? ISOSLAB_FLOAT32 : ISOSLAB_FLOAT64;
}

vtkDataArray *GhostArray(vtkDataSetAttributes *data, vtkIdType count) {
  auto *ghosts = vtkArrayDownCast<vtkUnsignedCharArray>(
      data->GetArray(vtkDataSetAttributes::GhostArrayName()));
  if (ghosts) {
    RequireTuples(ghosts, count);
  }
  return ghosts;
}

const uint8_t *BytesOrNull(vtkDataArray *array) {
  return array ? static_cast<const uint8_t *>(array->GetVoidPointer(0)) : nullptr;
}

vtkSmartPointer<vtkDataArray> NewArray(int vtkType, int componentCount) {
  auto array = vtkSmartPointer<vtkDataArray>::Take(Create(vtkType));
  array->SetNumberOfComponents(componentCount);
  return array;
}

void Allocate(vtkAbstractArray *array, vtkIdType tupleCount) {
  array->SetNumberOfTuples(tupleCount);
  if (array->GetNumberOfTuples() != tupleCount) {
    throw std::bad_alloc();
  }
}

vtkSmartPointer<vtkDataArray> NamedArray(const char *name, int vtkType, vtkIdType tupleCount,
                                         int componentCount) {
  auto array = NewArray(vtkType, componentCount);
  array->SetName(name);
  Allocate(array, tupleCount);
  return array;
}

vtkSmartPointer<vtkAbstractArray> Gather(vtkAbstractArray *array, vtkIdList *ids) {
  auto result =
      vtkSmartPointer<vtkAbstractArray>::Take(vtkAbstractArray::CreateArray(array->GetDataType()));
  result->SetNumberOfComponents(array->GetNumberOfComponents());
  Allocate(result, ids->GetNumberOfIds());
  for (vtkIdType i = 0; i < ids->GetNumberOfIds(); ++i) {
    result->SetTuple(i, ids->GetId(i), array);
  }
  return result;
}

void Adopt(vtkDataArray *array, void *buffer, uint64_t tupleCount) {
  if (buffer) {
    const auto valueCount = static_cast<vtkIdType>(tupleCount) * array->GetNumberOfComponents();
    array->SetVoidArray(buffer, valueCount, 0, vtkAbstractArray::VTK_DATA_ARRAY_USER_DEFINED);
    array->SetArrayFreeFunction(isoslab_free);
  }
}

void RequireTuples(vtkAbstractArray *array, vtkIdType tupleCount) {
  if (array->GetNumberOfTuples() != tupleCount) {
    Fail("The array '", NameOf(array), "' has ", array->GetNumberOfTuples(),
         " tuples, but the input needs ", tupleCount, ".");
  }
}

const char *NameOf(vtkAbstractArray *array) {
  return array->GetName() ? array->GetName() : "(unnamed)";
}

} // namespace isoslab_vtk

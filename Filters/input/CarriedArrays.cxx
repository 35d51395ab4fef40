#include "input/CarriedArrays.h"

#include "common/Arrays.h"

#include <vtkDataSetAttributes.h>
#include <vtkIdTypeArray.h>
#include <vtkNew.h>

#include <cstring>
#include <utility>

namespace isoslab_vtk {
namespace {

// The mesh has no ghosts, and a global id would no longer be unique on it.
bool IsDropped(vtkDataSetAttributes *data, vtkAbstractArray *array) {
  const char *name = array->GetName();
  return array == data->GetGlobalIds() ||
         (name && std::strcmp(name, vtkDataSetAttributes::GhostArrayName()) == 0);
}

bool CanBlend(vtkDataSetAttributes *data, vtkAbstractArray *array) {
  return vtkDataArray::FastDownCast(array) && array->GetDataType() != VTK_BIT &&
         array->GetDataType() != VTK_ID_TYPE && array != data->GetPedigreeIds();
}

std::vector<int> RolesOf(vtkDataSetAttributes *data, vtkAbstractArray *array) {
  std::vector<int> roles;
  for (int role = 0; role < vtkDataSetAttributes::NUM_ATTRIBUTES; ++role) {
    if (data->GetAbstractAttribute(role) == array) {
      roles.push_back(role);
    }
  }
  return roles;
}

} // namespace

void CarriedArrays::Describe(vtkDataSetAttributes *data, vtkIdType tupleCount,
                             vtkAbstractArray *skipped) {
  this->Sources.clear();
  this->Descriptions.clear();
  this->Warning.clear();
  for (int i = 0; data && i < data->GetNumberOfArrays(); ++i) {
    vtkAbstractArray *array = data->GetAbstractArray(i);
    if (array == skipped || IsDropped(data, array)) {
      continue;
    }
    if (array->GetNumberOfTuples() != tupleCount) {
      this->Warning += "The array '" + std::string(NameOf(array)) + "' is left out: it has " +
                       std::to_string(array->GetNumberOfTuples()) + " tuples instead of " +
                       std::to_string(tupleCount) + ". ";
      continue;
    }
    vtkDataArray *plain = this->Plain(array);
    isoslab_array description = isoslab_array_defaults();
    description.data = plain->GetVoidPointer(0);
    description.type = CoreType(plain);
    description.component_count = plain->GetNumberOfComponents();
    description.tuple_count = tupleCount;
    description.nearest = !CanBlend(data, array);
    this->Descriptions.push_back(description);
    this->Sources.push_back({array, RolesOf(data, array)});
  }
}

void CarriedArrays::MoveTo(vtkDataSetAttributes *output, void **buffers,
                           uint64_t tupleCount) const {
  for (size_t i = 0; i < this->Sources.size(); ++i) {
    void *buffer = buffers ? std::exchange(buffers[i], nullptr) : nullptr;
    this->Attach(i, this->Restore(this->GetSource(i), buffer, tupleCount), output);
  }
}

void CarriedArrays::Attach(size_t index, vtkAbstractArray *array,
                           vtkDataSetAttributes *output) const {
  const Source &source = this->Sources[index];
  array->SetName(source.Array->GetName());
  array->CopyComponentNames(source.Array);
  const int place = output->AddArray(array);
  for (const int role : source.Roles) {
    output->SetActiveAttribute(place, role);
  }
}

vtkDataArray *CarriedArrays::Plain(vtkAbstractArray *array) {
  vtkDataArray *numbers = vtkDataArray::FastDownCast(array);
  if (IsPlain(array)) {
    return numbers;
  }
  auto &copy = this->Copies[array];
  if (!copy) {
    copy = numbers ? PlainCopy(numbers) : this->Encode(array);
  }
  return copy;
}

vtkSmartPointer<vtkDataArray> CarriedArrays::Encode(vtkAbstractArray *array) {
  auto ids = vtkSmartPointer<vtkIdTypeArray>::New();
  ids->SetNumberOfComponents(array->GetNumberOfComponents());
  Allocate(ids, array->GetNumberOfTuples());
  for (vtkIdType i = 0; i < ids->GetNumberOfValues(); ++i) {
    const auto [entry, isNew] =
        this->IdOfValue.try_emplace(array->GetVariantValue(i), this->ValueOfId.size());
    if (isNew) {
      this->ValueOfId.push_back(entry->first);
    }
    ids->SetValue(i, entry->second);
  }
  return ids;
}

vtkSmartPointer<vtkAbstractArray> CarriedArrays::Restore(vtkAbstractArray *source, void *buffer,
                                                         uint64_t tupleCount) const {
  vtkDataArray *numbers = vtkDataArray::FastDownCast(source);
  const auto carried =
      NewArray(numbers ? PlainType(numbers) : VTK_ID_TYPE, source->GetNumberOfComponents());
  Adopt(carried, buffer, tupleCount);
  if (carried->GetDataType() == source->GetDataType()) {
    return carried;
  }
  auto restored = vtkSmartPointer<vtkAbstractArray>::Take(source->NewInstance());
  restored->SetNumberOfComponents(source->GetNumberOfComponents());
  Allocate(restored, carried->GetNumberOfTuples());
  for (vtkIdType i = 0; i < carried->GetNumberOfValues(); ++i) {
    const vtkVariant value = carried->GetVariantValue(i);
    restored->SetVariantValue(i, numbers ? value : this->ValueOfId[value.ToTypeInt64()]);
  }
  return restored;
}

} // namespace isoslab_vtk

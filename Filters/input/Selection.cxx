#include "input/Selection.h"

#include "common/Arrays.h"
#include "common/Failure.h"
#include "common/Ranks.h"
#include "common/Settings.h"
#include "vtkIsoslabContour.h"

#include <vtkCellData.h>
#include <vtkCompositeDataSet.h>
#include <vtkDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkInformation.h>

namespace isoslab_vtk {
namespace {

int Association(vtkAlgorithm &filter) {
  return filter.GetInputArrayInformation(0)->Get(vtkDataObject::FIELD_ASSOCIATION());
}

// ParaView sends an empty name when its input had no data yet to choose an array from.
const char *RequestedName(vtkInformation *request) {
  const char *name = request->Get(vtkDataObject::FIELD_NAME());
  return name && *name ? name : nullptr;
}

vtkAbstractArray *Find(vtkInformation *request, vtkDataSetAttributes *data) {
  if (!data) {
    return nullptr;
  }
  if (const char *name = RequestedName(request)) {
    return data->GetAbstractArray(name);
  }
  return data->GetAbstractAttribute(request->Has(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
                                        ? request->Get(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
                                        : vtkDataSetAttributes::SCALARS);
}

bool MaySelectPoints(vtkAlgorithm &filter) {
  return Association(filter) != vtkDataObject::FIELD_ASSOCIATION_CELLS;
}

vtkAbstractArray *FindOnPoints(vtkAlgorithm &filter, vtkDataObject *data) {
  return MaySelectPoints(filter)
             ? Find(filter.GetInputArrayInformation(0), data->GetAttributes(vtkDataObject::POINT))
             : nullptr;
}

// A hyper-tree grid has only cell arrays, which VTK's contour also takes for point arrays.
vtkAbstractArray *FindOnCells(vtkAlgorithm &filter, vtkDataObject *data) {
  return MaySelectCells(filter) || data->IsA("vtkHyperTreeGrid")
             ? Find(filter.GetInputArrayInformation(0), data->GetAttributes(vtkDataObject::CELL))
             : nullptr;
}

Selection FindNumbers(vtkAlgorithm &filter, vtkDataObject *data, int component, const char *verb) {
  vtkAbstractArray *array = FindOnPoints(filter, data);
  const bool onCells = !array;
  if (onCells) {
    array = FindOnCells(filter, data);
  }
  if (!array) {
    if (const char *name = RequestedName(filter.GetInputArrayInformation(0))) {
      Fail("The input has no ",
           MaySelectPoints(filter) ? (MaySelectCells(filter) ? "" : "point ") : "cell ",
           "array named '", name, "'.");
    }
    Fail("There is no array to ", verb, ": none was chosen, and the input has no active scalars.");
  }
  vtkDataArray *numbers = vtkDataArray::FastDownCast(array);
  if (!numbers) {
    Fail("The array '", NameOf(array), "' does not hold numbers.");
  }
  return {numbers, onCells, component, false};
}

void RequireLength(const Selection &selection, vtkDataObject *data) {
  if (auto *dataset = vtkDataSet::SafeDownCast(data)) {
    RequireTuples(selection.Array,
                  selection.OnCells ? dataset->GetNumberOfCells() : dataset->GetNumberOfPoints());
  }
}

void RequireComponent(const Selection &selection) {
  const int count = selection.Array->GetNumberOfComponents();
  if (selection.Component < 0 || selection.Component >= count) {
    Fail("ArrayComponent is ", selection.Component, ", but the array '", NameOf(selection.Array),
         "' has components 0 to ", count - 1, ".");
  }
}

} // namespace

bool HasArray(vtkAlgorithm &filter, vtkDataObject *data) {
  return filter.IsA("vtkIsoslabSlice") || FindOnPoints(filter, data) || FindOnCells(filter, data);
}

Selection Select(vtkAlgorithm &filter, vtkDataObject *data, int component, const char *verb) {
  const Selection selection = FindNumbers(filter, data, component, verb);
  RequireLength(selection, data);
  RequireComponent(selection);
  return selection;
}

Selection SelectOnPoints(vtkAlgorithm &filter, vtkDataObject *data, int component,
                         const char *verb) {
  const Selection selection = Select(filter, data, component, verb);
  if (selection.OnCells) {
    Fail("The array '", NameOf(selection.Array), "' is on cells, but it takes a point array to ",
         verb, ". Apply Cell Data to Point Data first.");
  }
  return selection;
}

Selection Select(vtkIsoslabContour &filter, vtkDataObject *data) {
  if (filter.IsA("vtkIsoslabSlice")) {
    return {nullptr, false, 0, filter.GetInterpolateAttributes() != 0};
  }
  Selection selection = FindNumbers(filter, data, filter.GetArrayComponent(), "contour");
  selection.WithAttributes = filter.GetInterpolateAttributes();
  // As vtkContourFilter does, this takes a point array that has tuples to spare.
  if (selection.OnCells ||
      selection.Array->GetNumberOfTuples() < data->GetNumberOfElements(vtkDataObject::POINT)) {
    RequireLength(selection, data);
  }
  if (const int count = selection.Array->GetNumberOfComponents();
      count > 1 && filter.GetVectorMode() == vtkIsoslabContour::MAGNITUDE) {
    selection.Component = count;
  } else {
    RequireComponent(selection);
  }
  return selection;
}

bool IsMagnitude(const Selection &selection) {
  return selection.Component > 1 && selection.Component == selection.Array->GetNumberOfComponents();
}

isoslab_type SampleTypeOf(const Selection &selection) {
  const isoslab_type type = CoreType(selection.Array);
  return IsMagnitude(selection) && type != ISOSLAB_FLOAT32 ? ISOSLAB_FLOAT64 : type;
}

Selection AsComponent(const Selection &selection, vtkSmartPointer<vtkDataArray> &magnitudes) {
  if (!IsMagnitude(selection)) {
    return selection;
  }
  if (!magnitudes) {
    const isoslab_type type = CoreType(selection.Array);
    const auto vectors = AsPlain(selection.Array, type);
    const std::string name = std::string(NameOf(selection.Array)) + "_Magnitude";
    const vtkIdType count = vectors->GetNumberOfTuples();
    const OwnedContext context = NewContext();
    magnitudes = NamedArray(name.c_str(), VTKType(SampleTypeOf(selection)), count);
    isoslab_find_magnitudes(context.get(), vectors->GetVoidPointer(0), type, count,
                            vectors->GetNumberOfComponents(), magnitudes->GetVoidPointer(0));
  }
  Selection result = selection;
  result.Array = magnitudes;
  result.Component = 0;
  return result;
}

void RequireLabelsOnPoints(vtkAlgorithm &filter, vtkDataObject *data) {
  for (vtkDataSet *leaf : vtkCompositeDataSet::GetDataSets(data)) {
    vtkAbstractArray *array = Find(filter.GetInputArrayInformation(0), leaf->GetCellData());
    if (array && !FindOnPoints(filter, leaf)) {
      Fail("Labels must be on points, but '", NameOf(array),
           "' is on cells, and averages would be "
           "false labels. Resample To Image moves them without averaging.");
    }
  }
}

bool AsksForCellArrayOnPoints(vtkAlgorithm &filter, vtkDataObject *original, const Ranks &ranks) {
  vtkInformation *request = filter.GetInputArrayInformation(0);
  if (MaySelectCells(filter) || !RequestedName(request)) {
    return false;
  }
  std::array<int64_t, 2> counts{};
  auto &[onPoints, onCells] = counts;
  for (vtkDataSet *leaf : vtkCompositeDataSet::GetDataSets(original)) {
    onPoints += FindOnPoints(filter, leaf) != nullptr;
    onCells += Find(request, leaf->GetCellData()) != nullptr;
  }
  ranks.Sum(counts.data(), counts.size());
  return onPoints == 0 && onCells > 0;
}

bool MustSelectCells(vtkAlgorithm &filter) {
  return !MaySelectPoints(filter);
}

bool MaySelectCells(vtkAlgorithm &filter) {
  return Association(filter) == vtkDataObject::FIELD_ASSOCIATION_CELLS ||
         Association(filter) == vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS;
}

} // namespace isoslab_vtk

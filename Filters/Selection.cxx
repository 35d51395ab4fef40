#include "Selection.h"

#include "Arrays.h"
#include "Failure.h"
#include "vtkIsoslabContour.h"

#include <vtkCellData.h>
#include <vtkDataSet.h>
#include <vtkInformation.h>
#include <vtkPointData.h>

namespace isoslab_vtk {
namespace {

int Association(vtkIsoslabContour &filter) {
  return filter.GetInputArrayInformation(0)->Get(vtkDataObject::FIELD_ASSOCIATION());
}

// ParaView sends an empty name when its input had no data yet to choose an array from.
const char *RequestedName(vtkInformation *request) {
  const char *name = request->Get(vtkDataObject::FIELD_NAME());
  return name && *name ? name : nullptr;
}

vtkAbstractArray *Find(vtkInformation *request, vtkDataSetAttributes *data) {
  if (const char *name = RequestedName(request)) {
    return data->GetAbstractArray(name);
  }
  return data->GetAbstractAttribute(request->Has(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
                                        ? request->Get(vtkDataObject::FIELD_ATTRIBUTE_TYPE())
                                        : vtkDataSetAttributes::SCALARS);
}

} // namespace

Selection Select(vtkIsoslabContour &filter, vtkDataSet *data) {
  vtkInformation *request = filter.GetInputArrayInformation(0);
  const bool mayUsePoints = Association(filter) != vtkDataObject::FIELD_ASSOCIATION_CELLS;
  vtkAbstractArray *array = mayUsePoints ? Find(request, data->GetPointData()) : nullptr;
  const bool onCells = !array && MaySelectCells(filter);
  if (onCells) {
    array = Find(request, data->GetCellData());
  }
  if (!array) {
    if (const char *name = RequestedName(request)) {
      Fail("The input has no ", mayUsePoints ? (onCells ? "" : "point ") : "cell ", "array named '",
           name, "'.");
    }
    Fail("There is no array to contour: none was chosen, and the input has no active scalars.");
  }
  vtkDataArray *numbers = vtkDataArray::FastDownCast(array);
  if (!numbers) {
    Fail("The array '", NameOf(array), "' does not hold numbers.");
  }
  RequireTuples(array, onCells ? data->GetNumberOfCells() : data->GetNumberOfPoints());
  return {numbers, onCells, filter.GetArrayComponent(), filter.GetInterpolateAttributes() != 0};
}

bool MaySelectCells(vtkIsoslabContour &filter) {
  return Association(filter) == vtkDataObject::FIELD_ASSOCIATION_CELLS ||
         Association(filter) == vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS;
}

} // namespace isoslab_vtk

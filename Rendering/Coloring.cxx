#include "Coloring.h"

#include "common/Arrays.h"
#include "vtkIsoslabMapper.h"

#include <vtkActor.h>
#include <vtkColorTransferFunction.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkLookupTable.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkProperty.h>
#include <vtkSMPTools.h>
#include <vtkTexture.h>
#include <vtkUnsignedCharArray.h>

#include <array>
#include <cmath>

namespace isoslab_vtk {
namespace {

// As vtkAbstractMapper::GetAbstractScalars() tells them.
enum Association { Points, Cells, Field };

vtkScalarsToColors *TableOf(vtkIsoslabMapper &mapper) {
  vtkScalarsToColors *table = mapper.GetLookupTable();
  table->Build();
  if (!mapper.GetUseLookupTableScalarRange()) {
    table->SetRange(mapper.GetScalarRange());
  }
  return table;
}

std::array<double, 2> ScaledRange(vtkScalarsToColors *table) {
  std::array<double, 2> range{table->GetRange()[0], table->GetRange()[1]};
  if (table->UsingLogScale()) {
    vtkLookupTable::GetLogRange(table->GetRange(), range.data());
  }
  return range;
}

std::optional<vtkColor3d> NanColor(vtkScalarsToColors *table) {
  if (auto *discrete = vtkLookupTable::SafeDownCast(table)) {
    return vtkColor3d(discrete->GetNanColor());
  }
  if (auto *function = vtkColorTransferFunction::SafeDownCast(table)) {
    return vtkColor3d(function->GetNanColor());
  }
  return std::nullopt;
}

vtkSmartPointer<vtkUnsignedCharArray> Colors(vtkAbstractArray *scalars, vtkIsoslabMapper &mapper) {
  const int component = mapper.GetArrayComponent();
  return vtk::TakeSmartPointer(
      TableOf(mapper)->MapScalars(scalars, mapper.GetColorMode(),
                                  component < scalars->GetNumberOfComponents() ? component : 0));
}

bool AddScalars(const Leaf &leaf, vtkIsoslabMapper &mapper, Paint &paint) {
  int association = Points;
  vtkAbstractArray *scalars = vtkAbstractMapper::GetAbstractScalars(
      leaf.Data, mapper.GetScalarMode(), mapper.GetArrayAccessMode(), mapper.GetArrayId(),
      mapper.GetArrayName(), association);
  vtkScalarsToColors *table = TableOf(mapper);
  if (!scalars && mapper.GetColorMissingArraysWithNanColor() && NanColor(table)) {
    paint.Color = NanColor(table);
  }
  if (!scalars || paint.Color) {
    return true;
  }
  auto *numbers = vtkDataArray::SafeDownCast(scalars);
  if ((numbers && numbers->GetLookupTable()) || table->GetAlpha() != 1) {
    return false;
  }
  paint.IsOpaque = table->IsOpaque(numbers, mapper.GetColorMode(), mapper.GetArrayComponent());

  if (association == Field) {
    const vtkIdType tuple = mapper.GetFieldDataTupleId();
    if (tuple < 0 || tuple >= scalars->GetNumberOfTuples()) {
      return false;
    }
    double color[4];
    Colors(scalars, mapper)->GetTuple(tuple, color);
    paint.Color = vtkColor3d(color[0] / 255, color[1] / 255, color[2] / 255);
    paint.Opacity *= color[3] / 255;
    return true;
  }

  const bool isDirect = mapper.GetColorMode() == VTK_COLOR_MODE_DIRECT_SCALARS ||
                        (mapper.GetColorMode() == VTK_COLOR_MODE_DEFAULT &&
                         scalars->GetDataType() == VTK_UNSIGNED_CHAR);
  paint.Scalars = scalars;
  paint.IsOnCells = association == Cells;
  paint.UsesColorMap = mapper.GetInterpolateScalarsBeforeMapping() && !paint.IsOnCells &&
                       !isDirect && !table->GetIndexedLookup();
  const auto [low, high] = ScaledRange(table);
  if (paint.UsesColorMap && (!numbers || !std::isnormal(high - low))) {
    return false;
  }
  return scalars->GetNumberOfTuples() >=
         (paint.IsOnCells ? leaf.Data->GetNumberOfCells() : leaf.Data->GetNumberOfPoints());
}

// VTK takes the logarithm at the points, and interpolates that.
vtkSmartPointer<vtkDataArray> Logarithms(const Values &values, vtkScalarsToColors *table) {
  vtkDataArray *array = values.Array;
  vtkNew<vtkFloatArray> logarithms;
  Allocate(logarithms, array->GetNumberOfTuples());
  const double *range = table->GetRange();
  const auto logRange = ScaledRange(table);
  vtkSMPTools::For(0, array->GetNumberOfTuples(), [&](vtkIdType first, vtkIdType last) {
    std::vector<double> tuple(array->GetNumberOfComponents());
    for (vtkIdType i = first; i < last; ++i) {
      array->GetTuple(i, tuple.data());
      const double value = values.Rule == ISOSLAB_VALUE_MAGNITUDE
                               ? vtkMath::Norm(tuple.data(), static_cast<int>(tuple.size()))
                               : tuple[values.Component];
      logarithms->SetValue(i, vtkLookupTable::ApplyLogScale(value, range, logRange.data()));
    }
  });
  return logarithms;
}

} // namespace

std::optional<Paint> PaintOf(const Leaf &leaf, vtkIsoslabMapper &mapper, vtkActor &actor) {
  Paint paint;
  paint.Color = leaf.Color;
  paint.Opacity = leaf.Opacity.value_or(actor.GetProperty()->GetOpacity());
  const bool showsScalars = mapper.GetScalarVisibility() && !leaf.HidesScalars;
  if (leaf.HasOwnColoring || (showsScalars && !AddScalars(leaf, mapper, paint))) {
    return std::nullopt;
  }
  paint.IsOpaque &=
      paint.Opacity >= 1 && !(actor.GetTexture() && actor.GetTexture()->IsTranslucent());
  return paint;
}

ColorMap::ColorMap(vtkIsoslabMapper &mapper) {
  vtkScalarsToColors *table = TableOf(mapper);
  vtkNew<vtkDoubleArray> scalar;
  scalar->InsertNextValue(0);
  vtkNew<vtkPolyData> data;
  data->GetPointData()->SetScalars(scalar);
  vtkNew<vtkPolyDataMapper> probe;
  probe->SetInputData(data);
  probe->SetLookupTable(table);
  probe->UseLookupTableScalarRangeOn();
  probe->InterpolateScalarsBeforeMappingOn();
  probe->MapScalars(1);
  this->Texture = probe->GetColorTextureMap();

  // VTK widens the range by one colour at each end, for the values that lie outside it.
  const auto [low, high] = ScaledRange(table);
  const double step = (high - low) / static_cast<double>(table->GetNumberOfAvailableColors());
  this->Shift = low - step;
  this->Scale = 1 / (high + step - this->Shift);
}

Values ValuesOf(const Paint &paint, vtkIsoslabMapper &mapper) {
  if (!paint.UsesColorMap) {
    return {Colors(paint.Scalars, mapper)};
  }
  vtkScalarsToColors *table = TableOf(mapper);
  auto *numbers = vtkDataArray::SafeDownCast(paint.Scalars);
  const int count = numbers->GetNumberOfComponents();
  const int component = table->GetVectorComponent();
  const bool isMagnitude = component < 0 || component >= count ||
                           (count > 1 && table->GetVectorMode() == vtkScalarsToColors::MAGNITUDE);
  Values values{AsPlain(numbers, CoreType(numbers)),
                isMagnitude ? ISOSLAB_VALUE_MAGNITUDE : ISOSLAB_VALUE_COMPONENT,
                isMagnitude ? 0 : component};
  if (table->UsingLogScale()) {
    return {Logarithms(values, table), ISOSLAB_VALUE_COMPONENT};
  }
  return values;
}

} // namespace isoslab_vtk

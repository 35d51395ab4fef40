#include "contour/VTKContour.h"

#include "common/Arrays.h"
#include "fallback/CrossedCells.h"
#include "fallback/Planes.h"
#include "fallback/VTKOutput.h"
#include "fallback/Winding.h"

#include <isoslab_crossed.h>

#include <vtkCellData.h>
#include <vtkContourGrid.h>
#include <vtkDoubleArray.h>
#include <vtkHyperTreeGrid.h>
#include <vtkHyperTreeGridContour.h>
#include <vtkImageData.h>
#include <vtkPointData.h>
#include <vtkRectilinearGrid.h>

#include <cmath>
#include <limits>
#include <numeric>

namespace isoslab_vtk {
namespace {

std::vector<double> SortedIsovalues(const ContourRun &run) {
  const isoslab_contour_options &options = run.GetOptions();
  std::vector<double> values(options.isovalues, options.isovalues + options.isovalue_count);
  std::sort(values.begin(), values.end());
  return values;
}

// A piece must decide as the whole does, so an image goes by its origin and not by its bounds.
bool HasDoublePositions(vtkDataObject *data) {
  if (auto *pointSet = vtkPointSet::SafeDownCast(data)) {
    return PositionType(pointSet->GetPoints()->GetData()) == ISOSLAB_FLOAT64;
  }
  if (auto *grid = vtkRectilinearGrid::SafeDownCast(data)) {
    return std::max({PositionType(grid->GetXCoordinates()), PositionType(grid->GetYCoordinates()),
                     PositionType(grid->GetZCoordinates())}) == ISOSLAB_FLOAT64;
  }
  auto *image = vtkImageData::SafeDownCast(data);
  constexpr double stepsBetweenSamples = 16;
  for (size_t axis = 0; image && axis < 3; ++axis) {
    const double step = std::abs(image->GetOrigin()[axis]) * std::numeric_limits<float>::epsilon();
    if (step * stepsBetweenSamples > std::abs(image->GetSpacing()[axis])) {
      return true;
    }
  }
  return false;
}

int PointType(const ContourRun &run, vtkDataObject *data) {
  const isoslab_precision precision = run.GetOptions().precision;
  const bool isDouble = precision == ISOSLAB_PRECISION_AUTO ? HasDoublePositions(data)
                                                            : precision == ISOSLAB_PRECISION_DOUBLE;
  return isDouble ? VTK_DOUBLE : VTK_FLOAT;
}

// One component, as active scalars. Finite, since VTK would make NaN of an infinite sample.
vtkDataArray *AddSamples(vtkDataArray *source, int component, vtkIdList *ids,
                         vtkDataSetAttributes *target) {
  const auto samples = NamedArray(SamplesName, VTK_DOUBLE, ids->GetNumberOfIds());
  for (vtkIdType i = 0; i < ids->GetNumberOfIds(); ++i) {
    const double value = source->GetComponent(ids->GetId(i), component);
    samples->SetTuple1(i, std::isinf(value) ? std::copysign(VTK_FLOAT_MAX, value) : value);
  }
  target->SetScalars(samples);
  return samples;
}

// Higher-order cells take their shape from these.
void AddShapeArrays(vtkDataSet *data, const CrossedCells &crossed) {
  if (vtkDataArray *weights = data->GetPointData()->GetRationalWeights()) {
    RequireTuples(weights, data->GetNumberOfPoints());
    crossed.Grid->GetPointData()->SetRationalWeights(
        vtkDataArray::FastDownCast(Gather(weights, crossed.PointIds)));
  }
  if (vtkDataArray *degrees = data->GetCellData()->GetHigherOrderDegrees()) {
    RequireTuples(degrees, data->GetNumberOfCells());
    crossed.Grid->GetCellData()->SetHigherOrderDegrees(
        vtkDataArray::FastDownCast(Gather(degrees, crossed.CellIds)));
  }
}

template <typename Filter>
vtkSmartPointer<vtkPolyData> Run(ContourRun &run, Filter *filter, vtkDataObject *input,
                                 int association) {
  const isoslab_contour_options &options = run.GetOptions();
  filter->SetInputDataObject(input);
  filter->SetInputArrayToProcess(0, 0, 0, association, SamplesName);
  for (size_t i = 0; i < options.isovalue_count; ++i) {
    filter->SetValue(static_cast<int>(i), options.isovalues[i]);
  }
  run.ProgressOrStop(0.4);
  filter->Update();
  run.ProgressOrStop(0.8);
  return vtkPolyData::SafeDownCast(filter->GetOutputDataObject(0));
}

} // namespace

vtkSmartPointer<vtkPolyData> ContourWithVTK(ContourRun &run, vtkDataSet *data,
                                            const ChosenCells *cells, const InputArrays &arrays,
                                            bool joinsTriangles) {
  const VTKOutput output{run.GetOptions(),
                         SortedIsovalues(run),
                         PointType(run, data),
                         arrays.GetSelection().Array,
                         arrays.GetPointArrays(),
                         arrays.GetCellArrays(),
                         BytesOrNull(GhostArray(data->GetCellData(), data->GetNumberOfCells())),
                         joinsTriangles};
  const int component = arrays.GetSelection().Component;
  vtkSmartPointer<vtkDataArray> samples = arrays.GetSamples();
  if (!samples) {
    samples = DistancesFromPlane(run.GetOptions(), data, cells);
  }
  const CrossedCells crossed(data, cells, samples, component, output.Isovalues);
  vtkUnstructuredGrid *grid = crossed.Grid;
  if (grid->GetNumberOfCells() == 0) {
    return output.Empty();
  }
  vtkDataArray *gathered = AddSamples(samples, component, crossed.PointIds, grid->GetPointData());
  for (size_t i = 0; joinsTriangles && i < output.Isovalues.size(); ++i) {
    isoslab_lift_ties(vtkDoubleArray::FastDownCast(gathered)->GetPointer(0),
                      gathered->GetNumberOfTuples(), output.Isovalues[i]);
  }
  AddSlopeArray(grid, gathered, output.Isovalues[0]);
  AddShapeArrays(data, crossed);
  output.AddStandIns(crossed.PointIds, grid->GetPointData());
  AddCellIds(crossed.CellIds, grid->GetCellData());

  vtkNew<vtkContourGrid> filter;
  filter->ComputeNormalsOff();
  // VTK merges points that are equal in this precision. At a seam, that would leave holes.
  filter->SetOutputPointsPrecision(joinsTriangles || output.PointType == VTK_DOUBLE
                                       ? vtkAlgorithm::DOUBLE_PRECISION
                                       : vtkAlgorithm::SINGLE_PRECISION);
  return output.Translate(Run(run, filter.Get(), grid, vtkDataObject::FIELD_ASSOCIATION_POINTS));
}

vtkSmartPointer<vtkPolyData> ContourWithVTK(ContourRun &run, vtkHyperTreeGrid *trees,
                                            const Selection &selection) {
  const vtkIdType count = selection.Array->GetNumberOfTuples();
  if (count <= trees->GetGlobalNodeIndexMax()) {
    RequireTuples(selection.Array, trees->GetGlobalNodeIndexMax() + 1);
  }
  // VTK contours the dual grid, whose points are the cells.
  CarriedArrays arrays;
  arrays.Describe(selection.WithAttributes ? trees->GetCellData() : nullptr, count,
                  selection.Array);
  run.GetRunReport().Warning.insert(0, arrays.GetWarning());
  const CarriedArrays none;
  const VTKOutput output{run.GetOptions(),
                         SortedIsovalues(run),
                         PointType(run, trees),
                         selection.Array,
                         arrays,
                         none,
                         nullptr,
                         false};
  vtkNew<vtkIdList> ids;
  ids->SetNumberOfIds(count);
  std::iota(ids->begin(), ids->end(), 0);

  const auto copy = vtkSmartPointer<vtkHyperTreeGrid>::Take(trees->NewInstance());
  copy->ShallowCopy(trees);
  copy->GetCellData()->Initialize();
  if (vtkDataArray *ghosts = GhostArray(trees->GetCellData(), count)) {
    copy->GetCellData()->AddArray(ghosts);
  }
  AddSamples(selection.Array, selection.Component, ids, copy->GetCellData());
  output.AddStandIns(ids, copy->GetCellData());
  vtkNew<vtkHyperTreeGridContour> filter;
  return output.Translate(Run(run, filter.Get(), copy, vtkDataObject::FIELD_ASSOCIATION_CELLS));
}

} // namespace isoslab_vtk

#include "ImageInput.h"

#include "Arrays.h"
#include "MeshOutput.h"

#include <vtkCellData.h>
#include <vtkCellDataToPointData.h>
#include <vtkImageData.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkUniformGrid.h>
#include <vtkUnsignedCharArray.h>

namespace isoslab_vtk {
namespace {

static_assert(int{ISOSLAB_POINT_HIDDEN} == int{vtkDataSetAttributes::HIDDENPOINT} &&
                  int{ISOSLAB_CELL_DUPLICATE} == int{vtkDataSetAttributes::DUPLICATECELL} &&
                  int{ISOSLAB_CELL_REFINED} == int{vtkDataSetAttributes::REFINEDCELL} &&
                  int{ISOSLAB_CELL_HIDDEN} == int{vtkDataSetAttributes::HIDDENCELL},
              "Ghost arrays go to the core as they are");

const uint8_t *GhostFlags(vtkDataSetAttributes *data, vtkIdType count) {
  auto *ghosts = vtkArrayDownCast<vtkUnsignedCharArray>(
      data->GetArray(vtkDataSetAttributes::GhostArrayName()));
  if (!ghosts) {
    return nullptr;
  }
  RequireTuples(ghosts, count);
  return ghosts->GetPointer(0);
}

// VTK's own conversion, so that the surface is the one that Cell Data to Point Data would give.
vtkSmartPointer<vtkDataArray> AverageOntoPoints(vtkImageData *image, vtkDataArray *cellValues) {
  const auto values = NewArray(cellValues->GetDataType(), 1);
  values->ShallowCopy(cellValues);
  values->SetName("values");
  vtkNew<vtkUniformGrid> grid; // for which VTK leaves hidden cells out of the averages
  grid->SetExtent(image->GetExtent());
  grid->GetCellData()->AddArray(values);
  if (GhostFlags(image->GetCellData(), image->GetNumberOfCells())) {
    grid->GetCellData()->AddArray(image->GetCellGhostArray());
  }
  vtkNew<vtkCellDataToPointData> converter;
  converter->SetInputData(grid);
  converter->Update();
  return converter->GetOutput()->GetPointData()->GetArray("values");
}

// The image's own cell flags, with the cells outside the x and y range of `owned` as duplicates.
std::vector<uint8_t> FlagNeighbours(vtkImageData *image, const uint8_t *flags,
                                    const Extent &owned) {
  const Extent extent(image->GetExtent());
  std::vector<uint8_t> result(image->GetNumberOfCells());
  size_t cell = 0;
  for (int z = extent.First(2); z < extent.Last(2); ++z) {
    for (int y = extent.First(1); y < extent.Last(1); ++y) {
      for (int x = extent.First(0); x < extent.Last(0); ++x, ++cell) {
        const bool isOwned =
            x >= owned.First(0) && x < owned.Last(0) && y >= owned.First(1) && y < owned.Last(1);
        result[cell] = (flags ? flags[cell] : 0) | (isOwned ? 0 : ISOSLAB_CELL_DUPLICATE);
      }
    }
  }
  return result;
}

} // namespace

isoslab_volume ImageInput::Describe(vtkImageData *image, const Selection &selection,
                                    const Extent &whole, vtkMTimeType datasetTime) {
  const ContentsKey key(selection.Array, selection.Array->GetMTime(), datasetTime,
                        Extent(image->GetExtent()), selection.OnCells, selection.Component,
                        selection.WithAttributes);
  if (key != this->Key) {
    *this = ImageInput();
    this->Key = key;
    this->Handle = isoslab_new_handle();
  }
  isoslab_volume volume = this->Translate(image, selection, whole);
  volume.handle = this->Handle;
  return volume;
}

isoslab_volume ImageInput::DescribePart(vtkImageData *image, const Selection &selection,
                                        const Extent &whole, const Extent &owned) {
  this->Key = {};
  this->ConvertedSamples = nullptr;
  this->PointArrays.ForgetCopies();
  this->CellArrays.ForgetCopies();
  isoslab_volume volume = this->Translate(image, selection, whole);
  if (!owned.Contains(Extent(image->GetExtent()).With(2, owned.First(2), owned.Last(2)))) {
    this->CellFlags = FlagNeighbours(image, volume.cell_flags, owned);
    volume.cell_flags = this->CellFlags.data();
  }
  return volume;
}

void ImageInput::MoveToOutput(isoslab_mesh &mesh, const isoslab_contour_options &options,
                              vtkPolyData *output) const {
  this->PointArrays.MoveTo(output->GetPointData(), mesh.point_arrays, mesh.point_count);
  this->CellArrays.MoveTo(output->GetCellData(), mesh.cell_arrays, mesh.triangle_count);
  MoveMesh(mesh, options, {this->Contoured->GetName(), PlainType(this->Contoured)}, output);
}

isoslab_volume ImageInput::Translate(vtkImageData *image, const Selection &selection,
                                     const Extent &whole) {
  this->Contoured = selection.Array;
  vtkDataArray *samples = this->Samples(image, selection);
  isoslab_volume volume = isoslab_volume_defaults();
  volume.samples = samples->GetVoidPointer(0);
  volume.type = CoreType(samples);
  volume.component_count = samples->GetNumberOfComponents();
  volume.component = selection.Component;

  const Extent extent(image->GetExtent());
  extent.ToCore(volume.start, volume.dims);
  if (whole.Contains(extent)) {
    whole.ToCore(volume.whole_start, volume.whole_dims);
  }
  image->GetOrigin(volume.origin);
  image->GetSpacing(volume.spacing);
  std::copy_n(image->GetDirectionMatrix()->GetData(), 9, volume.direction);

  vtkPointData *points = image->GetPointData();
  vtkCellData *cells = image->GetCellData();
  volume.point_flags = GhostFlags(points, image->GetNumberOfPoints());
  volume.cell_flags = GhostFlags(cells, image->GetNumberOfCells());

  const bool carry = selection.WithAttributes;
  this->PointArrays.Describe(carry ? points : nullptr, image->GetNumberOfPoints(), selection.Array);
  this->CellArrays.Describe(carry ? cells : nullptr, image->GetNumberOfCells(), nullptr);
  volume.point_arrays = this->PointArrays.GetDescriptions().data();
  volume.point_array_count = this->PointArrays.GetDescriptions().size();
  volume.cell_arrays = this->CellArrays.GetDescriptions().data();
  volume.cell_array_count = this->CellArrays.GetDescriptions().size();
  return volume;
}

vtkDataArray *ImageInput::Samples(vtkImageData *image, const Selection &selection) {
  if (IsPlain(selection.Array) && !selection.OnCells) {
    return selection.Array;
  }
  if (!this->ConvertedSamples) {
    vtkSmartPointer<vtkDataArray> plain = selection.Array;
    if (!IsPlain(plain)) {
      plain = PlainCopy(plain);
    }
    this->ConvertedSamples = selection.OnCells ? AverageOntoPoints(image, plain) : plain;
  }
  return this->ConvertedSamples;
}

} // namespace isoslab_vtk

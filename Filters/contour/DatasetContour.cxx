#include "contour/DatasetContour.h"

#include "contour/VTKContour.h"
#include "input/CellChecks.h"
#include "output/MeshOutput.h"

#include <vtkAppendFilter.h>
#include <vtkCellData.h>
#include <vtkHyperTreeGrid.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

namespace isoslab_vtk {
namespace {

// Keeps what `input` remembers if it is of that kind already.
template <typename Kind, typename Variant> Kind &Become(Variant &input) {
  auto *held = std::get_if<Kind>(&input);
  return held ? *held : input.template emplace<Kind>();
}

// As in Contour. Without triangles they only follow edges, and lines with normals would be shaded.
void DropDirections(const isoslab_contour_options &options, vtkPolyData *output) {
  if (options.normals != ISOSLAB_NORMALS_NONE) {
    output->GetPointData()->RemoveArray("Normals");
  }
  if (options.with_gradients) {
    output->GetPointData()->RemoveArray("Gradients");
  }
}

} // namespace

bool HasCells(vtkDataObject *data) {
  if (auto *trees = vtkHyperTreeGrid::SafeDownCast(data)) {
    return trees->GetNumberOfNonEmptyTrees() > 0;
  }
  auto *dataset = vtkDataSet::SafeDownCast(data);
  return dataset && dataset->GetNumberOfCells() > 0;
}

void DatasetContour::Prepare(vtkDataObject *data, const Selection &selection, const Extent &whole,
                             const ChangeTimes &times) {
  this->Data = data;
  this->Selected = selection;
  this->Description.reset();
  this->Surface.reset();
  this->Done = {};
  this->SkippedCellCount = 0;

  auto *dataset = vtkDataSet::SafeDownCast(data);
  if (!dataset) {
    this->Input = InputArrays();
  } else if (ExtentOf(data).HasVoxels()) {
    this->Description =
        Become<StructuredInput>(this->Input).Describe(dataset, selection, whole, times.Contents);
  } else if (IsStructured(data) && whole.HasVoxels()) {
    this->Data = nullptr; // a flat piece of a volume, whose cells other ranks have
  } else if (IsStructured(data) || vtkPolyData::SafeDownCast(data)) {
    RequireCoordinates(dataset);
    Become<InputArrays>(this->Input).Update(dataset, selection, times.Contents);
  } else {
    vtkUnstructuredGrid *grid = this->AsUnstructured(dataset, times);
    this->Data = grid;
    this->Description = Become<UnstructuredInput>(this->Input).Describe(grid, selection, times);
  }
}

void DatasetContour::RunCore(ContourRun &run, isoslab_context *context) {
  const auto *volume =
      this->Description ? std::get_if<isoslab_volume>(&*this->Description) : nullptr;
  if (this->Data) {
    run.RequireSupportFor(volume, volume && !volume->positions && !volume->coordinates[0]);
  }
  if (this->Description) {
    this->Surface = run.Contour(context, *this->Description, this->Done);
    this->SkippedCellCount = isoslab_last_report(context)->skipped_cell_count;
  }
}

void DatasetContour::NoteResidency(const ContourRun &run) {
  if (auto *input = std::get_if<UnstructuredInput>(&this->Input)) {
    if (this->Done.PeakDeviceBytes == 0) {
      input->GetMeshVersion().NoteNoGPU();
    } else if (this->Done.UploadedBytes > 0) {
      input->GetMeshVersion().NoteUpload(run.GetContext());
    }
  }
}

RunReport DatasetContour::Finish(ContourRun &run, vtkPolyData *output) {
  if (const Mesh mesh = std::move(this->Surface)) {
    const auto *structured = std::get_if<StructuredInput>(&this->Input);
    const InputArrays &arrays =
        structured ? structured->GetArrays() : std::get<UnstructuredInput>(this->Input).GetArrays();
    arrays.MoveToOutput(*mesh, run.GetOptions(), output);
  }
  if (this->Data && (!this->Description || this->SkippedCellCount > 0)) {
    Append(this->RunVTK(run), output);
    if (output->GetNumberOfPolys() == 0) {
      DropDirections(run.GetOptions(), output);
    }
    this->Done.AddDevice("vtk");
  }
  return this->Done;
}

vtkSmartPointer<vtkPolyData> DatasetContour::RunVTK(ContourRun &run) {
  run.CheckSettings();
  vtkSmartPointer<vtkPolyData> surface;
  if (auto *trees = vtkHyperTreeGrid::SafeDownCast(this->Data)) {
    surface = ContourWithVTK(run, trees, this->Selected);
  } else if (auto *input = std::get_if<UnstructuredInput>(&this->Input)) {
    auto *grid = vtkUnstructuredGrid::SafeDownCast(this->Data);
    surface = ContourWithVTK(run, grid, &input->GetOtherCells(grid), input->GetArrays());
    if (this->SkippedCellCount == static_cast<uint64_t>(grid->GetNumberOfCells())) {
      this->Done.Devices.clear();
    }
  } else {
    surface = ContourWithVTK(run, vtkDataSet::SafeDownCast(this->Data), nullptr,
                             std::get<InputArrays>(this->Input));
  }
  run.CountTriangles(surface->GetNumberOfPolys());
  return surface;
}

vtkUnstructuredGrid *DatasetContour::AsUnstructured(vtkDataSet *data, const ChangeTimes &times) {
  if (auto *grid = vtkUnstructuredGrid::SafeDownCast(data)) {
    this->Converted = nullptr;
    return grid;
  }
  if (!this->Converted || this->ConvertedTime != times.Structure) {
    const auto structure = vtkSmartPointer<vtkDataSet>::Take(data->NewInstance());
    structure->CopyStructure(data);
    vtkNew<vtkAppendFilter> converter;
    converter->SetInputData(structure);
    converter->Update();
    this->Converted = converter->GetOutput();
    this->ConvertedTime = times.Structure;
  }
  this->Converted->GetPointData()->ShallowCopy(data->GetPointData());
  this->Converted->GetCellData()->ShallowCopy(data->GetCellData());
  return this->Converted;
}

} // namespace isoslab_vtk

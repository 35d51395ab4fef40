#include "contour/DatasetContour.h"

#include "contour/VTKContour.h"
#include "fallback/Planes.h"
#include "fallback/Seam.h"
#include "input/CellChecks.h"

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
  if (!this->Data) {
    return this->Done;
  }
  const InputArrays &arrays = this->GetArrays();
  this->Done.Warning.insert(0, arrays.GetWarning());
  if (const Mesh mesh = std::move(this->Surface)) {
    arrays.MoveToOutput(*mesh, run.GetOptions(), output);
  }
  if (!this->Description || this->SkippedCellCount > 0) {
    AppendWelded(this->RunVTK(run, output->GetNumberOfPolys() > 0), output);
    this->Done.AddDevice("vtk");
  }
  arrays.RestoreBits(run.GetOptions(), output);
  return this->Done;
}

const InputArrays &DatasetContour::GetArrays() const {
  if (const auto *structured = std::get_if<StructuredInput>(&this->Input)) {
    return structured->GetArrays();
  }
  const auto *unstructured = std::get_if<UnstructuredInput>(&this->Input);
  return unstructured ? unstructured->GetArrays() : std::get<InputArrays>(this->Input);
}

vtkSmartPointer<vtkPolyData> DatasetContour::RunVTK(ContourRun &run, bool joinsTriangles) {
  run.CheckSettings();
  vtkSmartPointer<vtkPolyData> surface;
  if (auto *trees = vtkHyperTreeGrid::SafeDownCast(this->Data)) {
    vtkSmartPointer<vtkDataArray> magnitudes;
    surface = run.GetOptions().by_plane
                  ? SliceTrees(run.GetOptions(), trees)
                  : ContourWithVTK(run, trees, AsComponent(this->Selected, magnitudes));
  } else if (auto *input = std::get_if<UnstructuredInput>(&this->Input)) {
    auto *grid = vtkUnstructuredGrid::SafeDownCast(this->Data);
    surface =
        ContourWithVTK(run, grid, &input->GetOtherCells(grid), input->GetArrays(), joinsTriangles);
    if (this->SkippedCellCount == static_cast<uint64_t>(grid->GetNumberOfCells())) {
      this->Done.Devices.clear();
    }
  } else {
    surface = ContourWithVTK(run, vtkDataSet::SafeDownCast(this->Data), nullptr, this->GetArrays(),
                             false);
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

#include "Leaf.h"

#include "CellChecks.h"
#include "MeshOutput.h"
#include "VTKContour.h"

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

void Leaf::Prepare(vtkDataObject *data, const Selection &selection, const Extent &whole,
                   const Stamp &stamp) {
  this->Data = data;
  this->Selected = selection;
  this->Description.reset();
  this->Surface.reset();
  this->Done = {};
  this->SkippedCellCount = 0;

  auto *dataset = vtkDataSet::SafeDownCast(data);
  if (!dataset) {
    this->Input = Fields();
  } else if (ExtentOf(data).HasVoxels()) {
    this->Description =
        Become<StructuredInput>(this->Input).Describe(dataset, selection, whole, stamp.Contents);
  } else if (IsStructured(data) && whole.HasVoxels()) {
    this->Data = nullptr; // a flat piece of a volume, whose cells other ranks have
  } else if (IsStructured(data) || vtkPolyData::SafeDownCast(data)) {
    RequireCoordinates(dataset);
    Become<Fields>(this->Input).Update(dataset, selection, stamp.Contents);
  } else {
    vtkUnstructuredGrid *grid = this->AsUnstructured(dataset, stamp);
    this->Data = grid;
    this->Description = Become<UnstructuredInput>(this->Input).Describe(grid, selection, stamp);
  }
}

void Leaf::RunCore(Job &job, isoslab_context *context) {
  const auto *volume =
      this->Description ? std::get_if<isoslab_volume>(&*this->Description) : nullptr;
  if (this->Data) {
    job.RequireSupportFor(volume, volume && !volume->positions && !volume->coordinates[0]);
  }
  if (this->Description) {
    this->Surface = job.Contour(context, *this->Description, this->Done);
    this->SkippedCellCount = isoslab_last_report(context)->skipped_cell_count;
  }
}

void Leaf::NoteResidency(const Job &job) {
  if (auto *input = std::get_if<UnstructuredInput>(&this->Input)) {
    if (this->Done.PeakDeviceBytes == 0) {
      input->GetMeshVersion().NoteNoGPU();
    } else if (this->Done.UploadedBytes > 0) {
      input->GetMeshVersion().NoteUpload(isoslab_thread_count(job.GetContext()));
    }
  }
}

Outcome Leaf::Finish(Job &job, vtkPolyData *output) {
  if (const Mesh mesh = std::move(this->Surface)) {
    const auto *structured = std::get_if<StructuredInput>(&this->Input);
    const Fields &fields =
        structured ? structured->GetFields() : std::get<UnstructuredInput>(this->Input).GetFields();
    fields.MoveToOutput(*mesh, job.GetOptions(), output);
  }
  if (this->Data && (!this->Description || this->SkippedCellCount > 0)) {
    Append(this->RunVTK(job), output);
    if (output->GetNumberOfPolys() == 0) {
      DropDirections(job.GetOptions(), output);
    }
    this->Done.AddDevice("vtk");
  }
  return this->Done;
}

vtkSmartPointer<vtkPolyData> Leaf::RunVTK(Job &job) {
  job.CheckSettings();
  vtkSmartPointer<vtkPolyData> surface;
  if (auto *trees = vtkHyperTreeGrid::SafeDownCast(this->Data)) {
    surface = ContourWithVTK(job, trees, this->Selected);
  } else if (auto *input = std::get_if<UnstructuredInput>(&this->Input)) {
    auto *grid = vtkUnstructuredGrid::SafeDownCast(this->Data);
    surface = ContourWithVTK(job, grid, &input->GetOtherCells(grid), input->GetFields());
    if (this->SkippedCellCount == static_cast<uint64_t>(grid->GetNumberOfCells())) {
      this->Done.Devices.clear();
    }
  } else {
    surface = ContourWithVTK(job, vtkDataSet::SafeDownCast(this->Data), nullptr,
                             std::get<Fields>(this->Input));
  }
  job.CountTriangles(surface->GetNumberOfPolys());
  return surface;
}

vtkUnstructuredGrid *Leaf::AsUnstructured(vtkDataSet *data, const Stamp &stamp) {
  if (auto *grid = vtkUnstructuredGrid::SafeDownCast(data)) {
    this->Converted = nullptr;
    return grid;
  }
  if (!this->Converted || this->ConvertedTime != stamp.Structure) {
    const auto structure = vtkSmartPointer<vtkDataSet>::Take(data->NewInstance());
    structure->CopyStructure(data);
    vtkNew<vtkAppendFilter> converter;
    converter->SetInputData(structure);
    converter->Update();
    this->Converted = converter->GetOutput();
    this->ConvertedTime = stamp.Structure;
  }
  this->Converted->GetPointData()->ShallowCopy(data->GetPointData());
  this->Converted->GetCellData()->ShallowCopy(data->GetCellData());
  return this->Converted;
}

} // namespace isoslab_vtk

#include "vtkIsoslabContourAlgorithm.h"

#include "DeclaredOptions.h"
#include "common/Failure.h"
#include "contour/ContourRun.h"

#include <vtkInformationVector.h>
#include <vtkPolyData.h>

using namespace isoslab_vtk;

namespace {

// Programs written for vtkContourFilter call GetPoints() on an empty output too.
void ProvidePoints(vtkDataObject *output) {
  if (auto *mesh = vtkPolyData::SafeDownCast(output); mesh && !mesh->GetPoints()) {
    mesh->SetPoints(vtkNew<vtkPoints>());
  }
}

} // namespace

vtkIsoslabContourAlgorithm::vtkIsoslabContourAlgorithm() {
  SetInheritedDefaults(*this);
}

vtkIsoslabContourAlgorithm::~vtkIsoslabContourAlgorithm() = default;

const isoslab_report *vtkIsoslabContourAlgorithm::GetLastReport() {
  return isoslab_last_report(this->Engine.GetContext());
}

// That of vtkContourFilter needs an input, and sets up filters that never run here.
int vtkIsoslabContourAlgorithm::RequestUpdateExtent(vtkInformation *, vtkInformationVector **,
                                                    vtkInformationVector *) {
  return 1;
}

int vtkIsoslabContourAlgorithm::RequestData(vtkInformation *, vtkInformationVector **inputVector,
                                            vtkInformationVector *outputVector) {
  this->ErrorCode = vtkErrorCode::NoError;
  vtkDataObject *output = vtkDataObject::GetData(outputVector);
  if (this->GetNumberOfContours() == 0 && !this->AutomaticIsovalue &&
      this->ContourLabels != ALL_LABELS) {
    ProvidePoints(output);
    return 1;
  }
  bool isComplete = false;
  this->ErrorCode = Attempt(this, [&] {
    ContourRun run(this->Engine, *this);
    this->Contour(run, inputVector, outputVector->GetInformationObject(0));
    isComplete = true;
    run.GetRunReport().Report(this, output);
    if (this->AutomaticIsovalue && run.GetOptions().isovalue_count > 0) {
      AddNumbers(output, "IsoslabIsovalue", {run.GetOptions().isovalues[0]});
    }
  });
  // A composite output gets its leaves last, and keeps the structure that MPI ranks must agree on.
  if (!isComplete && vtkPolyData::SafeDownCast(output)) {
    output->Initialize();
  }
  ProvidePoints(output);
  return 1;
}

void vtkIsoslabContourAlgorithm::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  PrintDeclaredOptions(os, indent, *this);
  this->Engine.PrintSelf(os, indent);
}

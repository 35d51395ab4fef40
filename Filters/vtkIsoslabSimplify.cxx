#include "vtkIsoslabSimplify.h"

#include "DeclaredOptions.h"
#include "contour/Leaves.h"
#include "finish/FinishSurfaces.h"

#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkObjectFactory.h>

using namespace isoslab_vtk;

namespace {

// The leaves are new objects, since they are about to be replaced.
void CopyLeaves(vtkDataObject *input, vtkDataObject *output) {
  auto *blocks = vtkCompositeDataSet::SafeDownCast(input);
  if (!blocks) {
    output->ShallowCopy(input);
    return;
  }
  auto *copies = vtkCompositeDataSet::SafeDownCast(output);
  copies->CopyStructure(blocks);
  ForEachLeaf(blocks, [&](vtkCompositeDataIterator *leaf) {
    vtkDataObject *data = leaf->GetCurrentDataObject();
    const auto copy = vtkSmartPointer<vtkDataObject>::Take(data->NewInstance());
    copy->ShallowCopy(data);
    copies->SetDataSet(leaf, copy);
  });
}

} // namespace

vtkStandardNewMacro(vtkIsoslabSimplify);

vtkIsoslabSimplify::vtkIsoslabSimplify() = default;
vtkIsoslabSimplify::~vtkIsoslabSimplify() = default;

int vtkIsoslabSimplify::FillInputPortInformation(int, vtkInformation *info) {
  info->Set(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkPolyData");
  info->Append(vtkAlgorithm::INPUT_REQUIRED_DATA_TYPE(), "vtkDataObjectTree");
  return 1;
}

int vtkIsoslabSimplify::RequestData(vtkInformation *, vtkInformationVector **inputVector,
                                    vtkInformationVector *outputVector) {
  vtkInformation *outInfo = outputVector->GetInformationObject(0);
  vtkDataObject *output = vtkDataObject::GetData(outInfo);
  CopyLeaves(vtkDataObject::GetData(inputVector[0]), output);
  bool isComplete = false;
  this->ErrorCode = Attempt(this, [&] {
    RequireWholeSurface(outInfo);
    isoslab_finish_options options = isoslab_finish_defaults();
    SetDeclaredOptions(options, *this);
    const Ranks ranks(outInfo);
    isoslab_context *context = nullptr;
    ranks.Agree([&] { context = this->Engine.Start(); });
    FinishSurfaces(context, options, ranks, output).Report(this, output);
    isComplete = true;
  });
  if (!isComplete) {
    EmptyLeaves(output);
  }
  return 1;
}

void vtkIsoslabSimplify::PrintSelf(ostream &os, vtkIndent indent) {
  this->Superclass::PrintSelf(os, indent);
  PrintDeclaredOptions(os, indent, *this);
  this->Engine.PrintSelf(os, indent);
}

// The arrays of any dataset as the core takes them, remembered from one update to the next.
#ifndef isoslab_vtk_InputArrays_h
#define isoslab_vtk_InputArrays_h

#include "common/Arrays.h"
#include "common/Extent.h"
#include "input/CarriedArrays.h"
#include "input/ChangeTimes.h"
#include "input/Selection.h"
#include "input/SharedHandle.h"

#include <isoslab.h>

class vtkDataSet;
class vtkPolyData;

namespace isoslab_vtk {

class InputArrays {
public:
  /// Takes the arrays of `data`. The handle and all copies stay for as long as the selection, its
  /// array's time, `contentsTime` and the extent do. Other filters with those get the same handle.
  void Update(vtkDataSet *data, const Selection &selection, const Time &contentsTime);
  /// Takes those of the next part of a streamed input.
  void UpdateForPart(vtkDataSet *data, const Selection &selection);

  isoslab_handle GetHandle() const { return this->Handle ? *this->Handle : 0; }
  /// A magnitude has become an array of its own here.
  const Selection &GetSelection() const { return this->Selected; }
  const CarriedArrays &GetPointArrays() const { return this->PointArrays; }
  const CarriedArrays &GetCellArrays() const { return this->CellArrays; }
  /// About arrays of the wrong length; empty if there are none.
  const std::string &GetWarning() const { return this->Warning; }
  /// A plain tuple for each point; null for a slice.
  vtkDataArray *GetSamples() const { return this->Samples; }

  /// Fills what isoslab_volume and isoslab_unstructured have in common.
  template <typename Description> void Describe(Description &input) const {
    if (this->Samples) {
      input.samples = this->Samples->GetVoidPointer(0);
      input.type = CoreType(this->Samples);
      input.component_count = this->Samples->GetNumberOfComponents();
      input.component = this->Selected.Component;
    }
    input.point_arrays = this->PointArrays.GetDescriptions().data();
    input.point_array_count = this->PointArrays.GetDescriptions().size();
    input.cell_arrays = this->CellArrays.GetDescriptions().data();
    input.cell_array_count = this->CellArrays.GetDescriptions().size();
  }

  /// Fills `output` with the mesh of the latest dataset, which must still be alive.
  void MoveToOutput(isoslab_mesh &mesh, const isoslab_contour_options &options,
                    vtkPolyData *output) const;
  /// Once `output` is whole, gives it scalars of bits if bits were contoured.
  void RestoreBits(const isoslab_contour_options &options, vtkPolyData *output) const;

private:
  void Take(vtkDataSet *data, const Selection &chosen);

  SharedHandle Handle;
  Selection Selected{};
  vtkDataArray *Samples = nullptr;
  vtkSmartPointer<vtkDataArray> Magnitudes;
  vtkSmartPointer<vtkDataArray> Converted; // if the core cannot read the selected array in place
  CarriedArrays PointArrays;
  CarriedArrays CellArrays;
  std::string Warning;
};

} // namespace isoslab_vtk

#endif

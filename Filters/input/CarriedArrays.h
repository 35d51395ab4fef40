// Takes the point or the cell arrays of any dataset through the core and onto the mesh.
#ifndef isoslab_vtk_CarriedArrays_h
#define isoslab_vtk_CarriedArrays_h

#include <isoslab.h>

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>
#include <vtkVariant.h>

#include <map>
#include <string>
#include <vector>

class vtkDataSetAttributes;

namespace isoslab_vtk {

/// Plain arrays are read in place. Other numeric arrays go as plain copies. Strings and variants go
/// as ids into a table of their distinct values, which unlike sample ids outlasts a streamed slab.
class CarriedArrays {
public:
  /// Lists the arrays of `data`, which may be null, except `skipped`, ghosts, global ids and arrays
  /// of the wrong length. Copies made by an earlier call are used again.
  void Describe(vtkDataSetAttributes *data, vtkIdType tupleCount, vtkAbstractArray *skipped);
  const std::vector<isoslab_array> &GetDescriptions() const { return this->Descriptions; }
  /// A sentence for each array of the wrong length.
  const std::string &GetWarning() const { return this->Warning; }

  /// Drops the copies, for the next part of the same input.
  void ForgetCopies() { this->Copies.clear(); }

  /// Moves the mesh's `buffers` into `output`. The described data must still be alive.
  void MoveTo(vtkDataSetAttributes *output, void **buffers, uint64_t tupleCount) const;

  vtkAbstractArray *GetSource(size_t index) const { return this->Sources[index].Array; }
  /// Adds `array` to `output` with the name and the roles of that source.
  void Attach(size_t index, vtkAbstractArray *array, vtkDataSetAttributes *output) const;

private:
  struct Source {
    vtkAbstractArray *Array;
    std::vector<int> Roles; // the attributes for which it is the active array
  };

  vtkDataArray *Plain(vtkAbstractArray *array);
  vtkSmartPointer<vtkDataArray> Encode(vtkAbstractArray *array);
  vtkSmartPointer<vtkAbstractArray> Restore(vtkAbstractArray *source, void *buffer,
                                            uint64_t tupleCount) const;

  std::vector<Source> Sources;
  std::vector<isoslab_array> Descriptions;
  std::map<vtkAbstractArray *, vtkSmartPointer<vtkDataArray>> Copies;
  std::map<vtkVariant, vtkIdType, vtkVariantStrictWeakOrder> IdOfValue;
  std::vector<vtkVariant> ValueOfId;
  std::string Warning;
};

} // namespace isoslab_vtk

#endif

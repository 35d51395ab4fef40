// Translates between VTK's arrays and the core's plain buffers.
#ifndef isoslab_vtk_Arrays_h
#define isoslab_vtk_Arrays_h

#include <isoslab.h>

#include <vtkDataArray.h>
#include <vtkSmartPointer.h>

class vtkDataSetAttributes;

namespace isoslab_vtk {

/// The core's type for the values of a plain array, or of its plain copy.
isoslab_type CoreType(vtkDataArray *array);
int VTKType(isoslab_type type);

/// Whether the core can read the array in place: interleaved numbers of whole bytes.
bool IsPlain(vtkAbstractArray *array);
/// The VTK type of a plain copy, in which bits become bytes.
int PlainType(vtkDataArray *array);
vtkSmartPointer<vtkDataArray> PlainCopy(vtkDataArray *array);

/// `array` if it is plain and of that type, and otherwise a copy that is.
vtkSmartPointer<vtkDataArray> AsPlain(vtkDataArray *array, isoslab_type type);
/// The type in which the core takes these coordinates.
isoslab_type PositionType(vtkDataArray *coordinates);

/// The ghost array of `data`, checked against `count`; null if there is none.
vtkDataArray *GhostArray(vtkDataSetAttributes *data, vtkIdType count);
/// The bytes of a plain array, which may be null.
const uint8_t *BytesOrNull(vtkDataArray *array);

/// An empty array of interleaved components.
vtkSmartPointer<vtkDataArray> NewArray(int vtkType, int componentCount);
/// Sizes the array, or throws std::bad_alloc.
void Allocate(vtkAbstractArray *array, vtkIdType tupleCount);
/// A new array of that size, whose values are not set.
vtkSmartPointer<vtkDataArray> NamedArray(const char *name, int vtkType, vtkIdType tupleCount,
                                         int componentCount = 1);

/// A new array of the same type, with the tuples at `ids`.
vtkSmartPointer<vtkAbstractArray> Gather(vtkAbstractArray *array, vtkIdList *ids);

/// Makes `array` the owner of a buffer of the core, without a copy. `buffer` may be null if
/// tupleCount is 0.
void Adopt(vtkDataArray *array, void *buffer, uint64_t tupleCount);

/// Fails unless the array has that many tuples, since the core would read past its end.
void RequireTuples(vtkAbstractArray *array, vtkIdType tupleCount);
/// For messages.
const char *NameOf(vtkAbstractArray *array);

} // namespace isoslab_vtk

#endif

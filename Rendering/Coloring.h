// Follows VTK's rules for the colours of a mesh, mostly without a pass over it.
#ifndef isoslab_vtk_Coloring_h
#define isoslab_vtk_Coloring_h

#include "Leaves.h"

#include <isoslab_draw.h>

#include <vtkDataArray.h>
#include <vtkImageData.h>
#include <vtkSmartPointer.h>

class vtkActor;
class vtkIsoslabMapper;

namespace isoslab_vtk {

/// Where a leaf's colour comes from: one colour, an array, or with neither the actor's property.
struct Paint {
  std::optional<vtkColor3d> Color;
  vtkAbstractArray *Scalars = nullptr;
  bool IsOnCells = false;
  /// The array is interpolated first and mapped then. Otherwise each of its tuples has a colour.
  bool UsesColorMap = false;
  double Opacity = 1;
  bool IsOpaque = true;
};

/// Nothing if the leaf is coloured in a way that is left to VTK's own mapper.
std::optional<Paint> PaintOf(const Leaf &leaf, vtkIsoslabMapper &mapper, vtkActor &actor);

/// The mapper's lookup table as VTK's texture, which has the colour of NaN in its upper row.
struct ColorMap {
  explicit ColorMap(vtkIsoslabMapper &mapper);

  vtkSmartPointer<vtkImageData> Texture;
  /// A value, or its logarithm on such a scale, lies at (value - Shift) * Scale along the texture.
  double Shift = 0, Scale = 1;
};

/// What the kernels interpolate for a paint that has scalars.
struct Values {
  vtkSmartPointer<vtkDataArray> Array;
  isoslab_value_rule Rule = ISOSLAB_VALUE_COLOUR;
  int Component = 0;
};

Values ValuesOf(const Paint &paint, vtkIsoslabMapper &mapper);

} // namespace isoslab_vtk

#endif

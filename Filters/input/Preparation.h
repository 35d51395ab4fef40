// Translates the properties of a vtkIsoslabPrepare into the core's steps.
#ifndef isoslab_vtk_Preparation_h
#define isoslab_vtk_Preparation_h

#include "common/Extent.h"

#include <isoslab.h>

class vtkIsoslabPrepare;

namespace isoslab_vtk {

struct Preparation {
  Preparation() = default;
  /// Fails if the crop leaves nothing of `whole`.
  Preparation(vtkIsoslabPrepare &properties, const Extent &whole);

  /// Whether there is any step but the crop.
  bool AltersSamples() const;
  bool NeedsFit() const;
  /// Makes `volume`, which holds some of `whole`, go through the steps. It points at this object.
  void Attach(isoslab_volume &volume, const Extent &whole) const;
  /// Adds IsoslabCylinder, if there is one.
  void AddToFieldData(vtkDataObject *output) const;

  Extent Box; // what the crop leaves
  isoslab_preparation Steps = isoslab_preparation_defaults();
};

} // namespace isoslab_vtk

#endif

#include "input/Preparation.h"

#include "output/RunReport.h"
#include "vtkIsoslabPrepare.h"

namespace isoslab_vtk {
namespace {

Extent CroppedBox(vtkIsoslabPrepare &properties, const Extent &whole) {
  Extent box =
      properties.GetUseCropBox() ? Extent(properties.GetCropBox()).ClippedTo(whole) : whole;
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t border = properties.GetCropBorder()[axis];
    if (border < 0) {
      Fail("CropBorder is ", border, " along ", "xyz"[axis], ", but cannot be negative.");
    }
    if (2 * border >= box.Length(axis)) {
      Fail("The crop is empty: it leaves none of the samples ", whole.First(axis), " to ",
           whole.Last(axis), " along ", "xyz"[axis], ".");
    }
    box = box.With(axis, box.First(axis) + border, box.Last(axis) - border);
  }
  return box;
}

} // namespace

Preparation::Preparation(vtkIsoslabPrepare &properties, const Extent &whole)
    : Box(CroppedBox(properties, whole)) {
  static_assert(int{ISOSLAB_CYLINDER_GIVEN} == int{vtkIsoslabPrepare::MANUAL_CYLINDER} &&
                int{ISOSLAB_CYLINDER_AUTO} == int{vtkIsoslabPrepare::AUTOMATIC_CYLINDER});
  this->Steps.has_crop = 1;
  this->Box.ToCore(this->Steps.crop_start, this->Steps.crop_dims);
  this->Steps.downsample = properties.GetDownsample();
  this->Steps.cylinder = static_cast<isoslab_cylinder>(properties.GetCylinder());
  if (this->Steps.cylinder == ISOSLAB_CYLINDER_GIVEN) {
    properties.GetCylinderCenter(this->Steps.cylinder_centre);
    this->Steps.cylinder_radius = properties.GetCylinderRadius();
  }
  this->Steps.beam_hardening = properties.GetBeamHardening();
  this->Steps.median = properties.GetMedian();
  this->Steps.smooth_sigma = properties.GetSmoothSigma();
}

// A value that is out of range counts too, so that the core gets to refuse it.
bool Preparation::AltersSamples() const {
  return this->Steps.downsample != 1 || this->Steps.cylinder != ISOSLAB_CYLINDER_NONE ||
         this->Steps.beam_hardening || this->Steps.median || this->Steps.smooth_sigma != 0;
}

bool Preparation::NeedsFit() const {
  return this->Steps.cylinder == ISOSLAB_CYLINDER_AUTO ||
         (this->Steps.beam_hardening && this->Steps.cupping.radius == 0);
}

void Preparation::Attach(isoslab_volume &volume, const Extent &whole) const {
  volume.preparation = &this->Steps;
  // What holds all of the box is as good as the whole, and unlike a piece it can be fitted.
  if (!Extent::OfCore(volume.start, volume.dims).Contains(this->Box)) {
    whole.ToCore(volume.whole_start, volume.whole_dims);
  }
}

void Preparation::AddToFieldData(vtkDataObject *output) const {
  if (this->Steps.cylinder == ISOSLAB_CYLINDER_GIVEN) {
    const double *centre = this->Steps.cylinder_centre;
    AddNumbers(output, "IsoslabCylinder", {centre[0], centre[1], this->Steps.cylinder_radius});
  }
}

} // namespace isoslab_vtk

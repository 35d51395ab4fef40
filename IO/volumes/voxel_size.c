#include "volumes/voxel_size.h"

#include "common/length_unit.h"

#include <math.h>
#include <stdio.h>

/* ImageJ escapes what is not ASCII; of that, units have only the micro and angstrom signs. */
static const char *usual_spelling(const char *unit) {
  static const char *const spellings[][2] = {
      {"\\u00B5m|\\u03BCm|\xb5m|\u03bcm|um|micron|microns", "µm"},
      {"\\u00C5|\\u212B|\xc5", "Å"},
      {"|pixel|pixels|reference frame", ""}};
  for (size_t i = 0; i < IO_COUNT(spellings); ++i)
    if (text_is_one_of(unit, spellings[i][0]))
      return spellings[i][1];
  return unit;
}

void voxel_size_set(voxel_size *voxel, int axis, double length, const char *unit) {
  voxel->lengths[axis] = length > 0 && isfinite(length) ? length : 0;
  snprintf(voxel->units[axis], sizeof voxel->units[axis], "%s", usual_spelling(unit));
}

static double in_x_unit(isoslab_source *source, const voxel_size *voxel, int axis) {
  const char *unit = voxel->units[axis];
  if (!*unit || !strcmp(unit, source->unit))
    return voxel->lengths[axis];
  const double ratio = length_unit_ratio(unit, source->unit);
  if (ratio > 0)
    return voxel->lengths[axis] * ratio;
  text_list_add(&source->notes, "The %c spacing is in another unit, %s.", "xyz"[axis], unit);
  return voxel->lengths[axis];
}

void voxel_size_apply(isoslab_source *source, const voxel_size *voxel) {
  double *spacing = source->info.spacing;
  source_set_unit(source, voxel->units[0]);
  spacing[0] = voxel->lengths[0] > 0 ? voxel->lengths[0] : 1;
  for (int axis = 1; axis < 3; ++axis)
    spacing[axis] = voxel->lengths[axis] > 0 ? in_x_unit(source, voxel, axis) : spacing[0];
  if (voxel->lengths[2] == 0 && source->info.dims[2] > 1 && (spacing[0] != 1 || *source->unit))
    source_assume_z_spacing(source);
}

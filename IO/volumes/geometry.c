/* What formats share in turning a file's geometry into the source's. */
#include "common/length_unit.h"
#include "volumes/source.h"
#include "volumes/vectors.h"

#include <math.h>
#include <stdio.h>

void source_set_unit(isoslab_source *source, const char *unit) {
  char copy[sizeof source->unit];
  snprintf(copy, sizeof copy, "%.*s", (int)sizeof copy - 1, unit);
  snprintf(source->unit, sizeof source->unit, "%s", text_trim(copy));
}

void source_set_step(isoslab_source *source, int axis, const double step[3]) {
  const double length = source->info.spacing[axis] = vector_length(step);
  /* Adding 0 leaves no negative zeros to be printed. */
  for (int row = 0; row < 3 && length > 0; ++row)
    source->info.direction[3 * row + axis] = step[row] / length + 0.0;
}

void source_assume_z_spacing(isoslab_source *source) {
  source->info.spacing[2] = fabs(source->info.spacing[0]);
  if (!source->options.has_spacing)
    text_list_add(&source->notes, "The file gives no z spacing, so the x spacing is used for it.");
}

void source_choose_unit(isoslab_source *source, const char *const units[3], double factors[3]) {
  const char *first = NULL, *stranger = NULL;
  for (int axis = 0; axis < 3; ++axis) {
    factors[axis] = 1;
    if (!units[axis] || text_is_one_of(units[axis], ""))
      continue;
    first = first ? first : units[axis];
    const double ratio = length_unit_ratio(units[axis], first);
    if (ratio > 0)
      factors[axis] = ratio;
    else if (!text_equal(units[axis], first))
      stranger = units[axis];
  }
  source_set_unit(source, first && !stranger ? first : "");
  if (stranger)
    text_list_add(&source->notes,
                  "Its axes are in %s and %s, which do not convert, so lengths have no unit.",
                  first, stranger);
}

void source_convert_units(isoslab_source *source, const char *const units[3]) {
  double factors[3];
  source_choose_unit(source, units, factors);
  for (int axis = 0; axis < 3; ++axis) {
    source->info.spacing[axis] *= factors[axis];
    source->info.origin[axis] *= factors[axis];
  }
}

void source_set_itk_grid(isoslab_source *source, int rank, const double *spacing,
                         const double *origin) {
  for (int axis = 0; axis < IO_MIN(rank, 3); ++axis) {
    source->info.spacing[axis] = spacing[axis];
    source->info.origin[axis] = origin[axis];
  }
  if (rank == 2 && spacing[0] != 1)
    source_assume_z_spacing(source);
  if (rank == 4)
    source_set_even_times(source, origin[3], spacing[3]);
}

void source_set_itk_directions(isoslab_source *source, int rank, const double *matrix) {
  for (int axis = 0; axis < IO_MIN(rank, 3); ++axis)
    for (int row = 0; row < IO_MIN(rank, 3); ++row)
      source->info.direction[3 * row + axis] = matrix[rank * axis + row];
}

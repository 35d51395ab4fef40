/* Checks and copies what every mesh-making call takes: its options and its lists of arrays. */
#ifndef ISOSLAB_INPUTS_H
#define ISOSLAB_INPUTS_H

#include "runtime/fault.h"

#include <stdbool.h>

/* `own` still points at the caller's isovalues, or at the wide labels that replace them. */
isoslab_status isoslab_adopt_options(isoslab_contour_options *own,
                                     const isoslab_contour_options *given, isoslab_fault *fault);

isoslab_status isoslab_check_finishing(int smooth_steps, double simplify, isoslab_fault *fault);

static inline bool isoslab_is_image(const isoslab_volume *volume) {
  return !volume->positions && !volume->coordinates[0] && !volume->coordinates[1] &&
         !volume->coordinates[2];
}

static inline bool isoslab_selects_by_size(const isoslab_contour_options *options) {
  return options->largest_component || options->smallest_component_size > 1;
}

static inline bool isoslab_selects_components(const isoslab_contour_options *options) {
  return isoslab_selects_by_size(options) || options->fill_cavities;
}

/* One list for the caller to free(): the point arrays, then the cell arrays, then room for
 * one more. */
isoslab_status isoslab_adopt_arrays(isoslab_array **own, const isoslab_array *point_arrays,
                                    size_t point_array_count, const isoslab_array *cell_arrays,
                                    size_t cell_array_count, isoslab_fault *fault);

#define ISOSLAB_INDEX_LIMIT (INT64_C(1) << 52) /* exact in a double */

/* Copies a volume and checks its extent against the limits. whole_dims is then never left zero. */
isoslab_status isoslab_adopt_extent(isoslab_volume *own, const isoslab_volume *given,
                                    isoslab_fault *fault);
isoslab_status isoslab_check_volume_data(const isoslab_volume *volume, isoslab_fault *fault);

/* Checks the type, the number of components and the alignment of data called `name`. */
isoslab_status isoslab_check_tuples(const void *data, isoslab_type type, int component_count,
                                    const char *name, isoslab_fault *fault);
isoslab_status isoslab_check_component(int component, int component_count, isoslab_fault *fault);

#endif

/* The ways to contour a whole volume. Each runs within a call that has begun, takes options from
 * isoslab_adopt_options(), and leaves a failure in context->fault. */
#ifndef ISOSLAB_CONTOUR_H
#define ISOSLAB_CONTOUR_H

#include "volume/inputs.h"

/* Whether the samples to contour must be made from the volume's own. */
static inline bool isoslab_needs_recipe(const isoslab_contour_options *options,
                                        const isoslab_volume *volume) {
  return options->by_label || isoslab_selects_components(options) || volume->preparation;
}

/* Contours the samples as they are. */
isoslab_status isoslab_contour_plain(isoslab_context *context, const isoslab_volume *volume,
                                     const isoslab_contour_options *options, isoslab_mesh **mesh);
/* Contours a prepared image, or some of its components. */
isoslab_status isoslab_contour_prepared(isoslab_context *context, const isoslab_volume *volume,
                                        const isoslab_contour_options *options,
                                        isoslab_mesh **mesh);

#endif

/* Smooths and simplifies a contour's surfaces while they are made.
 *
 * The plain contour runs on an inner context and writes its pieces to a finisher. That collects
 * them into windows of cell layers, works on each, and passes what is final on to the mesh's ends.
 * Only the surfaces decide where windows are cut, so budgets and devices do not show.
 *
 * All of these stand within a call, and leave a failure in context->fault. */
#ifndef ISOSLAB_FINISH_FINISH_H
#define ISOSLAB_FINISH_FINISH_H

#include "runtime/context.h"

typedef struct isoslab_finisher isoslab_finisher;

static inline bool isoslab_reshapes(const isoslab_contour_options *options) {
  return options->smooth_steps > 0 || options->simplify > 0 || options->target_triangles > 0;
}

/* Makes the plain contour on the inner context. It may be called several times. */
typedef isoslab_status (*isoslab_contour_fn)(const void *user, isoslab_context *inner,
                                             const isoslab_contour_options *options,
                                             isoslab_mesh **counts);

/* `options` are from isoslab_adopt_options(), and under by_label from isoslab_name_labels(). The
 * lists that they point at must last. Close the finisher whatever the outcome; that accepts NULL.
 */
isoslab_status isoslab_finisher_open(isoslab_context *context,
                                     const isoslab_contour_options *options,
                                     isoslab_finisher **finisher);
void isoslab_finisher_close(isoslab_finisher *finisher);

/* Each contours a whole input. `volume` is from isoslab_adopt_extent(), and `contour` takes it. */
isoslab_status isoslab_finish_volume(isoslab_finisher *finisher, const isoslab_volume *volume,
                                     isoslab_contour_fn contour, const void *user,
                                     isoslab_mesh **mesh);
isoslab_status isoslab_finish_grid(isoslab_finisher *finisher, const isoslab_unstructured *grid,
                                   isoslab_mesh **mesh);

/* These take a volume part by part, as isoslab_contour_add() does. `layers` are the first of all
 * parts and their number. */
isoslab_status isoslab_finish_part(isoslab_finisher *finisher, const int64_t layers[2],
                                   const isoslab_volume *part, int64_t layer_count);
isoslab_status isoslab_finish_parts(isoslab_finisher *finisher, isoslab_mesh **mesh);

/* A window has at least so many new points. Tests lower it. */
extern uint32_t isoslab_window_points;

#endif

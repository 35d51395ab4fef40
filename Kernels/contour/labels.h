/* Finds the labels of a volume and the box around each, in one pass on the host. */
#ifndef ISOSLAB_LABELS_H
#define ISOSLAB_LABELS_H

#include "prepare/recipe.h"

/* Source samples [begin, end) along each axis, counted from the first. */
typedef struct isoslab_label_box {
  int32_t label;
  int32_t begin[3], end[3]; /* end is 0 if the label was not found */
} isoslab_label_box;

/* A hash table. */
typedef struct isoslab_label_boxes {
  size_t count, capacity;
  struct isoslab_label_slot *slots;
} isoslab_label_boxes;

/* Looks within the recipe's crop for the chosen labels or, if there are none, for all but 0.
 * `boxes` must be zeroed; free() its slots whatever the outcome. Stands within a call, and leaves a
 * failure in context->fault. */
isoslab_status isoslab_find_labels(isoslab_context *context, const isoslab_recipe *recipe,
                                   const double *chosen, size_t chosen_count,
                                   isoslab_label_boxes *boxes);
/* NULL if no sample has the label. */
const isoslab_label_box *isoslab_box_of(const isoslab_label_boxes *boxes, int32_t label);
/* boxes->count values, for the caller to free(). */
isoslab_status isoslab_sorted_labels(const isoslab_label_boxes *boxes, double **labels,
                                     isoslab_fault *fault);

#endif

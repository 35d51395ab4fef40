/* The public calls that list a volume's labels. */
#include "labels/regions.h"

#include <stdlib.h>

/* In place, since a double takes as much room as a label. */
static isoslab_status turn_into_doubles(isoslab_type type, int64_t *labels, size_t count,
                                        isoslab_fault *fault) {
  for (size_t i = 0; i < count; i++) {
    double value;
    if (!isoslab_value_of_label(type, labels[i], &value))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                          "the volume has a label near %g, which a double cannot hold: use "
                          "isoslab_list_wide_labels()",
                          value);
    memcpy(&labels[i], &value, sizeof value);
  }
  return ISOSLAB_OK;
}

static isoslab_status find_labels(isoslab_context *context, const isoslab_volume *volume,
                                  bool as_doubles, isoslab_regions *regions, int64_t **labels) {
  isoslab_recipe recipe;
  ISOSLAB_TRY(isoslab_make_label_recipe(context, volume, &recipe));
  ISOSLAB_TRY(isoslab_measure_regions(context, &recipe, true, regions));
  ISOSLAB_TRY(isoslab_sort_labels(regions, recipe.source.type, labels, &context->fault));
  return as_doubles
             ? turn_into_doubles(recipe.source.type, *labels, regions->count, &context->fault)
             : ISOSLAB_OK;
}

isoslab_status isoslab_list_regions(isoslab_context *context, const isoslab_volume *volume,
                                    isoslab_regions *regions, int64_t **labels) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  find_labels(context, volume, false, regions, labels);
  return isoslab_end_call(context);
}

/* Returns NULL after a failure. */
static void *list_labels(isoslab_context *context, const isoslab_volume *volume, bool as_doubles,
                         size_t *label_count) {
  isoslab_regions regions = {0};
  int64_t *labels = NULL;
  isoslab_status status = find_labels(context, volume, as_doubles, &regions, &labels);
  free(regions.slots);
  if (status != ISOSLAB_OK) {
    free(labels);
    return NULL;
  }
  *label_count = regions.count;
  return labels;
}

static const char no_place[] = "the place for the labels or their count is NULL";

isoslab_status isoslab_list_labels(isoslab_context *context, const isoslab_volume *volume,
                                   double **labels, size_t *label_count) {
  if (!labels || !label_count)
    return isoslab_refuse_call(context, no_place);
  *labels = NULL;
  *label_count = 0;
  ISOSLAB_TRY(isoslab_begin_call(context));
  *labels = list_labels(context, volume, true, label_count);
  return isoslab_end_call(context);
}

isoslab_status isoslab_list_wide_labels(isoslab_context *context, const isoslab_volume *volume,
                                        int64_t **labels, size_t *label_count) {
  if (!labels || !label_count)
    return isoslab_refuse_call(context, no_place);
  *labels = NULL;
  *label_count = 0;
  ISOSLAB_TRY(isoslab_begin_call(context));
  *labels = list_labels(context, volume, false, label_count);
  return isoslab_end_call(context);
}

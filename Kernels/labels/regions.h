/* Finds the labels of a volume, with the box around each and its size. */
#ifndef ISOSLAB_REGIONS_H
#define ISOSLAB_REGIONS_H

#include "labels/runs.h"

typedef struct isoslab_region {
  int64_t label;
  int32_t begin[3], end[3]; /* source samples, counted from the first */
  uint64_t run_count, sample_count;
  uint8_t *runs; /* NULL unless it is in the store */
  uint64_t stored_count;
  bool is_taken;
} isoslab_region;

/* A hash table. It starts zeroed; free() its slots whatever the outcome. */
typedef struct isoslab_regions {
  size_t count, capacity;
  isoslab_region *slots;
} isoslab_regions;

/* NULL if the table lacks the label. */
isoslab_region *isoslab_region_of(const isoslab_regions *regions, int64_t label);
isoslab_status isoslab_add_region(isoslab_regions *regions, int64_t label, isoslab_fault *fault);

/* These stand within a call, and leave a failure in context->fault. */

/* Checks that a volume can be taken by label. */
isoslab_status isoslab_make_label_recipe(isoslab_context *context, const isoslab_volume *volume,
                                         isoslab_recipe *recipe);
/* Measures the table's labels within the recipe's crop. With takes_all, it first adds all but 0
 * that a sample has which is not hidden. */
isoslab_status isoslab_measure_regions(isoslab_context *context, const isoslab_recipe *recipe,
                                       bool takes_all, isoslab_regions *regions);
/* regions->count labels in rising order, for the caller to free(). */
isoslab_status isoslab_sort_labels(const isoslab_regions *regions, isoslab_type type,
                                   int64_t **labels, isoslab_fault *fault);

/* A call of its own, like isoslab_list_wide_labels(), that leaves the labels' regions too. */
isoslab_status isoslab_list_regions(isoslab_context *context, const isoslab_volume *volume,
                                    isoslab_regions *regions, int64_t **labels);

#endif

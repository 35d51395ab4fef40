/* Holds the runs of as many labels as fit, so that one pass over the volume serves them all. A run
 * is packed into as few bytes as its label's box allows. */
#ifndef ISOSLAB_RUN_STORE_H
#define ISOSLAB_RUN_STORE_H

#include "labels/regions.h"

/* The bytes that a region takes in the store. */
uint64_t isoslab_stored_size(const isoslab_region *region);

/* Fills in the runs of all regions that have a place for them, in the order of their samples. The
 * pass says where they lie. Leaves a failure in context->fault. */
isoslab_status isoslab_store_runs(isoslab_context *context, isoslab_label_pass pass,
                                  const isoslab_regions *regions);

/* Reads a stored region. */
typedef struct isoslab_run_list {
  const isoslab_region *region;
  unsigned bits[4]; /* for the length, x, y and z */
  unsigned run_size;
} isoslab_run_list;

isoslab_run_list isoslab_runs_of(const isoslab_region *region);
isoslab_label_run isoslab_run_of(const isoslab_run_list *list, uint64_t index);
/* The index of the first run that does not come before this row. */
uint64_t isoslab_first_run_from(const isoslab_run_list *list, int64_t z, int64_t y);

#endif

/* The ranks that share the running call, each of which takes a range of the slices. Without any,
 * this process has all slices, and its values are the totals.
 *
 * All ranks take these steps together. One that has failed takes no more, and the steps then fail
 * on the others. Failures go to context->fault. */
#ifndef ISOSLAB_RANKS_H
#define ISOSLAB_RANKS_H

#include "runtime/context.h"

typedef struct isoslab_slice_range {
  int64_t begin, end;
} isoslab_slice_range;

/* This rank's part of `count` slices or layers, from 0 on. It is no step. */
isoslab_slice_range isoslab_own_range(const isoslab_context *context, int64_t count);

isoslab_status isoslab_sum_over_ranks(isoslab_context *context, uint64_t *values, uint64_t count);
/* The value must be below 2^63. */
isoslab_status isoslab_most_of_ranks(isoslab_context *context, uint64_t *value);
/* Sums `own` over the ranks before this one, and over all. */
isoslab_status isoslab_scan_ranks(isoslab_context *context, uint64_t own, uint64_t *before,
                                  uint64_t *total);
/* Sends to the next rank, and receives from the one before. Either size may be 0, and each must
 * match that at the other end. */
isoslab_status isoslab_pass_to_next_rank(isoslab_context *context, const void *sent,
                                         size_t sent_size, void *received, size_t received_size);

#endif

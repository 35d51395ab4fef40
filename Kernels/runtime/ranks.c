#include "runtime/ranks.h"

#include "runtime/system.h"

#include <stdlib.h>

/* MPI copies what it reduces, outside the budget. */
enum { MOST_SUMMED = 1 << 17 };

static isoslab_status check(isoslab_context *context, isoslab_status status) {
  return status == ISOSLAB_OK ? ISOSLAB_OK
                              : ISOSLAB_FAIL(&context->fault, status, "another rank has failed");
}

isoslab_slice_range isoslab_own_range(const isoslab_context *context, int64_t count) {
  isoslab_ranks ranks = context->ranks ? *context->ranks : isoslab_ranks_defaults();
  isoslab_divide_slices(&ranks, 0, count);
  return (isoslab_slice_range){ranks.first_slice, ranks.first_slice + ranks.slice_count};
}

isoslab_status isoslab_sum_over_ranks(isoslab_context *context, uint64_t *values, uint64_t count) {
  const isoslab_ranks *ranks = context->ranks;
  for (uint64_t done = 0; ranks && done < count; done += MOST_SUMMED)
    ISOSLAB_TRY(check(context, ranks->sum(ranks->user, (int64_t *)values + done,
                                          isoslab_min(count - done, MOST_SUMMED))));
  return ISOSLAB_OK;
}

isoslab_status isoslab_most_of_ranks(isoslab_context *context, uint64_t *value) {
  int64_t negated = -(int64_t)*value;
  if (context->ranks)
    ISOSLAB_TRY(check(context, context->ranks->minimum(context->ranks->user, &negated, 1)));
  *value = (uint64_t)-negated;
  return ISOSLAB_OK;
}

isoslab_status isoslab_scan_ranks(isoslab_context *context, uint64_t own, uint64_t *before,
                                  uint64_t *total) {
  const isoslab_ranks ranks = context->ranks ? *context->ranks : isoslab_ranks_defaults();
  uint64_t *all = calloc((size_t)ranks.rank_count, sizeof *all);
  if (!all)
    return isoslab_out_of_memory(&context->fault, ranks.rank_count * sizeof *all);
  all[ranks.rank] = own;
  const isoslab_status status = isoslab_sum_over_ranks(context, all, (uint64_t)ranks.rank_count);
  *before = *total = 0;
  for (int rank = 0; rank < ranks.rank_count; rank++) {
    *before += rank < ranks.rank ? all[rank] : 0;
    *total += all[rank];
  }
  free(all);
  return status;
}

isoslab_status isoslab_pass_to_next_rank(isoslab_context *context, const void *sent,
                                         size_t sent_size, void *received, size_t received_size) {
  const isoslab_ranks *ranks = context->ranks;
  return check(context,
               ranks->exchange(ranks->user, sent_size ? ranks->rank + 1 : -1, sent, sent_size,
                               received_size ? ranks->rank - 1 : -1, received, received_size));
}

/* Lets several callers, such as MPI ranks, share one call. Part of isoslab.h.
 *
 * A distance field uses `minimum` and `exchange`, and a threshold uses `minimum` and `sum`. */
#ifndef ISOSLAB_PUBLIC_RANKS_H
#define ISOSLAB_PUBLIC_RANKS_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All ranks make a call at once, with the same options. The functions are called on the calling
 * thread. If one of them fails, the call ends at once on that rank alone. */
typedef struct isoslab_ranks {
  size_t struct_size;
  int rank, rank_count;
  /* For a distance field: this rank's slices, counted as the volume's `start` is. The ranges follow
   * each other in the order of the ranks and cover the whole grid. Any may be empty; first_slice is
   * then ignored. */
  int64_t first_slice, slice_count;
  /* Replaces each value by its minimum over all ranks, as MPI_Allreduce does. */
  isoslab_status (*minimum)(void *user, int64_t *values, size_t count);
  /* Sends to one rank and receives from another, as MPI_Sendrecv does. A rank of -1 is none. No
   * message is empty, larger than 1 GiB or to the rank itself. The two peers are always the same
   * number of ranks ahead and behind, modulo rank_count. */
  isoslab_status (*exchange)(void *user, int to_rank, const void *sent, size_t sent_size,
                             int from_rank, void *received, size_t received_size);
  void *user;
  /* Replaces each value by its sum over all ranks. */
  isoslab_status (*sum)(void *user, int64_t *values, size_t count);
} isoslab_ranks;

static inline isoslab_ranks isoslab_ranks_defaults(void) {
  isoslab_ranks ranks;
  memset(&ranks, 0, sizeof ranks);
  ranks.struct_size = sizeof ranks;
  ranks.rank_count = 1;
  return ranks;
}

/* Gives this rank its even part of so many slices, as a chain does. Only the last ranks get none.
 */
static inline void isoslab_divide_slices(isoslab_ranks *ranks, int64_t first, int64_t count) {
  const int64_t each = count / ranks->rank_count, rest = count % ranks->rank_count;
  ranks->first_slice = first + each * ranks->rank + (ranks->rank < rest ? ranks->rank : rest);
  ranks->slice_count = each + (ranks->rank < rest);
}

#ifdef __cplusplus
}
#endif

#endif

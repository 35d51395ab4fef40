/* Hands slabs to workers, reads them ahead if the volume is not in memory, and keeps the workers'
 * output in order. */
#ifndef ISOSLAB_FEED_H
#define ISOSLAB_FEED_H

#include "contour/contour_job.h"
#include "runtime/ring.h"

typedef struct isoslab_feed {
  const isoslab_job *job;
  uint64_t layer_count, slab_count;
  isoslab_block *const *buffers; /* for a volume with a read function */
  bool copies_halo;              /* a lone GPU keeps the slices that slabs share by itself */
  isoslab_ring ring;
  uint64_t copied_count, done_count; /* of slabs; the ring guards them */
} isoslab_feed;

static inline bool isoslab_has_lone_gpu(const isoslab_context *context) {
  return context->worker_count == 1 && context->workers->gpu;
}

/* The sizes of the buffers, if the job needs any. */
void isoslab_state_feed_needs(const isoslab_job *job, uint64_t layer_count, size_t worker_count,
                              uint64_t *sizes);
/* Close the feed whatever the outcome. */
isoslab_status isoslab_feed_open(isoslab_feed *feed, const isoslab_job *job, uint64_t layer_count,
                                 isoslab_context *context, isoslab_block *const *buffers);
void isoslab_feed_close(isoslab_feed *feed);
/* Reads no further, and wakes all who wait. */
void isoslab_feed_stop(isoslab_feed *feed);

/* *found is false when no slab is left. */
isoslab_status isoslab_feed_take(isoslab_feed *feed, isoslab_worker *worker, isoslab_slab *slab,
                                 bool *found);
/* Waits until all earlier slabs are done. */
isoslab_status isoslab_feed_await_turn(isoslab_feed *feed, isoslab_worker *worker,
                                       const isoslab_slab *slab);
/* Ends a slab's turn: its buffer may be reused, and the next slab may add its output. */
void isoslab_feed_done(isoslab_feed *feed);

#endif

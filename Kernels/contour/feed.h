/* Hands slabs to workers, reads them ahead if the volume is not in memory, and keeps the workers'
 * output in order. */
#ifndef ISOSLAB_FEED_H
#define ISOSLAB_FEED_H

#include "contour/contour_job.h"

typedef struct isoslab_feed {
  const isoslab_job *job;
  uint64_t layer_count, slab_count;
  isoslab_block *const *buffers; /* for a volume with a read function */
  uint64_t buffer_count;
  isoslab_thread reader;
  bool has_reader;
  bool copies_halo; /* a lone GPU keeps the slices that slabs share by itself */

  isoslab_mutex mutex; /* guards what follows */
  isoslab_condition changed;
  uint64_t read_count, taken_count, done_count;
  bool is_stopped;
  isoslab_fault fault;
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
/* Wakes all who wait, for good. */
void isoslab_feed_stop(isoslab_feed *feed);

/* *found is false when no slab is left. */
isoslab_status isoslab_feed_take(isoslab_feed *feed, isoslab_worker *worker, isoslab_slab *slab,
                                 bool *found);
/* Waits until all earlier slabs are done. */
isoslab_status isoslab_feed_await_turn(isoslab_feed *feed, isoslab_worker *worker,
                                       const isoslab_slab *slab);
/* In its turn, says that the slab's samples and the output are free for others. */
void isoslab_feed_done(isoslab_feed *feed);

#endif

#include "contour/feed.h"

#include "runtime/reading.h"

static uint64_t slab_count_of(const isoslab_job *job, uint64_t layer_count) {
  return isoslab_divide_up((uint64_t)(job->end - job->begin), layer_count);
}

/* There is a buffer for each worker, one that a GPU uploads ahead, and one that is being read
 * into. */
static uint64_t buffer_count_of(const isoslab_job *job, uint64_t layer_count, size_t worker_count) {
  if (!job->volume.read)
    return 0;
  return slab_count_of(job, layer_count) > 1 ? worker_count + 2 : 1;
}

static size_t slice_size(const isoslab_job *job) {
  return job->grid.slice * isoslab_type_size(job->volume.type);
}

void isoslab_state_feed_needs(const isoslab_job *job, uint64_t layer_count, size_t worker_count,
                              uint64_t *sizes) {
  for (uint64_t i = 0; i < buffer_count_of(job, layer_count, worker_count); i++)
    sizes[i] = isoslab_largest_grid(job, layer_count).nz * slice_size(job);
}

static char *buffer_of(const isoslab_feed *feed, uint64_t index) {
  return feed->buffers[index % feed->ring.setup.slot_count]->data;
}

/* A slab's first slices are the last of the slab before. They are copied, not read again. */
static int64_t shared_slices(const isoslab_feed *feed, const isoslab_slab *slab,
                             const char **samples) {
  if (slab->index == 0)
    return 0;
  isoslab_slab before = isoslab_cut_slab(feed->job, feed->layer_count, slab->index - 1);
  int64_t skipped = slab->held_begin - before.held_begin;
  *samples = buffer_of(feed, before.index) + (size_t)skipped * slice_size(feed->job);
  return before.grid.nz - skipped;
}

static isoslab_status read_slab(void *user, uint64_t index, isoslab_fault *fault) {
  const isoslab_feed *feed = user;
  isoslab_slab slab = isoslab_cut_slab(feed->job, feed->layer_count, index);
  const char *unused;
  int64_t shared = shared_slices(feed, &slab, &unused);
  if (shared >= slab.grid.nz)
    return ISOSLAB_OK;
  return isoslab_read_slices(&feed->job->volume, slab.held_begin + shared, slab.grid.nz - shared,
                             buffer_of(feed, index) + (size_t)shared * slice_size(feed->job),
                             fault);
}

isoslab_status isoslab_feed_open(isoslab_feed *feed, const isoslab_job *job, uint64_t layer_count,
                                 isoslab_context *context, isoslab_block *const *buffers) {
  *feed = (isoslab_feed){.job = job,
                         .layer_count = layer_count,
                         .slab_count = slab_count_of(job, layer_count),
                         .buffers = buffers,
                         .copies_halo = !isoslab_has_lone_gpu(context)};
  /* A buffer is free once its slab is done and the next slab has copied the shared slices. */
  isoslab_ring_setup setup = {.item_count = feed->slab_count,
                              .slot_count =
                                  buffer_count_of(job, layer_count, context->worker_count),
                              .transfer = job->volume.read ? read_slab : NULL,
                              .user = feed,
                              .release_count = 2};
  return isoslab_ring_open(&feed->ring, setup, &context->fault);
}

void isoslab_feed_stop(isoslab_feed *feed) {
  isoslab_ring_stop(&feed->ring);
}

void isoslab_feed_close(isoslab_feed *feed) {
  isoslab_ring_close(&feed->ring);
}

/* Slabs copy in order, since a thin slab passes on slices that it has itself copied. */
static isoslab_status copy_shared_slices(isoslab_feed *feed, isoslab_worker *worker,
                                         const isoslab_slab *slab) {
  ISOSLAB_TRY(isoslab_ring_await(&feed->ring, worker, &feed->copied_count, slab->index));
  const char *before = NULL;
  uint64_t shared = feed->copies_halo ? (uint64_t)shared_slices(feed, slab, &before) : 0;
  isoslab_parallel_gather(worker->team, buffer_of(feed, slab->index), before,
                          shared * slice_size(feed->job), 1, 1);
  isoslab_ring_advance(&feed->ring, &feed->copied_count);
  if (slab->index > 0)
    isoslab_ring_release(&feed->ring, slab->index - 1);
  return ISOSLAB_OK;
}

isoslab_status isoslab_feed_take(isoslab_feed *feed, isoslab_worker *worker, isoslab_slab *slab,
                                 bool *found) {
  uint64_t index;
  isoslab_status status = isoslab_ring_take(&feed->ring, worker, true, &index);
  *found = index != ISOSLAB_NO_ITEM;
  if (!*found)
    return status;
  *slab = isoslab_cut_slab(feed->job, feed->layer_count, index);
  if (!feed->job->volume.read)
    return ISOSLAB_OK;
  slab->samples = buffer_of(feed, index);
  return copy_shared_slices(feed, worker, slab);
}

isoslab_status isoslab_feed_await_turn(isoslab_feed *feed, isoslab_worker *worker,
                                       const isoslab_slab *slab) {
  return isoslab_ring_await(&feed->ring, worker, &feed->done_count, slab->index);
}

void isoslab_feed_done(isoslab_feed *feed) {
  isoslab_ring_release(&feed->ring, isoslab_ring_advance(&feed->ring, &feed->done_count));
}

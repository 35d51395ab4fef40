#include "contour/feed.h"

#include "runtime/reading.h"

static uint64_t slab_count_of(const isoslab_job *job, uint64_t layer_count) {
  return isoslab_divide_up((uint64_t)(job->end - job->begin), layer_count);
}

/* Each worker's slab, one that a GPU loads ahead, and one being read. */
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
  return feed->buffers[index % feed->buffer_count]->data;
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

static bool await_buffer(isoslab_feed *feed, uint64_t index) {
  isoslab_lock(&feed->mutex);
  /* Its last slab must be done, and the slab after that must have copied its share. */
  while (!feed->is_stopped && index >= feed->buffer_count &&
         (feed->done_count <= index - feed->buffer_count ||
          feed->taken_count <= index - feed->buffer_count + 1))
    isoslab_wait(&feed->changed, &feed->mutex);
  bool is_free = !feed->is_stopped;
  isoslab_unlock(&feed->mutex);
  return is_free;
}

static void *read_ahead(void *argument) {
  isoslab_feed *feed = argument;
  const isoslab_volume *volume = &feed->job->volume;
  for (uint64_t index = 0; index < feed->slab_count && await_buffer(feed, index); index++) {
    isoslab_slab slab = isoslab_cut_slab(feed->job, feed->layer_count, index);
    const char *unused;
    int64_t shared = shared_slices(feed, &slab, &unused);
    int64_t first = slab.held_begin + shared, count = slab.grid.nz - shared;
    char *samples = buffer_of(feed, index) + (size_t)shared * slice_size(feed->job);
    isoslab_fault fault = {0};
    if (count > 0)
      isoslab_read_slices(volume, first, count, samples, &fault);
    isoslab_lock(&feed->mutex);
    if (isoslab_forward_fault(&feed->fault, &fault) == ISOSLAB_OK)
      feed->read_count++;
    else
      feed->is_stopped = true;
    isoslab_wake_all(&feed->changed);
    isoslab_unlock(&feed->mutex);
  }
  return NULL;
}

isoslab_status isoslab_feed_open(isoslab_feed *feed, const isoslab_job *job, uint64_t layer_count,
                                 isoslab_context *context, isoslab_block *const *buffers) {
  *feed = (isoslab_feed){.job = job,
                         .layer_count = layer_count,
                         .slab_count = slab_count_of(job, layer_count),
                         .buffers = buffers,
                         .buffer_count = buffer_count_of(job, layer_count, context->worker_count),
                         .copies_halo = !isoslab_has_lone_gpu(context),
                         .mutex = ISOSLAB_MUTEX_INIT,
                         .changed = ISOSLAB_CONDITION_INIT};
  if (!job->volume.read) {
    feed->read_count = feed->slab_count;
    return ISOSLAB_OK;
  }
  feed->has_reader = isoslab_start_thread(&feed->reader, read_ahead, feed);
  return feed->has_reader ? ISOSLAB_OK
                          : ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_MEMORY,
                                         "could not start a thread for reading");
}

void isoslab_feed_stop(isoslab_feed *feed) {
  isoslab_lock(&feed->mutex);
  feed->is_stopped = true;
  isoslab_wake_all(&feed->changed);
  isoslab_unlock(&feed->mutex);
}

void isoslab_feed_close(isoslab_feed *feed) {
  isoslab_feed_stop(feed);
  if (feed->has_reader)
    isoslab_join_thread(feed->reader);
  isoslab_condition_destroy(&feed->changed);
  isoslab_mutex_destroy(&feed->mutex);
}

static isoslab_status await_change(isoslab_feed *feed, isoslab_worker *worker) {
  ISOSLAB_TRY(isoslab_forward_fault(&worker->fault, &feed->fault));
  return isoslab_await_news(worker, &feed->changed, &feed->mutex);
}

isoslab_status isoslab_feed_take(isoslab_feed *feed, isoslab_worker *worker, isoslab_slab *slab,
                                 bool *found) {
  isoslab_status status = ISOSLAB_OK;
  isoslab_lock(&feed->mutex);
  while (status == ISOSLAB_OK && feed->taken_count < feed->slab_count &&
         feed->taken_count == feed->read_count)
    status = await_change(feed, worker);
  *found = status == ISOSLAB_OK && feed->taken_count < feed->slab_count;
  if (*found)
    *slab = isoslab_cut_slab(feed->job, feed->layer_count, feed->taken_count++);
  if (*found && feed->has_reader) {
    const char *before = NULL;
    uint64_t shared = feed->copies_halo ? (uint64_t)shared_slices(feed, slab, &before) : 0;
    char *samples = buffer_of(feed, slab->index);
    isoslab_parallel_gather(worker->team, samples, before, shared * slice_size(feed->job), 1, 1);
    slab->samples = samples;
    isoslab_wake_all(&feed->changed);
  }
  isoslab_unlock(&feed->mutex);
  return status;
}

isoslab_status isoslab_feed_await_turn(isoslab_feed *feed, isoslab_worker *worker,
                                       const isoslab_slab *slab) {
  isoslab_status status = ISOSLAB_OK;
  isoslab_lock(&feed->mutex);
  while (status == ISOSLAB_OK && feed->done_count < slab->index)
    status = await_change(feed, worker);
  isoslab_unlock(&feed->mutex);
  return status;
}

void isoslab_feed_done(isoslab_feed *feed) {
  isoslab_lock(&feed->mutex);
  feed->done_count++;
  isoslab_wake_all(&feed->changed);
  isoslab_unlock(&feed->mutex);
}

#include "prepare/intake.h"

#include "runtime/reading.h"
#include "runtime/system.h"

static isoslab_status read_batch(void *user, uint64_t batch, isoslab_fault *fault) {
  const isoslab_intake *intake = user;
  int64_t first = intake->begin + (int64_t)batch * intake->batch_length;
  int64_t count = (int64_t)isoslab_min(intake->batch_length, intake->end - first);
  return isoslab_read_slices(intake->volume, first, count, intake->buffers[batch % 2], fault);
}

static isoslab_status start_reading(isoslab_intake *intake, int64_t first, isoslab_fault *fault) {
  intake->begin = first;
  intake->is_reading = true;
  isoslab_ring_setup setup = {.item_count =
                                  isoslab_divide_up(intake->end - first, intake->batch_length),
                              .slot_count = 2,
                              .transfer = read_batch,
                              .user = intake,
                              .release_count = 1};
  return isoslab_ring_open(&intake->ring, setup, fault);
}

/* Releases the batches before this one, each once it has been read. */
static isoslab_status await_batch(isoslab_intake *intake, isoslab_worker *worker, int64_t batch) {
  isoslab_ring *ring = &intake->ring;
  for (;; intake->batch_in_use++) {
    ISOSLAB_TRY(
        isoslab_ring_await(ring, worker, &ring->transferred_count, intake->batch_in_use + 1));
    if (intake->batch_in_use >= batch)
      return ISOSLAB_OK;
    isoslab_ring_release(ring, intake->batch_in_use);
  }
}

isoslab_status isoslab_intake_get(isoslab_intake *intake, isoslab_worker *worker, int64_t first,
                                  int64_t *count, const char **samples) {
  const isoslab_volume *volume = intake->volume;
  size_t size = isoslab_type_size(volume->type);
  size_t slice_size =
      (size_t)(volume->dims[0] * volume->dims[1]) * isoslab_sample_stride(volume) * size;
  if (!volume->read) {
    *samples = (const char *)volume->samples + (size_t)first * slice_size +
               (size_t)volume->component * size;
    return ISOSLAB_OK;
  }
  if (!intake->is_reading)
    ISOSLAB_TRY(start_reading(intake, first, &worker->fault));
  int64_t batch = (first - intake->begin) / intake->batch_length;
  int64_t skipped = (first - intake->begin) % intake->batch_length;
  *count = (int64_t)isoslab_min(*count, intake->batch_length - skipped);
  *samples = intake->buffers[batch % 2] + (size_t)skipped * slice_size;
  return await_batch(intake, worker, batch);
}

void isoslab_intake_close(isoslab_intake *intake) {
  if (intake->is_reading)
    isoslab_ring_close(&intake->ring);
}

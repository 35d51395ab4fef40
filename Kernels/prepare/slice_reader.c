#include "prepare/slice_reader.h"

#include "runtime/reading.h"
#include "runtime/system.h"

static isoslab_status read_batch(void *user, uint64_t batch, isoslab_fault *fault) {
  const isoslab_slice_reader *reader = user;
  int64_t first = reader->begin + (int64_t)batch * reader->batch_length;
  int64_t count = (int64_t)isoslab_min(reader->batch_length, reader->end - first);
  return isoslab_read_slices(reader->volume, first, count, reader->buffers[batch % 2], fault);
}

static isoslab_status start_reading(isoslab_slice_reader *reader, int64_t first,
                                    isoslab_fault *fault) {
  reader->begin = first;
  reader->is_reading = true;
  isoslab_ring_setup setup = {.item_count =
                                  isoslab_divide_up(reader->end - first, reader->batch_length),
                              .slot_count = 2,
                              .transfer = read_batch,
                              .user = reader,
                              .release_count = 1};
  return isoslab_ring_open(&reader->ring, setup, fault);
}

/* Releases the batches before this one, each once it has been read. */
static isoslab_status await_batch(isoslab_slice_reader *reader, isoslab_worker *worker,
                                  int64_t batch) {
  isoslab_ring *ring = &reader->ring;
  for (;; reader->batch_in_use++) {
    ISOSLAB_TRY(
        isoslab_ring_await(ring, worker, &ring->transferred_count, reader->batch_in_use + 1));
    if (reader->batch_in_use >= batch)
      return ISOSLAB_OK;
    isoslab_ring_release(ring, reader->batch_in_use);
  }
}

isoslab_status isoslab_slice_reader_get(isoslab_slice_reader *reader, isoslab_worker *worker,
                                        int64_t first, int64_t *count, const char **samples) {
  const isoslab_volume *volume = reader->volume;
  size_t size = isoslab_type_size(volume->type);
  size_t slice_size =
      (size_t)(volume->dims[0] * volume->dims[1]) * isoslab_sample_stride(volume) * size;
  if (!volume->read) {
    *samples = (const char *)volume->samples + (size_t)first * slice_size +
               (size_t)volume->component * size;
    return ISOSLAB_OK;
  }
  if (!reader->is_reading)
    ISOSLAB_TRY(start_reading(reader, first, &worker->fault));
  int64_t batch = (first - reader->begin) / reader->batch_length;
  int64_t skipped = (first - reader->begin) % reader->batch_length;
  *count = (int64_t)isoslab_min(*count, reader->batch_length - skipped);
  *samples = reader->buffers[batch % 2] + (size_t)skipped * slice_size;
  return await_batch(reader, worker, batch);
}

void isoslab_slice_reader_close(isoslab_slice_reader *reader) {
  if (reader->is_reading)
    isoslab_ring_close(&reader->ring);
}

#include "prepare/intake.h"

#include "runtime/reading.h"
#include "runtime/system.h"

static bool await_buffer(isoslab_intake *intake, int64_t batch) {
  isoslab_lock(&intake->mutex);
  while (!intake->is_stopped && batch >= intake->batch_in_use + 2)
    isoslab_wait(&intake->changed, &intake->mutex);
  bool is_free = !intake->is_stopped;
  isoslab_unlock(&intake->mutex);
  return is_free;
}

static void *read_ahead(void *argument) {
  isoslab_intake *intake = argument;
  int64_t first = intake->begin;
  for (int64_t batch = 0; first < intake->end && await_buffer(intake, batch); batch++) {
    int64_t count = (int64_t)isoslab_min(intake->batch_length, intake->end - first);
    isoslab_fault fault = {0};
    isoslab_read_slices(intake->volume, first, count, intake->buffers[batch % 2], &fault);
    first += count;
    isoslab_lock(&intake->mutex);
    if (isoslab_forward_fault(&intake->fault, &fault) == ISOSLAB_OK)
      intake->read_count++;
    else
      intake->is_stopped = true;
    isoslab_wake_all(&intake->changed);
    isoslab_unlock(&intake->mutex);
  }
  return NULL;
}

static isoslab_status start_reader(isoslab_intake *intake, int64_t first, isoslab_fault *fault) {
  intake->begin = first;
  intake->mutex = (isoslab_mutex)ISOSLAB_MUTEX_INIT;
  intake->changed = (isoslab_condition)ISOSLAB_CONDITION_INIT;
  intake->has_reader = isoslab_start_thread(&intake->reader, read_ahead, intake);
  return intake->has_reader
             ? ISOSLAB_OK
             : ISOSLAB_FAIL(fault, ISOSLAB_ERROR_MEMORY, "could not start a thread for reading");
}

static isoslab_status await_batch(isoslab_intake *intake, isoslab_worker *worker, int64_t batch) {
  isoslab_status status = ISOSLAB_OK;
  isoslab_lock(&intake->mutex);
  intake->batch_in_use = batch;
  isoslab_wake_all(&intake->changed);
  while (status == ISOSLAB_OK && intake->read_count <= batch)
    status = intake->is_stopped ? isoslab_forward_fault(&worker->fault, &intake->fault)
                                : isoslab_await_news(worker, &intake->changed, &intake->mutex);
  isoslab_unlock(&intake->mutex);
  return status;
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
  if (!intake->has_reader)
    ISOSLAB_TRY(start_reader(intake, first, &worker->fault));
  int64_t batch = (first - intake->begin) / intake->batch_length;
  int64_t skipped = (first - intake->begin) % intake->batch_length;
  *count = (int64_t)isoslab_min(*count, intake->batch_length - skipped);
  *samples = intake->buffers[batch % 2] + (size_t)skipped * slice_size;
  return await_batch(intake, worker, batch);
}

void isoslab_intake_close(isoslab_intake *intake) {
  if (!intake->has_reader)
    return;
  isoslab_lock(&intake->mutex);
  intake->is_stopped = true;
  isoslab_wake_all(&intake->changed);
  isoslab_unlock(&intake->mutex);
  isoslab_join_thread(intake->reader);
  isoslab_condition_destroy(&intake->changed);
  isoslab_mutex_destroy(&intake->mutex);
}

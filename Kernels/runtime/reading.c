#include "runtime/reading.h"

#include <inttypes.h>

isoslab_status isoslab_read_slices(const isoslab_volume *volume, int64_t first, int64_t count,
                                   void *samples, isoslab_fault *fault) {
  isoslab_status status = volume->read(volume->read_user, first, count, samples);
  if (status != ISOSLAB_OK)
    isoslab_record_fault(fault, status, "slices %" PRId64 " to %" PRId64 " could not be read",
                         first, first + count - 1);
  return status;
}

isoslab_status isoslab_await_news(isoslab_worker *worker, isoslab_condition *news,
                                  isoslab_mutex *mutex) {
  if (!atomic_load(&worker->context->is_stopping))
    isoslab_wait_at_most(news, mutex, 0.05);
  isoslab_unlock(mutex);
  isoslab_status status = isoslab_progress(worker, ISOSLAB_POLL);
  isoslab_lock(mutex);
  return status;
}

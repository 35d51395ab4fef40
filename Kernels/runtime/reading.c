#include "runtime/reading.h"

#include <inttypes.h>
#include <time.h>

isoslab_status isoslab_read_slices(const isoslab_volume *volume, int64_t first, int64_t count,
                                   void *samples, isoslab_fault *fault) {
  isoslab_status status = volume->read(volume->read_user, first, count, samples);
  if (status != ISOSLAB_OK)
    isoslab_record_fault(fault, status, "slices %" PRId64 " to %" PRId64 " could not be read",
                         first, first + count - 1);
  return status;
}

isoslab_status isoslab_await_news(isoslab_worker *worker, pthread_cond_t *news,
                                  pthread_mutex_t *mutex) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 50000000;
  deadline.tv_sec += deadline.tv_nsec / 1000000000;
  deadline.tv_nsec %= 1000000000;
  if (!atomic_load(&worker->context->is_stopping))
    pthread_cond_timedwait(news, mutex, &deadline);
  pthread_mutex_unlock(mutex);
  isoslab_status status = isoslab_progress(worker, ISOSLAB_POLL);
  pthread_mutex_lock(mutex);
  return status;
}

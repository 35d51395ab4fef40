/* What all who read a volume ahead of their devices need. */
#ifndef ISOSLAB_READING_H
#define ISOSLAB_READING_H

#include "runtime/context.h"

/* Calls the volume's read function. */
isoslab_status isoslab_read_slices(const isoslab_volume *volume, int64_t first, int64_t count,
                                   void *samples, isoslab_fault *fault);

/* Waits, with the lock held, but not so long that a slow disk delays cancelling. */
isoslab_status isoslab_await_news(isoslab_worker *worker, isoslab_condition *news,
                                  isoslab_mutex *mutex);

#endif

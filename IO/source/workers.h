/* Threads that wait between reads, so that a read does not pay for starting them. */
#ifndef ISOSLAB_SOURCE_WORKERS_H
#define ISOSLAB_SOURCE_WORKERS_H

#include "failure.h"

typedef struct source_workers source_workers;
typedef isoslab_status (*source_task_fn)(void *user, int64_t task, source_failure *failure);

/* Starts no thread yet. NULL if out of memory. */
source_workers *workers_create(void);
void workers_destroy(source_workers *workers);
/* Runs tasks 0 to task_count - 1 on at most thread_count threads, the caller's among them. Reports
 * the lowest task that failed, so the error does not depend on timing. */
isoslab_status workers_run(source_workers *workers, int thread_count, int64_t task_count,
                           source_task_fn run, void *user, source_failure *failure);

#endif

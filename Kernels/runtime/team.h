/* The thread pool. The calling thread takes part in the work, and one call runs at a time. */
#ifndef ISOSLAB_TEAM_H
#define ISOSLAB_TEAM_H

#include "platform/threads.h"
#include "runtime/fault.h"

#include <stdbool.h>

typedef struct isoslab_team isoslab_team;
typedef void (*isoslab_range_fn)(void *user, uint64_t begin, uint64_t end);
typedef isoslab_status (*isoslab_task_fn)(void *user, int64_t task, isoslab_fault *fault);

/* `thread_count` includes the caller. Threads start only when there is work for them, and if the
 * system refuses one, the others do its share. Returns NULL if out of memory. */
isoslab_team *isoslab_team_create(int thread_count);
/* Accepts NULL. */
void isoslab_team_destroy(isoslab_team *team);
/* While the team rests, the caller does all work alone. */
void isoslab_team_rest(isoslab_team *team, bool is_resting);

/* Calls `body` on the ranges [0, grain), [grain, 2 grain), ... up to `count`, in any order.
 * This is for computing: idle threads spin for a moment before they sleep. */
void isoslab_parallel_for(isoslab_team *team, uint64_t count, uint64_t grain, isoslab_range_fn body,
                          void *user);

/* Runs the tasks 0 to count - 1 on at most `thread_limit` threads. This is for work that may block,
 * as on files: idle threads sleep at once. Tasks start in rising order, so one may wait for a lower
 * one. Each is given a clear fault. After a failure no higher task starts, and the lowest task that
 * failed is reported, so the error does not depend on timing. `fault` may be NULL. */
isoslab_status isoslab_run_tasks(isoslab_team *team, int thread_limit, int64_t count,
                                 isoslab_task_fn run, void *user, isoslab_fault *fault);

/* Packs `count` elements that lie `stride` elements apart. */
void isoslab_gather(void *to, const void *from, uint64_t count, size_t element_size, size_t stride);
void isoslab_parallel_gather(isoslab_team *team, void *to, const void *from, uint64_t count,
                             size_t element_size, size_t stride);

#endif

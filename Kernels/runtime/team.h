/* A team of threads for parallel loops. The calling thread is one of them. */
#ifndef ISOSLAB_TEAM_H
#define ISOSLAB_TEAM_H

#include "isoslab.h"

#include "platform/threads.h"

#include <stdbool.h>

typedef struct isoslab_team isoslab_team;
typedef void (*isoslab_range_fn)(void *user, uint64_t begin, uint64_t end);

/* Threads start with the first loop that needs them. NULL if out of memory. */
isoslab_team *isoslab_team_create(int thread_count);
void isoslab_team_destroy(isoslab_team *team);
/* While it rests, the caller runs all loops alone. */
void isoslab_team_rest(isoslab_team *team, bool is_resting);

/* Calls `body` on the ranges [0, grain), [grain, 2 grain), ... up to `count`, in any order. */
void isoslab_parallel_for(isoslab_team *team, uint64_t count, uint64_t grain, isoslab_range_fn body,
                          void *user);

/* Packs `count` elements that lie `stride` elements apart. */
void isoslab_gather(void *to, const void *from, uint64_t count, size_t element_size, size_t stride);
void isoslab_parallel_gather(isoslab_team *team, void *to, const void *from, uint64_t count,
                             size_t element_size, size_t stride);

#endif

#include "runtime/team.h"

#include "runtime/system.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* Loops come in bursts, and waking a sleeper costs as much as a whole short loop. */
static const double spin_seconds = 500e-6;

struct isoslab_team {
  /* The loop. It is read only by a thread that has claimed one of its ranges. */
  isoslab_range_fn body;
  void *user;
  uint64_t count, grain, range_count;

  _Alignas(64) atomic_uint_least64_t unclaimed;
  _Alignas(64) atomic_uint_least64_t unfinished;
  _Alignas(64) atomic_int sleeper_count;
  atomic_bool closing;
  isoslab_mutex mutex;
  isoslab_condition work_arrived;
  bool is_resting;
  int wanted_count, started_count;
  isoslab_thread threads[];
};

static void run_ranges(isoslab_team *team) {
  uint64_t left = atomic_load(&team->unclaimed);
  while (left > 0) {
    if (!atomic_compare_exchange_weak(&team->unclaimed, &left, left - 1))
      continue;
    uint64_t begin = (team->range_count - left) * team->grain;
    team->body(team->user, begin, isoslab_min(begin + team->grain, team->count));
    atomic_fetch_sub(&team->unfinished, 1);
    left = atomic_load(&team->unclaimed);
  }
}

static void relax(unsigned spins) {
  if (spins % 64 == 0)
    isoslab_yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

static bool has_news(isoslab_team *team) {
  return atomic_load(&team->unclaimed) > 0 || atomic_load(&team->closing);
}

static void await_news(isoslab_team *team) {
  double deadline = isoslab_now() + spin_seconds;
  for (unsigned spins = 1; spins % 64 != 0 || isoslab_now() < deadline; spins++) {
    if (has_news(team))
      return;
    relax(spins);
  }
  isoslab_lock(&team->mutex);
  atomic_fetch_add(&team->sleeper_count, 1);
  if (!has_news(team))
    isoslab_wait(&team->work_arrived, &team->mutex);
  atomic_fetch_sub(&team->sleeper_count, 1);
  isoslab_unlock(&team->mutex);
}

static void *serve(void *argument) {
  isoslab_team *team = argument;
  while (!atomic_load(&team->closing)) {
    run_ranges(team);
    await_news(team);
  }
  return NULL;
}

static void wake_sleepers(isoslab_team *team) {
  if (atomic_load(&team->sleeper_count) == 0)
    return;
  isoslab_lock(&team->mutex);
  isoslab_unlock(&team->mutex);
  isoslab_wake_all(&team->work_arrived);
}

isoslab_team *isoslab_team_create(int thread_count) {
  size_t size = isoslab_round_up(sizeof(isoslab_team) + thread_count * sizeof(isoslab_thread), 64);
  isoslab_team *team = aligned_alloc(64, size);
  if (!team)
    return NULL;
  memset(team, 0, size);
  isoslab_mutex_init(&team->mutex);
  isoslab_condition_init(&team->work_arrived);
  team->wanted_count = thread_count - 1;
  return team;
}

void isoslab_team_destroy(isoslab_team *team) {
  if (!team)
    return;
  atomic_store(&team->closing, true);
  wake_sleepers(team);
  for (int i = 0; i < team->started_count; i++)
    isoslab_join_thread(team->threads[i]);
  isoslab_condition_destroy(&team->work_arrived);
  isoslab_mutex_destroy(&team->mutex);
  free(team);
}

void isoslab_team_rest(isoslab_team *team, bool is_resting) {
  team->is_resting = is_resting;
}

void isoslab_parallel_for(isoslab_team *team, uint64_t count, uint64_t grain, isoslab_range_fn body,
                          void *user) {
  if (count <= grain || team->is_resting) {
    for (uint64_t begin = 0; begin < count; begin += grain)
      body(user, begin, isoslab_min(begin + grain, count));
    return;
  }
  team->body = body;
  team->user = user;
  team->count = count;
  team->grain = grain;
  team->range_count = isoslab_divide_up(count, grain);
  atomic_store(&team->unfinished, team->range_count);
  atomic_store(&team->unclaimed, team->range_count);
  wake_sleepers(team);
  /* If the system refuses more threads, those that there are do the work. */
  while (team->started_count < team->wanted_count) {
    if (isoslab_start_thread(&team->threads[team->started_count], serve, team))
      team->started_count++;
    else
      team->wanted_count = team->started_count;
  }
  run_ranges(team);
  for (unsigned spins = 1; atomic_load(&team->unfinished) > 0; spins++)
    relax(spins);
}

typedef struct gather {
  char *to;
  const char *from;
  size_t element_size, stride;
} gather;

static inline void gather_sized(gather task, uint64_t begin, uint64_t end, size_t size) {
  for (uint64_t i = begin; i < end; i++)
    memcpy(task.to + i * size, task.from + i * task.stride * size, size);
}

static void gather_range(void *user, uint64_t begin, uint64_t end) {
  const gather *task = user;
  size_t size = task->element_size;
  if (task->stride == 1) {
    memcpy(task->to + begin * size, task->from + begin * size, (end - begin) * size);
    return;
  }
  switch (size) { /* a constant size turns memcpy into a move */
  case 1: gather_sized(*task, begin, end, 1); break;
  case 2: gather_sized(*task, begin, end, 2); break;
  case 4: gather_sized(*task, begin, end, 4); break;
  case 8: gather_sized(*task, begin, end, 8); break;
  default: gather_sized(*task, begin, end, size);
  }
}

void isoslab_gather(void *to, const void *from, uint64_t count, size_t element_size,
                    size_t stride) {
  gather_range(&(gather){to, from, element_size, stride}, 0, count);
}

void isoslab_parallel_gather(isoslab_team *team, void *to, const void *from, uint64_t count,
                             size_t element_size, size_t stride) {
  gather task = {to, from, element_size, stride};
  isoslab_parallel_for(team, count, isoslab_divide_up(128 * ISOSLAB_KIB, element_size),
                       gather_range, &task);
}

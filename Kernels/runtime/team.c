#include "runtime/team.h"

#include "platform/sizes.h"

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
  atomic_bool may_block; /* if so, nobody spins during the loop or after it */

  _Alignas(64) atomic_uint_least64_t unclaimed;
  _Alignas(64) atomic_uint_least64_t unfinished;
  _Alignas(64) atomic_int sleeper_count;
  atomic_bool closing;
  isoslab_mutex mutex;
  isoslab_condition work_arrived, work_finished;
  bool is_resting;
  int wanted_count, started_count;
  isoslab_thread threads[];
};

/* Taking the lock ensures that a thread which has just seen the old state is asleep by now. */
static void wake(isoslab_team *team, isoslab_condition *condition) {
  isoslab_lock(&team->mutex);
  isoslab_unlock(&team->mutex);
  isoslab_wake_all(condition);
}

static void run_ranges(isoslab_team *team) {
  uint64_t left = atomic_load(&team->unclaimed);
  while (left > 0) {
    if (!atomic_compare_exchange_weak(&team->unclaimed, &left, left - 1))
      continue;
    uint64_t begin = (team->range_count - left) * team->grain;
    team->body(team->user, begin, isoslab_min(begin + team->grain, team->count));
    if (atomic_fetch_sub(&team->unfinished, 1) == 1 && atomic_load(&team->may_block))
      wake(team, &team->work_finished);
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

static bool is_needed(isoslab_team *team) {
  return atomic_load(&team->unclaimed) > 0 || atomic_load(&team->closing);
}

static void wait_until_needed(isoslab_team *team) {
  double deadline = isoslab_now() + spin_seconds;
  for (unsigned spins = 1;
       !atomic_load(&team->may_block) && (spins % 64 != 0 || isoslab_now() < deadline); spins++) {
    if (is_needed(team))
      return;
    relax(spins);
  }
  isoslab_lock(&team->mutex);
  atomic_fetch_add(&team->sleeper_count, 1);
  if (!is_needed(team))
    isoslab_wait(&team->work_arrived, &team->mutex);
  atomic_fetch_sub(&team->sleeper_count, 1);
  isoslab_unlock(&team->mutex);
}

static void *serve(void *argument) {
  isoslab_team *team = argument;
  while (!atomic_load(&team->closing)) {
    run_ranges(team);
    wait_until_needed(team);
  }
  return NULL;
}

static void wake_sleepers(isoslab_team *team) {
  if (atomic_load(&team->sleeper_count) > 0)
    wake(team, &team->work_arrived);
}

isoslab_team *isoslab_team_create(int thread_count) {
  size_t size = isoslab_round_up(sizeof(isoslab_team) + thread_count * sizeof(isoslab_thread), 64);
  isoslab_team *team = aligned_alloc(64, size);
  if (!team)
    return NULL;
  memset(team, 0, size);
  isoslab_mutex_init(&team->mutex);
  isoslab_condition_init(&team->work_arrived);
  isoslab_condition_init(&team->work_finished);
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
  isoslab_condition_destroy(&team->work_finished);
  isoslab_mutex_destroy(&team->mutex);
  free(team);
}

void isoslab_team_rest(isoslab_team *team, bool is_resting) {
  team->is_resting = is_resting;
}

static void start_threads(isoslab_team *team, uint64_t count) {
  while (team->started_count < (int)isoslab_min(count, (uint64_t)team->wanted_count)) {
    if (isoslab_start_thread_without_signals(&team->threads[team->started_count], serve, team))
      team->started_count++;
    else
      team->wanted_count = team->started_count;
  }
}

static void run_loop(isoslab_team *team, uint64_t count, uint64_t grain, isoslab_range_fn body,
                     void *user, bool may_block) {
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
  atomic_store(&team->may_block, may_block);
  atomic_store(&team->unfinished, team->range_count);
  atomic_store(&team->unclaimed, team->range_count);
  wake_sleepers(team);
  start_threads(team, team->range_count - 1);
  run_ranges(team);
  if (may_block) {
    isoslab_lock(&team->mutex);
    while (atomic_load(&team->unfinished) > 0)
      isoslab_wait(&team->work_finished, &team->mutex);
    isoslab_unlock(&team->mutex);
  }
  for (unsigned spins = 1; atomic_load(&team->unfinished) > 0; spins++)
    relax(spins);
}

void isoslab_parallel_for(isoslab_team *team, uint64_t count, uint64_t grain, isoslab_range_fn body,
                          void *user) {
  run_loop(team, count, grain, body, user, false);
}

typedef struct task_list {
  isoslab_task_fn run;
  void *user;
  isoslab_mutex *mutex; /* guards what follows */
  int64_t next, end;    /* a failure lowers `end` to the task that failed */
  isoslab_fault first_fault;
} task_list;

/* Each range of the loop is one thread, which takes tasks from the list until none is left. */
static void take_tasks(void *user, uint64_t begin, uint64_t end) {
  (void)begin, (void)end;
  task_list *list = user;
  isoslab_fault fault;
  isoslab_lock(list->mutex);
  while (list->next < list->end) {
    int64_t task = list->next++;
    isoslab_unlock(list->mutex);
    isoslab_clear_fault(&fault);
    fault.status = list->run(list->user, task, &fault);
    isoslab_lock(list->mutex);
    if (fault.status != ISOSLAB_OK && task < list->end) {
      list->end = task;
      isoslab_clear_fault(&list->first_fault);
      isoslab_forward_fault(&list->first_fault, &fault);
    }
  }
  isoslab_unlock(list->mutex);
}

isoslab_status isoslab_run_tasks(isoslab_team *team, int thread_limit, int64_t count,
                                 isoslab_task_fn run, void *user, isoslab_fault *fault) {
  task_list list = {run, user, &team->mutex, .end = count};
  uint64_t thread_count = isoslab_min(thread_limit > 1 ? thread_limit : 1, (uint64_t)count);
  run_loop(team, thread_count, 1, take_tasks, &list, true);
  return fault ? isoslab_forward_fault(fault, &list.first_fault) : list.first_fault.status;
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

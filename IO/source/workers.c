#include "workers.h"

#include "platform/threads.h"

#include <signal.h>
#include <stdlib.h>

struct source_workers {
  isoslab_mutex mutex; /* guards everything below */
  isoslab_condition has_work, is_idle;
  isoslab_thread threads[ISOSLAB_MAX_THREADS];
  int started_count;
  bool stopping;

  source_task_fn run;
  void *user;
  int64_t next_task, end_task; /* a failure lowers end_task to the task that failed */
  int busy_count, busy_limit;
  isoslab_status status;
  source_failure *failure;
};

/* Called, and returns, with the mutex held. */
static void run_tasks(source_workers *workers) {
  source_failure failure;
  while (workers->next_task < workers->end_task && workers->busy_count < workers->busy_limit) {
    const int64_t task = workers->next_task++;
    ++workers->busy_count;
    isoslab_unlock(&workers->mutex);
    const isoslab_status status = workers->run(workers->user, task, &failure);
    isoslab_lock(&workers->mutex);
    --workers->busy_count;
    if (status && task < workers->end_task) {
      workers->end_task = task;
      workers->status = status;
      *workers->failure = failure;
    }
  }
}

static void *serve(void *user) {
  source_workers *workers = user;
  isoslab_lock(&workers->mutex);
  while (!workers->stopping) {
    run_tasks(workers);
    if (!workers->busy_count)
      isoslab_wake_one(&workers->is_idle);
    isoslab_wait(&workers->has_work, &workers->mutex);
  }
  isoslab_unlock(&workers->mutex);
  return NULL;
}

/* If the system refuses a thread, those that exist do the work. */
static void start_threads(source_workers *workers, int count) {
  if (workers->started_count >= count)
    return;
  /* The program's signals belong to its own threads. */
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  while (workers->started_count < count &&
         isoslab_start_thread(&workers->threads[workers->started_count], serve, workers))
    ++workers->started_count;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

source_workers *workers_create(void) {
  source_workers *workers = calloc(1, sizeof *workers);
  if (workers) {
    isoslab_mutex_init(&workers->mutex);
    isoslab_condition_init(&workers->has_work);
    isoslab_condition_init(&workers->is_idle);
  }
  return workers;
}

void workers_destroy(source_workers *workers) {
  isoslab_lock(&workers->mutex);
  workers->stopping = true;
  isoslab_wake_all(&workers->has_work);
  isoslab_unlock(&workers->mutex);
  for (int i = 0; i < workers->started_count; ++i)
    isoslab_join_thread(workers->threads[i]);
  isoslab_condition_destroy(&workers->is_idle);
  isoslab_condition_destroy(&workers->has_work);
  isoslab_mutex_destroy(&workers->mutex);
  free(workers);
}

isoslab_status workers_run(source_workers *workers, int thread_count, int64_t task_count,
                           source_task_fn run, void *user, source_failure *failure) {
  isoslab_lock(&workers->mutex);
  workers->run = run;
  workers->user = user;
  workers->next_task = 0;
  workers->end_task = task_count;
  workers->busy_limit = (int)SOURCE_MIN(thread_count, task_count);
  workers->status = ISOSLAB_OK;
  workers->failure = failure;
  if (workers->busy_limit > 1) {
    start_threads(workers, workers->busy_limit - 1);
    isoslab_wake_all(&workers->has_work);
  }
  run_tasks(workers);
  while (workers->busy_count)
    isoslab_wait(&workers->is_idle, &workers->mutex);
  const isoslab_status status = workers->status;
  isoslab_unlock(&workers->mutex);
  return status;
}

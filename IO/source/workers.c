#include "workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct source_workers {
  pthread_mutex_t mutex; /* guards everything below */
  pthread_cond_t has_work, is_idle;
  pthread_t threads[ISOSLAB_MAX_THREADS];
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
    pthread_mutex_unlock(&workers->mutex);
    const isoslab_status status = workers->run(workers->user, task, &failure);
    pthread_mutex_lock(&workers->mutex);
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
  pthread_mutex_lock(&workers->mutex);
  while (!workers->stopping) {
    run_tasks(workers);
    if (!workers->busy_count)
      pthread_cond_signal(&workers->is_idle);
    pthread_cond_wait(&workers->has_work, &workers->mutex);
  }
  pthread_mutex_unlock(&workers->mutex);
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
         !pthread_create(&workers->threads[workers->started_count], NULL, serve, workers))
    ++workers->started_count;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

source_workers *workers_create(void) {
  source_workers *workers = calloc(1, sizeof *workers);
  if (workers) {
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->is_idle, NULL);
  }
  return workers;
}

void workers_destroy(source_workers *workers) {
  pthread_mutex_lock(&workers->mutex);
  workers->stopping = true;
  pthread_cond_broadcast(&workers->has_work);
  pthread_mutex_unlock(&workers->mutex);
  for (int i = 0; i < workers->started_count; ++i)
    pthread_join(workers->threads[i], NULL);
  pthread_cond_destroy(&workers->is_idle);
  pthread_cond_destroy(&workers->has_work);
  pthread_mutex_destroy(&workers->mutex);
  free(workers);
}

isoslab_status workers_run(source_workers *workers, int thread_count, int64_t task_count,
                           source_task_fn run, void *user, source_failure *failure) {
  pthread_mutex_lock(&workers->mutex);
  workers->run = run;
  workers->user = user;
  workers->next_task = 0;
  workers->end_task = task_count;
  workers->busy_limit = (int)SOURCE_MIN(thread_count, task_count);
  workers->status = ISOSLAB_OK;
  workers->failure = failure;
  if (workers->busy_limit > 1) {
    start_threads(workers, workers->busy_limit - 1);
    pthread_cond_broadcast(&workers->has_work);
  }
  run_tasks(workers);
  while (workers->busy_count)
    pthread_cond_wait(&workers->is_idle, &workers->mutex);
  const isoslab_status status = workers->status;
  pthread_mutex_unlock(&workers->mutex);
  return status;
}

#include "crew.h"

#include <stdlib.h>

/* The mutex is held on entry and on return. */
static void take_jobs(sink_crew *crew) {
  while (crew->next_job < crew->job_count) {
    const size_t job = crew->next_job++;
    pthread_mutex_unlock(&crew->mutex);
    crew->run(crew->user, job);
    pthread_mutex_lock(&crew->mutex);
    if (++crew->done_count == crew->job_count)
      pthread_cond_signal(&crew->jobs_done);
  }
}

static void *serve(void *user) {
  sink_crew *crew = user;
  pthread_mutex_lock(&crew->mutex);
  for (take_jobs(crew); !crew->stopping; take_jobs(crew))
    pthread_cond_wait(&crew->jobs_posted, &crew->mutex);
  pthread_mutex_unlock(&crew->mutex);
  return NULL;
}

void sink_crew_start(sink_crew *crew, int size) {
  *crew = (sink_crew){.mutex = PTHREAD_MUTEX_INITIALIZER,
                      .jobs_posted = PTHREAD_COND_INITIALIZER,
                      .jobs_done = PTHREAD_COND_INITIALIZER,
                      .threads = calloc(size, sizeof(pthread_t))};
  crew->thread_limit = crew->threads ? size - 1 : 0;
}

void sink_crew_stop(sink_crew *crew) {
  pthread_mutex_lock(&crew->mutex);
  crew->stopping = 1;
  pthread_cond_broadcast(&crew->jobs_posted);
  pthread_mutex_unlock(&crew->mutex);
  for (int i = 0; i < crew->thread_count; ++i)
    pthread_join(crew->threads[i], NULL);
  free(crew->threads);
}

void sink_crew_run(sink_crew *crew, crew_job_fn run, void *user, size_t job_count) {
  pthread_mutex_lock(&crew->mutex);
  crew->run = run;
  crew->user = user;
  crew->job_count = job_count;
  crew->next_job = crew->done_count = 0;
  while (crew->thread_count < crew->thread_limit && (size_t)crew->thread_count + 1 < job_count &&
         pthread_create(&crew->threads[crew->thread_count], NULL, serve, crew) == 0)
    ++crew->thread_count;
  if (job_count > 1)
    pthread_cond_broadcast(&crew->jobs_posted);
  take_jobs(crew);
  while (crew->done_count < job_count)
    pthread_cond_wait(&crew->jobs_done, &crew->mutex);
  pthread_mutex_unlock(&crew->mutex);
}

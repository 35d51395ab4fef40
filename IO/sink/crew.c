#include "crew.h"

#include "../source/workers.h"

typedef struct jobs {
  crew_job_fn run;
  void *user;
} jobs;

static isoslab_status run_job(void *user, int64_t job, source_failure *failure) {
  (void)failure;
  const jobs *posted = user;
  posted->run(posted->user, (size_t)job);
  return ISOSLAB_OK;
}

void sink_crew_start(sink_crew *crew, int size) {
  *crew = (sink_crew){workers_create(), size < ISOSLAB_MAX_THREADS ? size : ISOSLAB_MAX_THREADS};
}

void sink_crew_stop(sink_crew *crew) {
  if (crew->workers)
    workers_destroy(crew->workers);
}

void sink_crew_run(sink_crew *crew, crew_job_fn run, void *user, size_t job_count) {
  if (crew->workers && crew->size > 1)
    workers_run(crew->workers, crew->size, (int64_t)job_count, run_job, &(jobs){run, user}, NULL);
  else
    for (size_t job = 0; job < job_count; ++job)
      run(user, job);
}

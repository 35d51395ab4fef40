/* Threads that share numbered jobs, which cannot fail, with their caller. */
#ifndef ISOSLAB_SINK_CREW_H
#define ISOSLAB_SINK_CREW_H

#include <stddef.h>

typedef void (*crew_job_fn)(void *user, size_t job);

typedef struct sink_crew {
  struct source_workers *workers;
  int size;
} sink_crew;

/* `size` includes the caller. Threads start when there is work for them; if the system has none to
 * give, the caller does it all. */
void sink_crew_start(sink_crew *crew, int size);
void sink_crew_stop(sink_crew *crew);
/* Returns when all jobs are done. They start in rising order, so one may wait for a lower one. */
void sink_crew_run(sink_crew *crew, crew_job_fn run, void *user, size_t job_count);

#endif

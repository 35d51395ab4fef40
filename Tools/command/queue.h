/* Runs the steps of a job on the workers of all ranks, skipping those that an earlier run finished.
 * It knows nothing of what a step does. After a failure, steps under way finish and no more start.
 */
#ifndef ISOSLAB_COMMAND_QUEUE_H
#define ISOSLAB_COMMAND_QUEUE_H

#include "manifest.h"

/* A worker loads its next step into one slot while it runs the step in the other. */
enum { QUEUE_SLOTS = 2 };

typedef struct queue_task {
  size_t step;
  int slot;
  step_record record; /* `run` sets its device and results */
  double progress_shown;
} queue_task;

/* An isoslab_progress_fn whose user is a task. */
int queue_task_progress(void *user, double fraction);

typedef struct queue_job {
  size_t step_count;
  /* Read and filled in on rank 0 only. The caller sets the fingerprints and zeros the rest. */
  step_record *records;
  char *const *outputs;      /* one file a step, or NULL */
  const char *manifest_path; /* NULL for a job that cannot resume; needs `outputs` */

  void *workers; /* an array; each gets a thread */
  size_t worker_size;
  size_t worker_count; /* of this rank; may be 0 */
  /* If it is early, `load` runs on another thread, during the previous step. It keeps a failure
   * for `run` to report. */
  void (*load)(void *worker, int slot, size_t step, int is_early);
  outcome (*run)(void *worker, queue_task *task);

  /* These run on rank 0 while it holds the manifest, and may be NULL. The first sees each step that
   * is to be done, before any file changes. The second follows the last step. */
  outcome (*check)(const void *user, size_t step);
  outcome (*finish)(const void *user);
  const void *user;
} queue_job;

/* All ranks call it together and get the same outcome. *resumed_count is set on rank 0. */
outcome queue_run(const queue_job *job, size_t *resumed_count);

/* Appends those of a record's devices that a comma-separated list lacks. */
void queue_merge_devices(char *list, size_t size, const char *names);

#endif

/* The schedule lives on rank 0. It hands out the steps that are left, and records the finished
 * ones. */
#ifndef ISOSLAB_COMMAND_SCHEDULE_H
#define ISOSLAB_COMMAND_SCHEDULE_H

#include "queue.h"

#include "platform/threads.h"

typedef struct step_schedule {
  isoslab_mutex mutex;
  step_record *records;
  size_t step_count;
  size_t worker_count; /* of all ranks */
  const char *manifest_path;
  FILE *manifest;
  size_t next_step;
  size_t unclaimed_count;
  outcome result;
} step_schedule;

typedef enum schedule_topic {
  SCHEDULE_CLAIM,       /* answered with a step */
  SCHEDULE_CLAIM_EARLY, /* the same, by a worker that is still busy */
  SCHEDULE_REPORT       /* answered with 0 */
} schedule_topic;

/* The answer when there is no step to give, or the job has failed. */
enum { SCHEDULE_NOTHING = -1 };

/* Plain data, so that it can travel between ranks. */
typedef struct schedule_question {
  schedule_topic topic;
  /* Of a report: */
  size_t step;
  outcome result;
  step_record record;
  double progress_shown;
} schedule_question;

/* Without a manifest path nothing is resumed. Close it after a failure too. */
outcome schedule_open(step_schedule *schedule, const queue_job *job, size_t worker_count);
/* A ranks_answer_fn, for any thread. */
int64_t schedule_answer(void *schedule, const void *question);
void schedule_close(step_schedule *schedule);

#endif

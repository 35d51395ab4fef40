/* Rank 0's book of a job: it hands out the steps that are left, and records the finished ones. */
#ifndef ISOSLAB_COMMAND_LEDGER_H
#define ISOSLAB_COMMAND_LEDGER_H

#include "queue.h"

#include "platform/threads.h"

typedef struct ledger {
  isoslab_mutex mutex;
  step_record *records;
  size_t step_count;
  size_t worker_count; /* of all ranks */
  const char *manifest_path;
  FILE *manifest;
  size_t next_step;
  size_t unclaimed_count;
  outcome result;
} ledger;

typedef enum ledger_topic {
  LEDGER_CLAIM,       /* answered with a step */
  LEDGER_CLAIM_EARLY, /* the same, by a worker that is still busy */
  LEDGER_REPORT       /* answered with 0 */
} ledger_topic;

/* The answer when there is no step to give, or the job has failed. */
enum { LEDGER_NOTHING = -1 };

/* Plain data, so that it can travel between ranks. */
typedef struct ledger_question {
  ledger_topic topic;
  /* Of a report: */
  size_t step;
  outcome result;
  step_record record;
  double progress_shown;
} ledger_question;

/* Without a manifest path nothing is resumed. Close it after a failure too. */
outcome ledger_open(ledger *book, const queue_job *job, size_t worker_count);
/* A ranks_answer_fn, for any thread. */
int64_t ledger_answer(void *book, const void *question);
void ledger_close(ledger *book);

#endif

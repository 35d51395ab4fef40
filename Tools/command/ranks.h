/* The processes of an MPI job. Without a launcher, or without MPI, there is one. */
#ifndef ISOSLAB_COMMAND_RANKS_H
#define ISOSLAB_COMMAND_RANKS_H

#include "terminal.h"

#include <isoslab.h>

#include <stdlib.h>

int ranks_are_supported(void);
outcome ranks_start(void);
void ranks_stop(void);

/* The core's interface to the ranks, without slices. Its functions are NULL for a single rank. */
const isoslab_ranks *ranks_world(void);

static inline int rank_index(void) {
  return ranks_world()->rank;
}

static inline int rank_count(void) {
  return ranks_world()->rank_count;
}

/* All ranks call those up to ranks_check_match() together, from the main thread. */
void ranks_broadcast(void *data, size_t size); /* from rank 0 */
/* Over the ranks that share this one's memory. */
uint64_t ranks_sum_on_machine(uint64_t value);

static inline int64_t ranks_minimum(int64_t value) {
  if (rank_count() > 1)
    ranks_world()->minimum(NULL, &value, 1);
  return value;
}

static inline int64_t ranks_sum(int64_t value) {
  if (rank_count() > 1)
    ranks_world()->sum(NULL, &value, 1);
  return value;
}

/* Gives the worst outcome of all ranks, so that they leave together when one has failed. */
static inline outcome ranks_agree(outcome mine) {
  const outcome worst = (outcome)-ranks_minimum(-(int64_t)mine);
  return worst > mine ? worst : mine;
}

/* Refuses a job whose hash is not the same on all ranks. `what` names all that went into it. */
static inline outcome ranks_check_match(uint64_t hash, const char *what) {
  uint64_t first = hash;
  ranks_broadcast(&first, sizeof first);
  return ranks_agree(
      hash == first
          ? SUCCEEDED
          : complain(MISUSED, "ranks share one job, so they need the same %s as rank 0", what));
}

/* The same ranks for a job that any of them may leave at any time. Each step first asks whether one
 * has failed, and from then on all steps give ISOSLAB_CANCELLED. One thread at a time may take
 * them, and until the watch has ended, none of those above. */
const isoslab_ranks *ranks_watched(void);
/* Such a step. Rank 0 gets each rank's bytes at its offset in `all`, where its own are already. */
isoslab_status ranks_gather(const void *own, size_t offset, size_t size, void *all);
/* Whether another rank has left the job with a failure. It does not wait. */
int ranks_have_failed(void);
/* All ranks call it at last. It gives 0 if the launcher is ending them, and they have lost touch.
 */
int ranks_end_watch(outcome mine);
/* Whether this rank learned of another's failure before it had ended itself. */
int ranks_were_stopped(void);

/* Rank 0 answers the questions of other ranks' threads, until each of those ranks has disconnected.
 */
typedef int64_t (*ranks_answer_fn)(void *user, const void *question);
void ranks_serve(ranks_answer_fn answer, void *user, void *question_buffer, size_t question_size);
int64_t ranks_ask(const void *question, size_t question_size);
void ranks_disconnect(void);

/* Whether the user says that each task of the launcher has a job of its own. */
static inline int ranks_are_separate(void) {
  const char *setting = getenv("ISOSLAB_SEPARATE_TASKS");
  return setting && strcmp(setting, "1") == 0;
}

/* Tasks that cannot talk to each other cannot tell whether they were all given the same job. */
static inline outcome ranks_refuse_company(const char *cause, const char *remedy) {
  return complain(FAILED,
                  "%d tasks were started, but %s, so each would do the whole job and write the "
                  "same files; start one task, or %s; if each task has a job and an output of its "
                  "own, set ISOSLAB_SEPARATE_TASKS=1",
                  isoslab_task_count(), cause, remedy);
}

#endif

/* Keeps the ranks in step, also when one of them fails or starts again. */
#include "distance/distance_job.h"

#include <inttypes.h>
#include <stdlib.h>

#define LARGEST_MESSAGE (UINT64_C(1) << 30)

/* The state that a rank reports when all ranks meet. The lowest state wins, and among equals the
 * lowest rank. */
typedef enum rank_state { FAILED, CANCELLED, RESTARTING, WORKING } rank_state;

static isoslab_status check_link(isoslab_distance_job *job, isoslab_status status) {
  if (status == ISOSLAB_OK)
    return ISOSLAB_OK;
  job->is_over = true;
  return ISOSLAB_FAIL(&job->verdict, status, "rank %d could not reach the other ranks",
                      job->ranks.rank);
}

static isoslab_status take_minimum(isoslab_distance_job *job, int64_t *values, size_t count) {
  if (job->ranks.rank_count == 1)
    return ISOSLAB_OK;
  return check_link(job, job->ranks.minimum(job->ranks.user, values, count));
}

/* Sends one rank's failure to all ranks. `fault` is NULL on the others. */
static void spread_verdict(isoslab_distance_job *job, const isoslab_fault *fault) {
  int64_t words[1 + sizeof fault->message / sizeof(int64_t)];
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    words[i] = INT64_MAX;
  if (fault) {
    words[0] = fault->status;
    memcpy(words + 1, fault->message, sizeof fault->message);
  }
  if (take_minimum(job, words, sizeof words / sizeof *words) == ISOSLAB_OK)
    isoslab_record_fault(&job->verdict, (isoslab_status)words[0], "%.*s",
                         (int)sizeof fault->message - 1, (char *)(words + 1));
  job->is_over = true;
}

static isoslab_status vote(isoslab_distance_job *job, rank_state own, const isoslab_fault *fault,
                           int64_t *values, size_t count) {
  int64_t ballot = (int64_t)own << 32 | job->ranks.rank;
  int64_t words[3] = {ballot, 0, 0};
  for (size_t i = 0; i < count; i++)
    words[1 + i] = values[i];
  ISOSLAB_TRY(take_minimum(job, words, 3));
  for (size_t i = 0; i < count; i++)
    values[i] = words[1 + i];
  rank_state outcome = (rank_state)(words[0] >> 32);
  if (outcome == WORKING)
    return ISOSLAB_OK;
  if (outcome == RESTARTING)
    job->is_restarting = true;
  else
    spread_verdict(job, words[0] == ballot ? fault : NULL);
  return ISOSLAB_CANCELLED;
}

isoslab_status isoslab_agree(isoslab_distance_job *job, int64_t *values, size_t count) {
  rank_state own = job->asks_restart ? RESTARTING : WORKING;
  job->asks_restart = false;
  return vote(job, own, NULL, values, count);
}

void isoslab_share_failure(isoslab_distance_job *job, const isoslab_fault *fault) {
  vote(job, fault->status == ISOSLAB_CANCELLED ? CANCELLED : FAILED, fault, NULL, 0);
}

isoslab_status isoslab_exchange(isoslab_distance_job *job, int to_rank, const void *sent,
                                uint64_t sent_size, int from_rank, void *received,
                                uint64_t received_size) {
  sent_size = to_rank < 0 ? 0 : sent_size;
  received_size = from_rank < 0 ? 0 : received_size;
  for (uint64_t done = 0; done < isoslab_max(sent_size, received_size); done += LARGEST_MESSAGE) {
    size_t out = done < sent_size ? isoslab_min(sent_size - done, LARGEST_MESSAGE) : 0;
    size_t in = done < received_size ? isoslab_min(received_size - done, LARGEST_MESSAGE) : 0;
    isoslab_status status = job->ranks.exchange(
        job->ranks.user, out ? to_rank : -1, out ? (const char *)sent + done : NULL, out,
        in ? from_rank : -1, in ? (char *)received + done : NULL, in);
    ISOSLAB_TRY(check_link(job, status));
  }
  return ISOSLAB_OK;
}

/* Hashes all that must be the same on every rank for their messages to fit together. */
static int64_t fingerprint(const isoslab_distance_job *job) {
  const isoslab_distance_options *options = &job->options;
  const double facts[] = {(double)job->dims[0],
                          (double)job->dims[1],
                          (double)job->dims[2],
                          job->steps[0],
                          job->steps[1],
                          job->steps[2],
                          job->unit,
                          options->source,
                          options->isovalue,
                          job->is_signed,
                          !options->invert,
                          !options->exact,
                          !options->speed,
                          options->maximum_distance,
                          (double)options->point_count,
                          (double)options->triangle_count};
  return (int64_t)(isoslab_digest(ISOSLAB_DIGEST_START, facts, sizeof facts) >> 1);
}

isoslab_status isoslab_meet_ranks(isoslab_distance_job *job) {
  isoslab_fault *fault = &job->context->fault;
  size_t rank_count = (size_t)job->ranks.rank_count, own = (size_t)job->ranks.rank;
  int64_t *firsts = job->first_slices = malloc(2 * rank_count * sizeof *firsts);
  if (!firsts)
    return isoslab_out_of_memory(fault, 2 * rank_count * sizeof *firsts);
  int64_t prints[2] = {fingerprint(job), -fingerprint(job)}, *counts = firsts + rank_count;
  ISOSLAB_TRY(isoslab_agree(job, prints, 2));
  if (prints[0] != -prints[1])
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the ranks were given different grids or options");
  for (size_t rank = 0; rank < rank_count; rank++) {
    firsts[rank] = rank == own ? job->first_slice : INT64_MAX;
    counts[rank] = rank == own ? job->slice_count : INT64_MAX;
  }
  ISOSLAB_TRY(take_minimum(job, firsts, 2 * rank_count));
  int64_t next = 0;
  for (size_t rank = 0; rank < rank_count; rank++) {
    if (counts[rank] > 0 && firsts[rank] != next)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "rank %zu's slices do not follow those of the ranks before it", rank);
    firsts[rank] = next;
    next += counts[rank];
  }
  if (next != job->dims[2])
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the ranks have %" PRId64 " of the grid's %" PRId64 " slices", next,
                        job->dims[2]);
  firsts[rank_count] = next;
  return ISOSLAB_OK;
}

/* The steps of a job that any rank may leave.
 *
 * Before each step, the ranks count those that have failed. A rank that has failed joins the next
 * count and takes no more steps, so no other waits for it in vain, whichever step that was at. It
 * also sends each a note, which stops long work early. */
#include "ranks_mpi.h"

/* A launcher that has lost a rank interrupts the others, and kills them about a second later. */
#define PATIENCE_SECONDS 0.3
enum { MOST_MESSAGE = 1 << 30 };

static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT; /* for MPI, and what follows */
static int is_watching, is_stopped, has_lost_touch;
static int64_t failure_count;

static void wait_for(MPI_Request *request) {
  const double start = isoslab_now();
  double calm = start;
  for (int is_done = 0; !has_lost_touch;) {
    MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    if (is_done)
      return;
    const double now = isoslab_now();
    calm = isoslab_is_interrupted() ? calm : now;
    has_lost_touch = now - calm > PATIENCE_SECONDS;
    if (now - start >= IN_STEP_SECONDS)
      isoslab_sleep(POLL_SECONDS);
  }
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): wait_for() completes each request. */
static void reduce(int64_t *values, size_t count, MPI_Op operation) {
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, operation, MPI_COMM_WORLD,
                 &request);
  wait_for(&request);
}

static void transfer(int is_sent, const void *data, size_t size, int peer) {
  for (size_t done = 0; done < size && !has_lost_touch; done += MOST_MESSAGE) {
    const int count = (int)(size - done < MOST_MESSAGE ? size - done : MOST_MESSAGE);
    MPI_Request request;
    if (is_sent)
      MPI_Isend((const char *)data + done, count, MPI_BYTE, peer, TAG_SLICES, MPI_COMM_WORLD,
                &request);
    else
      MPI_Irecv((char *)data + done, count, MPI_BYTE, peer, TAG_SLICES, MPI_COMM_WORLD, &request);
    wait_for(&request);
  }
}

static void note_failure(void) {
  for (int rank = 0; rank < rank_count(); ++rank) {
    MPI_Request request;
    MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG_FAILURE, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
  }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Returns whether the step is to be taken. */
static int begin_step(void) {
  isoslab_lock(&mutex);
  if (failure_count == 0 && !has_lost_touch)
    reduce(&failure_count, 1, MPI_SUM);
  return failure_count == 0 && !has_lost_touch;
}

static isoslab_status end_step(void) {
  const int has_failed = failure_count > 0 || has_lost_touch;
  is_stopped |= has_failed;
  isoslab_unlock(&mutex);
  return has_failed ? ISOSLAB_CANCELLED : ISOSLAB_OK;
}

static isoslab_status take_minimum(void *user, int64_t *values, size_t count) {
  (void)user;
  if (begin_step())
    reduce(values, count, MPI_MIN);
  return end_step();
}

static isoslab_status take_sum(void *user, int64_t *values, size_t count) {
  (void)user;
  if (begin_step())
    reduce(values, count, MPI_SUM);
  return end_step();
}

/* Messages go along a line of ranks and never round a ring, so a rank may send before it receives.
 */
static isoslab_status exchange(void *user, int to_rank, const void *sent, size_t sent_size,
                               int from_rank, void *received, size_t received_size) {
  (void)user;
  if (begin_step()) {
    transfer(1, sent, to_rank < 0 ? 0 : sent_size, to_rank);
    transfer(0, received, from_rank < 0 ? 0 : received_size, from_rank);
  }
  return end_step();
}

const isoslab_ranks *ranks_watched(void) {
  static isoslab_ranks watched;
  if (!is_watching) {
    watched = *ranks_world();
    watched.minimum = take_minimum;
    watched.sum = take_sum;
    watched.exchange = exchange;
    is_watching = rank_count() > 1;
  }
  return &watched;
}

isoslab_status ranks_gather(const void *own, size_t offset, size_t size, void *all) {
  size_t place[2] = {offset, size};
  if (!begin_step())
    return end_step();
  if (rank_index() > 0) {
    transfer(1, place, sizeof place, 0);
    transfer(1, own, size, 0);
  }
  for (int rank = 1; rank < rank_count() && rank_index() == 0; ++rank) {
    transfer(0, place, sizeof place, rank);
    transfer(0, (char *)all + place[0], place[1], rank);
  }
  return end_step();
}

int ranks_have_failed(void) {
  int has_note = 0;
  if (!is_watching)
    return 0;
  isoslab_lock(&mutex);
  MPI_Iprobe(MPI_ANY_SOURCE, TAG_FAILURE, MPI_COMM_WORLD, &has_note, MPI_STATUS_IGNORE);
  is_stopped |= has_note;
  isoslab_unlock(&mutex);
  return has_note;
}

int ranks_end_watch(outcome mine) {
  is_watching = 0;
  if (failure_count == 0 && !has_lost_touch) {
    if ((failure_count = mine != SUCCEEDED))
      note_failure();
    reduce(&failure_count, 1, MPI_SUM);
  }
  for (int64_t i = 0; i < failure_count && !has_lost_touch; ++i)
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, TAG_FAILURE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return !has_lost_touch;
}

int ranks_were_stopped(void) {
  return is_stopped;
}

int ranks_have_lost_touch(void) {
  return has_lost_touch;
}

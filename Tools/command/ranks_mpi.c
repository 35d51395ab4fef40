/* MPI's default error handler ends the whole job, so no call here needs a check. */
#include "ranks_mpi.h"

#include <limits.h>

static int is_started;
static isoslab_ranks world = {.struct_size = sizeof world, .rank_count = 1};

int ranks_are_supported(void) {
  return 1;
}

const isoslab_ranks *ranks_world(void) {
  return &world;
}

/* MPI_Wait alone would spin on a core that another rank's work could use. */
static void sleep_until_done(MPI_Request request, double awake_seconds) {
  const double start = isoslab_now();
  for (;;) {
    int is_done = 0;
    MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    if (is_done)
      return;
    if (isoslab_now() - start >= awake_seconds)
      isoslab_sleep(POLL_SECONDS);
  }
}

static isoslab_status reduce(int64_t *values, size_t count, MPI_Op operation) {
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, operation, MPI_COMM_WORLD,
                 &request);
  sleep_until_done(request, IN_STEP_SECONDS);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return ISOSLAB_OK;
}

static isoslab_status take_minimum(void *user, int64_t *values, size_t count) {
  (void)user;
  return reduce(values, count, MPI_MIN);
}

static isoslab_status take_sum(void *user, int64_t *values, size_t count) {
  (void)user;
  return reduce(values, count, MPI_SUM);
}

static isoslab_status exchange(void *user, int to_rank, const void *sent, size_t sent_size,
                               int from_rank, void *received, size_t received_size) {
  (void)user;
  MPI_Sendrecv(
      sent, to_rank < 0 ? 0 : (int)sent_size, MPI_BYTE, to_rank < 0 ? MPI_PROC_NULL : to_rank,
      TAG_SLICES, received, from_rank < 0 ? 0 : (int)received_size, MPI_BYTE,
      from_rank < 0 ? MPI_PROC_NULL : from_rank, TAG_SLICES, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return ISOSLAB_OK;
}

static outcome refuse_singletons(void) {
  return ranks_refuse_company("their launcher did not join them through this build's MPI library",
                              "use that library's mpirun, or srun --mpi=pmix or --mpi=pmi2");
}

outcome ranks_start(void) {
  if (ranks_are_separate())
    return SUCCEEDED;
  /* MPI_Init takes longer than many jobs, and may fail where no launcher has prepared for it. */
  const int launched = isoslab_task_count();
  const int states_size = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE");
  if (!states_size && !getenv("PMIX_RANK") && !getenv("PMI_RANK") && !getenv("PALS_RANKID"))
    return launched > 1 ? refuse_singletons() : SUCCEEDED;
  if (states_size && launched == 1)
    return SUCCEEDED;
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  is_started = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world.rank_count);
  world.minimum = take_minimum;
  world.sum = take_sum;
  world.exchange = exchange;
  if (level < MPI_THREAD_SERIALIZED)
    return complain(FAILED, "this MPI library does not allow threads");
  return launched > world.rank_count ? refuse_singletons() : SUCCEEDED;
}

void ranks_stop(void) {
  if (is_started && !ranks_have_lost_touch())
    MPI_Finalize();
}

void ranks_broadcast(void *data, size_t size) {
  for (size_t done = 0; world.rank_count > 1 && done < size; done += INT_MAX)
    MPI_Bcast((char *)data + done, size - done < INT_MAX ? (int)(size - done) : INT_MAX, MPI_BYTE,
              0, MPI_COMM_WORLD);
}

uint64_t ranks_sum_on_machine(uint64_t value) {
  if (world.rank_count == 1)
    return value;
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, machine);
  MPI_Comm_free(&machine);
  return value;
}

static MPI_Status receive(void *data, size_t size, int from) {
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(data, (int)size, MPI_BYTE, from, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  sleep_until_done(request, 0);
  MPI_Wait(&request, &status);
  return status;
}

void ranks_serve(ranks_answer_fn answer, void *user, void *question_buffer, size_t question_size) {
  for (int connected = world.rank_count - 1; connected > 0;) {
    const MPI_Status status = receive(question_buffer, question_size, MPI_ANY_SOURCE);
    if (status.MPI_TAG == TAG_DISCONNECT) {
      --connected;
      continue;
    }
    const int64_t reply = answer(user, question_buffer);
    MPI_Send(&reply, sizeof reply, MPI_BYTE, status.MPI_SOURCE, TAG_ANSWER, MPI_COMM_WORLD);
  }
}

int64_t ranks_ask(const void *question, size_t question_size) {
  static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
  int64_t reply = 0;
  isoslab_lock(&mutex);
  MPI_Send(question, (int)question_size, MPI_BYTE, 0, TAG_QUESTION, MPI_COMM_WORLD);
  receive(&reply, sizeof reply, 0);
  isoslab_unlock(&mutex);
  return reply;
}

void ranks_disconnect(void) {
  MPI_Send(NULL, 0, MPI_BYTE, 0, TAG_DISCONNECT, MPI_COMM_WORLD);
}

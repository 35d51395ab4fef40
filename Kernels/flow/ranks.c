/* What the ranks tell each other: failures, sums, and the layers where their slabs meet. */
#include "flow/flow_job.h"

static bool has_company(const flow_job *job) {
  return job->ranks.rank_count > 1 && !job->is_over;
}

static void check_link(flow_job *job, isoslab_status status) {
  if (status == ISOSLAB_OK)
    return;
  job->is_over = true;
  isoslab_record_fault(job->fault, status, "rank %d could not reach the other ranks",
                       job->ranks.rank);
}

void flow_add_up(flow_job *job, int64_t *values, size_t count) {
  if (has_company(job))
    check_link(job, job->ranks.sum(job->ranks.user, values, count));
}

void flow_take_least(flow_job *job, int64_t *values, size_t count) {
  if (has_company(job))
    check_link(job, job->ranks.minimum(job->ranks.user, values, count));
}

isoslab_status flow_agree(flow_job *job) {
  isoslab_fault *fault = job->fault;
  if (!has_company(job))
    return fault->status;
  isoslab_report *report = fault == &job->calls.fault ? &job->calls.report : &job->context->report;
  int64_t votes[3] = {fault->status == ISOSLAB_OK ? INT64_MAX : job->ranks.rank,
                      -(int64_t)report->needed_host_bytes, -(int64_t)report->needed_device_bytes};
  flow_take_least(job, votes, 3);
  if (votes[0] == INT64_MAX)
    return fault->status;
  /* The lowest rank that has failed tells the cause, and the neediest the budgets. */
  int64_t words[1 + sizeof fault->message / sizeof(int64_t)] = {0};
  if (votes[0] == job->ranks.rank) {
    words[0] = fault->status;
    memcpy(words + 1, fault->message, strlen(fault->message));
  }
  flow_add_up(job, words, sizeof words / sizeof *words);
  if (!job->is_over) {
    isoslab_clear_fault(fault);
    isoslab_record_fault(fault, (isoslab_status)words[0], "%s", (const char *)(words + 1));
    report->needed_host_bytes = -votes[1];
    report->needed_device_bytes = -votes[2];
  }
  job->is_over = true;
  return fault->status;
}

isoslab_status flow_check_ranks(flow_job *job) {
  const isoslab_flow_options *options = &job->options;
  int fields = 0;
  for (int axis = 0; axis < 3; axis++)
    fields |= flow_wants_stokes_fields(job, axis) << axis;
  const double facts[] = {(double)job->dims[0],
                          (double)job->dims[1],
                          (double)job->dims[2],
                          job->image.spacing[0],
                          job->image.spacing[1],
                          job->image.spacing[2],
                          options->threshold,
                          options->pore,
                          job->axes,
                          options->only,
                          options->refine,
                          options->tolerance,
                          options->maximum_iterations,
                          fields};
  const int64_t print = (int64_t)(isoslab_digest(ISOSLAB_DIGEST_START, facts, sizeof facts) >> 1);
  int64_t bounds[2] = {print, -print};
  ISOSLAB_TRY(flow_agree(job));
  flow_take_least(job, bounds, 2);
  if (bounds[0] != -bounds[1])
    isoslab_record_fault(job->fault, ISOSLAB_ERROR_ARGUMENT,
                         "the ranks were given different images, options or fields");
  return flow_agree(job);
}

/* One colour of a layer, in bytes. It is empty beyond the level's ends. */
typedef struct byte_range {
  uint64_t offset, size;
} byte_range;

static byte_range range_of(const flow_level *level, int64_t layer, int colour, size_t size) {
  if (layer < 0 || layer >= level->layer_count)
    return (byte_range){0};
  const uint64_t first = flow_layer_start(level, layer);
  return (byte_range){(first + (uint64_t)colour * level->half) * size,
                      (flow_layer_start(level, layer + 1) - first) * size};
}

/* Sends this rank's last layer up or its first one down, and takes the like from the other side. */
static void shift(flow_job *job, const flow_level *level, flow_array *array, size_t element_size,
                  int colour, int direction, bool is_on_gpu) {
  const int64_t given = direction > 0 ? level->end - 1 : level->first;
  const int64_t taken = direction > 0 ? level->first - 1 : level->end;
  const bool has_taker = given + direction >= 0 && given + direction < level->layer_count;
  const byte_range out = range_of(level, has_taker ? given : -1, colour, element_size);
  const byte_range in = range_of(level, taken, colour, element_size);
  if (out.size + in.size == 0 || !has_company(job))
    return;
  char *sent = is_on_gpu ? job->messages.host : (char *)array->host + out.offset;
  char *received = is_on_gpu ? sent + out.size : (char *)array->host + in.offset;
  if (is_on_gpu)
    flow_download(job, array, out.offset, sent, out.size);
  const isoslab_ranks *ranks = &job->ranks;
  check_link(job,
             ranks->exchange(ranks->user, out.size ? ranks->rank + direction : -1, sent, out.size,
                             in.size ? ranks->rank - direction : -1, received, in.size));
  if (is_on_gpu)
    flow_upload(job, array, in.offset, received, in.size);
}

static void exchange(flow_job *job, const flow_level *level, flow_array *array, size_t element_size,
                     flow_colours colours, bool is_on_gpu) {
  if (level->is_whole || level->first == level->end)
    return;
  for (int colour = 0; colour < 2; colour++)
    for (int direction = -1; direction <= 1 && colours >> colour & 1; direction += 2)
      shift(job, level, array, element_size, colour, direction, is_on_gpu);
}

void flow_exchange_on_host(flow_job *job, const flow_level *level, flow_array *array,
                           size_t element_size) {
  exchange(job, level, array, element_size, FLOW_BOTH, false);
}

void flow_exchange(flow_job *job, const flow_level *level, flow_array *array,
                   flow_colours colours) {
  exchange(job, level, array, sizeof(float), colours, job->gpu != NULL);
}

/* No two ranks set the same bits, so the sums have no carries. */
void flow_join(flow_job *job, const flow_level *level, flow_array *array) {
  if (flow_is_joined(level))
    flow_add_up(job, array->host, array->size / sizeof(int64_t));
}

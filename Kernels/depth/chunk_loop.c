/* Plans a wire scan's chunks and hands them to the workers. */
#include "depth/chunks.h"

#include <inttypes.h>

extern const isoslab_program isoslab_depth_program;

/* The most bytes of input and output in a chunk. Its number of rows is a power of two. Chunks this
 * large fill a GPU and make long reads and writes; larger ones only delay the overlap. */
#define USUAL_CHUNK_SIZE (256 * ISOSLAB_MIB)
/* The rough time of one core for each byte of the floats or doubles that it sweeps. */
#define CORE_SECONDS_A_BYTE 1.2e-9

typedef struct chunk_loop {
  isoslab_context *context;
  isoslab_depth_job *job;
  isoslab_provision provision;
  isoslab_chunks chunks;
  bool found_light;
} chunk_loop;

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const chunk_loop *loop = user;
  if (!worker)
    isoslab_state_chunk_needs(loop->job, plan.unit_count, loop->context->worker_count, needs);
  else if (worker->gpu)
    isoslab_state_gpu_sweep_needs(loop->job, plan.unit_count, needs);
  else
    isoslab_state_host_sweep_needs(loop->job, worker, plan.unit_count, needs);
}

static isoslab_workload workload_of(const chunk_loop *loop) {
  const isoslab_depth_job *job = loop->job;
  uint64_t row_size = isoslab_input_row_size(job) + isoslab_output_row_size(job);
  uint64_t limit = isoslab_divide_up(job->row_count, loop->context->worker_count);
  if (job->options.rows_per_chunk)
    limit = job->options.rows_per_chunk;
  else if (!job->scan.read || !job->scan.reads_whole_images)
    limit = isoslab_min(limit, UINT64_C(1) << isoslab_highest_bit(USUAL_CHUNK_SIZE / row_size | 1));
  uint64_t staging_size = 16 * ISOSLAB_KIB;
  while (staging_size < 16 * ISOSLAB_MIB && 8 * staging_size < row_size * job->row_count)
    staging_size *= 2;
  return (isoslab_workload){.unit_count = job->row_count,
                            .unit_limit = limit,
                            .smallest_chunk = 16 * ISOSLAB_KIB,
                            .largest_chunk = staging_size,
                            .state_needs = state_needs,
                            .user = loop};
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  chunk_loop *loop = user;
  ISOSLAB_TRY(worker->gpu ? isoslab_sweep_on_gpu(&loop->chunks, worker)
                          : isoslab_sweep_on_host(&loop->chunks, worker,
                                                  loop->provision.blocks[worker->index]));
  return isoslab_await_end(&loop->chunks, worker);
}

static void stop(void *user) {
  isoslab_chunks_stop(&((chunk_loop *)user)->chunks);
}

static isoslab_status run_chunks(chunk_loop *loop) {
  isoslab_context *context = loop->context;
  isoslab_depth_job *job = loop->job;
  isoslab_worker *first = context->workers;
  isoslab_block **shared = loop->provision.blocks[context->worker_count];
  isoslab_block *input = shared[ISOSLAB_DEPTH_INPUT];
  job->frames = shared[ISOSLAB_DEPTH_FRAMES]->data;
  job->summary.rows_per_chunk = loop->provision.plan.unit_count;
  atomic_store(&job->kept_pixel_count, 0);
  isoslab_project_scan(job);
  for (int i = ISOSLAB_DEPTH_INPUT; i <= ISOSLAB_DEPTH_SUMS && first->gpu && first->may_pin; i++)
    isoslab_block_pin(shared[i], first->device, first->team);
  ISOSLAB_TRY(isoslab_find_brightness_cutoff(job, isoslab_block_data(input),
                                             input ? input->size : 0, &context->fault));
  isoslab_status status = isoslab_chunks_open(&loop->chunks, job, context, &loop->provision);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, work, stop, loop);
  isoslab_chunks_close(&loop->chunks);
  ISOSLAB_TRY(status);

  const double *profile = (const double *)shared[ISOSLAB_DEPTH_PROFILE]->data;
  for (uint32_t bin = 0; bin < job->sweep.bin_count; bin++)
    loop->found_light |= profile[bin] != 0;
  if (job->options.profile)
    memcpy(job->options.profile, profile, job->sweep.bin_count * sizeof *profile);
  job->summary.kept_pixel_count = atomic_load(&job->kept_pixel_count);
  context->report.slab_count = loop->chunks.chunk_count;
  return ISOSLAB_OK;
}

static isoslab_status attempt(void *user) {
  chunk_loop *loop = user;
  isoslab_workload workload = workload_of(loop);
  isoslab_status status = isoslab_provide(loop->context, &workload, &loop->provision);
  if (status == ISOSLAB_OK)
    status = run_chunks(loop);
  isoslab_release_provision(loop->context, &loop->provision);
  return status;
}

/* Pixels beyond the detector's edge can be computed, but they suggest that the geometry is that of
 * another detector. */
static void warn_of_overhang(isoslab_context *context, const isoslab_depth_job *job) {
  for (int axis = 0; axis < 2; axis++) {
    int64_t end = job->scan.roi_start[axis] + job->scan.dims[axis] * job->scan.binning[axis];
    if (end > job->geometry.pixel_counts[axis])
      isoslab_record_fault(&context->warning, ISOSLAB_ERROR_ARGUMENT,
                           "the images reach %c = %" PRId64 ", but the detector has %" PRId64
                           " pixels; is it the right one?",
                           "xy"[axis], end - 1, job->geometry.pixel_counts[axis]);
  }
}

static void warn_of_darkness(isoslab_context *context, const isoslab_depth_job *job) {
  double point[3], first[2], last[2];
  const double *positions = job->scan.wire_positions + 6;
  double row = job->row_count / 2.0, column = job->sweep.column_count / 2.0;
  isoslab_trace(job, row, column, positions, point, first);
  isoslab_trace(job, row, column, positions + 3 * (size_t)job->sweep.step_count, point, last);
  uint32_t edge = job->sweep.first_edge;
  isoslab_record_fault(&context->warning, ISOSLAB_ERROR_ARGUMENT,
                       "no light came from these depths; seen from the middle pixel, the wire's %s "
                       "edge goes from %.1f to %.1f micrometres",
                       edge ? "trailing" : "leading", first[edge], last[edge]);
}

isoslab_status isoslab_run_depth_job(isoslab_context *context, isoslab_depth_job *job) {
  chunk_loop loop = {.context = context, .job = job};
  uint64_t sample_count =
      (uint64_t)job->row_count * job->sweep.column_count * job->sweep.frame_count;
  uint32_t edge_count = job->sweep.last_edge - job->sweep.first_edge + 1;
  isoslab_task task = {
      .program = &isoslab_depth_program,
      .element_count = sample_count,
      .core_seconds = CORE_SECONDS_A_BYTE * (double)(sample_count * edge_count * job->real_size),
      .needs_float64 = job->uses_double || job->options.output_type == ISOSLAB_FLOAT64,
      .attempt = attempt,
      .user = &loop};
  ISOSLAB_TRY(isoslab_dispatch(context, &task));
  warn_of_overhang(context, job); /* only the first warning is kept */
  if (!loop.found_light)
    warn_of_darkness(context, job);
  return ISOSLAB_OK;
}

/* The exact transform's passes on the host. A thread copies a bundle of neighbouring lines, so that
 * it uses all of each cache line that it fetches. */
#include "distance/exact.h"

#define BUNDLE 32
/* Nodes between two reports of progress. */
#define STEP_NODES (UINT64_C(1) << 25)

/* In memory, `stride` lines lie side by side and form a sheet. The sheets follow each other. */
typedef struct pass {
  isoslab_distance_job *job;
  uint32_t axis, *codes;
  uint64_t stride, end;
  atomic_uint_least64_t next; /* the next bundle that no thread has taken */
} pass;

static bool is_reference(const isoslab_distance_job *job) {
  return job->worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
}

static uint64_t longest_line(const isoslab_distance_job *job) {
  uint64_t longest = 1;
  for (int axis = is_reference(job) ? 0 : 1; axis < 3; axis++)
    longest = isoslab_max(longest, (uint64_t)job->dims[axis]);
  return longest;
}

/* A bundle has fewer lines if they are so long that it would not fit the cache anyway. */
static uint64_t bundle_width(const isoslab_distance_job *job) {
  return is_reference(job) ? 1 : isoslab_min(BUNDLE, isoslab_divide_up(1 << 19, longest_line(job)));
}

static uint64_t thread_count(const isoslab_distance_job *job) {
  uint64_t most = isoslab_divide_up(job->slice * (uint64_t)job->dims[2], 8 * longest_line(job));
  return is_reference(job) ? 1 : isoslab_min(job->thread_count, most);
}

static uint64_t scratch_size(const isoslab_distance_job *job) {
  return isoslab_round_up(
      longest_line(job) * (bundle_width(job) * sizeof(uint32_t) + sizeof(isoslab_site)), 64);
}

void isoslab_state_host_transform_needs(const isoslab_distance_job *job, isoslab_needs *needs) {
  needs->blocks[ISOSLAB_DISTANCE_LINES] = thread_count(job) * scratch_size(job);
}

static void transform_bundle(const pass *task, uint32_t *codes, uint64_t width, uint32_t *copy) {
  const isoslab_metric metric = task->job->metric;
  const int32_t length = (int32_t)task->job->dims[task->axis];
  const uint64_t stride = task->stride;
  isoslab_site *sites = (isoslab_site *)(copy + width * (uint64_t)length);
  for (uint64_t i = 0; i < (uint64_t)length; i++)
    memcpy(copy + i * width, codes + i * stride, width * sizeof *copy);
  if (is_reference(task->job)) {
    isoslab_search_line(&metric, task->axis, copy, length, codes, stride);
    return;
  }
  for (uint64_t line = 0; line < width; line++)
    if (task->axis == 1)
      isoslab_transform_line(metric, 1, copy + line, width, length, sites, 1);
    else
      isoslab_transform_line(metric, 2, copy + line, width, length, sites, 1);
  for (uint64_t i = 0; i < (uint64_t)length; i++)
    memcpy(codes + i * stride, copy + i * width, width * sizeof *copy);
}

static void take_bundles(void *user, uint64_t thread, uint64_t end) {
  (void)end;
  pass *task = user;
  const isoslab_distance_job *job = task->job;
  char *scratch = isoslab_distance_block(job, ISOSLAB_DISTANCE_LINES);
  const uint64_t width = bundle_width(job), in_sheet = isoslab_divide_up(task->stride, width);
  for (uint64_t bundle; (bundle = atomic_fetch_add(&task->next, 1)) < task->end;) {
    uint64_t sheet = bundle / in_sheet, first = bundle % in_sheet * width;
    transform_bundle(task,
                     task->codes + sheet * task->stride * (uint64_t)job->dims[task->axis] + first,
                     isoslab_min(width, task->stride - first),
                     (uint32_t *)(scratch + thread * scratch_size(job)));
  }
}

/* Progress goes from `from` to `to`, unless those are ISOSLAB_POLL. */
static isoslab_status run_pass(pass *task, uint64_t sheet_count, double from, double to) {
  isoslab_distance_job *job = task->job;
  uint64_t width = bundle_width(job), count = sheet_count * isoslab_divide_up(task->stride, width);
  uint64_t step = isoslab_divide_up(is_reference(job) ? STEP_NODES / 256 : STEP_NODES,
                                    width * (uint64_t)job->dims[task->axis]);
  for (uint64_t first = 0; first < count; first += step) {
    ISOSLAB_TRY(isoslab_progress(job->worker, from + (to - from) * (double)first / (double)count));
    task->next = first;
    task->end = isoslab_min(first + step, count);
    isoslab_parallel_for(job->worker->team, thread_count(job), 1, take_bundles, task);
  }
  isoslab_end_distance_stage(job, &job->report.solve_seconds);
  return ISOSLAB_OK;
}

static void transform_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_distance_job *job = user;
  const int32_t length = (int32_t)job->dims[0];
  for (uint64_t row = begin; row < end; row++) {
    const uint32_t *sides = isoslab_row_sides(job, (int64_t)row);
    uint32_t *codes = job->field + row * (uint64_t)length;
    if (is_reference(job))
      for (int32_t x = 0; x < length; x++)
        codes[x] = sides[x / 32] >> x % 32 << 31 | ISOSLAB_NO_OFFSET;
    else
      isoslab_transform_row(sides, length, codes);
  }
}

isoslab_status isoslab_transform_slices_on_host(isoslab_distance_job *job) {
  uint64_t row_count = (uint64_t)(job->slice_count * job->dims[1]);
  isoslab_parallel_for(job->worker->team, row_count, isoslab_row_grain(job), transform_rows, job);
  if (is_reference(job))
    ISOSLAB_TRY(run_pass(&(pass){.job = job, .axis = 0, .codes = job->field, .stride = 1},
                         row_count, ISOSLAB_POLL, ISOSLAB_POLL));
  pass along_y = {.job = job, .axis = 1, .codes = job->field, .stride = (uint64_t)job->dims[0]};
  return run_pass(&along_y, (uint64_t)job->slice_count, ISOSLAB_SEEDED, ISOSLAB_SLICES_DONE);
}

isoslab_status isoslab_transform_columns_on_host(isoslab_distance_job *job, uint32_t *codes,
                                                 uint64_t count) {
  pass along_z = {.job = job, .axis = 2, .codes = codes, .stride = count};
  return job->ranks.rank_count == 1 ? run_pass(&along_z, 1, ISOSLAB_SLICES_DONE, 0.95)
                                    : run_pass(&along_z, 1, ISOSLAB_POLL, ISOSLAB_POLL);
}

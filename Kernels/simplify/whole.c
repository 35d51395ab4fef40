/* Takes a whole mesh through as many passes as it needs, and searches for a triangle count.
 *
 * A pass that has gone far is followed by one that takes its result as the input, with the errors
 * so far. For a count, the tolerance widens step by step, each going on from the one before. */
#include "simplify/pass.h"

#include <inttypes.h>
#include <math.h>

/* The search starts at this share of the mean edge. Each step widens by a factor between these. */
#define FIRST_SHARE (1.0 / 64)
#define LEAST_FACTOR 1.02
#define GREATEST_FACTOR 3.0
/* So often at most it goes back from a step that went too far. */
#define MOST_RETURNS 3

/* What is left of the mesh, packed, as the input of later passes. */
typedef struct remainder_mesh {
  isoslab_simplification job;
  isoslab_block *block;
  /* The job's arrays, and the mesh's own ids of its points and triangles. */
  char *points;
  uint32_t *input, *groups, *point_ids, *triangle_ids;
  float *input_errors;
  uint8_t *patches, *doubled, *locks;
} remainder_mesh;

typedef struct passes {
  isoslab_context *context;
  isoslab_simplification *whole, *job; /* the latter is the former, or the remainder's */
  remainder_mesh rest;
  uint64_t count, input_count; /* of triangles, some twice: those left, and the present input's */
  double input_error, progress;
} passes;

static size_t point_size(const isoslab_simplification *job) {
  return job->has_double_points ? 3 * sizeof(double) : 3 * sizeof(float);
}

static void *take(char **data, uint64_t size) {
  *data += size;
  return *data - size;
}

static isoslab_status allocate_remainder(passes *run, uint64_t point_count, uint64_t held_bytes) {
  remainder_mesh *rest = &run->rest;
  uint64_t count = run->count, word = sizeof(uint32_t);
  uint64_t size = point_count * (point_size(run->whole) + 3 * word + 1) + count * (8 * word + 2);
  ISOSLAB_TRY(isoslab_budgeted_block(run->context, size, held_bytes, &rest->block));
  char *data = rest->block->data;
  rest->job = *run->whole;
  rest->job.held_host_bytes += isoslab_working_cost(size);
  rest->job.points = rest->points = take(&data, point_count * point_size(run->whole));
  rest->job.input_errors = rest->input_errors = take(&data, point_count * word);
  rest->job.errors = take(&data, point_count * word);
  rest->point_ids = take(&data, point_count * word);
  rest->job.input = rest->input = take(&data, count * 3 * word);
  rest->job.triangles = take(&data, count * 3 * word);
  rest->triangle_ids = take(&data, count * word);
  rest->job.groups = rest->groups = take(&data, count * word);
  rest->job.patches = rest->patches = take(&data, count);
  rest->job.doubled = rest->doubled = take(&data, count);
  rest->job.locks = rest->locks = take(&data, point_count);
  return ISOSLAB_OK;
}

/* Nothing moves to a later place, so the remainder may be packed onto itself. */
static void pack(passes *run, const isoslab_simplification *from, const uint32_t *new_ids) {
  remainder_mesh *rest = &run->rest;
  bool is_first = from == run->whole;
  size_t size = point_size(from);
  uint32_t point_count = 0, count = 0;
  for (uint32_t i = 0; i < from->point_count; i++) {
    if (new_ids[i] == ISOSLAB_GONE)
      continue;
    memmove(rest->points + point_count * size, (const char *)from->points + i * size, size);
    rest->job.errors[point_count] = rest->input_errors[point_count] = from->errors[i];
    rest->locks[point_count] = from->locks && from->locks[i];
    rest->point_ids[point_count++] = is_first ? i : rest->point_ids[i];
  }
  for (uint64_t i = 0; i < from->triangle_count; i++) {
    if (from->triangles[3 * i] == ISOSLAB_GONE) {
      if (!is_first)
        run->whole->triangles[3 * (uint64_t)rest->triangle_ids[i]] = ISOSLAB_GONE;
      continue;
    }
    for (uint64_t corner = 0; corner < 3; corner++)
      rest->job.triangles[3 * (uint64_t)count + corner] =
          rest->input[3 * (uint64_t)count + corner] = new_ids[from->triangles[3 * i + corner]];
    rest->groups[count] = from->groups ? from->groups[i] : 0;
    rest->patches[count] = from->patches ? from->patches[i] : 0;
    rest->doubled[count] = from->doubled && from->doubled[i];
    rest->triangle_ids[count++] = is_first ? (uint32_t)i : rest->triangle_ids[i];
  }
  rest->job.point_count = point_count;
  rest->job.input_count = rest->job.triangle_count = count;
}

/* Makes what is left the input of the passes to come. */
static isoslab_status start_afresh(passes *run) {
  const isoslab_simplification *from = run->job;
  uint64_t size = from->point_count * sizeof(uint32_t);
  isoslab_block *block;
  ISOSLAB_TRY(isoslab_budgeted_block(run->context, size, from->held_host_bytes, &block));
  uint32_t *new_ids = isoslab_block_data(block), point_count = 0;
  memset(new_ids, 0xff, size);
  for (uint64_t i = 0; i < from->triangle_count; i++)
    for (uint64_t corner = 0; corner < 3 && from->triangles[3 * i] != ISOSLAB_GONE; corner++)
      new_ids[from->triangles[3 * i + corner]] = 0;
  for (uint32_t i = 0; i < from->point_count; i++)
    if (new_ids[i] == 0)
      new_ids[i] = point_count++;
  isoslab_status status =
      run->rest.block ? ISOSLAB_OK
                      : allocate_remainder(run, point_count,
                                           from->held_host_bytes + isoslab_working_cost(size));
  if (status == ISOSLAB_OK) {
    pack(run, from, new_ids);
    run->job = &run->rest.job;
    run->input_count = run->count;
    run->input_error = run->job->error_bound;
  }
  isoslab_block_release(block);
  return status;
}

static void unpack(const passes *run) {
  const remainder_mesh *rest = &run->rest;
  for (uint32_t i = 0; i < rest->job.point_count; i++)
    run->whole->errors[rest->point_ids[i]] = rest->job.errors[i];
  for (uint64_t i = 0; i < rest->job.triangle_count; i++) {
    const uint32_t *from = rest->job.triangles + 3 * i;
    uint32_t *to = run->whole->triangles + 3 * (uint64_t)rest->triangle_ids[i];
    for (int corner = 0; corner < 3; corner++)
      to[corner] = from[0] == ISOSLAB_GONE ? ISOSLAB_GONE : rest->point_ids[from[corner]];
  }
  run->whole->dropped_count = rest->job.dropped_count;
  run->whole->error_bound = rest->job.error_bound;
}

/* A pass takes `share` of the progress that is left. */
static isoslab_status run_pass(passes *run, double end, double share) {
  isoslab_simplification *job = run->job;
  uint64_t dropped_before = job->dropped_count;
  job->input_patches = job->patches;
  job->input_groups = job->groups;
  job->progress_from = run->progress;
  job->progress_to = run->progress += (end - run->progress) * share;
  ISOSLAB_TRY(isoslab_simplify_window(run->context, job));
  run->count -= job->dropped_count - dropped_before;
  return ISOSLAB_OK;
}

static isoslab_status reach_tolerance(passes *run, double end) {
  ISOSLAB_TRY(run_pass(run, end, 0.95));
  /* Long, thin triangles reach the limits of a pass sooner, with most of the tolerance to spare. */
  bool has_room = run->job->error_bound < run->job->tolerance / 2;
  if (!isoslab_needs_another_pass(run->input_count, has_room ? run->count / 3 : run->count))
    return ISOSLAB_OK;
  /* A later pass is cheap, and goes on as long as it is of any use. */
  while (run->count + run->count / 8 < run->input_count) {
    ISOSLAB_TRY(start_afresh(run));
    ISOSLAB_TRY(run_pass(run, end, 0.5));
  }
  return ISOSLAB_OK;
}

/* The mean edge of a sample of the triangles, and the length of the box around all points. */
static void measure_lengths(const isoslab_simplification *job, double *edge, double *diagonal) {
  double sum = 0, count = 0;
  for (uint64_t i = 0; i < job->triangle_count; i += job->triangle_count / 4096 | 1) {
    const uint32_t *ids = job->triangles + 3 * i;
    for (int axis = 0; axis < 3 && ids[0] != ISOSLAB_GONE; axis++, count++)
      sum += fabs(isoslab_coordinate(job, ids[0], axis) - isoslab_coordinate(job, ids[1], axis));
  }
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (uint32_t i = 0; i < job->point_count; i++) {
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = isoslab_smaller_double(low[axis], isoslab_coordinate(job, i, axis));
      high[axis] = isoslab_larger_double(high[axis], isoslab_coordinate(job, i, axis));
    }
  }
  *diagonal = high[0] - low[0] + high[1] - low[1] + high[2] - low[2];
  *edge = fmax(count > 0 ? 2 * sum / count : 0, *diagonal * 1e-7);
}

static isoslab_status refuse_target(const passes *run, uint64_t target, bool is_limited) {
  run->context->report.triangle_count = run->count;
  return ISOSLAB_FAIL(&run->context->fault, ISOSLAB_ERROR_TOO_MANY_TRIANGLES,
                      "%" PRIu64
                      " triangles are too few: the fewest found that keep the topology%s "
                      "are %" PRIu64,
                      target, is_limited ? " and the tolerance" : "", run->count);
}

/* Takes back all that has been done to the present input. */
static void go_back(passes *run) {
  isoslab_simplification *job = run->job;
  memcpy(job->triangles, job->input, 3 * sizeof *job->input * job->triangle_count);
  for (uint32_t i = 0; i < job->point_count; i++)
    job->errors[i] = job->input_errors ? job->input_errors[i] : 0;
  job->error_bound = run->input_error;
  job->dropped_count -= run->input_count - run->count;
  run->count = run->input_count;
}

typedef struct search {
  uint64_t target, aim;         /* it ends at the first, and takes its steps towards the second */
  double limit, edge, diagonal; /* the widest tolerance allowed or 0, and the mesh's lengths */
  double tolerance, factor;     /* of the next pass, and how much wider that is */
  double too_narrow, too_wide;  /* for the present input */
  int return_count;
} search;

/* The count falls about as fast as the tolerance grows. Steps aim a little short of that. */
static isoslab_status widen(passes *run, search *state, uint64_t count_before, bool is_widest) {
  isoslab_simplification *job = run->job;
  if (job->tolerance >= state->too_wide) /* It was so only on another way there. */
    state->too_wide = INFINITY;
  double factor = state->factor, root = sqrt((double)run->count / (double)state->aim);
  bool has_stalled =
      (double)(count_before - run->count) < (double)count_before * (1 - 1 / factor) / 3;
  factor = fmax(root < 1.1 ? root * sqrt(root) : root, has_stalled ? factor * factor : 0);
  factor = fmin(fmin(factor, GREATEST_FACTOR), sqrt(state->too_wide / job->tolerance));
  state->factor = fmax(factor, LEAST_FACTOR);
  state->too_narrow = job->tolerance;
  /* A new input adds its errors to those to come, which matters less the further there is to go. */
  uint64_t enough = has_stalled ? 8 : run->count > 3 * state->aim ? 16 : 48;
  if (is_widest && run->count + run->count / 512 >= run->input_count) {
    if (job->allows_slivers)
      return refuse_target(run, state->target, state->limit > 0);
    job->allows_slivers = true;
    state->too_narrow = job->error_bound;
  } else if (is_widest || run->input_count >= enough * run->count) {
    ISOSLAB_TRY(start_afresh(run));
    state->factor = 1;
    state->too_narrow = run->input_error;
    state->too_wide = INFINITY;
  }
  state->tolerance = is_widest ? INFINITY : job->tolerance * state->factor;
  return ISOSLAB_OK;
}

static isoslab_status reach_count(passes *run, uint64_t target, uint64_t aim, double end) {
  search state = {.target = target,
                  .aim = aim,
                  .limit = run->whole->tolerance,
                  .factor = 1,
                  .too_wide = INFINITY};
  measure_lengths(run->whole, &state.edge, &state.diagonal);
  state.too_narrow = run->input_error;
  state.tolerance = fmax(state.edge * FIRST_SHARE, run->input_error);
  for (;;) {
    isoslab_simplification *job = run->job;
    double widest = state.limit > 0 ? state.limit : job->error_bound + state.diagonal;
    uint64_t count_before = run->count;
    job->tolerance = fmin(state.tolerance, widest);
    ISOSLAB_TRY(run_pass(run, end, 0.2));
    if (run->count > target) {
      ISOSLAB_TRY(widen(run, &state, count_before, state.tolerance >= widest));
      continue;
    }
    /* A count well under the target has cost more error than it had to. */
    state.too_wide = job->error_bound;
    if (aim < target || run->count >= target - target / 16 || state.too_narrow == 0 ||
        state.too_wide < state.too_narrow * LEAST_FACTOR * LEAST_FACTOR ||
        state.return_count++ == MOST_RETURNS)
      return ISOSLAB_OK;
    go_back(run);
    state.tolerance = sqrt(state.too_narrow * state.too_wide);
    state.factor = 1;
  }
}

/* How few triangles can be reached depends on the steps there. So before a target is refused, the
 * search starts over with steps that are the same for all targets. The count that a refusal states
 * can then be had. */
static isoslab_status reach_target(passes *run, uint64_t target, double end) {
  const isoslab_simplification given = *run->whole;
  passes start = *run;
  isoslab_status status = reach_count(run, target, target, end);
  if (status != ISOSLAB_ERROR_TOO_MANY_TRIANGLES || target == 1)
    return status;
  isoslab_clear_fault(&run->context->fault);
  run->context->report.triangle_count = 0;
  isoslab_block_release(run->rest.block);
  start.progress = run->progress;
  *run = start;
  *run->whole = given;
  go_back(run);
  return reach_count(run, target, 1, end);
}

static void count_triangles(void *user, uint64_t begin, uint64_t end) {
  passes *run = user;
  const isoslab_simplification *job = run->whole;
  uint64_t count = 0;
  for (uint64_t i = begin; i < end; i++)
    count += job->triangles[3 * i] == ISOSLAB_GONE ? 0 : 1 + (job->doubled ? job->doubled[i] : 0);
  isoslab_atomic_add(&run->count, count);
}

isoslab_status isoslab_simplify_whole(isoslab_context *context, isoslab_simplification *job,
                                      uint64_t target) {
  const isoslab_simplification given = *job;
  passes run = {.context = context,
                .whole = job,
                .job = job,
                .input_error = job->error_bound,
                .progress = job->progress_from};
  ISOSLAB_TRY(isoslab_choose_simplifier(context));
  isoslab_parallel_for(context->workers->team, job->triangle_count, 1 << 16, count_triangles, &run);
  run.input_count = run.count;
  if (run.count <= target)
    return ISOSLAB_OK;
  isoslab_status status = target ? reach_target(&run, target, given.progress_to)
                                 : reach_tolerance(&run, given.progress_to);
  if (status == ISOSLAB_OK && run.rest.block)
    unpack(&run);
  isoslab_block_release(run.rest.block);
  job->tolerance = given.tolerance;
  job->allows_slivers = given.allows_slivers;
  job->progress_from = given.progress_from;
  job->progress_to = given.progress_to;
  return status;
}

/* Cuts the points of a slab into boxes that hold equally many. */
#include "simplify/pass.h"

#include <math.h>
#include <stdlib.h>

enum { GRAIN_RUNS = 16, SAMPLES_IN_TILE = 1024 };
/* A box reaches back into the one before it by this share of its length. */
#define OVERLAP 0.05F
/* The longest side of all boxes together is below 2 to this power. */
#define SCALED_EXPONENT 11

typedef struct sample {
  float place[3], key;
} sample;

typedef struct cutting {
  isoslab_pass *pass;
  isoslab_range_fn take_run;
  sample *samples;
  uint32_t stride;
} cutting;

uint32_t isoslab_tile_points(const isoslab_simplification *job) {
  return job->tile_points ? job->tile_points : ISOSLAB_TILE_POINTS;
}

static uint32_t sample_stride(const isoslab_simplification *job) {
  return isoslab_tile_points(job) / SAMPLES_IN_TILE | 1;
}

static uint64_t box_bytes(const isoslab_simplification *job) {
  return isoslab_divide_up(job->point_count, isoslab_tile_points(job)) * sizeof(isoslab_tile_box);
}

static uint64_t run_bytes(const isoslab_simplification *job) {
  return isoslab_divide_up(job->point_count, ISOSLAB_RUN_LENGTH) * sizeof(isoslab_point_run);
}

uint64_t isoslab_boxes_size(const isoslab_simplification *job) {
  return box_bytes(job) + run_bytes(job) +
         isoslab_divide_up(job->point_count, sample_stride(job)) * sizeof(sample);
}

static void bound_run(void *user, uint64_t begin, uint64_t end) {
  const cutting *task = user;
  isoslab_pass pass = *task->pass;
  isoslab_simplification job = *pass.job;
  pass.job = &job;
  isoslab_point_run run = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0, 0};
  for (uint64_t point = begin; point < end; point++) {
    if (isoslab_slab_side(&pass, point))
      continue;
    run.count++;
    for (int axis = 0; axis < 3; axis++) {
      double coordinate = isoslab_coordinate(&job, point, axis);
      run.low[axis] = isoslab_smaller_double(run.low[axis], coordinate);
      run.high[axis] = isoslab_larger_double(run.high[axis], coordinate);
    }
  }
  task->pass->runs[begin / ISOSLAB_RUN_LENGTH] = run;
}

static void sample_run(void *user, uint64_t begin, uint64_t end) {
  const cutting *task = user;
  uint32_t first = task->pass->runs[begin / ISOSLAB_RUN_LENGTH].first;
  uint32_t at = (uint32_t)isoslab_divide_up(first, task->stride), wait = at * task->stride - first;
  for (uint64_t point = begin; point < end; point++) {
    if (isoslab_slab_side(task->pass, point) || wait-- > 0)
      continue;
    for (int axis = 0; axis < 3; axis++)
      task->samples[at].place[axis] =
          isoslab_to_place(task->pass, isoslab_coordinate(task->pass->job, point, axis), axis);
    at++;
    wait = task->stride - 1;
  }
}

static void take_runs(void *user, uint64_t begin, uint64_t end) {
  for (; begin < end; begin += ISOSLAB_RUN_LENGTH)
    ((const cutting *)user)->take_run(user, begin, isoslab_min(begin + ISOSLAB_RUN_LENGTH, end));
}

static void for_each_run(cutting *task, isoslab_range_fn take_run) {
  task->take_run = take_run;
  isoslab_parallel_for(task->pass->team, task->pass->job->point_count,
                       GRAIN_RUNS * ISOSLAB_RUN_LENGTH, take_runs, task);
}

/* Ties are broken by the place, so that the order does not depend on the library's sort. */
static int compare_samples(const void *a, const void *b) {
  const sample *first = a, *second = b;
  int order = (first->key > second->key) - (first->key < second->key);
  for (int axis = 0; axis < 3 && order == 0; axis++)
    order = (first->place[axis] > second->place[axis]) - (first->place[axis] < second->place[axis]);
  return order;
}

/* Most meshes are ordered by z, y and x, so a cut across x parts more bundles. */
static int longest_axis(const sample *samples, uint32_t count) {
  int longest = 2;
  float most = 0;
  for (int axis = 2; axis >= 0; axis--) {
    float low = INFINITY, high = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
      low = SMALLER(low, samples[i].place[axis]);
      high = LARGER(high, samples[i].place[axis]);
    }
    float length = (high - low) * (axis == 0 ? 0.3F : 1);
    longest = length > most ? axis : longest;
    most = LARGER(most, length);
  }
  return longest;
}

static void cut(isoslab_pass *pass, isoslab_tile_box box, sample *samples, uint32_t sample_count,
                uint32_t box_count) {
  if (box_count == 1) {
    pass->boxes[pass->box_count++] = box;
    return;
  }
  int axis = longest_axis(samples, sample_count);
  for (uint32_t i = 0; i < sample_count; i++)
    samples[i].key = samples[i].place[axis];
  qsort(samples, sample_count, sizeof *samples, compare_samples);
  uint32_t lower_count = box_count / 2;
  uint32_t at = (uint32_t)((uint64_t)sample_count * lower_count / box_count);
  /* Were the lower part cut no further, this would be a twentieth of its points. */
  float share = OVERLAP / sqrtf((float)lower_count);
  isoslab_tile_box lower = box, upper = box;
  lower.high[axis] = samples[at].key;
  upper.low[axis] = samples[at - (uint32_t)((float)at * share)].key;
  cut(pass, lower, samples, at, lower_count);
  cut(pass, upper, samples + at, sample_count - at, box_count - lower_count);
}

void isoslab_cut_boxes(isoslab_pass *pass, void *memory) {
  const isoslab_simplification *job = pass->job;
  pass->runs = (isoslab_point_run *)((char *)memory + box_bytes(job));
  cutting task = {pass, NULL, (sample *)((char *)memory + box_bytes(job) + run_bytes(job)),
                  sample_stride(job)};
  pass->boxes = memory;
  pass->box_count = 0;
  for_each_run(&task, bound_run);
  isoslab_point_run all = pass->runs[0];
  for (uint64_t i = 1; i * ISOSLAB_RUN_LENGTH < job->point_count; i++) {
    pass->runs[i].first = all.count;
    all.count += pass->runs[i].count;
    for (int axis = 0; axis < 3; axis++) {
      all.low[axis] = isoslab_smaller_double(all.low[axis], pass->runs[i].low[axis]);
      all.high[axis] = isoslab_larger_double(all.high[axis], pass->runs[i].high[axis]);
    }
  }
  double extent =
      fmax(fmax(all.high[0] - all.low[0], all.high[1] - all.low[1]), all.high[2] - all.low[2]);
  /* The errors are floats, and so is the scale for float points. */
  if (all.count == 0 || !(extent > 1e-30 && extent < 1e37))
    return;
  pass->scale = ldexp(1, SCALED_EXPONENT - 1 - ilogb(extent));

  isoslab_tile_box box = {{0}, {0}};
  float reach = 0;
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = isoslab_to_place(pass, all.low[axis], axis);
    box.high[axis] = isoslab_to_place(pass, all.high[axis], axis);
    reach = fmaxf(reach, fmaxf(fabsf(box.low[axis]), fabsf(box.high[axis])));
  }
  pass->rounding = job->has_double_points ? reach * ISOSLAB_FLOAT_STEP : 0;
  uint32_t box_count = (uint32_t)isoslab_divide_up(all.count, isoslab_tile_points(job));
  if (box_count > 1)
    for_each_run(&task, sample_run);
  cut(pass, box, task.samples, (uint32_t)isoslab_divide_up(all.count, task.stride), box_count);
}

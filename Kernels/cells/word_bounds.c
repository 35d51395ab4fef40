#include "cells/word_bounds.h"

#include "volume/plane.h"

#include <math.h>

enum { SMALLEST_GRID = 1 << 16, WORD_GRAIN = 1 << 9 };
/* In a smaller budget they might take what a piece of the mesh needs. */
#define SMALLEST_BUDGET (64 * ISOSLAB_MIB)

static uint64_t range_count(const isoslab_cell_job *job) {
  return job->options.by_plane ? 3 : 1;
}

static uint64_t size_of(const isoslab_cell_job *job) {
  return sizeof(isoslab_word_bounds) + job->pass.word_count * range_count(job) * 2 * sizeof(float);
}

static bool are_spare(const isoslab_cell_job *job, uint64_t other_bytes) {
  const uint64_t allowance = job->context->host_allowance;
  return allowance >= SMALLEST_BUDGET &&
         other_bytes + isoslab_working_cost(size_of(job)) <= allowance / 2;
}

static void release(isoslab_cell_job *job) {
  isoslab_block_release(job->bounds);
  job->bounds = NULL;
}

bool isoslab_provide_word_bounds(isoslab_cell_job *job, uint64_t other_bytes) {
  const bool by_plane = job->options.by_plane;
  if (!job->grid.handle || !(by_plane || job->grid.samples_handle) ||
      job->grid.cell_count < SMALLEST_GRID || !are_spare(job, other_bytes) ||
      job->context->workers->device->kind == ISOSLAB_DEVICE_REFERENCE) {
    release(job);
    return false;
  }
  const isoslab_key keys[] = {isoslab_grid_key(job),
                              by_plane ? (isoslab_key){0} : isoslab_grid_samples_key(job)};
  const uint64_t digest = isoslab_digest(ISOSLAB_DIGEST_START, keys, sizeof keys);
  if (job->bounds && ((const isoslab_word_bounds *)job->bounds->data)->digest == digest)
    return true;
  release(job);
  isoslab_fault ignored = {0};
  if (isoslab_working_block(job->context->pool, size_of(job), &job->bounds, &ignored) == ISOSLAB_OK)
    *(isoslab_word_bounds *)job->bounds->data = (isoslab_word_bounds){.digest = digest};
  return false;
}

void isoslab_yield_word_bounds(isoslab_cell_job *job, uint64_t other_bytes) {
  if (!are_spare(job, other_bytes))
    release(job);
}

/* `values` are the samples, or one coordinate of the positions. NaN is left out, as its cells are.
 */
ISOSLAB_INLINE void find_range(isoslab_cell_job *job, uint64_t word, uint32_t type,
                               const void *values, uint64_t offset, uint64_t stride, float *range) {
  const isoslab_cell_pass *pass = &job->pass;
  const isoslab_cell_arrays *arrays = &job->arrays;
  const uint64_t first = word * ISOSLAB_WORD_CELLS;
  const uint64_t stop = isoslab_min(first + ISOSLAB_WORD_CELLS, pass->cell_count);
  double low = INFINITY, high = -INFINITY;
  for (uint64_t index = first; index < stop; index++) {
    const isoslab_cell cell = isoslab_cell_at(pass, arrays, index);
    const uint32_t count = isoslab_point_count(pass, arrays, cell, index);
    for (uint32_t corner = 0; corner < count; corner++) {
      const uint64_t id = isoslab_index_at(pass, arrays->connectivity, cell.first + corner);
      double value = 0;
      if (id >= pass->point_count) {
        job->found_bad_id = true;
        return;
      }
#define READ_CASE(code, T)                                                                         \
  case code: value = (double)ISOSLAB_AT(T, values, id * stride + offset); break;
      switch (type) { ISOSLAB_ALL_TYPES(READ_CASE) }
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
  }
  /* One step outwards makes up for all rounding. */
  range[0] = nextafterf((float)low, -INFINITY);
  range[1] = nextafterf((float)high, INFINITY);
}

static void fill_words(void *user, uint64_t begin, uint64_t end) {
  isoslab_cell_job *job = user;
  float(*ranges)[2] = ((isoslab_word_bounds *)job->bounds->data)->ranges;
  const uint32_t position_type = job->pass.has_double_positions ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32;
  for (uint64_t word = begin; word < end; word++) {
    if (!job->options.by_plane)
      find_range(job, word, job->pass.type, job->arrays.samples, 0, job->pass.sample_stride,
                 ranges[word]);
    for (uint64_t axis = 0; axis < 3 && job->options.by_plane; axis++)
      find_range(job, word, position_type, job->arrays.positions, axis, 3, ranges[3 * word + axis]);
  }
}

isoslab_status isoslab_fill_word_bounds(isoslab_cell_job *job, isoslab_worker *worker) {
  ISOSLAB_TRY(isoslab_run_loop(
      job, worker, (isoslab_cell_loop){fill_words, 0, job->pass.word_count, WORD_GRAIN, {0, 0}}));
  if (job->found_bad_id)
    return isoslab_check_cells(job, &worker->fault);
  isoslab_word_bounds *bounds = (isoslab_word_bounds *)job->bounds->data;
  bounds->is_filled = true;
  bounds->survey = job->survey;
  return ISOSLAB_OK;
}

const isoslab_word_bounds *isoslab_filled_word_bounds(const isoslab_cell_job *job) {
  const isoslab_word_bounds *bounds = isoslab_block_data(job->bounds);
  return bounds && bounds->is_filled ? bounds : NULL;
}

bool isoslab_may_cross_word(const isoslab_cell_job *job, const isoslab_word_bounds *bounds,
                            uint64_t word) {
  const double isovalue = job->options.isovalues[job->surface];
  if (!job->options.by_plane)
    return bounds->ranges[word][0] <= isovalue && isovalue <= bounds->ranges[word][1];
  /* Rounding keeps the order of terms and sums, so no point's distance lies outside these two. */
  const isoslab_plane plane =
      isoslab_make_plane(job->options.plane_origin, job->options.plane_normal);
  double low = 0, high = 0;
  for (uint32_t axis = 0; axis < 3; axis++) {
    const float *range = bounds->ranges[3 * word + axis];
    const bool is_reversed = plane.normal[axis] < 0;
    low += isoslab_plane_term(&plane, axis, range[is_reversed]);
    high += isoslab_plane_term(&plane, axis, range[!is_reversed]);
  }
  return !(low > isovalue || high < isovalue);
}

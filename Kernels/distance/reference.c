/* The reference back end: the serial sweep, and a search along each line for the exact transform.
 */
#include "distance/eikonal.h"
#include "distance/exact.h"

/* Returns infinity if the slice is NULL. */
static float value_in(const uint32_t *slice, int64_t node) {
  return slice ? isoslab_float_from_bits(slice[node]) : INFINITY;
}

static bool sweep_slice(const isoslab_solver *solver, int32_t z, uint32_t backwards) {
  const isoslab_distance_job *job = solver->job;
  const isoslab_box box = solver->box;
  const int32_t nx = box.dims[0], ny = box.dims[1];
  uint32_t *slice = job->field + (uint64_t)z * job->slice;
  const uint32_t *below = z > 0 ? slice - job->slice : solver->ghosts[ISOSLAB_BELOW];
  const uint32_t *above = z + 1 < box.dims[2] ? slice + job->slice : solver->ghosts[ISOSLAB_ABOVE];
  const float *speeds = job->speeds ? job->speeds + (uint64_t)z * job->slice : NULL;
  bool has_changed = false;
  for (int32_t j = 0; j < ny; j++)
    for (int32_t i = 0; i < nx; i++) {
      int64_t x = isoslab_mirror(i, nx, backwards, 0), y = isoslab_mirror(j, ny, backwards, 1);
      int64_t node = y * nx + x;
      float speed = speeds ? speeds[node] : 1;
      isoslab_stencil s = {isoslab_nearer(x > 0 ? value_in(slice, node - 1) : INFINITY,
                                          x + 1 < nx ? value_in(slice, node + 1) : INFINITY),
                           isoslab_nearer(y > 0 ? value_in(slice, node - nx) : INFINITY,
                                          y + 1 < ny ? value_in(slice, node + nx) : INFINITY),
                           isoslab_nearer(value_in(below, node), value_in(above, node)),
                           box.rates[0] * speed,
                           box.rates[1] * speed,
                           box.rates[2] * speed};
      if (!isoslab_can_fall(s, value_in(slice, node)))
        continue;
      float time = isoslab_exact_time(s);
      if (time <= box.limit) {
        slice[node] = isoslab_bits_of_float(time);
        has_changed = true;
      }
    }
  return has_changed;
}

static isoslab_status sweep(isoslab_solver *solver) {
  uint32_t backwards = isoslab_begin_sweep(solver);
  int32_t nz = solver->box.dims[2];
  solver->is_dirty = false;
  for (int32_t k = 0; k < nz; k++) {
    ISOSLAB_TRY(isoslab_sweep_progress(solver));
    solver->is_dirty |= sweep_slice(solver, isoslab_mirror(k, nz, backwards, 2), backwards);
  }
  return ISOSLAB_OK;
}

const isoslab_sweeper isoslab_reference_sweeper = {.relax = sweep,
                                                   .finish = isoslab_finish_on_host};

void isoslab_search_line(const isoslab_metric *metric, uint32_t axis, const uint32_t *codes,
                         int32_t length, uint32_t *results, uint64_t stride) {
  for (int32_t i = 0; i < length; i++) {
    uint32_t side = codes[i] >> 31, nearest = ISOSLAB_NO_OFFSET;
    int64_t least = side == metric->zero_side ? 0 : INT64_MAX;
    for (int32_t step = 0; step < 2 * length; step++) {
      int32_t offset = (step + 1) / 2, other = step % 2 ? i - offset : i + offset;
      int64_t along = isoslab_weighted_square(*metric, metric->weights[axis], offset);
      if (along >= least)
        break;
      if (other < 0 || other >= length)
        continue;
      uint32_t offsets = codes[other] >> 31 == side ? codes[other] & ISOSLAB_NO_OFFSET : 0;
      if (offsets != ISOSLAB_NO_OFFSET && along + isoslab_height(*metric, offsets) < least) {
        least = along + isoslab_height(*metric, offsets);
        nearest = axis < 2 ? isoslab_add_offset(*metric, axis, offsets, (uint32_t)offset) : 0;
      }
    }
    results[(uint64_t)i * stride] =
        axis == 2 ? isoslab_length(*metric, least, side) : side << 31 | nearest;
  }
}

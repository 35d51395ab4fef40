/* Seeds the nodes on both sides of a level set with their distance to its tangent plane. */
#include "distance/distance_job.h"

typedef struct crossing_task {
  isoslab_distance_job *job;
  isoslab_window window;
  int64_t first;
} crossing_task;

/* Returns the level set's value, which is negative inside. It is kept finite, so that an
 * infinite sample is simply far from the surface. */
static double level_at(const crossing_task *task, int64_t node) {
  double value = isoslab_window_value(&task->window, (uint64_t)node);
  if (task->job->options.source == ISOSLAB_FROM_MASK)
    return value != 0 ? -0.5 : 0.5;
  value -= task->job->options.isovalue;
  return value > 1e300 ? 1e300 : value < -1e300 ? -1e300 : value;
}

/* Returns the slope along an axis. It is the difference across the surface if that passes by the
 * node, and else a central difference. */
static double slope_along(const crossing_task *task, int64_t node, int64_t stride, bool has_before,
                          bool has_after, double level) {
  double before = has_before ? level_at(task, node - stride) : level;
  double after = has_after ? level_at(task, node + stride) : level;
  double back = (before < 0) != (level < 0) ? fabs(level - before) : 0;
  double ahead = (after < 0) != (level < 0) ? fabs(level - after) : 0;
  if (back > 0 || ahead > 0)
    return back > ahead ? back : ahead;
  return fabs(after - before) * (has_before && has_after ? 0.5 : 1);
}

static void seed_crossing(const crossing_task *task, const int64_t at[3]) {
  isoslab_distance_job *job = task->job;
  const int64_t strides[3] = {1, job->dims[0], (int64_t)job->slice};
  int64_t in_slice = at[1] * strides[1] + at[0];
  int64_t node = (at[2] - task->window.first) * strides[2] + in_slice;
  double level = level_at(task, node), slopes[3], steepest = 0, sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    slopes[axis] = slope_along(task, node, strides[axis], at[axis] > 0,
                               at[axis] + 1 < job->dims[axis], level) /
                   job->steps[axis];
    steepest = slopes[axis] > steepest ? slopes[axis] : steepest;
  }
  /* The slopes are scaled first, since their squares may overflow or vanish. */
  for (int axis = 0; axis < 3; axis++)
    sum += slopes[axis] / steepest * (slopes[axis] / steepest);
  isoslab_seed_node(job, (uint64_t)((at[2] - job->first_slice) * strides[2] + in_slice), 0,
                    steepest > 0 ? fabs(level) / steepest / sqrt(sum) : 0);
}

static void seed_rows(void *user, uint64_t begin, uint64_t end) {
  const crossing_task *task = user;
  const isoslab_distance_job *job = task->job;
  const int64_t *dims = job->dims, words = (int64_t)job->row_words;
  const uint32_t last_bit = 1U << (dims[0] - 1) % 32;
  for (int64_t index = (int64_t)begin; index < (int64_t)end; index++) {
    int64_t y = index % dims[1], z = task->first + index / dims[1];
    const uint32_t *row = isoslab_row_sides(job, (z - job->first_slice) * dims[1] + y);
    const uint32_t *south = y > 0 ? row - words : row, *north = y + 1 < dims[1] ? row + words : row;
    const uint32_t *below = z > 0 ? row - words * dims[1] : row;
    const uint32_t *above = z + 1 < dims[2] ? row + words * dims[1] : row;
    for (int64_t word = 0; word < words; word++) {
      uint32_t own = row[word];
      bool is_last = word + 1 == words;
      uint32_t west = own << 1 | (word > 0 ? row[word - 1] >> 31 : own & 1);
      uint32_t east = own >> 1 | (is_last ? own & last_bit : row[word + 1] << 31);
      uint32_t crossed = (own ^ west) | (own ^ east) | (own ^ south[word]) | (own ^ north[word]) |
                         (own ^ below[word]) | (own ^ above[word]);
      if (is_last)
        crossed &= last_bit | (last_bit - 1);
      for (; crossed; crossed &= crossed - 1)
        seed_crossing(task, (int64_t[]){word * 32 + isoslab_lowest_bit(crossed), y, z});
    }
  }
}

void isoslab_seed_crossings(isoslab_distance_job *job, isoslab_window window, int64_t first,
                            int64_t end) {
  isoslab_parallel_for(job->worker->team, (uint64_t)((end - first) * job->dims[1]),
                       isoslab_row_grain(job), seed_rows, &(crossing_task){job, window, first});
}

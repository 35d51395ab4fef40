/* Makes the samples of a slice on the host.
 *
 * In an image or a rectilinear grid, each axis adds a term of its own to the distance. The lowest
 * and highest terms around a span then tell whether the plane comes near it. The cpu back end gives
 * all other spans their bits without making their samples, which no crossed edge reads. */
#include "contour/cpu_loops.h"
#include "volume/classify.h"

#include <math.h>

enum { GRAIN_SAMPLES = 1 << 17, WORD_BITS = 64 };

static bool is_turned(const isoslab_volume *volume) {
  bool turned = false;
  for (int i = 0; i < 9; i++)
    turned |= volume->direction[i] != (i % 4 == 0);
  return turned;
}

isoslab_grid_plane isoslab_plane_of(const isoslab_job *job) {
  const isoslab_volume *volume = &job->volume;
  const isoslab_plane plane =
      isoslab_make_plane(job->options->plane_origin, job->options->plane_normal);
  isoslab_grid_plane cut = {.plane = plane};
  for (int axis = 0; axis < 3; axis++) {
    cut.shift[axis] = volume->origin[axis];
    cut.scale[axis] = volume->spacing[axis];
    cut.first[axis] = (double)volume->whole_start[axis];
  }
  if (job->grid.layout != ISOSLAB_LAYOUT_IMAGE || !is_turned(volume))
    return cut;
  /* The coordinates of a turned image are its terms themselves. */
  cut.plane = (isoslab_plane){{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < 3; axis++) {
    const double *direction = volume->direction + axis;
    cut.shift[axis] = axis == 0 ? isoslab_plane_distance(&plane, volume->origin, true, 0) : 0;
    cut.scale[axis] *= plane.normal[0] * direction[0] + plane.normal[1] * direction[3] +
                       plane.normal[2] * direction[6];
  }
  return cut;
}

typedef struct range {
  double low, high;
} range;

typedef struct filling {
  const isoslab_worker_state *state;
  isoslab_grid grid;
  isoslab_grid_plane cut;
  isoslab_field field;
  double *distances;
  isoslab_word *words;
} filling;

static filling start_filling(const isoslab_worker_state *state, const isoslab_slab *slab,
                             const isoslab_grid *grid, isoslab_word *words) {
  return (filling){state,
                   *grid,
                   isoslab_plane_of(state->job),
                   isoslab_host_field(state, slab),
                   isoslab_block_data(state->blocks[ISOSLAB_BLOCK_PACKED]),
                   words};
}

void isoslab_fill_distances(const isoslab_worker_state *state, const isoslab_slab *slab) {
  const filling task = start_filling(state, slab, &slab->grid, NULL);
  for (uint32_t z = 0; z < task.grid.nz; z++)
    for (uint32_t y = 0; y < task.grid.ny; y++)
      isoslab_fill_row(&task.grid, &task.cut, &task.field, 0, task.grid.nx, 1, y, z,
                       task.distances);
}

/* Of the terms from index `begin` up to `end`. */
static inline range term_range(const filling *task, uint32_t axis, uint32_t begin, uint32_t end) {
  if (task->grid.layout == ISOSLAB_LAYOUT_CURVILINEAR)
    return (range){-INFINITY, INFINITY};
  range found = {INFINITY, -INFINITY};
  for (uint32_t index = begin; index < end; index++) {
    double term = isoslab_index_term(&task->grid, &task->cut, task->field.axes[axis], axis, index);
    found.low = term < found.low ? term : found.low;
    found.high = term > found.high ? term : found.high;
  }
  return found;
}

static inline range range_around(const filling *task, uint32_t axis, uint32_t index,
                                 uint32_t length) {
  return term_range(task, axis, index - (index > 0), index + 1 + (index + 1 < length));
}

/* Rounding keeps the order of sums, so those of the extreme terms bound all others. */
ISOSLAB_INLINE void classify_rows(const filling *shared, uint64_t begin, uint32_t count) {
  enum { AT_ONCE = 64 };
  const filling task = *shared;
  const isoslab_grid *grid = &task.grid;
  const double level = isoslab_double_from_bits(grid->threshold);
  for (uint32_t first = 0; first < grid->row_spans; first += AT_ONCE) {
    uint32_t span_count = (uint32_t)isoslab_min(grid->row_spans - first, AT_ONCE);
    range of_x[AT_ONCE];
    for (uint32_t i = 0, x = first * ISOSLAB_SPAN; i < span_count; i++, x += ISOSLAB_SPAN)
      of_x[i] = term_range(&task, 0, x, (uint32_t)isoslab_min(x + WORD_BITS, grid->nx));
    for (uint64_t row = begin; row < begin + count; row++) {
      uint32_t y = (uint32_t)(row % grid->ny), z = grid->first + (uint32_t)(row / grid->ny);
      range of_y = range_around(&task, 1, y, grid->ny), of_z = range_around(&task, 2, z, grid->nz);
      isoslab_word *words = task.words + row * grid->row_spans + first;
      for (uint32_t i = 0, x = first * ISOSLAB_SPAN; i < span_count; i++, x += ISOSLAB_SPAN) {
        bool is_inside = of_x[i].low + of_y.low + of_z.low >= level;
        words[i] = is_inside ? ~(isoslab_word)0 : 0;
        if (is_inside || of_x[i].high + of_y.high + of_z.high < level)
          continue;
        uint32_t end = (uint32_t)isoslab_min(x + WORD_BITS, grid->nx);
        isoslab_fill_row(grid, &task.cut, &task.field, x, end, 1, y, z, task.distances);
        isoslab_classify(task.state->simd, ISOSLAB_FLOAT64,
                         task.distances + isoslab_sample_index(grid, x, y, z), end - x,
                         grid->threshold, &words[i]);
      }
    }
  }
}

static isoslab_range_fn row_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(row_loop, classify_rows, classify_rows)

void isoslab_classify_by_plane(const isoslab_worker_state *state, const isoslab_pass *pass,
                               uint64_t *words) {
  filling task = start_filling(state, pass->slab, &pass->grid, words);
  isoslab_parallel_for(state->worker->team,
                       (uint64_t)task.grid.ny * (task.grid.nz - task.grid.first),
                       isoslab_max(GRAIN_SAMPLES / task.grid.nx, 16), row_loop(state->simd), &task);
}

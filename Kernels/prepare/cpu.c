/* The steps of a preparation as vector loops. Each takes rows, in runs that stay in the cache. */
#include "prepare/steps.h"
#include "runtime/loops.h"

enum { RUN = 1024 };

/* ---- Converting ---- */

ISOSLAB_INLINE void add_row(const isoslab_conversion *how, const void *source, uint64_t start,
                            size_t stride, size_t count, float *restrict columns) {
  float match = how->is_label_possible ? 255.0f : 0.0f;
#define ADD_CASE(code, T)                                                                          \
  case code:                                                                                       \
    for (size_t i = 0; i < count && !how->has_label; i++)                                          \
      columns[i] += (float)ISOSLAB_AT(T, source, start + i * stride);                              \
    for (size_t i = 0; i < count && how->has_label; i++)                                           \
      columns[i] += ISOSLAB_AT(T, source, start + i * stride) == isoslab_threshold_##T(how->label) \
                        ? match                                                                    \
                        : 0;                                                                       \
    break;
  switch (how->type) { ISOSLAB_ALL_TYPES(ADD_CASE) }
}

ISOSLAB_INLINE void average_columns(const float *restrict columns, size_t side, size_t count,
                                    float *restrict values) {
  for (size_t n = 0; n < count; n++) {
    float total = -0.0f;
    for (size_t i = 0; i < side; i++)
      total += columns[n * side + i]; /* NOLINT(clang-analyzer-core.*): all were set */
    values[n] = total / (float)(side * side * side);
  }
}

ISOSLAB_INLINE void store_run(uint32_t storage, void *to, uint64_t index, const float *values,
                              size_t count) {
  for (size_t n = 0; n < count; n++)
    isoslab_store_converted(storage, to, index + n, values[n]);
}

/* This is the fast path, for samples that the cylinder does not affect. */
ISOSLAB_INLINE void convert_run(const isoslab_step *step, uint32_t x, uint32_t y, uint32_t z,
                                uint32_t count) {
  const isoslab_conversion how = step->conversion;
  isoslab_spot spot = {how.work_x + x, how.work_y + y};
  size_t side = how.factor;
  float columns[RUN], means[RUN], *values = side == 1 ? columns : means;
  for (size_t i = 0; i < count * side; i++)
    columns[i] = -0.0f;
  uint64_t corner = isoslab_cube_start(&how, spot, z - step->sweep.first);
  for (size_t row = 0; row < side * side; row++) {
    uint64_t start = corner + row % side * how.slice_pitch + row / side * how.row_pitch;
    if (how.stride == 1)
      add_row(&how, step->from, start, 1, count * side, columns);
    else
      add_row(&how, step->from, start, how.stride, count * side, columns);
  }
  if (side == 2)
    average_columns(columns, 2, count, means);
  else if (side > 2)
    average_columns(columns, side, count, means);
  for (int32_t n = 0; n < (int32_t)count && how.flattens; n++)
    values[n] = isoslab_flatten(&how, values[n], (int32_t)spot.x + n, (int32_t)spot.y);
  uint64_t index = isoslab_row_written(&step->sweep, y, z) + x;
  switch (how.storage) {
  case ISOSLAB_AS_BYTES: store_run(ISOSLAB_AS_BYTES, step->to, index, values, count); break;
  case ISOSLAB_AS_KEYS: store_run(ISOSLAB_AS_KEYS, step->to, index, values, count); break;
  default: store_run(ISOSLAB_AS_FLOATS, step->to, index, values, count);
  }
}

static void convert_singly(const isoslab_step *step, uint32_t begin, uint32_t end, uint32_t y,
                           uint32_t z) {
  for (uint32_t x = begin; x < end; x++)
    isoslab_convert_sample(&step->sweep, &step->conversion, step->from, step->to, x, y, z);
}

static isoslab_chord chord_in_box(const isoslab_step *step, isoslab_footprint circle, uint32_t y) {
  circle.centre_x -= step->conversion.work_x * circle.unit;
  return isoslab_chord_of(circle, step->sweep.nx, step->conversion.work_y + y);
}

/* Cuts a row into five parts, of which the second and fourth cross the cylinder's rim. */
static void cut_row(const isoslab_step *step, uint32_t y, uint32_t cuts[6]) {
  const isoslab_conversion *how = &step->conversion;
  isoslab_footprint inner = how->footprint;
  if (inner.radius > 0 && how->factor > 1)
    inner.radius -= inner.unit * 3 / 4; /* more than from a cube's centre to its edge */
  isoslab_chord outside = chord_in_box(step, isoslab_with_rim(how), y);
  isoslab_chord inside = chord_in_box(step, inner, y);
  if (inside.end == 0)
    inside.begin = inside.end = outside.begin;
  memcpy(cuts,
         (uint32_t[]){0, outside.begin, inside.begin, inside.end, outside.end, step->sweep.nx},
         6 * sizeof *cuts);
}

ISOSLAB_INLINE void convert_rows(const isoslab_step *step, uint64_t begin, uint32_t count) {
  const isoslab_sweep *sweep = &step->sweep;
  uint32_t run = RUN / step->conversion.factor, cuts[6];
  for (uint64_t line = begin; line < begin + count; line++) {
    uint32_t y = line % sweep->ny, z = sweep->first + line / sweep->ny;
    cut_row(step, y, cuts);
    for (int part = 0; part < 5; part += 2)
      for (uint32_t x = cuts[part]; x < cuts[part + 1]; x += run)
        convert_run(step, x, y, z, isoslab_min(run, cuts[part + 1] - x));
    convert_singly(step, cuts[1], cuts[2], y, z);
    convert_singly(step, cuts[3], cuts[4], y, z);
  }
}

/* ---- The median ---- */

ISOSLAB_INLINE void median_run(const isoslab_step *step, uint32_t column, uint32_t row, uint32_t z,
                               uint32_t count) {
  enum { PITCH = RUN + 2 * ISOSLAB_MEDIAN_LANES };
  const isoslab_sweep *sweep = &step->sweep;
  uint32_t x = sweep->left + column, bits[RUN];
  int32_t rows[9 * PITCH];
  for (int32_t n = 0; n < 9; n++) {
    const int32_t *keys =
        (const int32_t *)step->from + isoslab_row_around(sweep, sweep->top + row, z, n);
    int32_t *copy = rows + n * PITCH;
    copy[0] = keys[x - (x > 0)];
    memcpy(copy + 1, keys + x, count * sizeof *keys);
    for (uint32_t lane = 0; lane < ISOSLAB_MEDIAN_LANES; lane++)
      copy[1 + count + lane] = keys[isoslab_min(x + count, sweep->nx - 1)];
  }
  for (uint32_t n = 0; n < count; n += ISOSLAB_MEDIAN_LANES)
    isoslab_select_median(rows + n, PITCH, bits + n);
  memcpy((uint32_t *)step->to + isoslab_row_written(sweep, row, z) + column, bits,
         count * sizeof *bits);
}

/* ---- The Gaussian ---- */

ISOSLAB_INLINE void weigh_middle(float *restrict sums, float weight, const float *restrict middle,
                                 size_t count) {
  for (size_t n = 0; n < count; n++)
    sums[n] = weight * middle[n]; /* NOLINT(clang-analyzer-core.*): all were set */
}

ISOSLAB_INLINE void add_pair(float *restrict sums, float weight, const float *restrict before,
                             const float *restrict after, size_t count) {
  for (size_t n = 0; n < count; n++)
    sums[n] += weight * (before[n] + after[n]);
}

/* As ISOSLAB_WEIGH, for `count` samples from the address `at`. */
#define WEIGH_RUN(sums, step, count, at)                                                           \
  do {                                                                                             \
    int32_t offset = 0;                                                                            \
    weigh_middle(sums, (step)->weights[0], at, count);                                             \
    for (int32_t tap = 1; tap <= (int32_t)(step)->sweep.radius; tap++) {                           \
      offset = -tap;                                                                               \
      const float *before = (at);                                                                  \
      offset = tap;                                                                                \
      add_pair(sums, (step)->weights[tap], before, at, count);                                     \
    }                                                                                              \
  } while (0)

ISOSLAB_INLINE void blur_across_run(const isoslab_step *step, uint32_t x, uint32_t y, uint32_t z,
                                    uint32_t count) {
  const isoslab_sweep *sweep = &step->sweep;
  const float *from = (const float *)step->from + x;
  float *sums = (float *)step->to + isoslab_row_written(sweep, y, z) + x;
  WEIGH_RUN(sums, step, count,
            from + isoslab_row_read(sweep, y, isoslab_mirror((int32_t)z + offset, sweep->nz)));
}

ISOSLAB_INLINE void blur_within_run(const isoslab_step *step, uint32_t column, uint32_t row,
                                    uint32_t z, uint32_t count) {
  const isoslab_sweep *sweep = &step->sweep;
  int32_t radius = (int32_t)sweep->radius, y = (int32_t)(sweep->top + row);
  /* `line` stands for x from `low` to `high`, of which [begin, end) lies in the box. */
  int32_t low = (int32_t)(sweep->left + column) - radius, high = low + (int32_t)count + 2 * radius;
  int32_t begin = low < 0 ? 0 : low, end = (int32_t)isoslab_min(high, sweep->nx);
  float line[RUN + 2 * ISOSLAB_MAX_BLUR_RADIUS];
  const float *from = (const float *)step->from + isoslab_row_read(sweep, 0, z) + begin;
  WEIGH_RUN(line + (begin - low), step, end - begin,
            from + (uint64_t)isoslab_mirror(y + offset, sweep->ny) * sweep->nx);
  for (int32_t x = low; x < begin; x++)
    line[x - low] = line[(int32_t)isoslab_mirror(x, sweep->nx) - low];
  for (int32_t x = end; x < high; x++)
    line[x - low] = line[(int32_t)isoslab_mirror(x, sweep->nx) - low];
  float *sums = (float *)step->to + isoslab_row_written(sweep, row, z) + column;
  WEIGH_RUN(sums, step, count, line + radius + offset);
  for (size_t n = 0; n < count; n++)
    sums[n] = isoslab_plain_nan(sums[n]);
}

ISOSLAB_INLINE void filter_rows(const isoslab_step *step, uint64_t begin, uint32_t count) {
  const isoslab_sweep *sweep = &step->sweep;
  /* Consecutive rows should read the same rows. */
  bool z_is_fastest = step->kind == ISOSLAB_STEP_BLUR_ACROSS;
  for (uint64_t line = begin; line < begin + count; line++) {
    uint32_t row = z_is_fastest ? line / sweep->count : line % sweep->height;
    uint32_t z = sweep->first + (z_is_fastest ? line % sweep->count : line / sweep->height);
    for (uint32_t column = 0; column < sweep->width; column += RUN) {
      uint32_t length = isoslab_min(RUN, sweep->width - column);
      if (step->kind == ISOSLAB_STEP_MEDIAN)
        median_run(step, column, row, z, length);
      else if (step->kind == ISOSLAB_STEP_BLUR_ACROSS)
        blur_across_run(step, column, row, z, length);
      else
        blur_within_run(step, column, row, z, length);
    }
  }
}

static isoslab_range_fn convert_loop(isoslab_simd simd);
static isoslab_range_fn filter_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(convert_loop, convert_rows, convert_rows)
ISOSLAB_DEFINE_LOOP(filter_loop, filter_rows, filter_rows)

void isoslab_step_on_cpu(isoslab_step *step, isoslab_team *team) {
  const isoslab_sweep *sweep = &step->sweep;
  bool converts = step->kind == ISOSLAB_STEP_CONVERT;
  uint64_t side = converts ? step->conversion.factor : 1;
  isoslab_parallel_for(team, (uint64_t)sweep->height * sweep->count,
                       isoslab_divide_up(64 * ISOSLAB_KIB, sweep->width * side * side * side),
                       (converts ? convert_loop : filter_loop)(isoslab_simd_level()), step);
}

/* Each step of a preparation for one sample. Faster loops add in the same order.
 *
 * Steps work within a box that is wider than the result by the filters' reach, and mirror at its
 * faces. Where those are not the image's own faces, the wrong values stay within the margin, which
 * is not part of the result. */
#ifndef ISOSLAB_SAMPLE_MATH_H
#define ISOSLAB_SAMPLE_MATH_H

#include "prepare/footprint.h"
#include "volume/reals.h"

#define ISOSLAB_MAX_BLUR_RADIUS 128

/* Slice z of the working box is number z - base in memory, which wraps around at most once. */
typedef struct isoslab_window {
  uint32_t base, length;
} isoslab_window;

/* One step over some slices. */
typedef struct isoslab_sweep {
  uint32_t nx, ny, nz;               /* the working box, whose whole slices it reads */
  uint32_t left, top, width, height; /* the part of each slice that it writes, packed */
  uint32_t first, count;
  uint32_t radius; /* of the Gaussian */
  isoslab_window from, to;
} isoslab_sweep;

enum { ISOSLAB_AS_FLOATS, ISOSLAB_AS_KEYS, ISOSLAB_AS_BYTES };

/* The first step, from source samples. Positions count in the whole prepared image. */
typedef struct isoslab_conversion {
  isoslab_footprint footprint;
  isoslab_footprint source_footprint; /* in source samples from the crop's corner */
  uint64_t row_pitch, slice_pitch;    /* of the source, in elements */
  uint64_t label;                     /* an integer, or a float's bits */
  uint32_t stride, type, factor, storage;
  uint32_t whole_nx, whole_ny;
  uint32_t work_x, work_y;     /* where the working box starts */
  uint32_t source_x, source_y; /* and where the source samples at hand do */
  uint32_t has_label, is_label_possible, flattens;
  uint32_t rim_width; /* how far outside the cylinder the filters look */
  float axis_x, axis_y, inverse_square, a, b, floor;
} isoslab_conversion;

typedef struct isoslab_spot {
  uint32_t x, y;
} isoslab_spot;

ISOSLAB_INLINE uint64_t isoslab_slot(isoslab_window window, uint32_t z) {
  uint32_t slot = z - window.base;
  return slot < window.length ? slot : slot - window.length;
}

ISOSLAB_INLINE uint64_t isoslab_row_read(const isoslab_sweep *sweep, uint32_t y, uint32_t z) {
  return (isoslab_slot(sweep->from, z) * sweep->ny + y) * sweep->nx;
}

/* `row` counts from the top of what is written. */
ISOSLAB_INLINE uint64_t isoslab_row_written(const isoslab_sweep *sweep, uint32_t row, uint32_t z) {
  return (isoslab_slot(sweep->to, z) * sweep->height + row) * sweep->width;
}

/* Mirrors an index at the ends of an axis: c b a | a b c | c b a */
ISOSLAB_INLINE uint32_t isoslab_mirror(int32_t index, uint32_t length) {
  uint32_t folded = (uint32_t)(index < 0 ? -1 - index : index);
  if (folded < length)
    return folded;
  folded %= 2 * length;
  return folded < length ? folded : 2 * length - 1 - folded;
}

/* Devices differ in the bits of the NaN that they make. */
ISOSLAB_INLINE float isoslab_plain_nan(float value) {
  return value == value ? value : isoslab_float_from_bits(0x7FC00000u);
}

/* Turns a float's bits into an integer of the same order, and back. NaN comes last. */
ISOSLAB_INLINE uint32_t isoslab_flip_key(uint32_t bits) {
  return bits ^ ((0u - (bits >> 31)) >> 1);
}

/* ---- Converting ---- */

ISOSLAB_INLINE uint32_t isoslab_nearest_index(float position, uint32_t length) {
  return position <= 0                     ? 0
         : position >= (float)(length - 1) ? length - 1
                                           : (uint32_t)(position + 0.5f);
}

ISOSLAB_INLINE isoslab_footprint isoslab_with_rim(const isoslab_conversion *how) {
  isoslab_footprint circle = how->footprint;
  circle.radius += how->rim_width * circle.unit;
  return circle;
}

/* So that filters do not see what lies outside the cylinder, they get the rim's samples there. */
ISOSLAB_INLINE isoslab_spot isoslab_pull_inside(const isoslab_conversion *how, isoslab_spot spot) {
  isoslab_footprint circle = how->footprint;
  if (isoslab_is_within(circle, spot.x, spot.y) ||
      !isoslab_is_within(isoslab_with_rim(how), spot.x, spot.y))
    return spot;
  float unit = (float)circle.unit;
  float centre_x = (float)circle.centre_x / unit, centre_y = (float)circle.centre_y / unit;
  float dx = (float)spot.x - centre_x, dy = (float)spot.y - centre_y;
  /* Rounding moves it by 0.71 at most. */
  float scale =
      ((float)circle.radius / unit - 0.75f) / isoslab_sqrt_float(dx * dx + dy * dy + 1e-6f);
  spot.x = isoslab_nearest_index(centre_x + dx * scale, how->whole_nx);
  spot.y = isoslab_nearest_index(centre_y + dy * scale, how->whole_ny);
  return spot;
}

ISOSLAB_INLINE float isoslab_source_value(const isoslab_conversion *how,
                                          ISOSLAB_GLOBAL const void *source, uint64_t index) {
  float match = how->is_label_possible ? 255.0f : 0.0f;
#define ISOSLAB_LOAD_CASE(code, T)                                                                 \
  case code:                                                                                       \
    return !how->has_label ? (float)ISOSLAB_AT(T, source, index)                                   \
           : ISOSLAB_AT(T, source, index) == isoslab_threshold_##T(how->label) ? match             \
                                                                               : 0.0f;
  switch (how->type) {
    ISOSLAB_ALL_TYPES(ISOSLAB_LOAD_CASE)
  default: return 0;
  }
}

/* The first source element of a prepared sample. `slice` counts from the first at hand. */
ISOSLAB_INLINE uint64_t isoslab_cube_start(const isoslab_conversion *how, isoslab_spot spot,
                                           uint32_t slice) {
  return (slice * how->slice_pitch + (spot.y - how->source_y) * how->row_pitch +
          (uint64_t)(spot.x - how->source_x) * how->stride) *
         how->factor;
}

/* A cube on the rim is the mean of its part within the cylinder. */
ISOSLAB_INLINE float isoslab_cube_mean(const isoslab_conversion *how,
                                       ISOSLAB_GLOBAL const void *source, isoslab_spot spot,
                                       uint32_t slice) {
  uint64_t start = isoslab_cube_start(how, spot, slice);
  uint32_t side = how->factor, count = 0;
  bool takes_all = side == 1 || !isoslab_is_within(how->footprint, spot.x, spot.y);
  float total = -0.0f; /* which changes no value that is added to it */
  for (uint32_t i = 0; i < side; i++) {
    float column = -0.0f;
    for (uint32_t j = 0; j < side; j++) {
      if (!takes_all &&
          !isoslab_is_within(how->source_footprint, spot.x * side + i, spot.y * side + j))
        continue;
      for (uint32_t k = 0; k < side; k++)
        column += isoslab_source_value(
            how, source, start + k * how->slice_pitch + j * how->row_pitch + i * how->stride);
      count += side;
    }
    total += column;
  }
  return total / (float)count;
}

ISOSLAB_INLINE float isoslab_flatten(const isoslab_conversion *how, float value, int32_t x,
                                     int32_t y) {
  float dx = (float)x - how->axis_x, dy = (float)y - how->axis_y;
  float u = (dx * dx + dy * dy) * how->inverse_square;
  u = u < 1 ? u : 1;
  return how->floor + (value - how->floor) / (1 + (how->a + how->b * u) * u);
}

ISOSLAB_INLINE void isoslab_store_converted(uint32_t storage, ISOSLAB_GLOBAL void *to,
                                            uint64_t index, float value) {
  uint32_t bits = isoslab_bits_of_float(isoslab_plain_nan(value));
  if (storage == ISOSLAB_AS_BYTES)
    ((ISOSLAB_GLOBAL uint8_t *)to)[index] = value > 0 ? 255 : 0;
  else
    ((ISOSLAB_GLOBAL uint32_t *)to)[index] =
        storage == ISOSLAB_AS_KEYS ? isoslab_flip_key(bits) : bits;
}

/* It writes whole slices of the working box. */
ISOSLAB_INLINE void isoslab_convert_sample(const isoslab_sweep *sweep,
                                           const isoslab_conversion *how,
                                           ISOSLAB_GLOBAL const void *source,
                                           ISOSLAB_GLOBAL void *to, uint32_t x, uint32_t y,
                                           uint32_t z) {
  isoslab_spot spot = {how->work_x + x, how->work_y + y};
  spot = isoslab_pull_inside(how, spot);
  float value = isoslab_cube_mean(how, source, spot, z - sweep->first);
  if (how->flattens)
    value = isoslab_flatten(how, value, (int32_t)spot.x, (int32_t)spot.y);
  isoslab_store_converted(how->storage, to, isoslab_row_written(sweep, y, z) + x, value);
}

/* ---- The median ---- */

/* Neighbouring samples that one call takes. */
#define ISOSLAB_MEDIAN_LANES (ISOSLAB_ON_GPU ? 1 : 16)

/* Where row 0 to 8 of those around a sample starts. */
ISOSLAB_INLINE uint64_t isoslab_row_around(const isoslab_sweep *sweep, uint32_t y, uint32_t z,
                                           int32_t row) {
  return isoslab_row_read(sweep, isoslab_mirror((int32_t)y + row % 3 - 1, sweep->ny),
                          isoslab_mirror((int32_t)z + row / 3 - 1, sweep->nz));
}

#if ISOSLAB_ON_GPU
#define ISOSLAB_UNROLL_FULLY ISOSLAB_UNROLL
#define ISOSLAB_AS_VECTOR
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/* Under a sanitizer, the unrolled code would take minutes to compile. */
#define ISOSLAB_UNROLL_FULLY
#define ISOSLAB_AS_VECTOR
#else
#define ISOSLAB_UNROLL_FULLY _Pragma("GCC unroll 16")
#define ISOSLAB_AS_VECTOR _Pragma("GCC unroll 1")
#endif

ISOSLAB_INLINE void isoslab_order_keys(int32_t *low, int32_t *high) {
  ISOSLAB_AS_VECTOR
  for (int lane = 0; lane < ISOSLAB_MEDIAN_LANES; lane++) {
    int32_t a = low[lane], b = high[lane];
    low[lane] = a < b ? a : b;
    high[lane] = a < b ? b : a;
  }
}

ISOSLAB_INLINE void isoslab_take_key(int32_t *to, const int32_t *rows, uint32_t pitch, uint32_t n) {
  ISOSLAB_AS_VECTOR
  for (uint32_t lane = 0; lane < ISOSLAB_MEDIAN_LANES; lane++)
    to[lane] = rows[n / 3 * pitch + n % 3 + lane];
}

/* `rows` are nine rows of keys, from one before the first sample on. Of any 15 among 27, neither
 * the least nor the greatest is the median: drop both, take in one more, and so on. */
ISOSLAB_INLINE void isoslab_select_median(const int32_t *rows, uint32_t pitch, uint32_t *bits) {
  int32_t keys[15][ISOSLAB_MEDIAN_LANES];
  ISOSLAB_UNROLL_FULLY
  for (uint32_t n = 1; n < 15; n++)
    isoslab_take_key(keys[n], rows, pitch, n - 1);
  ISOSLAB_UNROLL_FULLY
  for (uint32_t size = 15; size >= 3; size--) {
    isoslab_take_key(keys[0], rows, pitch, 29 - size);
    ISOSLAB_UNROLL_FULLY
    for (uint32_t i = 0; i < size / 2; i++)
      isoslab_order_keys(keys[i], keys[size - 1 - i]);
    ISOSLAB_UNROLL_FULLY
    for (uint32_t i = 1; i < (size + 1) / 2; i++) {
      isoslab_order_keys(keys[0], keys[i]);
      isoslab_order_keys(keys[size - 1 - i], keys[size - 1]);
    }
  }
  for (int lane = 0; lane < ISOSLAB_MEDIAN_LANES; lane++)
    bits[lane] = isoslab_flip_key((uint32_t)keys[1][lane]);
}

/* ---- The Gaussian, along z, y and then x ---- */

/* Sets `sum`. `at` is an expression of `offset`. */
#define ISOSLAB_WEIGH(sum, weights, radius, at)                                                    \
  do {                                                                                             \
    int32_t offset = 0;                                                                            \
    (sum) = (weights)[0] * (at);                                                                   \
    for (int32_t tap = 1; tap <= (int32_t)(radius); tap++) {                                       \
      offset = -tap;                                                                               \
      float before = (at);                                                                         \
      offset = tap;                                                                                \
      (sum) += (weights)[tap] * (before + (at));                                                   \
    }                                                                                              \
  } while (0)

ISOSLAB_INLINE float isoslab_blur_along_z(const isoslab_sweep *sweep,
                                          ISOSLAB_GLOBAL const float *weights,
                                          ISOSLAB_GLOBAL const float *from, uint32_t x, uint32_t y,
                                          uint32_t z) {
  float sum;
  ISOSLAB_WEIGH(
      sum, weights, sweep->radius,
      from[isoslab_row_read(sweep, y, isoslab_mirror((int32_t)z + offset, sweep->nz)) + x]);
  return sum;
}

/* `x` may lie outside the box. */
ISOSLAB_INLINE float isoslab_blur_along_y(const isoslab_sweep *sweep,
                                          ISOSLAB_GLOBAL const float *weights,
                                          ISOSLAB_GLOBAL const float *from, int32_t x, uint32_t y,
                                          uint32_t z) {
  from += isoslab_row_read(sweep, 0, z) + isoslab_mirror(x, sweep->nx);
  float sum;
  ISOSLAB_WEIGH(sum, weights, sweep->radius,
                from[(uint64_t)isoslab_mirror((int32_t)y + offset, sweep->ny) * sweep->nx]);
  return sum;
}

#endif

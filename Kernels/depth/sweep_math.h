/* The body of sweep.h, which includes it once for each REAL. */
#ifdef REAL

typedef struct {
  REAL u, u_by_row, u_by_column; /* of the left side of pixel (0, 0), and its steps */
  REAL v, v_by_row, v_by_column;
  REAL radius, radius_in_bins;
  REAL lowest, highest; /* a trapezoid that lies wholly beyond these is dropped */
} sweep_optics;

/* The wire's centre during a frame. */
typedef struct {
  REAL u, v;
  REAL u_in_bins, v_in_bins; /* the second counts from the first bin's lower end */
  REAL gain;                 /* from the monitor */
} sweep_frame;

/* A trapezoid rises from depth d0 to d1, and falls from d2 to d3. One that adds nothing is all
 * zeros and has no bins. */
typedef struct {
  REAL d0, d1, d2, d3;
  REAL rise, fall; /* half the slopes of a trapezoid of height 1 */
  REAL height;
  int32_t first_bin, last_bin;
} sweep_trapezoid;

ISOSLAB_INLINE REAL sweep_min(REAL a, REAL b) {
  return a < b ? a : b;
}

ISOSLAB_INLINE REAL sweep_max(REAL a, REAL b) {
  return a > b ? a : b;
}

ISOSLAB_INLINE REAL sweep_clamp(REAL value, REAL low, REAL high) {
  return sweep_min(sweep_max(value, low), high);
}

ISOSLAB_INLINE REAL sweep_median(REAL a, REAL b, REAL c) {
  return sweep_clamp(c, sweep_min(a, b), sweep_max(a, b));
}

ISOSLAB_INLINE REAL sweep_without_spike(REAL value, REAL before, REAL after) {
  REAL usual = sweep_max(before, after);
  return (value > usual + 5000) | (value > 5 * usual) ? (before + after) / 2 : value;
}

/* A frame's sample of one pixel, normalised. The pixel's frames lie `stride` samples apart. */
ISOSLAB_INLINE REAL sweep_sample(uint32_t type, ISOSLAB_GLOBAL const void *images, uint64_t pixel,
                                 uint64_t stride, ISOSLAB_GLOBAL const sweep_frame *frames,
                                 uint32_t frame, REAL weight) {
#define ISOSLAB_SAMPLE_CASE(code, T)                                                               \
  case code:                                                                                       \
    return (REAL)ISOSLAB_AT(T, images, pixel + frame * stride) * frames[frame].gain * weight;
  switch (type) {
    ISOSLAB_ALL_TYPES(ISOSLAB_SAMPLE_CASE)
  default: return 0;
  }
#undef ISOSLAB_SAMPLE_CASE
}

/* Gives that sample after the filter for cosmic rays, if the filter is on. */
ISOSLAB_INLINE REAL sweep_value(isoslab_sweep sweep, ISOSLAB_GLOBAL const void *images,
                                uint64_t pixel, uint64_t stride,
                                ISOSLAB_GLOBAL const sweep_frame *frames, uint32_t frame,
                                REAL weight) {
#define ISOSLAB_SAMPLE(f) sweep_sample(sweep.type, images, pixel, stride, frames, f, weight)
  REAL value = ISOSLAB_SAMPLE(frame), before = 0, after = 0;
  if (!sweep.removes_cosmic_rays)
    return value;
  for (int side = 0; side < 2; side++) {
    uint32_t first = isoslab_neighbour_frames(frame, sweep.frame_count, side);
    before = after;
    after =
        sweep_median(ISOSLAB_SAMPLE(first), ISOSLAB_SAMPLE(first + 1), ISOSLAB_SAMPLE(first + 2));
  }
  return sweep_without_spike(value, before, after);
#undef ISOSLAB_SAMPLE
}

/* Where the ray from a pixel's left side meets the beam if it grazes the wire. `sign` is 1 for the
 * leading edge and -1 for the trailing one. No two detector-sized lengths are subtracted. */
ISOSLAB_INLINE REAL sweep_depth(sweep_optics optics, sweep_frame wire, REAL sign, REAL row,
                                REAL column) {
  REAL qu = wire.u - (optics.u + (row * optics.u_by_row + column * optics.u_by_column));
  REAL qv = wire.v - (optics.v + (row * optics.v_by_row + column * optics.v_by_column));
  REAL radius = sign * optics.radius, square = qu * qu + qv * qv;
  REAL length = ISOSLAB_PASTE(isoslab_sqrt, REAL)(square - radius * radius);
  /* The ray's direction, whose length is `square`. */
  REAL du = qu * length + radius * qv, dv = qv * length - radius * qu;
  REAL offset = sign * optics.radius_in_bins * (du < 0 ? -square : square);
  return wire.v_in_bins + (offset - wire.u_in_bins * dv) / du;
}

ISOSLAB_INLINE bool sweep_is_finite_and_not_zero(REAL value) {
  return (value * 0 == 0) & (value != 0);
}

ISOSLAB_INLINE REAL sweep_half_slope(REAL width) {
  return (REAL)0.5f / sweep_max(width, (REAL)1e-30f);
}

/* Spreads `light` between the depths of a pixel's two sides, before and after a step. It has no
 * branches, so that a CPU can take many pixels at once. */
ISOSLAB_INLINE sweep_trapezoid sweep_spread(isoslab_sweep sweep, sweep_optics optics, REAL left,
                                            REAL right, REAL next_left, REAL next_right,
                                            REAL light) {
  REAL low = sweep_min(left, right), next_low = sweep_min(next_left, next_right);
  REAL high = sweep_max(left, right);
  REAL next_high = sweep_max(next_left, next_right);
  REAL upper_low = sweep_max(low, next_low);
  REAL lower_high = sweep_min(high, next_high);
  REAL d0 = sweep_min(low, next_low), d1 = sweep_min(upper_low, lower_high);
  REAL d2 = sweep_max(upper_low, lower_high), d3 = sweep_max(high, next_high);

  REAL motion = (next_left - left) + (next_right - right); /* finite only if all four are */
  REAL area = ((d3 - d0) + (d2 - d1) * (REAL)(int32_t)(1 - sweep.is_compatible)) / 2;
  REAL height = (motion < 0 ? -light : light) / area;
  bool counts = sweep_is_finite_and_not_zero(motion) & sweep_is_finite_and_not_zero(height) &
                (d3 >= optics.lowest) & (d0 <= optics.highest);

  REAL top = (REAL)(int32_t)(sweep.bin_count - 1);
  sweep_trapezoid result;
  result.d0 = counts ? d0 : 0;
  result.d1 = counts ? d1 : 0;
  result.d2 = counts ? d2 : 0;
  result.d3 = counts ? d3 : 0;
  result.rise = sweep_half_slope(result.d1 - result.d0);
  result.fall = sweep_half_slope(result.d3 - result.d2);
  result.height = counts ? height : 0;
  result.first_bin = (int32_t)(counts ? sweep_clamp(d0, 0, top) : top + 1);
  result.last_bin = (int32_t)(counts ? sweep_clamp(d3, 0, top) : -1);
  return result;
}

/* The area up to a depth, for height 1. It is constant on either side of the trapezoid, so visiting
 * more bins than its own changes no bit. */
ISOSLAB_INLINE REAL sweep_area_below(sweep_trapezoid shape, int32_t depth) {
  REAL rising = sweep_clamp((REAL)depth, shape.d0, shape.d1) - shape.d0;
  REAL level = sweep_clamp((REAL)depth, shape.d1, shape.d2) - shape.d1;
  REAL falling = sweep_clamp((REAL)depth, shape.d2, shape.d3) - shape.d2;
  return rising * (rising * shape.rise) + level + (falling - falling * (falling * shape.fall));
}

/* Adds a trapezoid to a pixel's bins, which lie `stride` elements apart. */
ISOSLAB_INLINE void sweep_deposit(sweep_trapezoid shape, ISOSLAB_GLOBAL REAL *bins,
                                  uint64_t stride) {
  REAL below = sweep_area_below(shape, shape.first_bin);
  for (int32_t bin = shape.first_bin; bin <= shape.last_bin; bin++) {
    REAL above = sweep_area_below(shape, bin + 1);
    bins[(uint32_t)bin * stride] += shape.height * (above - below);
    below = above;
  }
}

/* Integers truncate and saturate. A float cannot hold the largest of 32 bits, so the comparison is
 * with the power of two after it. */
ISOSLAB_INLINE void sweep_store(uint32_t type, REAL rescale, REAL value,
                                ISOSLAB_GLOBAL void *output, uint64_t at) {
#define ISOSLAB_SATURATE_CASE(code, T, low, high)                                                  \
  case code: {                                                                                     \
    REAL scaled = sweep_max(value * rescale, (REAL)(low)), beyond = (REAL)((int64_t)(high) + 1);   \
    T whole = (T)(scaled < beyond ? scaled : 0);                                                   \
    ((ISOSLAB_GLOBAL T *)output)[at] = scaled < beyond ? whole : (T)(high);                        \
    break;                                                                                         \
  }
#define ISOSLAB_ROUND_CASE(code, T)                                                                \
  case code: ((ISOSLAB_GLOBAL T *)output)[at] = (T)value; break;
  switch (type) {
    ISOSLAB_SATURATE_CASE(0, int8_t, -128, 127)
    ISOSLAB_SATURATE_CASE(1, uint8_t, 0, 255)
    ISOSLAB_SATURATE_CASE(2, int16_t, -32768, 32767)
    ISOSLAB_SATURATE_CASE(3, uint16_t, 0, 65535)
    ISOSLAB_SATURATE_CASE(4, int32_t, -2147483648.0f, 2147483647)
    ISOSLAB_SATURATE_CASE(5, uint32_t, 0, 4294967295u)
    ISOSLAB_FLOAT_TYPES(ISOSLAB_ROUND_CASE)
  default: break;
  }
#undef ISOSLAB_SATURATE_CASE
#undef ISOSLAB_ROUND_CASE
}

/* A run's sum, from the sums of each lane's pixels. It overwrites those. */
ISOSLAB_INLINE REAL sweep_sum_of_lanes(REAL sums[ISOSLAB_DEPTH_LANES]) {
  ISOSLAB_UNROLL
  for (uint32_t width = ISOSLAB_DEPTH_LANES / 2; width > 0; width /= 2)
    for (uint32_t lane = 0; lane < width; lane++)
      sums[lane] += sums[lane + width];
  return sums[0];
}

#endif

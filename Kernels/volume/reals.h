/* The arithmetic that every kind of grid shares, for all back ends: samples against an isovalue,
 * vectors in float and double, and stores into a mesh. */
#ifndef ISOSLAB_REALS_H
#define ISOSLAB_REALS_H

#include "runtime/dialect.h"

#define ISOSLAB_DEFINE_INTEGER_THRESHOLD(code, T)                                                  \
  ISOSLAB_INLINE T isoslab_threshold_##T(uint64_t threshold) {                                     \
    return (T)threshold;                                                                           \
  }
ISOSLAB_INTEGER_TYPES(ISOSLAB_DEFINE_INTEGER_THRESHOLD)
#define isoslab_threshold_float(threshold) isoslab_float_from_bits((uint32_t)(threshold))
#define isoslab_threshold_double isoslab_double_from_bits

/* 1 inside, 0 outside, -1 for NaN. */
ISOSLAB_INLINE int isoslab_side_of(uint32_t type, ISOSLAB_GLOBAL const void *samples, uint64_t at,
                                   uint64_t threshold) {
#define ISOSLAB_SIDE_CASE(code, T)                                                                 \
  case code: {                                                                                     \
    T sample = ISOSLAB_AT(T, samples, at), limit = isoslab_threshold_##T(threshold);               \
    return (sample >= limit) - (!(sample >= limit) && !(sample < limit));                          \
  }
  switch (type) {
    ISOSLAB_ALL_TYPES(ISOSLAB_SIDE_CASE)
  default: return 0;
  }
}

/* A point keeps a margin from both ends of its edge, as a share of the edge, so that no two points
 * of a surface are equal as floats. Readers of STL files merge those that are. */
#define ISOSLAB_FLOAT_STEP 1.1920928955078125e-7f /* 2^-23: at most this, relative to a float */
#define ISOSLAB_WIDEST_MARGIN 0.25f
/* Double points keep float's margin while it is below this, 2^-10, and else double's own. */
#define ISOSLAB_SLIGHT_MARGIN 0.0009765625f
#define ISOSLAB_DOUBLE_STEPS 536870912.0f /* 2^29: in one step of a float */

#define REAL float
#define REAL_MAX 3.402823466e38f
#include "volume/real_math.h"
#undef REAL
#undef REAL_MAX

#if ISOSLAB_HAS_DOUBLE
#define REAL double
#define REAL_MAX 1.7976931348623157e308
#include "volume/real_math.h"
#undef REAL
#undef REAL_MAX
#endif

ISOSLAB_INLINE void isoslab_store_id(ISOSLAB_GLOBAL void *ids, bool is_wide, uint64_t at,
                                     uint64_t id) {
  if (is_wide)
    ((ISOSLAB_GLOBAL uint64_t *)ids)[at] = id;
  else
    ((ISOSLAB_GLOBAL uint32_t *)ids)[at] = (uint32_t)id;
}

#endif

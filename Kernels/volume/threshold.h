/* An isovalue as a value of the samples' own type, so that `sample >= isovalue` is exact. */
#ifndef ISOSLAB_THRESHOLD_H
#define ISOSLAB_THRESHOLD_H

#include "isoslab.h"
#include "volume/reals.h"

/* An integer type holds the whole numbers from `lowest` up to, but not including, `end`. */
typedef struct isoslab_integer_range {
  double lowest, end;
} isoslab_integer_range;

isoslab_integer_range isoslab_range_of(isoslab_type type);
/* A whole number within such a range, as a threshold holds it. */
static inline uint64_t isoslab_integer_bits(double value) {
  return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

typedef struct isoslab_threshold {
  uint64_t bits;    /* the type's lowest value that is inside: an integer, or a float's bits */
  double remainder; /* for integers, the isovalue less that value */
  bool can_cross;   /* false if all values of the type lie on one side */
} isoslab_threshold;

isoslab_threshold isoslab_threshold_of(isoslab_type type, double isovalue);
/* The isovalue for arithmetic in double and in float. */
isoslab_level_double isoslab_wide_level(isoslab_type type, double isovalue);
isoslab_level_float isoslab_narrow_level(isoslab_type type, double isovalue);

#endif

/* Short names for the arithmetic of float vectors, of which the simplifier has much. */
#ifndef ISOSLAB_SIMPLIFY_VECTORS_H
#define ISOSLAB_SIMPLIFY_VECTORS_H

#include "volume/reals.h"

typedef isoslab_vector_float isoslab_vector;
#define ISOSLAB_VECTOR isoslab_make_float
#define PLUS isoslab_plus_float
#define MINUS isoslab_minus_float
#define TIMES isoslab_times_float
#define DOT isoslab_dot_float
#define CROSS isoslab_cross_float
#define LARGER isoslab_larger_float
#define SMALLER isoslab_smaller_float

/* What rounding can hide in a few operations on differences, as a share of their size: 2^-20. */
#define ISOSLAB_ROUNDING_SHARE 9.5367431640625e-7f

ISOSLAB_INLINE float isoslab_square(isoslab_vector v) {
  return DOT(v, v);
}

/* 0 for a vector that is too short or too long to have a direction. */
ISOSLAB_INLINE isoslab_vector isoslab_direction(isoslab_vector v) {
  return isoslab_is_moderate_float(v) ? isoslab_moderate_to_unit_float(v) : ISOSLAB_VECTOR(0, 0, 0);
}

#endif

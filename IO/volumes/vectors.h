/* Vectors in space. */
#ifndef ISOSLAB_IO_VECTORS_H
#define ISOSLAB_IO_VECTORS_H

#include <math.h>

static inline double vector_dot(const double *a, const double *b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double vector_length(const double *a) {
  return hypot(hypot(a[0], a[1]), a[2]);
}

static inline void vector_cross(const double *a, const double *b, double *product) {
  for (int i = 0; i < 3; ++i)
    product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

#endif

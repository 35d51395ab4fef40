/* The area of the marching-cubes triangles in one cell, with the contour's table and weights. It is
 * rounded to a whole number of units, so that sums do not depend on their order. */
#ifndef ISOSLAB_AREA_H
#define ISOSLAB_AREA_H

#include "contour/grid.h"
#include "measure/planes.h"

ISOSLAB_INLINE float isoslab_edge_weight(const isoslab_sieve *sieve,
                                         ISOSLAB_GLOBAL const void *samples, uint64_t from,
                                         uint64_t to) {
#define ISOSLAB_WEIGHT_CASE(code, T)                                                               \
  case code:                                                                                       \
    return isoslab_clamp_weight_float(isoslab_weight_##T##_float(sieve->threshold, sieve->level,   \
                                                                 ISOSLAB_AT(T, samples, from),     \
                                                                 ISOSLAB_AT(T, samples, to)));
  switch (sieve->type) {
    ISOSLAB_INTEGER_TYPES(ISOSLAB_WEIGHT_CASE)
    ISOSLAB_WEIGHT_CASE(ISOSLAB_TYPE_FLOAT, float)
  default: break;
  }
#if ISOSLAB_HAS_DOUBLE
  isoslab_level_double level = {isoslab_double_from_bits(sieve->wide_level[0]),
                                isoslab_double_from_bits(sieve->wide_level[1])};
  return (float)isoslab_clamp_weight_double(isoslab_float_weight_double(
      level, ISOSLAB_AT(double, samples, from), ISOSLAB_AT(double, samples, to)));
#else
  return 0;
#endif
}

/* The point with a code of the case table, within the cell whose lowest corner is sample `at`. */
ISOSLAB_INLINE isoslab_vector_float isoslab_cell_point(const isoslab_sieve *sieve,
                                                       ISOSLAB_GLOBAL const void *samples,
                                                       uint64_t at, uint32_t code) {
  uint32_t slice = sieve->nx * sieve->ny, x = code >> 3 & 1, y = code >> 4 & 1, z = code >> 5;
  uint32_t step = 1u << (code & 7), dx = step & 1, dy = step >> 1 & 1, dz = step >> 2;
  at += x + y * sieve->nx + z * slice;
  float t = isoslab_edge_weight(sieve, samples, at, at + (dx + dy * sieve->nx + dz * slice));
  return isoslab_make_float((float)x + (float)dx * t, (float)y + (float)dy * t,
                            (float)z + (float)dz * t);
}

ISOSLAB_INLINE uint32_t isoslab_cell_area(const isoslab_sieve *sieve,
                                          ISOSLAB_GLOBAL const void *samples,
                                          ISOSLAB_GLOBAL const uint8_t *table, uint64_t at,
                                          uint32_t inside) {
  float area = 0;
  ISOSLAB_GLOBAL const uint8_t *codes = table + isoslab_case_start(inside);
  for (uint32_t left = table[inside]; left > 0; left--, codes += 3) {
    isoslab_vector_float a = isoslab_cell_point(sieve, samples, at, codes[0]);
    isoslab_vector_float b = isoslab_cell_point(sieve, samples, at, codes[1]);
    isoslab_vector_float c = isoslab_cell_point(sieve, samples, at, codes[2]);
    isoslab_vector_float normal = isoslab_combine_float(
        sieve->faces, isoslab_cross_float(isoslab_minus_float(b, a), isoslab_minus_float(c, a)));
    area += isoslab_sqrt_float(isoslab_dot_float(normal, normal));
  }
  return (uint32_t)(area + 0.5f);
}

#endif

/* The surface in one cell: its marching-cubes triangles, with the contour's table and weights, and
 * an estimate from its corners alone. Areas are rounded to a whole number of units, so that sums do
 * not depend on their order. */
#ifndef ISOSLAB_AREA_H
#define ISOSLAB_AREA_H

#include "measure/planes.h"
#include "volume/grid.h"

typedef struct isoslab_cell_tables {
  uint32_t estimates[256]; /* for each set of corners that are pores */
  uint32_t offsets[8];     /* isoslab_corner_offset() of each corner */
  uint8_t cases[ISOSLAB_TABLE_SIZE];
} isoslab_cell_tables;

/* In samples from the cell's lowest corner. */
ISOSLAB_INLINE uint32_t isoslab_corner_offset(const isoslab_pore_rule *pore_rule, uint32_t corner) {
  return (corner & 1) * pore_rule->strides[0] + (corner >> 1 & 1) * pore_rule->strides[1] +
         (corner >> 2) * pore_rule->strides[2];
}

ISOSLAB_INLINE float isoslab_edge_weight(const isoslab_pore_rule *pore_rule,
                                         ISOSLAB_GLOBAL const void *samples, uint64_t from,
                                         uint64_t to) {
#define ISOSLAB_WEIGHT_CASE(code, T)                                                               \
  case code:                                                                                       \
    return isoslab_clamp_weight_float(                                                             \
        isoslab_weight_##T##_float(pore_rule->threshold, pore_rule->level,                         \
                                   ISOSLAB_AT(T, samples, from), ISOSLAB_AT(T, samples, to)));
  switch (pore_rule->type) {
    ISOSLAB_INTEGER_TYPES(ISOSLAB_WEIGHT_CASE)
    ISOSLAB_WEIGHT_CASE(ISOSLAB_TYPE_FLOAT, float)
  default: break;
  }
#if ISOSLAB_HAS_DOUBLE
  isoslab_level_double level = {isoslab_double_from_bits(pore_rule->wide_level[0]),
                                isoslab_double_from_bits(pore_rule->wide_level[1])};
  return (float)isoslab_clamp_weight_double(isoslab_float_weight_double(
      level, ISOSLAB_AT(double, samples, from), ISOSLAB_AT(double, samples, to)));
#else
  return 0;
#endif
}

/* The point with a code of the case table, within the cell whose lowest corner is sample `at`. */
ISOSLAB_INLINE isoslab_vector_float isoslab_cell_point(const isoslab_pore_rule *pore_rule,
                                                       ISOSLAB_GLOBAL const void *samples,
                                                       ISOSLAB_GLOBAL const uint32_t *offsets,
                                                       uint64_t at, uint32_t code) {
  uint32_t x = code >> 3 & 1, y = code >> 4 & 1, z = code >> 5;
  uint32_t step = 1u << (code & 7), dx = step & 1, dy = step >> 1 & 1, dz = step >> 2;
  at += offsets[code >> 3];
  float t = isoslab_edge_weight(pore_rule, samples, at, at + offsets[step]);
  return isoslab_make_float((float)x + (float)dx * t, (float)y + (float)dy * t,
                            (float)z + (float)dz * t);
}

ISOSLAB_INLINE uint32_t isoslab_mesh_area(const isoslab_pore_rule *pore_rule,
                                          ISOSLAB_GLOBAL const void *samples,
                                          ISOSLAB_GLOBAL const isoslab_cell_tables *tables,
                                          uint64_t at, uint32_t inside) {
  float area = 0;
  ISOSLAB_GLOBAL const uint8_t *codes = tables->cases + isoslab_case_start(inside);
  for (uint32_t left = tables->cases[inside]; left > 0; left--, codes += 3) {
    isoslab_vector_float a = isoslab_cell_point(pore_rule, samples, tables->offsets, at, codes[0]);
    isoslab_vector_float b = isoslab_cell_point(pore_rule, samples, tables->offsets, at, codes[1]);
    isoslab_vector_float c = isoslab_cell_point(pore_rule, samples, tables->offsets, at, codes[2]);
    isoslab_vector_float normal =
        isoslab_combine_float(pore_rule->faces, isoslab_cross_float(isoslab_minus_float(b, a),
                                                                    isoslab_minus_float(c, a)));
    area += isoslab_sqrt_float(isoslab_dot_float(normal, normal));
  }
  return (uint32_t)(area + 0.5f);
}

/* Tests whether the cell's corners have only two values. `other` is a corner on the other side
 * of the surface from corner 0. In a grey-valued scan, one more corner nearly always tells. */
ISOSLAB_INLINE bool isoslab_has_two_values(const isoslab_pore_rule *pore_rule,
                                           ISOSLAB_GLOBAL const void *samples, uint64_t at,
                                           uint32_t other) {
#define ISOSLAB_MATCH_CASE(code, T)                                                                \
  case code: {                                                                                     \
    T first = ISOSLAB_AT(T, samples, at);                                                          \
    T second = ISOSLAB_AT(T, samples, at + isoslab_corner_offset(pore_rule, other));               \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t corner = 7; corner > 0; corner--) {                                              \
      T sample = ISOSLAB_AT(T, samples, at + isoslab_corner_offset(pore_rule, corner));            \
      if (!((uint32_t)(sample == first) | (uint32_t)(sample == second)))                           \
        return false;                                                                              \
    }                                                                                              \
    return true;                                                                                   \
  }
  switch (pore_rule->type) { ISOSLAB_ALL_TYPES(ISOSLAB_MATCH_CASE) }
  return false;
}

/* The corners on the far side of a cell along an axis. */
ISOSLAB_INLINE uint32_t isoslab_flat_corners(uint32_t axis) {
  return axis == 0 ? 0xaau : axis == 1 ? 0xccu : 0xf0u;
}

/* Adds a cell that the surface crosses. `inside` has a bit for each corner above the threshold. */
ISOSLAB_INLINE void isoslab_add_cell(const isoslab_pore_rule *pore_rule,
                                     ISOSLAB_GLOBAL const void *samples,
                                     ISOSLAB_GLOBAL const isoslab_cell_tables *tables, uint64_t at,
                                     uint32_t inside, isoslab_areas *areas,
                                     isoslab_cell_counts *counts) {
  uint32_t unlike_first = inside & 1 ? inside ^ 255 : inside;
  areas->mesh += isoslab_mesh_area(pore_rule, samples, tables, at, inside);
  areas->estimate += tables->estimates[inside];
  counts->all++;
  counts->two_valued +=
      isoslab_has_two_values(pore_rule, samples, at, isoslab_lowest_bit(unlike_first));
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++)
    counts->flat[axis] += unlike_first == isoslab_flat_corners(axis);
}

#endif

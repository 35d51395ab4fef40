/* The Godunov update of the eikonal equation (Zhao, Math. Comp. 74, 2005), made exact.
 *
 * A node's value is defined as the smallest float that passes isoslab_reaches(). That never falls
 * when a neighbour rises, so there is one fixed point, and every order of updates ends at it. */
#ifndef ISOSLAB_DISTANCE_UPDATE_H
#define ISOSLAB_DISTANCE_UPDATE_H

#include "runtime/dialect.h"

/* While the solver runs, a node holds a float in units of the least spacing. The sign bit marks
 * those that never change, so that no candidate is ever smaller. */
#define ISOSLAB_FIXED 0x80000000U
#define ISOSLAB_UNREACHED 0x7f800000U
#define ISOSLAB_WALL (ISOSLAB_FIXED | ISOSLAB_UNREACHED)

/* Nodes in a tile, along each axis. */
#define ISOSLAB_TILE_X 16
#define ISOSLAB_TILE_Y 8
#define ISOSLAB_TILE_Z 8
/* Steps along y and z in a tile's copy, which has one more node on each side, and its size. */
#define ISOSLAB_HALO_ROW (ISOSLAB_TILE_X + 2)
#define ISOSLAB_HALO_SLICE (ISOSLAB_HALO_ROW * (ISOSLAB_TILE_Y + 2))
#define ISOSLAB_HALO_NODES (ISOSLAB_HALO_SLICE * (ISOSLAB_TILE_Z + 2))

/* A visit returns bits for the tiles that it wakes, which are those that need another visit. Bit
 * 2 a is the neighbour before the tile on axis a, in the direction of the sweep, and bit 2 a + 1
 * is the one after it. */
#define ISOSLAB_WAKES_ITSELF 64U
#define ISOSLAB_HAS_CHANGED 128U

/* Whole slices that are swept together. */
typedef struct isoslab_box {
  int32_t dims[3], tiles[3];
  int32_t has_below, has_above; /* a fixed slice beyond that end */
  int32_t has_speeds;
  float rates[3]; /* the least spacing over each axis's */
  float limit;    /* larger values are discarded */
} isoslab_box;

/* For each axis, the smaller neighbour and the rate times the node's speed. */
typedef struct isoslab_stencil {
  float mx, my, mz, cx, cy, cz;
} isoslab_stencil;

ISOSLAB_INLINE int32_t isoslab_halo_at(int32_t i, int32_t j, int32_t k) {
  return (k + 1) * ISOSLAB_HALO_SLICE + (j + 1) * ISOSLAB_HALO_ROW + i + 1;
}

ISOSLAB_INLINE float isoslab_lesser(float a, float b) {
  return a < b ? a : b;
}

/* `b` if `a` is NaN. */
ISOSLAB_INLINE float isoslab_greater(float a, float b) {
  return a > b ? a : b;
}

ISOSLAB_INLINE float isoslab_magnitude(float value) {
  return isoslab_float_from_bits(isoslab_bits_of_float(value) & ~ISOSLAB_FIXED);
}

ISOSLAB_INLINE float isoslab_nearer(float before, float after) {
  return isoslab_lesser(isoslab_magnitude(before), isoslab_magnitude(after));
}

ISOSLAB_INLINE float isoslab_step_float(float value, int32_t steps) {
  return isoslab_float_from_bits(isoslab_bits_of_float(value) + (uint32_t)steps);
}

/* The bits of the result for a node whose value comes to this length. */
ISOSLAB_INLINE uint32_t isoslab_result_bits(float length, float maximum, uint32_t unreached,
                                            uint32_t is_negative) {
  uint32_t bits = isoslab_bits_of_float(isoslab_lesser(length, maximum));
  uint32_t sign = bits ? is_negative << 31 : 0;
  return bits == ISOSLAB_UNREACHED ? unreached : bits | sign;
}

/* Tests whether the front can reach the node by `time`. It is false for a negative time and for
 * NaN, and so for any value just below a fixed node's. */
ISOSLAB_INLINE int32_t isoslab_reaches(isoslab_stencil s, float time) {
  float qx = isoslab_greater(time - s.mx, 0.0F) * s.cx;
  float qy = isoslab_greater(time - s.my, 0.0F) * s.cy;
  float qz = isoslab_greater(time - s.mz, 0.0F) * s.cz;
  return (qx * qx + qy * qy) + qz * qz >= 1.0F;
}

ISOSLAB_INLINE int32_t isoslab_can_fall(isoslab_stencil s, float time) {
  return isoslab_reaches(s, isoslab_step_float(time, -1));
}

/* The quadratic's root, to a few floats. It has no branch, so that loops over it vectorise. */
ISOSLAB_INLINE float isoslab_guess_time(isoslab_stencil s) {
  float low = isoslab_lesser(s.mx, s.my), high = isoslab_greater(s.my, s.mx);
  float c_low = s.mx < s.my ? s.cx : s.cy, c_high = s.mx < s.my ? s.cy : s.cx;
  float m1 = isoslab_lesser(low, s.mz), rest = isoslab_greater(s.mz, low);
  float c1 = low < s.mz ? c_low : s.cz, c_rest = low < s.mz ? s.cz : c_low;
  float m2 = isoslab_lesser(rest, high), m3 = isoslab_greater(high, rest);
  float c2 = rest < high ? c_rest : c_high, c3 = rest < high ? c_high : c_rest;

  /* Only differences are squared, so large times do not cancel. */
  float u1 = isoslab_rough_divide(1.0F, c1);
  float d2 = isoslab_lesser(m2 - m1, u1), d3 = isoslab_lesser(m3 - m1, u1);
  float w1 = c1 * c1, w2 = c2 * c2, w3 = c3 * c3;
  float a2 = w1 + w2, a3 = a2 + w3;
  float left2 = a2 - w1 * d2 * d2 * w2;
  float left3 = left2 + w3 * (1.0F - w1 * d3 * d3 - w2 * (d3 - d2) * (d3 - d2));
  float root2 = isoslab_rough_sqrt(isoslab_greater(left2, 1e-37F));
  float root3 = isoslab_rough_sqrt(isoslab_greater(left3, 1e-37F));
  float u2 = isoslab_rough_divide(w2 * d2 + root2, a2);
  float u3 = isoslab_rough_divide(w2 * d2 + w3 * d3 + root3, a3);
  float u = u2 > m3 - m1 ? u3 : u2;
  return m1 + (u1 > m2 - m1 ? u : u1);
}

/* 1 if `time` is too small, -1 if it is too large, and 0 if it is the update. */
ISOSLAB_INLINE int32_t isoslab_correction(isoslab_stencil s, float time) {
  return 1 - isoslab_reaches(s, time) - isoslab_can_fall(s, time);
}

/* Returns the update of a node for which isoslab_can_fall() is true. */
ISOSLAB_INLINE float isoslab_exact_time(isoslab_stencil s) {
  float time = isoslab_guess_time(s);
  for (int32_t step = isoslab_correction(s, time); step; step = isoslab_correction(s, time))
    time = isoslab_step_float(time, step);
  return time;
}

/* Tells which tiles a node wakes along one axis by falling to `time`; `itself` has the bits for its
 * own tile. Only neighbours that are still larger can fall too, and the next one within the tile is
 * about to be updated anyway. */
ISOSLAB_INLINE uint32_t isoslab_wakes(float time, float before, float after, uint32_t axis,
                                      int32_t is_first, int32_t is_last, uint32_t itself) {
  uint32_t first = is_first ? 1U << (2 * axis) : itself;
  uint32_t last = is_last ? 2U << (2 * axis) : 0;
  return (before > time ? first : 0) | (after > time ? last : 0);
}

/* Bit a of `backwards` is set if the sweep runs down axis a. */
ISOSLAB_INLINE int32_t isoslab_mirror(int32_t index, int32_t count, uint32_t backwards,
                                      uint32_t axis) {
  return backwards >> axis & 1 ? count - 1 - index : index;
}

/* Which way along its axis the neighbour with this bit lies: -1 or 1. */
ISOSLAB_INLINE int32_t isoslab_neighbour_step(uint32_t bit, uint32_t backwards) {
  return (bit ^ backwards >> (bit / 2)) & 1 ? 1 : -1;
}

#endif

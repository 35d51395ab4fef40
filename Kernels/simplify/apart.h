/* Proves that two triangles meet nowhere but in the corners that they share.
 *
 * The proof is a plane between them, with room for rounding on both sides. Any plane will do, so it
 * does no harm that the candidates are inexact. Triangles that only nearly touch are not apart.
 * Lengths should be within 2^-14 and 2^14, so that their products stay in a float's range. */
#ifndef ISOSLAB_SIMPLIFY_APART_H
#define ISOSLAB_SIMPLIFY_APART_H

#include "simplify/vectors.h"

/* Two triangles on one edge are folded onto each other if they enclose less than 3 degrees. */
#define ISOSLAB_FOLD_COSINE 0.9986f

ISOSLAB_INLINE bool isoslab_clears(float gap, isoslab_vector axis, float room) {
  return gap > 0 && gap * gap > room * room * isoslab_square(axis);
}

/* `a` has the first triangle's corners but one, which is the origin. */
ISOSLAB_INLINE bool isoslab_axis_parts(isoslab_vector axis, const isoslab_vector *a,
                                       const isoslab_vector *b, float room) {
  float a1 = DOT(axis, a[1]), a2 = DOT(axis, a[2]);
  float b0 = DOT(axis, b[0]), b1 = DOT(axis, b[1]), b2 = DOT(axis, b[2]);
  float above = SMALLER(SMALLER(b0, b1), b2) - LARGER(LARGER(a1, a2), 0);
  float below = SMALLER(SMALLER(a1, a2), 0) - LARGER(LARGER(b0, b1), b2);
  return isoslab_clears(LARGER(above, below), axis, room);
}

ISOSLAB_INLINE bool isoslab_lie_apart(const isoslab_vector *a, const isoslab_vector *b,
                                      float room) {
  isoslab_vector between = MINUS(PLUS(PLUS(b[0], b[1]), b[2]), PLUS(a[1], a[2]));
  if (isoslab_axis_parts(between, a, b, room))
    return true;
  isoslab_vector a_edges[3] = {a[1], MINUS(a[2], a[1]), a[2]};
  isoslab_vector b_edges[3] = {MINUS(b[1], b[0]), MINUS(b[2], b[1]), MINUS(b[2], b[0])};
  isoslab_vector a_normal = CROSS(a_edges[0], a_edges[2]), b_normal = CROSS(b_edges[0], b_edges[2]);
  for (uint32_t i = 0; i < 3; i++)
    if (isoslab_axis_parts(CROSS(a_normal, a_edges[i]), a, b, room) ||
        isoslab_axis_parts(CROSS(b_normal, b_edges[i]), a, b, room))
      return true;
  if (isoslab_axis_parts(a_normal, a, b, room) || isoslab_axis_parts(b_normal, a, b, room))
    return true;
  for (uint32_t i = 0; i < 9; i++)
    if (isoslab_axis_parts(CROSS(a_edges[i / 3], b_edges[i % 3]), a, b, room))
      return true;
  return false;
}

ISOSLAB_INLINE bool isoslab_all_along(isoslab_vector axis, const isoslab_vector *rays, float room) {
  return isoslab_clears(SMALLER(SMALLER(DOT(axis, rays[0]), DOT(axis, rays[1])),
                                SMALLER(DOT(axis, rays[2]), DOT(axis, rays[3]))),
                        axis, room);
}

/* Two triangles at one corner are apart if the edges of one and the reversed edges of the other lie
 * in an open half-space. The best axis halves two of these rays, or is equally far from three. */
ISOSLAB_INLINE bool isoslab_fit_half_space(const isoslab_vector *rays, float room) {
  isoslab_vector units[4];
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 4; i++)
    units[i] = isoslab_direction(rays[i]);
  if (isoslab_all_along(PLUS(PLUS(units[0], units[1]), PLUS(units[2], units[3])), rays, room))
    return true;
  for (uint32_t i = 0; i < 4; i++) {
    for (uint32_t j = 0; j < i; j++)
      if (isoslab_all_along(PLUS(units[i], units[j]), rays, room))
        return true;
    isoslab_vector normal =
        CROSS(MINUS(units[(i + 1) % 4], units[i]), MINUS(units[(i + 2) % 4], units[i]));
    if (isoslab_all_along(TIMES(normal, DOT(normal, units[i]) < 0 ? -1.0f : 1.0f), rays, room))
      return true;
  }
  return false;
}

ISOSLAB_INLINE bool isoslab_are_unfolded(isoslab_vector edge, isoslab_vector a, isoslab_vector b,
                                         float room) {
  isoslab_vector a_side = isoslab_direction(CROSS(CROSS(edge, a), edge));
  isoslab_vector b_side = isoslab_direction(CROSS(CROSS(edge, b), edge));
  isoslab_vector axis = MINUS(a_side, b_side);
  return DOT(a_side, b_side) < ISOSLAB_FOLD_COSINE &&
         isoslab_clears(SMALLER(DOT(axis, a), -DOT(axis, b)), axis, room);
}

ISOSLAB_INLINE isoslab_vector isoslab_corner_at(const isoslab_vector *corners, uint32_t index) {
  return index % 3 == 0 ? corners[0] : index % 3 == 1 ? corners[1] : corners[2];
}

/* Corners are shared if their ids are equal. `rounding` is how far each position may be off. */
ISOSLAB_INLINE bool isoslab_are_apart(const uint32_t *a_ids, const isoslab_vector *a_corners,
                                      const uint32_t *b_ids, const isoslab_vector *b_corners,
                                      float rounding) {
  uint32_t a_shared = 0, b_shared = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    a_shared |= (uint32_t)((a_ids[i] == b_ids[0]) | (a_ids[i] == b_ids[1]) | (a_ids[i] == b_ids[2]))
                << i;
    b_shared |= (uint32_t)((b_ids[i] == a_ids[0]) | (b_ids[i] == a_ids[1]) | (b_ids[i] == a_ids[2]))
                << i;
  }
  uint32_t shared_count = isoslab_popcount(a_shared);
  if (shared_count == 3 || shared_count != isoslab_popcount(b_shared))
    return false;
  /* Both are turned so that their shared corners come first. */
  uint32_t a_first = a_shared == 2 || a_shared == 6 ? 1 : a_shared >= 4 ? 2 : 0;
  uint32_t b_first = b_shared == 2 || b_shared == 6 ? 1 : b_shared >= 4 ? 2 : 0;
  isoslab_vector origin = isoslab_corner_at(a_corners, a_first), a[3], b[3];
  float size = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    a[i] = MINUS(isoslab_corner_at(a_corners, a_first + i), origin);
    b[i] = MINUS(isoslab_corner_at(b_corners, b_first + i), origin);
    size = LARGER(size, LARGER(isoslab_largest_part_float(a[i]), isoslab_largest_part_float(b[i])));
  }
  float room = size * ISOSLAB_ROUNDING_SHARE + 4 * rounding;
  if (shared_count == 0)
    return isoslab_lie_apart(a, b, room);
  if (shared_count == 2)
    return isoslab_are_unfolded(a[1], a[2], b[2], room);
  isoslab_vector rays[4] = {a[1], a[2], TIMES(b[1], -1), TIMES(b[2], -1)};
  return isoslab_fit_half_space(rays, room);
}

#endif

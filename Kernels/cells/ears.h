/* Chooses the triangles that fill a loop, by clipping its ears. For all back ends.
 *
 * A loop is seen along its mean normal. A flat one, concave or not, is covered exactly once. This
 * only makes choices, so it runs in float whatever the type of the positions. */
#ifndef ISOSLAB_CELLS_EARS_H
#define ISOSLAB_CELLS_EARS_H

#include "cells/outline.h"

/* A long loop is searched only until this many ears have been seen and one is good, or this many
 * have been found to cover other points. That keeps the time for each ear linear. */
#define ISOSLAB_ENOUGH_EARS 16
#define ISOSLAB_MOST_BLOCKED_EARS 64

/* Scores lie between -1 and 1 before these are taken off. */
#define ISOSLAB_FOLD_PENALTY 2.0f
#define ISOSLAB_FACE_PENALTY 8.0f

typedef struct isoslab_polygon {
  ISOSLAB_GLOBAL isoslab_vector_float *places;
  isoslab_vector_float normal;
} isoslab_polygon;

ISOSLAB_INLINE uint32_t isoslab_after(const isoslab_loop *loop, uint32_t i) {
  return i + 1 < loop->length ? i + 1 : 0;
}

ISOSLAB_INLINE uint32_t isoslab_before(const isoslab_loop *loop, uint32_t i) {
  return (i > 0 ? i : loop->length) - 1;
}

ISOSLAB_INLINE isoslab_vector_float isoslab_area_across(isoslab_vector_float a,
                                                        isoslab_vector_float b,
                                                        isoslab_vector_float c) {
  return isoslab_cross_float(isoslab_minus_float(b, a), isoslab_minus_float(c, a));
}

ISOSLAB_INLINE void isoslab_find_mean_normal(const isoslab_loop *loop, isoslab_polygon *polygon) {
  isoslab_vector_float sum = {0, 0, 0};
  ISOSLAB_NO_UNROLL
  for (uint32_t i = 2; i < loop->length; i++)
    sum = isoslab_plus_float(
        sum, isoslab_area_across(polygon->places[0], polygon->places[i - 1], polygon->places[i]));
  polygon->normal = isoslab_normalize_float(&sum) ? sum : isoslab_make_float(0, 0, 0);
}

/* Twice a triangle's area as it is seen, which is negative if it is turned over. */
ISOSLAB_INLINE float isoslab_seen_area(const isoslab_polygon *polygon, isoslab_vector_float a,
                                       isoslab_vector_float b, isoslab_vector_float c) {
  return isoslab_dot_float(isoslab_area_across(a, b, c), polygon->normal);
}

/* Largest for a triangle with equal sides, and 0 for one without area. */
ISOSLAB_INLINE float isoslab_plumpness(const isoslab_polygon *polygon, isoslab_vector_float a,
                                       isoslab_vector_float b, isoslab_vector_float c) {
  isoslab_vector_float u = isoslab_minus_float(b, a), v = isoslab_minus_float(c, b),
                       w = isoslab_minus_float(a, c);
  float ratio = isoslab_seen_area(polygon, a, b, c) /
                (isoslab_dot_float(u, u) + isoslab_dot_float(v, v) + isoslab_dot_float(w, w));
  return ratio > -1 && ratio < 1 ? ratio : 0;
}

ISOSLAB_INLINE bool isoslab_share_face(uint32_t a, uint32_t b) {
  return a >> 16 == b >> 16 || a >> 16 == (b & 0xffff) || (a & 0xffff) == b >> 16 ||
         (a & 0xffff) == (b & 0xffff);
}

/* A good ear is plump, and leaves no flat corner at either end of its chord: hanging nodes put
 * points in a row, which must not end up as a triangle. A chord that lies in a face is the last
 * resort, since the neighbour could lay the same one. */
ISOSLAB_INLINE float isoslab_ear_score(const isoslab_loop *loop, const isoslab_polygon *polygon,
                                       uint32_t tip) {
  uint32_t from = isoslab_before(loop, tip), to = isoslab_after(loop, tip);
  isoslab_vector_float a = polygon->places[from], c = polygon->places[to];
  float score = isoslab_plumpness(polygon, a, polygon->places[tip], c);
  if (score > 0) {
    float left = isoslab_plumpness(polygon, polygon->places[isoslab_before(loop, from)], a, c),
          right = isoslab_plumpness(polygon, a, c, polygon->places[isoslab_after(loop, to)]);
    score =
        isoslab_smaller_float(score, isoslab_smaller_float(isoslab_larger_float(left, -left),
                                                           isoslab_larger_float(right, -right)));
  } else {
    score -= ISOSLAB_FOLD_PENALTY;
  }
  return isoslab_share_face(loop->faces[from], loop->faces[to]) ? score - ISOSLAB_FACE_PENALTY
                                                                : score;
}

/* Whether another point of the loop lies in the ear, or very near it. */
ISOSLAB_INLINE bool isoslab_is_blocked(const isoslab_loop *loop, const isoslab_polygon *polygon,
                                       uint32_t tip) {
  uint32_t from = isoslab_before(loop, tip), to = isoslab_after(loop, tip);
  isoslab_vector_float a = polygon->places[from], b = polygon->places[tip], c = polygon->places[to];
  float least = -0.0001f * isoslab_seen_area(polygon, a, b, c);
  ISOSLAB_NO_UNROLL
  for (uint32_t i = isoslab_after(loop, to); i != from; i = isoslab_after(loop, i)) {
    isoslab_vector_float point = polygon->places[i];
    if (isoslab_seen_area(polygon, c, a, point) > least &&
        isoslab_seen_area(polygon, a, b, point) > least &&
        isoslab_seen_area(polygon, b, c, point) > least)
      return true;
  }
  return false;
}

/* The tip of the best ear, looking from `tip` on. The loop has more than three points. */
ISOSLAB_INLINE uint32_t isoslab_choose_ear(const isoslab_loop *loop, const isoslab_polygon *polygon,
                                           uint32_t tip) {
  uint32_t best = tip, blocked_count = 0;
  float best_score = -2 * ISOSLAB_FACE_PENALTY;
  ISOSLAB_NO_UNROLL
  for (uint32_t seen = 0; seen < loop->length && blocked_count < ISOSLAB_MOST_BLOCKED_EARS &&
                          (seen < ISOSLAB_ENOUGH_EARS || best_score < 0);
       seen++, tip = isoslab_after(loop, tip)) {
    float score = isoslab_ear_score(loop, polygon, tip);
    if (score > best_score && score >= 0 && isoslab_is_blocked(loop, polygon, tip)) {
      score -= ISOSLAB_FOLD_PENALTY;
      blocked_count++;
    }
    if (score > best_score) {
      best = tip;
      best_score = score;
    }
  }
  return best;
}

ISOSLAB_INLINE void isoslab_clip_ear(isoslab_loop *loop, const isoslab_polygon *polygon,
                                     uint32_t tip) {
  loop->length--;
  ISOSLAB_NO_UNROLL
  for (uint32_t i = tip; i < loop->length; i++) {
    loop->corners[i] = loop->corners[i + 1];
    loop->faces[i] = loop->faces[i + 1];
    polygon->places[i] = polygon->places[i + 1];
  }
}

#endif

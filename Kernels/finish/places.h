/* The positions of a mesh's points, which are floats or doubles, for all back ends. Finishing works
 * on their differences, and floats hold those well enough. */
#ifndef ISOSLAB_FINISH_PLACES_H
#define ISOSLAB_FINISH_PLACES_H

#include "simplify/vectors.h"

typedef struct isoslab_places {
  uint32_t is_double;
  float scale; /* a power of two that brings the length of an edge near 1 */
} isoslab_places;

/* The way from point `from` of one array to point `to` of another, scaled. */
ISOSLAB_INLINE isoslab_vector isoslab_way(isoslab_places places, ISOSLAB_GLOBAL const void *starts,
                                          uint32_t from, ISOSLAB_GLOBAL const void *ends,
                                          uint32_t to) {
#if ISOSLAB_HAS_DOUBLE
  if (places.is_double) {
    isoslab_vector_double way =
        isoslab_times_double(isoslab_minus_double(ISOSLAB_AT(isoslab_vector_double, ends, to),
                                                  ISOSLAB_AT(isoslab_vector_double, starts, from)),
                             places.scale);
    return ISOSLAB_VECTOR((float)way.x, (float)way.y, (float)way.z);
  }
#endif
  return TIMES(
      MINUS(ISOSLAB_AT(isoslab_vector, ends, to), ISOSLAB_AT(isoslab_vector, starts, from)),
      places.scale);
}

/* Stores a point of one array in another, moved by a scaled offset. */
ISOSLAB_INLINE void isoslab_shift(isoslab_places places, ISOSLAB_GLOBAL const void *starts,
                                  uint32_t point, isoslab_vector way, ISOSLAB_GLOBAL void *ends) {
  way = TIMES(way, 1 / places.scale);
#if ISOSLAB_HAS_DOUBLE
  if (places.is_double) {
    ((ISOSLAB_GLOBAL isoslab_vector_double *)ends)[point] = isoslab_plus_double(
        ISOSLAB_AT(isoslab_vector_double, starts, point), isoslab_make_double(way.x, way.y, way.z));
    return;
  }
#endif
  ((ISOSLAB_GLOBAL isoslab_vector *)ends)[point] =
      PLUS(ISOSLAB_AT(isoslab_vector, starts, point), way);
}

/* Twice a triangle's area, along its normal. */
ISOSLAB_INLINE isoslab_vector isoslab_face_of(isoslab_places places,
                                              ISOSLAB_GLOBAL const void *points,
                                              ISOSLAB_GLOBAL const uint32_t *ids) {
  return CROSS(isoslab_way(places, points, ids[0], points, ids[1]),
               isoslab_way(places, points, ids[0], points, ids[2]));
}

#if !ISOSLAB_ON_GPU
ISOSLAB_INLINE isoslab_vector_double isoslab_place_of(const void *points, bool is_double,
                                                      uint64_t point) {
  if (is_double)
    return ISOSLAB_AT(isoslab_vector_double, points, point);
  const isoslab_vector place = ISOSLAB_AT(isoslab_vector, points, point);
  return isoslab_make_double(place.x, place.y, place.z);
}
#endif

#endif

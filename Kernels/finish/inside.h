/* Keeps the points that are being smoothed inside the box that has the caps, for all back ends. */
#ifndef ISOSLAB_FINISH_INSIDE_H
#define ISOSLAB_FINISH_INSIDE_H

#include "simplify/vectors.h"

/* A point goes at most this share of its way to a face, so that no wall comes to lie in one. */
#define ISOSLAB_SHARE_OF_ROOM 0.75f

/* As isoslab_enclosure, but scaled and counted from the first point. All 0 if there is no box. */
typedef struct isoslab_confines {
  isoslab_vector normals[3], edges[3];
  float low[3], high[3];
} isoslab_confines;

/* Shortens a move along the box's edges, so that it stays in any face that it was in. */
ISOSLAB_INLINE isoslab_vector isoslab_confine(const isoslab_confines *box, isoslab_vector place,
                                              isoslab_vector move) {
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    const float at = DOT(box->normals[axis], place), step = DOT(box->normals[axis], move);
    const float least = ISOSLAB_SHARE_OF_ROOM * SMALLER(box->low[axis] - at, 0.0f);
    const float most = ISOSLAB_SHARE_OF_ROOM * LARGER(box->high[axis] - at, 0.0f);
    move = PLUS(move, TIMES(box->edges[axis], SMALLER(LARGER(step, least), most) - step));
  }
  return move;
}

#endif

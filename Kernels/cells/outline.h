/* Traces the surface over the faces of a cell that has no case table. For all back ends.
 *
 * The rule is that of the tables: on each face, every run of inside corners is cut off by itself.
 * It does not depend on the face's winding, so any two cells agree on a face that they share. The
 * segments join up in loops around the cell. Only a face of five corners or more, which no linear
 * cell has, may join its inside corners instead. */
#ifndef ISOSLAB_CELLS_OUTLINE_H
#define ISOSLAB_CELLS_OUTLINE_H

#include "cells/cut.h"
#include "cells/select.h"

/* Unrolled, these loops would make kernels that are slow to compile and outgrow the cache. */
#if ISOSLAB_ON_GPU
#define ISOSLAB_NO_UNROLL _Pragma("unroll 1")
#else
#define ISOSLAB_NO_UNROLL
#endif

/* A half-edge is one side of one face. Its low 16 bits have the corner that it starts from and
 * these flags, and the high ones its twin, which runs the other way on the next face. */
#define ISOSLAB_MOST_HALF_EDGES 16384
#define ISOSLAB_STARTS_FACE 0x4000u
#define ISOSLAB_ENDS_FACE 0x8000u

/* The half-edges of a cell, face after face, with all faces wound alike. */
typedef struct isoslab_cell_outline {
  ISOSLAB_GLOBAL const uint32_t *half_edges;
  uint32_t count;
} isoslab_cell_outline;

/* A crossed cell that is not linear. */
typedef struct isoslab_other_cell {
  isoslab_cell cell;
  isoslab_cell_outline outline;
  uint64_t inside; /* a bit for each of the first 64 corners */
  uint32_t point_count;
} isoslab_other_cell;

/* The half-edges [first, end). */
typedef struct isoslab_cell_face {
  uint32_t first, end;
} isoslab_cell_face;

ISOSLAB_INLINE uint32_t isoslab_tail(isoslab_cell_outline outline, uint32_t half_edge) {
  return outline.half_edges[half_edge] % ISOSLAB_MOST_HALF_EDGES;
}

ISOSLAB_INLINE uint32_t isoslab_twin(isoslab_cell_outline outline, uint32_t half_edge) {
  return outline.half_edges[half_edge] >> 16;
}

ISOSLAB_INLINE isoslab_cell_face isoslab_face_of(isoslab_cell_outline outline, uint32_t half_edge) {
  isoslab_cell_face face = {half_edge, half_edge + 1};
  while (!(outline.half_edges[face.first] & ISOSLAB_STARTS_FACE))
    face.first--;
  while (!(outline.half_edges[face.end - 1] & ISOSLAB_ENDS_FACE))
    face.end++;
  return face;
}

ISOSLAB_INLINE uint32_t isoslab_next_in(isoslab_cell_face face, uint32_t half_edge) {
  return half_edge + 1 < face.end ? half_edge + 1 : face.first;
}

/* By its sample, since neither a batch nor `reference` has the sides of points. */
ISOSLAB_INLINE bool isoslab_reads_inside(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                         uint32_t corner) {
  uint64_t place = isoslab_corner_place(pass, arrays, cell, corner);
  return isoslab_side_of(pass->type, arrays->samples, place * pass->sample_stride,
                         pass->threshold) > 0;
}

ISOSLAB_INLINE bool isoslab_starts_inside(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                          uint32_t half_edge) {
  uint32_t corner = isoslab_tail(other->outline, half_edge);
  if (corner < 64)
    return other->inside >> corner & 1;
#if ISOSLAB_ON_GPU /* a batch has no cell so large */
  return arrays->sides[isoslab_corner_id(pass, arrays, other->cell, corner)] == ISOSLAB_INSIDE;
#else
  return isoslab_reads_inside(pass, arrays, other->cell, corner);
#endif
}

/* Whether a half-edge runs from outside to inside. Each crossed edge has one that does. */
ISOSLAB_INLINE bool isoslab_enters(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                   uint32_t half_edge) {
  return !isoslab_starts_inside(pass, arrays, other, half_edge) &&
         isoslab_starts_inside(pass, arrays, other, isoslab_twin(other->outline, half_edge));
}

#define ISOSLAB_TAIL_PLACE(half_edge)                                                              \
  isoslab_corner_place(pass, arrays, other->cell, isoslab_tail(other->outline, half_edge))

#define REAL float
#include "cells/outline_math.h"

#if ISOSLAB_HAS_DOUBLE
#define REAL double
#include "cells/outline_math.h"
#endif

/* For a face with several runs of inside corners. The shorter segments are those that stay on the
 * face if it is concave. */
ISOSLAB_INLINE bool isoslab_joins_inside(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                         isoslab_cell_face face, uint32_t entering) {
#if ISOSLAB_HAS_DOUBLE
  if (pass->has_double_positions || pass->has_double_points || pass->type == ISOSLAB_TYPE_DOUBLE)
    return isoslab_is_shorter_joined_double(pass, arrays, other, face, entering);
#endif
  return isoslab_is_shorter_joined_float(pass, arrays, other, face, entering);
}

/* The half-edge by which a loop leaves the face that it has entered. */
ISOSLAB_INLINE uint32_t isoslab_leave_face(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                           isoslab_cell_face face, uint32_t entering) {
  uint32_t after = isoslab_next_in(face, entering), before = entering;
  while (isoslab_starts_inside(pass, arrays, other, isoslab_next_in(face, after)))
    after = isoslab_next_in(face, after);
  if (face.end - face.first < 5)
    return after;
  while (!isoslab_starts_inside(pass, arrays, other, before))
    before = (before > face.first ? before : face.end) - 1;
  return before != after && isoslab_joins_inside(pass, arrays, other, face, entering) ? before
                                                                                      : after;
}

/* Two numbers of 16 bits: an inside and an outside corner, or the two faces beside an edge. */
ISOSLAB_INLINE uint32_t isoslab_pair(uint32_t high, uint32_t low) {
  return high << 16 | low;
}

ISOSLAB_INLINE isoslab_edge isoslab_edge_between(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                                 uint32_t corners) {
  isoslab_edge edge = {isoslab_corner_id(pass, arrays, cell, corners >> 16),
                       isoslab_corner_id(pass, arrays, cell, corners & 0xffff)};
  return edge;
}

/* The points of a loop. Only the first `room` are stored. */
typedef struct isoslab_loop {
  ISOSLAB_GLOBAL uint32_t *corners, *faces; /* pairs */
  uint32_t room, length;
  isoslab_edge first_edge, last_edge;
} isoslab_loop;

/* In a cell that repeats an id, several edges in a row may be the same one. */
ISOSLAB_INLINE void isoslab_extend_loop(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                        isoslab_loop *loop, uint32_t corners, uint32_t faces) {
  isoslab_edge edge = isoslab_edge_between(pass, arrays, cell, corners);
  if (loop->length == 0)
    loop->first_edge = edge;
  else if (isoslab_same_edge(edge, loop->last_edge))
    return;
  loop->last_edge = edge;
  if (loop->length < loop->room) {
    loop->corners[loop->length] = corners;
    loop->faces[loop->length] = faces;
  }
  loop->length++;
}

/* Marching tetrahedra gives a quadrilateral the diagonal that a linear neighbour gives it. That may
 * add a point to the loop, or join two inside corners. Returns the half-edge by which the loop
 * leaves, which would else be `leaving`. */
ISOSLAB_INLINE uint32_t isoslab_cross_diagonal(ISOSLAB_PASS_PARAMETERS,
                                               const isoslab_other_cell *other, isoslab_loop *loop,
                                               uint32_t first, uint32_t entering,
                                               uint32_t leaving) {
  uint32_t lowest = 0;
  int64_t lowest_rank = 0;
  ISOSLAB_NO_UNROLL
  for (uint32_t i = 0; i < 4; i++) {
    int64_t rank =
        isoslab_corner_rank(pass, arrays, other->cell, isoslab_tail(other->outline, first + i));
    if (i == 0 || rank < lowest_rank) {
      lowest = i;
      lowest_rank = rank;
    }
  }
  uint32_t from = first + lowest, to = first + (lowest ^ 2);
  bool is_inside = isoslab_starts_inside(pass, arrays, other, from);
  if (is_inside == isoslab_starts_inside(pass, arrays, other, to))
    return is_inside ? first + (entering - first + 3) % 4 : leaving;
  isoslab_extend_loop(pass, arrays, other->cell, loop,
                      isoslab_pair(isoslab_tail(other->outline, is_inside ? from : to),
                                   isoslab_tail(other->outline, is_inside ? to : from)),
                      isoslab_pair(first, first));
  return leaving;
}

/* Follows the loop from a half-edge that enters. A loop belongs to its lowest such half-edge, and
 * gets no length from any other. Nor does one of two points, which has no area. */
ISOSLAB_INLINE void isoslab_trace_loop(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                       uint32_t start, isoslab_loop *loop) {
  isoslab_cell_outline outline = other->outline;
  uint32_t entering = start, before = isoslab_face_of(outline, isoslab_twin(outline, start)).first;
  loop->length = 0;
  do {
    isoslab_cell_face face = isoslab_face_of(outline, entering);
    isoslab_extend_loop(pass, arrays, other->cell, loop,
                        isoslab_pair(isoslab_tail(outline, isoslab_next_in(face, entering)),
                                     isoslab_tail(outline, entering)),
                        isoslab_pair(before, face.first));
    uint32_t leaving = isoslab_leave_face(pass, arrays, other, face, entering);
    if (pass->splits_cells && face.end - face.first == 4)
      leaving = isoslab_cross_diagonal(pass, arrays, other, loop, face.first, entering, leaving);
    entering = isoslab_twin(outline, leaving);
    before = face.first;
  } while (entering > start);
  loop->length -= isoslab_same_edge(loop->first_edge, loop->last_edge);
  if (entering < start || loop->length < 3)
    loop->length = 0;
}

/* Traces the next loop that belongs to a half-edge from *next on. False if there is none. */
ISOSLAB_INLINE bool isoslab_next_loop(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                      uint32_t *next, isoslab_loop *loop) {
  for (loop->length = 0; loop->length == 0; ++*next) {
    while (*next < other->outline.count && !isoslab_enters(pass, arrays, other, *next))
      ++*next;
    if (*next == other->outline.count)
      return false;
    isoslab_trace_loop(pass, arrays, other, *next, loop);
  }
  return true;
}

#endif

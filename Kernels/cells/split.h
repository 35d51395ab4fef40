/* Which triangles cut a crossed cell. For all back ends.
 *
 * Marching tetrahedra splits a cell as Dompierre, Labbe, Vallet and Camarero do ("How to subdivide
 * pyramids, prisms and hexahedra into tetrahedra", 1999): the diagonal of each quadrilateral starts
 * at its lowest point id, so neighbours agree on it. */
#ifndef ISOSLAB_CELLS_SPLIT_H
#define ISOSLAB_CELLS_SPLIT_H

#include "cells/pass.h"

/* A triangle has a byte for each of its edges, as in isoslab_shape. */
ISOSLAB_INLINE uint32_t isoslab_inside_corner(uint32_t triangle, uint32_t i) {
  return triangle >> (8 * i + 4) & 15;
}

ISOSLAB_INLINE uint32_t isoslab_outside_corner(uint32_t triangle, uint32_t i) {
  return triangle >> 8 * i & 15;
}

ISOSLAB_INLINE isoslab_edge isoslab_edge_of(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                            uint32_t triangle, uint32_t i) {
  isoslab_edge edge = {isoslab_corner_id(pass, arrays, cell, isoslab_inside_corner(triangle, i)),
                       isoslab_corner_id(pass, arrays, cell, isoslab_outside_corner(triangle, i))};
  return edge;
}

/* Only in a cell that repeats an id. */
ISOSLAB_INLINE bool isoslab_repeats_point(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                          uint32_t triangle) {
  if (!cell.repeats_id)
    return false;
  isoslab_edge a = isoslab_edge_of(pass, arrays, cell, triangle, 0),
               b = isoslab_edge_of(pass, arrays, cell, triangle, 1),
               c = isoslab_edge_of(pass, arrays, cell, triangle, 2);
  return isoslab_same_edge(a, b) || isoslab_same_edge(b, c) || isoslab_same_edge(c, a);
}

#define ISOSLAB_ALL_CORNERS 0x76543210u

/* Appends the triangles of a case, but for those that would repeat a point. `corners` has the
 * cell's corner for each of the case's, four bits each. */
ISOSLAB_INLINE uint32_t isoslab_add_case(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                         ISOSLAB_GLOBAL const uint8_t *row, uint32_t corners,
                                         uint32_t *triangles, uint32_t count) {
  ISOSLAB_GLOBAL const uint8_t *edges = row + 1;
  for (uint32_t left = row[0]; left > 0; left--, edges += 3) {
    uint32_t triangle = edges[0] | edges[1] << 8 | edges[2] << 16, renamed = 0;
    ISOSLAB_UNROLL
    for (uint32_t shift = 0; shift < 24; shift += 4)
      renamed |= (corners >> 4 * (triangle >> shift & 15) & 15) << shift;
    triangle = corners == ISOSLAB_ALL_CORNERS ? triangle : renamed;
    if (!isoslab_repeats_point(pass, arrays, cell, triangle))
      triangles[count++] = triangle;
  }
  return count;
}

/* The id by which diagonals are chosen. */
ISOSLAB_INLINE int64_t isoslab_corner_rank(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                           uint32_t corner) {
  return arrays->global_ids ? arrays->global_ids[isoslab_corner_place(pass, arrays, cell, corner)]
                            : isoslab_corner_id(pass, arrays, cell, corner);
}

/* The place of the lowest point id in a list of corners, four bits each. */
ISOSLAB_INLINE uint32_t isoslab_lowest_corner(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                              uint32_t corners, uint32_t count) {
  uint32_t lowest = 0;
  int64_t lowest_id = 0;
  for (uint32_t i = 0; i < count; i++) {
    int64_t id = isoslab_corner_rank(pass, arrays, cell, corners >> 4 * i & 15);
    if (i == 0 || id < lowest_id) {
      lowest = i;
      lowest_id = id;
    }
  }
  return lowest;
}

/* The tetrahedra join the lowest corner to the triangles of each face that it is not on. */
ISOSLAB_INLINE uint32_t isoslab_split_cell(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                           uint32_t *triangles) {
  ISOSLAB_GLOBAL const isoslab_shape *shape = arrays->shapes + (cell.type - ISOSLAB_FIRST_SHAPE);
  uint32_t count = 0, apex = isoslab_lowest_corner(pass, arrays, cell, ISOSLAB_ALL_CORNERS,
                                                   isoslab_corner_count(cell.type));
  for (uint32_t f = 0; f < shape->face_count; f++) {
    ISOSLAB_GLOBAL const uint8_t *face = shape->faces[f];
    if (face[0] == apex || face[1] == apex || face[2] == apex || face[3] == apex)
      continue;
    uint32_t ring = face[0] | face[1] << 4 | face[2] << 8 | face[3] << 12;
    bool is_quadrilateral = face[3] != ISOSLAB_NO_CORNER;
    if (is_quadrilateral)
      ring = (ring | ring << 16) >> 4 * isoslab_lowest_corner(pass, arrays, cell, ring, 4);
    for (uint32_t turn = 0; turn <= (uint32_t)is_quadrilateral; turn++) {
      uint32_t corners = apex | (ring & 15) << 4 | (ring >> (4 + 4 * turn) & 255) << 8, inside = 0;
      ISOSLAB_UNROLL
      for (uint32_t i = 0; i < 4; i++)
        inside |= (cell.inside >> (corners >> 4 * i & 15) & 1) << i;
      count = isoslab_add_case(pass, arrays, cell, arrays->shapes->cases[inside], corners,
                               triangles, count);
    }
  }
  return count;
}

ISOSLAB_INLINE bool isoslab_must_split(const isoslab_cell_pass *pass, isoslab_cell cell) {
  return pass->splits_cells && cell.type != ISOSLAB_FIRST_SHAPE;
}

ISOSLAB_INLINE ISOSLAB_GLOBAL const uint8_t *isoslab_case_of(const isoslab_cell_arrays *arrays,
                                                             isoslab_cell cell) {
  return arrays->shapes[cell.type - ISOSLAB_FIRST_SHAPE].cases[cell.inside];
}

/* Stores at most ISOSLAB_MOST_SPLIT_TRIANGLES, wound for a right-handed cell, and counts them. */
ISOSLAB_INLINE uint32_t isoslab_cell_triangles(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                               uint32_t *triangles) {
  if (isoslab_must_split(pass, cell))
    return isoslab_split_cell(pass, arrays, cell, triangles);
  return isoslab_add_case(pass, arrays, cell, isoslab_case_of(arrays, cell), ISOSLAB_ALL_CORNERS,
                          triangles, 0);
}

ISOSLAB_INLINE uint32_t isoslab_count_cell_triangles(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell) {
  uint32_t triangles[ISOSLAB_MOST_SPLIT_TRIANGLES];
  if (cell.repeats_id || isoslab_must_split(pass, cell))
    return isoslab_cell_triangles(pass, arrays, cell, triangles);
  return isoslab_case_of(arrays, cell)[0];
}

#endif

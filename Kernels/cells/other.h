/* Counts and cuts the cells that are not linear. For all back ends.
 *
 * Each is some linear parts, which go by the case tables, and at most one outline (outline.h). A
 * polyhedron or a prism is all outline. A quadratic cell has its parts from its layout, and an
 * outline for what they leave of it. Every mesh point still lies between two points of the grid. */
#ifndef ISOSLAB_CELLS_OTHER_H
#define ISOSLAB_CELLS_OTHER_H

#include "cells/cut.h"
#include "cells/ears.h"

#define ISOSLAB_MOST_PARTS 20
#define ISOSLAB_MOST_LAYOUT_HALF_EDGES 48
#define ISOSLAB_MOST_LAYOUT_TRIANGLES (8 * ISOSLAB_MOST_SPLIT_TRIANGLES)
#define ISOSLAB_PART_TYPE_SHIFT 40

/* How a cell with a fixed number of points is taken apart. */
typedef struct isoslab_cell_layout {
  uint64_t parts[ISOSLAB_MOST_PARTS];      /* as isoslab_cell's nodes, and then the part's type */
  uint32_t part_nodes[ISOSLAB_MOST_PARTS]; /* a bit for each node */
  uint32_t half_edges[ISOSLAB_MOST_LAYOUT_HALF_EDGES];
  uint32_t point_count, part_count, half_edge_count;
  uint32_t corner_type; /* of the linear cell that its first points make, if it has parts */
} isoslab_cell_layout;

/* arrays->shapes points at one of these. */
typedef struct isoslab_type_tables {
  isoslab_shape shapes[ISOSLAB_SHAPE_COUNT];
  isoslab_cell_layout layouts[ISOSLAB_OTHER_TYPE_COUNT]; /* a polyhedron's is empty */
} isoslab_type_tables;

ISOSLAB_INLINE uint32_t isoslab_layout_index(uint32_t type) {
  return isoslab_popcount(ISOSLAB_OTHER_TYPES & ((1u << (type - ISOSLAB_FIRST_OTHER_TYPE)) - 1));
}

ISOSLAB_INLINE ISOSLAB_GLOBAL const isoslab_cell_layout *
isoslab_cell_layout_of(const isoslab_cell_arrays *arrays, uint32_t type) {
  return ((ISOSLAB_GLOBAL const isoslab_type_tables *)arrays->shapes)->layouts +
         isoslab_layout_index(type);
}

/* `faces` and `point_count` are used only for a polyhedron. */
ISOSLAB_INLINE isoslab_other_cell isoslab_read_other(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                                     isoslab_cell_outline faces,
                                                     uint32_t point_count) {
  isoslab_other_cell other = {cell, faces, 0, point_count};
  if (cell.type != ISOSLAB_POLYHEDRON) {
    ISOSLAB_GLOBAL const isoslab_cell_layout *layout = isoslab_cell_layout_of(arrays, cell.type);
    other.outline.half_edges = layout->half_edges;
    other.outline.count = layout->half_edge_count;
    other.point_count = layout->point_count;
  }
  ISOSLAB_NO_UNROLL
  for (uint32_t corner = 0; corner < other.point_count && corner < 64; corner++)
    other.inside |= (uint64_t)isoslab_reads_inside(pass, arrays, cell, corner) << corner;
  return other;
}

ISOSLAB_INLINE float isoslab_sample_gap(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell, uint32_t from,
                                        uint32_t to) {
  float rise =
      isoslab_sample_rise_float(pass, arrays, isoslab_corner_place(pass, arrays, cell, from),
                                isoslab_corner_place(pass, arrays, cell, to));
  return rise < 0 ? -rise : rise;
}

/* A bit for each part that is crossed. The octahedron within a quadratic tetrahedron has parts for
 * each of its diagonals. It takes the one along which the samples change least, as in VTK. */
ISOSLAB_INLINE uint32_t isoslab_crossed_parts(ISOSLAB_PASS_PARAMETERS,
                                              const isoslab_other_cell *other) {
  ISOSLAB_GLOBAL const isoslab_cell_layout *layout =
      isoslab_cell_layout_of(arrays, other->cell.type);
  uint32_t crossed = 0;
  for (uint32_t part = 0; part < layout->part_count; part++) {
    uint32_t nodes = layout->part_nodes[part], inside = (uint32_t)other->inside & nodes;
    crossed |= (uint32_t)(inside != 0 && inside != nodes) << part;
  }
  if (other->cell.type != ISOSLAB_QUADRATIC_TETRAHEDRON)
    return crossed;
  float first = isoslab_sample_gap(pass, arrays, other->cell, 6, 8),
        second = isoslab_sample_gap(pass, arrays, other->cell, 4, 9),
        third = isoslab_sample_gap(pass, arrays, other->cell, 5, 7);
  return crossed & (first < second && first < third ? 0x00ff : second < third ? 0x0f0f : 0xf00f);
}

/* The lowest of `parts`. */
ISOSLAB_INLINE isoslab_cell isoslab_cell_part(const isoslab_cell_arrays *arrays,
                                              const isoslab_other_cell *other, uint32_t parts) {
  uint64_t nodes =
      isoslab_cell_layout_of(arrays, other->cell.type)->parts[isoslab_lowest_bit(parts)];
  isoslab_cell part = {other->cell.first, (uint32_t)(nodes >> ISOSLAB_PART_TYPE_SHIFT), 0, 1,
                       nodes};
  ISOSLAB_NO_UNROLL
  for (uint32_t corner = 0; corner < isoslab_corner_count(part.type); corner++)
    part.inside |= ((uint32_t)other->inside >> isoslab_node_of(part, corner) & 1) << corner;
  return part;
}

ISOSLAB_INLINE uint32_t isoslab_count_other(ISOSLAB_PASS_PARAMETERS,
                                            const isoslab_other_cell *other) {
  uint32_t count = 0, next = 0;
  for (uint32_t parts = isoslab_crossed_parts(pass, arrays, other); parts; parts &= parts - 1)
    count += isoslab_count_cell_triangles(pass, arrays, isoslab_cell_part(arrays, other, parts));
  isoslab_loop loop = {0, 0, 0, 0, {0, 0}, {0, 0}};
  while (isoslab_next_loop(pass, arrays, other, &next, &loop))
    count += loop.length - 2;
  return count;
}

#define REAL float
#define REAL_NOISE 4e-7f
#include "cells/other_math.h"

#if ISOSLAB_HAS_DOUBLE
#define REAL double
#define REAL_NOISE 8e-16
#include "cells/other_math.h"
#endif

#endif

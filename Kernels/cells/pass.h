/* What the stages know of a grid and one isovalue, and how they read cells. For all back ends.
 *
 * A use is one corner of one triangle, numbered 3 * triangle + corner. Duplicate ghost cells are
 * listed after the grid's own, so their triangles and uses come last. */
#ifndef ISOSLAB_CELLS_PASS_H
#define ISOSLAB_CELLS_PASS_H

#include "volume/reals.h"

/* Values of the public header, which kernels cannot see. */
#define ISOSLAB_FIRST_SHAPE 10 /* the tetrahedron */
#define ISOSLAB_SHAPE_COUNT 5
#define ISOSLAB_FIRST_OTHER_TYPE 15    /* of the cells that are contoured and are not linear */
#define ISOSLAB_OTHER_TYPES 0x8475e03u /* a bit for each, from the first on */
#define ISOSLAB_OTHER_TYPE_COUNT 12
#define ISOSLAB_QUADRATIC_TETRAHEDRON 24
#define ISOSLAB_POLYHEDRON 42
#define ISOSLAB_HIDES_POINT 2
#define ISOSLAB_DUPLICATES_CELL 1
#define ISOSLAB_HIDES_CELL 40

#define ISOSLAB_NO_CORNER 8
#define ISOSLAB_MOST_WHOLE_TRIANGLES 5  /* in a cell that is cut whole */
#define ISOSLAB_MOST_SPLIT_TRIANGLES 12 /* in one that is split into tetrahedra */

typedef struct isoslab_shape {
  /* For each set of inside corners, the number of triangles and then three edges for each. An edge
   * is 16 * its inside corner + its outside corner. */
  uint8_t cases[256][1 + 3 * ISOSLAB_MOST_WHOLE_TRIANGLES];
  uint8_t faces[6][4]; /* counter-clockwise from outside; ISOSLAB_NO_CORNER ends a triangle */
  float weights[8][3]; /* of the corners in the cell's mean edge along each of its axes */
  uint32_t face_count;
} isoslab_shape;

/* A crossed edge, by its points' ids. Either end would do first; this order needs no comparison,
 * and makes the arithmetic independent of how points are numbered. */
typedef struct __attribute__((aligned(8))) isoslab_edge {
  uint32_t inside, outside;
} isoslab_edge;

/* A unit vector times ISOSLAB_FIXED_ONE. Integers add up to the same in any order. */
typedef struct isoslab_fixed_vector {
  int32_t x, y, z;
} isoslab_fixed_vector;
#define ISOSLAB_FIXED_ONE 1073741824.0f

typedef struct isoslab_cell_pass {
  uint64_t threshold;     /* see isoslab_threshold */
  uint64_t level_bits[2]; /* an isoslab_level, in the type of the arithmetic */
  uint64_t cell_count;
  uint64_t word_count; /* in a mask, which has a bit for each cell */
  uint32_t mask_count; /* 2 if duplicate cells are marked too */
  uint32_t point_count;
  uint32_t type, sample_stride;
  uint32_t cell_type;   /* of all cells, if there are no types */
  uint32_t cell_stride; /* in the connectivity, if there are no offsets */
  uint32_t has_wide_indices, has_double_positions, has_double_points, splits_cells;
  /* A batch holds the crossed cells alone, with a position and a sample for every corner. */
  uint32_t is_batch, triangle_base;
  uint32_t crossed_count, use_count, own_use_count, keeps_no_margin;
  uint64_t run_length; /* of the sorted runs of slots that a GPU is to merge */
} isoslab_cell_pass;

/* X(type, name). Those that a job can do without are null. */
#define ISOSLAB_CELL_ARRAYS(X)                                                                     \
  /* The input. */                                                                                 \
  X(const isoslab_shape, shapes)                                                                   \
  X(const void, positions)                                                                         \
  X(const void, connectivity)                                                                      \
  X(const void, offsets)                                                                           \
  X(const uint8_t, types)                                                                          \
  X(const uint32_t, first_half_edges) /* for each cell; a GPU alone has these two */               \
  X(const uint32_t, half_edges)                                                                    \
  X(const int64_t, global_ids)                                                                     \
  X(const uint8_t, point_flags)                                                                    \
  X(const uint8_t, cell_flags)                                                                     \
  X(const void, samples)                                                                           \
  /* For each point: its side, and its first slot. Slots hold the uses, by inside point. */        \
  X(uint8_t, sides)                                                                                \
  X(uint32_t, first_slots)                                                                         \
  /* For each word of the masks of crossed cells. */                                               \
  X(uint32_t, masks)                                                                               \
  X(uint32_t, first_crossed)                                                                       \
  /* For each crossed cell: see isoslab_crossed_entry(). */                                        \
  X(uint64_t, crossed)                                                                             \
  X(uint32_t, first_triangles)                                                                     \
  /* For each triangle. */                                                                         \
  X(isoslab_fixed_vector, normals)                                                                 \
  X(isoslab_vector_float, gradients)                                                               \
  /* For each use or slot: see weld.h. */                                                          \
  X(isoslab_edge, edges)                                                                           \
  X(void, scratch)                                                                                 \
  X(uint32_t, numbers)                                                                             \
  X(uint32_t, sorted_uses)

#define ISOSLAB_ARRAY_MEMBER(type, name) ISOSLAB_GLOBAL type *name;
typedef struct isoslab_cell_arrays {
  ISOSLAB_CELL_ARRAYS(ISOSLAB_ARRAY_MEMBER)
} isoslab_cell_arrays;

/* What nearly every function of the stages takes, and passes on. */
#define ISOSLAB_PASS_PARAMETERS const isoslab_cell_pass *pass, const isoslab_cell_arrays *arrays

typedef struct isoslab_cell {
  uint64_t first; /* in the connectivity */
  uint32_t type;
  uint32_t inside; /* a bit for each corner */
  uint32_t repeats_id;
  /* For a part of a quadratic cell, which of that cell's points each corner is. Otherwise 0. */
  uint64_t nodes;
} isoslab_cell;

#define ISOSLAB_NODE_BITS 5

ISOSLAB_INLINE uint32_t isoslab_node_of(isoslab_cell cell, uint32_t corner) {
  return cell.nodes ? (uint32_t)(cell.nodes >> ISOSLAB_NODE_BITS * corner) & 31 : corner;
}

ISOSLAB_INLINE bool isoslab_is_other_type(uint32_t type) {
  uint32_t bit = type - ISOSLAB_FIRST_OTHER_TYPE;
  return bit < 32 && ISOSLAB_OTHER_TYPES >> bit & 1;
}

/* 0 for a type that is not linear. */
ISOSLAB_INLINE uint32_t isoslab_corner_count(uint32_t type) {
  uint32_t shape = type - ISOSLAB_FIRST_SHAPE;
  return shape < ISOSLAB_SHAPE_COUNT ? 0x56884u >> 4 * shape & 15 : 0;
}

/* A GPU gets its indices narrowed. */
ISOSLAB_INLINE uint64_t isoslab_index_at(const isoslab_cell_pass *pass,
                                         ISOSLAB_GLOBAL const void *indices, uint64_t at) {
#if ISOSLAB_ON_GPU
  (void)pass;
  return ISOSLAB_AT(uint32_t, indices, at);
#else
  return (uint64_t)(pass->has_wide_indices ? ISOSLAB_AT(int64_t, indices, at)
                                           : ISOSLAB_AT(int32_t, indices, at));
#endif
}

ISOSLAB_INLINE uint64_t isoslab_cell_start(ISOSLAB_PASS_PARAMETERS, uint64_t index) {
  return arrays->offsets ? isoslab_index_at(pass, arrays->offsets, index)
                         : index * pass->cell_stride;
}

ISOSLAB_INLINE isoslab_cell isoslab_cell_at(ISOSLAB_PASS_PARAMETERS, uint64_t index) {
  isoslab_cell cell = {isoslab_cell_start(pass, arrays, index),
                       arrays->types ? arrays->types[index] : pass->cell_type, 0, 0, 0};
  return cell;
}

/* Of the points that are read: none for a type that is not contoured. */
ISOSLAB_INLINE uint32_t isoslab_point_count(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                            uint64_t index) {
  uint32_t count = isoslab_corner_count(cell.type);
  return count == 0 && isoslab_is_other_type(cell.type)
             ? (uint32_t)(isoslab_cell_start(pass, arrays, index + 1) - cell.first)
             : count;
}

ISOSLAB_INLINE uint32_t isoslab_corner_id(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                          uint32_t corner) {
  return (uint32_t)isoslab_index_at(pass, arrays->connectivity,
                                    cell.first + isoslab_node_of(cell, corner));
}

/* Where a corner's position and sample are. */
ISOSLAB_INLINE uint64_t isoslab_corner_place(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                             uint32_t corner) {
  return pass->is_batch ? cell.first + isoslab_node_of(cell, corner)
                        : isoslab_corner_id(pass, arrays, cell, corner);
}

#define ISOSLAB_ENTRY_SHIFT 16

ISOSLAB_INLINE uint64_t isoslab_crossed_entry(uint64_t index, isoslab_cell cell) {
  return index << ISOSLAB_ENTRY_SHIFT | cell.repeats_id << 15 | cell.type << 8 | cell.inside;
}

ISOSLAB_INLINE uint64_t isoslab_entry_index(uint64_t entry) {
  return entry >> ISOSLAB_ENTRY_SHIFT;
}

ISOSLAB_INLINE uint32_t isoslab_entry_type(uint64_t entry) {
  return (uint32_t)entry >> 8 & 127;
}

ISOSLAB_INLINE isoslab_cell isoslab_crossed_cell(ISOSLAB_PASS_PARAMETERS, uint32_t number) {
  uint64_t entry = arrays->crossed[number];
  isoslab_cell cell = {
      isoslab_cell_start(pass, arrays, pass->is_batch ? number : isoslab_entry_index(entry)),
      isoslab_entry_type(entry), (uint32_t)entry & 255, (uint32_t)entry >> 15 & 1, 0};
  return cell;
}

ISOSLAB_INLINE bool isoslab_same_edge(isoslab_edge a, isoslab_edge b) {
  return a.inside == b.inside && a.outside == b.outside;
}

#endif

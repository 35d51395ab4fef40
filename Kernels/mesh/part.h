/* One part of a surface as it lies in memory, and the steps that mark it and weld it to its
 * neighbours, for all back ends. A GPU program whose algorithm makes meshes includes this through
 * mesh/kernels.h. */
#ifndef ISOSLAB_MESH_PART_H
#define ISOSLAB_MESH_PART_H

#include "runtime/dialect.h"

/* The arrays of a part. They share one block of host memory, or one buffer of a GPU. */
enum {
  ISOSLAB_PART_NUMBERS, /* uint64_t, for numbering what is kept; first, so that it can be scanned */
  ISOSLAB_PART_POINTS,  /* 3 floats or doubles a point */
  ISOSLAB_PART_NORMALS, /* 3 floats a point, if the mesh has them */
  ISOSLAB_PART_GRADIENTS,   /* likewise */
  ISOSLAB_PART_TRIANGLES,   /* 3 uint32_t a triangle, which count from the part's first point */
  ISOSLAB_PART_MARKS,       /* a uint32_t for each point, if a stage needs marks or may drop */
  ISOSLAB_PART_KEPT_POINTS, /* these two list what is left after the stages */
  ISOSLAB_PART_KEPT_TRIANGLES,
  ISOSLAB_PART_WORK, /* for the running stage to use as it likes */
  ISOSLAB_PART_ARRAYS
};

/* Marks describe the surface as it was made. The points of a seam are those whose edge starts on
 * the slice between two parts. Both parts hold all of them, in the same order, also those that
 * their own triangles do not use. Such a point's normal and gradient are exact only in the later
 * part, which is the one that gives the seam's points to the mesh. */
enum {
  ISOSLAB_MARK_INNER,
  ISOSLAB_MARK_SEAM_BEFORE,
  ISOSLAB_MARK_SEAM_AFTER,
  ISOSLAB_MARK_OPEN,   /* on no seam, and on an edge that only one triangle has */
  ISOSLAB_MARK_DROPPED /* set by a stage; the point's triangles go too. A seam's points stay. */
};

/* A stage drops a triangle by giving its first corner this id. */
#define ISOSLAB_DROPPED_TRIANGLE 0xffffffffu

typedef struct isoslab_part_layout {
  uint64_t starts[ISOSLAB_PART_ARRAYS]; /* in bytes */
  uint32_t point_count, triangle_count;
  uint32_t before_count, after_count; /* so many of the first and the last points are on seams */
  uint32_t has_double_points;
  uint32_t may_have_dropped; /* whether a stage that may drop has had the part */
} isoslab_part_layout;

/* The two parameters that the functions below start with. */
#define ISOSLAB_PART_PARAMETERS const isoslab_part_layout *part, ISOSLAB_GLOBAL uint8_t *memory
#define ISOSLAB_PART_ARRAY(type, name)                                                             \
  ((ISOSLAB_GLOBAL type *)(memory + part->starts[ISOSLAB_PART_##name]))

ISOSLAB_INLINE uint32_t isoslab_seam_of(const isoslab_part_layout *part, uint64_t point) {
  return point < part->before_count                       ? ISOSLAB_MARK_SEAM_BEFORE
         : point >= part->point_count - part->after_count ? ISOSLAB_MARK_SEAM_AFTER
                                                          : ISOSLAB_MARK_INNER;
}

ISOSLAB_INLINE bool isoslab_keeps_point(ISOSLAB_PART_PARAMETERS, uint64_t point) {
  return !part->may_have_dropped || isoslab_seam_of(part, point) != ISOSLAB_MARK_INNER ||
         ISOSLAB_PART_ARRAY(uint32_t, MARKS)[point] != ISOSLAB_MARK_DROPPED;
}

ISOSLAB_INLINE bool isoslab_keeps_triangle(ISOSLAB_PART_PARAMETERS, uint64_t triangle) {
  ISOSLAB_GLOBAL const uint32_t *ids = ISOSLAB_PART_ARRAY(uint32_t, TRIANGLES) + 3 * triangle;
  return ids[0] != ISOSLAB_DROPPED_TRIANGLE && isoslab_keeps_point(part, memory, ids[0]) &&
         isoslab_keeps_point(part, memory, ids[1]) && isoslab_keeps_point(part, memory, ids[2]);
}

/* ---- Marking ----
 *
 * Where a surface is closed around a point, each neighbour comes once after the point in a triangle
 * and once before it. So a hash of the corner after, less that of the corner before, sums to 0. No
 * two ids have the same hash, so the sum is never 0 where one border passes. Where several borders
 * meet in one point, it is 0 by chance once in 2^32 times. */

ISOSLAB_INLINE uint32_t isoslab_hash_id(uint32_t id) {
  id *= 0x9e3779b1u;
  id = (id ^ id >> 15) * 0x85ebca6bu;
  return id ^ id >> 13;
}

ISOSLAB_INLINE void isoslab_clear_mark(ISOSLAB_PART_PARAMETERS, uint64_t point) {
  ISOSLAB_PART_ARRAY(uint32_t, MARKS)[point] = 0;
}

ISOSLAB_INLINE void isoslab_sum_neighbours(ISOSLAB_PART_PARAMETERS, uint64_t triangle) {
  ISOSLAB_GLOBAL const uint32_t *ids = ISOSLAB_PART_ARRAY(uint32_t, TRIANGLES) + 3 * triangle;
  for (uint32_t corner = 0; corner < 3; corner++)
    isoslab_atomic_add(ISOSLAB_PART_ARRAY(uint32_t, MARKS) + ids[corner],
                       isoslab_hash_id(ids[(corner + 1) % 3]) -
                           isoslab_hash_id(ids[(corner + 2) % 3]));
}

ISOSLAB_INLINE void isoslab_set_mark(ISOSLAB_PART_PARAMETERS, uint64_t point) {
  ISOSLAB_GLOBAL uint32_t *mark = ISOSLAB_PART_ARRAY(uint32_t, MARKS) + point;
  uint32_t seam = isoslab_seam_of(part, point);
  *mark = seam == ISOSLAB_MARK_INNER && *mark != 0 ? (uint32_t)ISOSLAB_MARK_OPEN : seam;
}

/* ---- Numbering what is kept ----
 *
 * One scan serves both kinds: the low half of a number counts points, and the high half triangles.
 */

ISOSLAB_INLINE void isoslab_count_kept(ISOSLAB_PART_PARAMETERS, uint64_t index) {
  bool has_point = index < part->point_count && isoslab_keeps_point(part, memory, index);
  bool has_triangle = index < part->triangle_count && isoslab_keeps_triangle(part, memory, index);
  ISOSLAB_PART_ARRAY(uint64_t, NUMBERS)[index] = (uint64_t)has_triangle << 32 | (uint64_t)has_point;
}

ISOSLAB_INLINE void isoslab_list_kept(ISOSLAB_PART_PARAMETERS, uint64_t index) {
  uint64_t number = ISOSLAB_PART_ARRAY(uint64_t, NUMBERS)[index];
  uint64_t step = ISOSLAB_PART_ARRAY(uint64_t, NUMBERS)[index + 1] - number;
  if (step & 1)
    ISOSLAB_PART_ARRAY(uint32_t, KEPT_POINTS)[(uint32_t)number] = (uint32_t)index;
  if (step >> 32)
    ISOSLAB_PART_ARRAY(uint32_t, KEPT_TRIANGLES)[number >> 32] = (uint32_t)index;
}

/* The id of a corner of the kept triangle number `triangle`, among the kept points. */
ISOSLAB_INLINE uint32_t isoslab_kept_corner(ISOSLAB_PART_PARAMETERS, uint64_t triangle,
                                            uint32_t corner) {
  if (part->may_have_dropped)
    triangle = ISOSLAB_PART_ARRAY(uint32_t, KEPT_TRIANGLES)[triangle];
  uint32_t id = ISOSLAB_PART_ARRAY(uint32_t, TRIANGLES)[3 * triangle + corner];
  return part->may_have_dropped ? (uint32_t)ISOSLAB_PART_ARRAY(uint64_t, NUMBERS)[id] : id;
}

/* The steps that take one element each. Each is a loop on the host and a kernel on a GPU. */
#define ISOSLAB_PART_STEPS(X) X(clear_mark) X(sum_neighbours) X(set_mark) X(count_kept) X(list_kept)

#endif

/* One part of a surface as it lies in memory, for all back ends. A GPU program whose algorithm
 * makes meshes includes this through mesh/kernels.h.
 *
 * A part ends with the points that it shares with the next, which gives them to the mesh. Those
 * that its own triangles do not use may lack their normals and gradients. */
#ifndef ISOSLAB_MESH_PART_H
#define ISOSLAB_MESH_PART_H

#include "runtime/dialect.h"

/* The arrays of a part. They share one block of host memory, or one buffer of a GPU. */
enum {
  ISOSLAB_PART_POINTS,    /* 3 floats or doubles a point */
  ISOSLAB_PART_NORMALS,   /* 3 floats a point, if the mesh has them */
  ISOSLAB_PART_GRADIENTS, /* likewise */
  ISOSLAB_PART_TRIANGLES, /* 3 uint32_t a triangle, which count from the part's first point */
  ISOSLAB_PART_ARRAYS
};

typedef struct isoslab_part_layout {
  uint64_t starts[ISOSLAB_PART_ARRAYS]; /* in bytes */
  uint32_t point_count, triangle_count;
} isoslab_part_layout;

#endif

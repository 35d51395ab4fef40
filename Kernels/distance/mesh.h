/* Triangles in the grid's frame, for the files that seed from a mesh. */
#ifndef ISOSLAB_DISTANCE_MESH_H
#define ISOSLAB_DISTANCE_MESH_H

#include "distance/job.h"

/* Sides are decided on vertices rounded to this fraction of a cell, in integers. */
#define ISOSLAB_SUBCELLS 1024

typedef struct isoslab_triangle {
  double corners[3][3], edges[3][3]; /* edge i leads from corner i to the next */
  double inverse_squares[3];         /* of the edges' lengths; 0 for none */
  double normal[3];                  /* of unit length, or zero */
  double inward[3][3];               /* across each edge, in the plane */
  bool has_normal;
} isoslab_triangle;

static inline double isoslab_dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void isoslab_cross(const double a[3], const double b[3], double product[3]) {
  for (int axis = 0; axis < 3; axis++)
    product[axis] = a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
}

static inline int64_t isoslab_corner_id(const isoslab_distance_job *job, uint64_t corner) {
  const void *ids = job->options.triangles;
  return !ids                                       ? (int64_t)corner
         : job->options.index_type == ISOSLAB_INT32 ? ISOSLAB_AT(int32_t, ids, corner)
                                                    : ISOSLAB_AT(int64_t, ids, corner);
}

/* ---- triangle.c ---- */

/* In indices. */
void isoslab_locate_corners(const isoslab_distance_job *job, uint64_t triangle,
                            double corners[3][3]);
/* In units of the least spacing. */
void isoslab_load_triangle(const isoslab_distance_job *job, uint64_t index,
                           isoslab_triangle *triangle);
double isoslab_square_distance(const isoslab_triangle *triangle, const double point[3]);
/* Runs `body` over all triangles, and lets the user cancel in between. */
isoslab_status isoslab_for_triangles(isoslab_distance_job *job,
                                     void (*body)(isoslab_distance_job *job, uint64_t triangle));

/* ---- mesh_sides.c, mesh_tree.c ---- */

/* It counts in the field, and so comes before the seeds. */
isoslab_status isoslab_find_mesh_sides(isoslab_distance_job *job);
isoslab_status isoslab_refuse_open_mesh(isoslab_fault *fault);

uint64_t isoslab_tree_size(uint64_t triangle_count);
/* Seeds every node on the grid's faces, for the sake of the triangles beyond them. */
isoslab_status isoslab_seed_border(isoslab_distance_job *job);

#endif

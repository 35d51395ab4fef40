/* Triangles in the grid's frame, for the files that seed from a mesh. */
#ifndef ISOSLAB_DISTANCE_MESH_H
#define ISOSLAB_DISTANCE_MESH_H

#include "distance/distance_job.h"

/* Sides are decided on vertices rounded to this fraction of a cell, in integers. */
#define ISOSLAB_SUBCELLS 1024

typedef struct isoslab_triangle {
  double corners[3][3], edges[3][3]; /* edge i leads from corner i to the next */
  double inverse_squares[3];         /* of the edges' lengths; 0 for none */
  double normal[3];                  /* of unit length, or zero */
  double inward[3][3];               /* across each edge, in the plane */
  bool has_normal;
} isoslab_triangle;

/* A triangle's projection along x, with the x of its corners. */
typedef struct isoslab_projected_triangle {
  double xs[3];         /* in indices */
  int64_t ys[3], zs[3]; /* in subcells */
} isoslab_projected_triangle;

/* In indices. */
typedef struct isoslab_bounds {
  double low[3], high[3];
} isoslab_bounds;

static inline isoslab_bounds isoslab_no_bounds(void) {
  return (isoslab_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void isoslab_include_point(isoslab_bounds *box, const double point[3]) {
  for (int axis = 0; axis < 3; axis++) {
    box->low[axis] = point[axis] < box->low[axis] ? point[axis] : box->low[axis];
    box->high[axis] = point[axis] > box->high[axis] ? point[axis] : box->high[axis];
  }
}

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
/* Gives the area, and a normal of that length. */
double isoslab_area_vector(double corners[3][3], double vector[3]);
/* Converts the corners from indices to units of the least spacing, and fills in the other
 * members. */
void isoslab_shape_triangle(const isoslab_distance_job *job, isoslab_triangle *triangle);
/* In units of the least spacing. */
void isoslab_load_triangle(const isoslab_distance_job *job, uint64_t index,
                           isoslab_triangle *triangle);
double isoslab_square_distance(const isoslab_triangle *triangle, const double point[3]);
/* Runs `body` over all triangles, and lets the user cancel in between. */
isoslab_status isoslab_for_triangles(isoslab_distance_job *job,
                                     void (*body)(isoslab_distance_job *job, uint64_t triangle));

/* ---- mesh_sides.c, mesh_tree.c ---- */

void isoslab_cast_projection(const isoslab_distance_job *job, uint64_t triangle,
                             isoslab_projected_triangle *projection);
/* 1 if the line along x crosses the triangle the way of its normal, -1 if against it, else 0. */
int isoslab_cross_projection(const isoslab_projected_triangle *projection, int64_t y, int64_t z,
                             double *x);
/* This uses the field for its counts, so call it before seeding. */
isoslab_status isoslab_find_mesh_sides(isoslab_distance_job *job);
isoslab_status isoslab_refuse_open_mesh(isoslab_fault *fault);

uint64_t isoslab_tree_size(uint64_t triangle_count);
isoslab_status isoslab_build_tree(isoslab_distance_job *job);
/* Visits at least the triangles within `margin` of a box, in one order, until `visit` gives true.
 * False if it never does. */
bool isoslab_search_box(const isoslab_distance_job *job, const isoslab_bounds *box, double margin,
                        bool (*visit)(void *user, uint32_t triangle), void *user);
/* Seeds every node on the grid's faces, since the nearest triangle may lie outside the grid. */
isoslab_status isoslab_seed_border(isoslab_distance_job *job);

#endif

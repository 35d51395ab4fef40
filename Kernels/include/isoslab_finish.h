/* Smooths and simplifies any triangle mesh. A contour's options do the same to its surfaces while
 * they are made. isoslab.h has the conventions.
 *
 * Both keep the components and the Euler number. A closed manifold stays one, also after its
 * positions are welded as floats. No triangle flips, and none comes to cross another. Caps stay
 * flat, and places that are not manifold stay as they are. Each point of the result is one of the
 * input's, and each triangle stands for one of the input's, so both keep their tuples. Normals are
 * made anew from the triangles.
 *
 * A contour of any grid can be finished, and its cavities filled. Pieces of a volume keep their
 * open borders as they are. With several labels or a target, or after a budget is refused, a read
 * function may be asked for its slices again. */
#ifndef ISOSLAB_FINISH_H
#define ISOSLAB_FINISH_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A mesh with more points or triangles is refused with ISOSLAB_ERROR_LIMIT. */
#define ISOSLAB_MAX_FINISHED_ELEMENTS (INT64_C(1) << 30)
#define ISOSLAB_MAX_GROUPS (1 << 24)

typedef struct isoslab_triangle_mesh {
  size_t struct_size;
  uint64_t point_count, triangle_count;
  const void *points;      /* x, y and z for each point; all finite */
  isoslab_type point_type; /* ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64; the result has the same */
  const void *triangles;   /* 3 point ids a triangle */
  isoslab_type index_type; /* ISOSLAB_INT32 or ISOSLAB_INT64 */
  const isoslab_array *point_arrays;
  size_t point_array_count;
  const isoslab_array *cell_arrays;
  size_t cell_array_count;
  /* May be NULL. Each triangle's isoslab_patch. Without them, the triangles that lie in a face of
   * the mesh's bounding box count as caps. */
  const uint8_t *patches;
  /* May be NULL. A number below ISOSLAB_MAX_GROUPS for each triangle. The lines between groups are
   * kept as those between patches are, so each group has only points that it had. */
  const uint32_t *groups;
} isoslab_triangle_mesh;

static inline isoslab_triangle_mesh isoslab_triangle_mesh_defaults(void) {
  isoslab_triangle_mesh mesh;
  memset(&mesh, 0, sizeof mesh);
  mesh.struct_size = sizeof mesh;
  mesh.point_type = ISOSLAB_FLOAT32;
  mesh.index_type = ISOSLAB_INT32;
  return mesh;
}

/* Members are as in isoslab_contour_options, with lengths in the mesh's units. */
typedef struct isoslab_finish_options {
  size_t struct_size;
  int smooth_steps;
  /* How far smoothing may move a point. 0 stands for the mean length of the mesh's edges. */
  double smooth_limit;
  double simplify;
  uint64_t target_triangles;
  /* First joins the points on open borders that have equal positions, as an STL file needs, and
   * drops the triangles that are then left with two corners. */
  int welds;
  int with_normals;
  int with_offsets;
  int wide_indices;
  int fill_cavities; /* drops the closed shells that lie inside another one */
  int with_patches;  /* the result gets its triangles' patches as one more cell array */
} isoslab_finish_options;

static inline isoslab_finish_options isoslab_finish_defaults(void) {
  isoslab_finish_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  return options;
}

/* If the options ask for no change and no patches, sets `simplify` to a thousandth of the longest
 * side of the mesh's box. */
ISOSLAB_API void isoslab_apply_default_tolerance(const isoslab_triangle_mesh *mesh,
                                                 isoslab_finish_options *options);

/* The report has error_bound and the counts before, after any welding. A point id beyond the
 * points, or a position that is not finite, fails the call with ISOSLAB_ERROR_ARGUMENT. *result is
 * NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_finish_mesh(isoslab_context *context,
                                               const isoslab_triangle_mesh *mesh,
                                               const isoslab_finish_options *options,
                                               isoslab_mesh **result);

#ifdef __cplusplus
}
#endif

#endif

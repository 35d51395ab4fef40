/* Distance fields and travel times on the nodes of an image. Part of isoslab.h.
 *
 * The result has the same bytes on every device, budget, thread count and number of ranks. A call
 * works on the first device of a list. The host budget does not cover the field: the result, a bit
 * a node for the sides, and the speeds as floats unless they are in memory as such already. */
#ifndef ISOSLAB_DISTANCE_H
#define ISOSLAB_DISTANCE_H

#include "../isoslab.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_SPACING_RATIO 1000.0
#define ISOSLAB_MAX_SPEED 1073741824.0             /* 2^30; the least above 0 is its inverse */
#define ISOSLAB_MAX_EXACT_SLICE (INT64_C(1) << 29) /* nodes in a slice, for the exact transform */
#define ISOSLAB_MAX_MESH_REACH (INT64_C(1) << 20)  /* cells from the first node to any vertex */

/* What distances are measured from, and which nodes are inside. */
typedef enum isoslab_distance_source {
  ISOSLAB_FROM_LEVEL_SET = 0, /* where the samples cross the isovalue; below it is inside */
  ISOSLAB_FROM_MASK = 1,      /* the voxel faces between zero and non-zero, which is inside */
  ISOSLAB_FROM_NODES = 2,     /* the centres of the non-zero voxels; never negative */
  ISOSLAB_FROM_POINTS = 3,    /* never negative */
  ISOSLAB_FROM_MESH = 4,      /* triangles, which must enclose a volume unless is_unsigned */
  /* Known distances or times: each sample's magnitude, unless that is 0 or infinite. The option
   * `inside` gives the sides; without it, negative samples are refused. */
  ISOSLAB_FROM_VALUES = 5
} isoslab_distance_source;

/* What this rank did, beyond isoslab_last_report(). Unlike the result, it depends on the device. */
typedef struct isoslab_distance_report {
  size_t struct_size;
  uint64_t sweep_count;      /* summed over slabs */
  uint64_t tile_visit_count; /* 0 for "reference" */
  uint64_t exchange_count;   /* rounds of messages between ranks */
  /* On a GPU, the stages are real only under isoslab_set_profiling(). */
  double seed_seconds, upload_seconds, solve_seconds, exchange_seconds, download_seconds,
      finish_seconds;
} isoslab_distance_report;

static inline isoslab_distance_report isoslab_distance_report_defaults(void) {
  isoslab_distance_report report;
  memset(&report, 0, sizeof report);
  report.struct_size = sizeof report;
  return report;
}

typedef struct isoslab_distance_options {
  size_t struct_size;
  isoslab_distance_source source;
  double isovalue;
  int is_unsigned; /* otherwise inside nodes are negative */
  int invert;      /* swaps inside and outside; for ISOSLAB_FROM_NODES, zero and non-zero */
  /* The Euclidean distance from each node to the nearest node of the other side, with no error from
   * a scheme. With is_unsigned, and from nodes, it is that to the nearest inside node, and so 0
   * inside. It takes no points, mesh, values or speed. */
  int exact;
  double maximum_distance; /* larger magnitudes become this, infinite ones too; 0 is none */
  float unreached;         /* without a maximum, the value of walls and of what they cut off */
  /* May be NULL. With speeds the result is a travel time, and 0 is a wall. The whole grid and the
   * spacing must be the volume's, and it must hold this rank's slices. */
  const isoslab_volume *speed;
  const isoslab_volume *inside; /* for ISOSLAB_FROM_VALUES: a mask on the same grid; may be NULL */

  /* The seed points or the mesh's vertices: x, y and z in space. Every rank gives all of them. A
   * seed point must lie within the grid. It starts its node, or else the nodes around it. */
  const void *points;
  uint64_t point_count;
  isoslab_type point_type;   /* ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64 */
  const double *start_times; /* may be NULL; one for each seed point, at least 0 */
  const void *triangles;     /* 3 point ids each; NULL takes the points in threes */
  uint64_t triangle_count;
  isoslab_type index_type; /* ISOSLAB_INT32 or ISOSLAB_INT64 */

  const struct isoslab_ranks *ranks; /* may be NULL */
  isoslab_distance_report *report;   /* may be NULL */

  /* `distances` is memory of the CUDA device that the context is set to by name, and is complete
   * when the call returns. The volume and the speeds must then be on that device too. The source
   * is a level set, a mask or nodes, and there are no ranks. */
  int keep_on_device;
} isoslab_distance_options;

static inline isoslab_distance_options isoslab_distance_defaults(void) {
  isoslab_distance_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.unreached = INFINITY;
  options.point_type = ISOSLAB_FLOAT32;
  options.index_type = ISOSLAB_INT32;
  return options;
}

/* Stores a float for each node at `distances`, x fastest; after a failure they mean nothing. Huge
 * pages are asked for there, since fresh memory is otherwise slow to fill.
 *
 * The volume is an image with perpendicular axes, in memory or with `read`, and without a
 * preparation; its flags and arrays are not used. An axis may have one node, and its spacing then
 * does not matter. For points and meshes the volume only describes the grid, and needs no samples.
 * A NaN sample, a negative or NaN speed and input without any seed are errors.
 *
 * With `ranks`, all return the same status and message, and `distances` holds this rank's slices
 * alone. The volume is either the whole grid, of which only a part is read, or a piece that gives
 * whole_dims. A piece spans all of x and y, and holds the rank's slices and one more on each side
 * that has one. A rank without slices must still describe the whole grid, by either means. */
ISOSLAB_API isoslab_status isoslab_distance(isoslab_context *context, const isoslab_volume *volume,
                                            const isoslab_distance_options *options,
                                            float *distances);

/* The bytes of host memory that the call needs beyond its budget, the result included. It reads no
 * sample and involves no other rank. */
ISOSLAB_API isoslab_status isoslab_distance_field_size(isoslab_context *context,
                                                       const isoslab_volume *volume,
                                                       const isoslab_distance_options *options,
                                                       uint64_t *size);

#ifdef __cplusplus
}
#endif

#endif

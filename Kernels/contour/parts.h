/* Cuts the mesh of a counted slab into parts of whole layers that fit the stages' memory. */
#ifndef ISOSLAB_CONTOUR_PARTS_H
#define ISOSLAB_CONTOUR_PARTS_H

#include "contour/contour_job.h"

/* Counts are by kind: points and triangles. */
typedef struct isoslab_part_sizes {
  uint64_t least[2];   /* what any plan must have room for */
  uint64_t densest[2]; /* the most that one layer has had */
  /* A layer did not fit. The job then only measures its other layers, and must be run again. */
  bool is_outgrown;
} isoslab_part_sizes;

/* The most that one part holds under a plan. */
void isoslab_part_room(const isoslab_part_sizes *sizes, isoslab_plan plan, uint64_t counts[2]);
/* The most that one layer of the job can have, whatever its samples are. */
void isoslab_densest_possible(const isoslab_job *job, uint64_t counts[2]);

/* Gives the builder the batch of a pass, part by part. Leaves a failure in the worker's fault. */
isoslab_status isoslab_add_in_parts(isoslab_builder *builder, const isoslab_engine *engine,
                                    isoslab_worker_state *state, const isoslab_pass *pass,
                                    const isoslab_mesh_batch *whole, isoslab_part_sizes *sizes);

#endif

/* A call of isoslab_finish_mesh(), between its own files. */
#ifndef ISOSLAB_FINISH_JOB_H
#define ISOSLAB_FINISH_JOB_H

#include "isoslab_finish.h"
#include "simplify/joins.h"

typedef struct isoslab_finish_job {
  isoslab_context *context;
  isoslab_triangle_mesh given;
  isoslab_finish_options options;
  isoslab_array *arrays; /* the point arrays, the cell arrays, and room for the patches */

  isoslab_host_mesh mesh;
  bool is_as_given; /* whether its triangles still are the given ones */
  uint8_t *patches;
  float *errors;
  float *normals; /* may be NULL */
  void *smoothed; /* may be NULL */
  double low[3], high[3];

  isoslab_block *blocks[3];
  uint64_t held_bytes;
} isoslab_finish_job;

static inline isoslab_team *isoslab_team_of(const isoslab_finish_job *job) {
  return job->context->workers->team;
}

/* ---- finish_input.c ---- */

/* Checks what can be checked without reading the mesh. */
isoslab_status isoslab_adopt_finish_job(isoslab_finish_job *job, const isoslab_triangle_mesh *mesh,
                                        const isoslab_finish_options *options);
/* Checks the rest, and fills in the triangles, locks, patches and bounds. */
isoslab_status isoslab_read_mesh(isoslab_finish_job *job);

/* ---- finish_output.c ---- */

/* Counts the points in use and the triangles that are left. Where these are not all, it lists them
 * in the mesh's scratch. */
void isoslab_list_what_is_left(const isoslab_finish_job *job, uint64_t counts[2]);
isoslab_status isoslab_give_mesh(isoslab_finish_job *job, isoslab_mesh **result);

#endif

/* A call that holds a whole segmented image. It is a series of public calls on the caller's
 * context.
 */
#ifndef ISOSLAB_PORE_PATHS_H
#define ISOSLAB_PORE_PATHS_H

#include "runtime/calls.h"
#include "runtime/system.h"

enum { VOXEL_UNCOUNTED, VOXEL_PORE, VOXEL_SOLID };
/* For the tables that find percentiles. */
#define PATHS_SCRATCH_BYTES (64 * ISOSLAB_KIB)

typedef struct pore_paths {
  isoslab_calls calls;
  isoslab_volume volume;
  isoslab_path_options options;
  isoslab_volume image; /* the prepared one, without samples */
  uint64_t slice_voxels, voxel_count;
  uint8_t *phases;
  float *field; /* with room for a slice of any type */
  uint64_t field_size;
  isoslab_team *team;
  uint64_t held_bytes; /* of the host budget */
  bool is_planned;     /* the whole call is; see isoslab_context */
  isoslab_preparation no_steps;
} pore_paths;

/* Its functions leave a failure in job->calls.fault. */
typedef struct paths_task {
  bool has_speeds; /* its distance fields take them */
  /* May be NULL. Is called before anything is read or allocated. */
  isoslab_status (*check)(pore_paths *job, void *user);
  /* May be NULL. Makes the call that follows an exact transform, on a context that only plans. The
   * task is then refused at once, with budgets that serve both. */
  isoslab_status (*plan)(isoslab_context *context, void *user);
  /* Is called with the phases found, and a tenth of the progress made. */
  isoslab_status (*measure)(pore_paths *job, void *user);
  void *user;
} paths_task;

/* ---- run.c ---- */

/* Does all of a public call. */
isoslab_status isoslab_paths_run(isoslab_context *context, const isoslab_volume *volume,
                                 const isoslab_path_options *options, const paths_task *task);
/* Begins a step that takes the progress up to `progress_to`. */
isoslab_context *isoslab_paths_next_call(pore_paths *job, double progress_to);
/* Reports the progress of a step that makes no call. */
isoslab_status isoslab_paths_poll(pore_paths *job, double fraction);

/* ---- phases.c ---- */

/* Fills job->phases. */
isoslab_status isoslab_paths_find_phases(pore_paths *job);
/* Marks the voxels of one phase, on all of the image or on its first face across one axis. */
typedef struct paths_selection {
  const pore_paths *job;
  uint8_t phase;
  int face_axis; /* -1 for none */
} paths_selection;
/* A volume of 0 and 1 that reads `selection`. */
isoslab_volume isoslab_paths_select(paths_selection *selection);
bool isoslab_paths_selects_any(const paths_selection *selection);
uint64_t isoslab_paths_count(const pore_paths *job, uint8_t phase);

/* ---- wall.c and tortuosity.c ---- */

/* Of the axes that have several voxels; 1 if none has. */
double isoslab_finest_spacing(const isoslab_volume *image);
/* Fills the field with the exact distances to the nearest solid voxel. There must be one. */
isoslab_status isoslab_paths_transform(pore_paths *job);
isoslab_status isoslab_paths_measure_wall(pore_paths *job, isoslab_paths *paths);
isoslab_status isoslab_paths_measure_tortuosity(pore_paths *job, isoslab_paths *paths);

#endif

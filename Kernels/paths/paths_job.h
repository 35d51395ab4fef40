/* One run of isoslab_measure_paths(). It is a series of public calls on the caller's context. */
#ifndef ISOSLAB_PATHS_JOB_H
#define ISOSLAB_PATHS_JOB_H

#include "runtime/context.h"
#include "runtime/system.h"

enum { VOXEL_UNCOUNTED, VOXEL_PORE, VOXEL_SOLID };
/* For the tables that find percentiles. */
#define PATHS_SCRATCH_BYTES (64 * ISOSLAB_KIB)

typedef struct paths_job {
  isoslab_context *context;
  isoslab_volume volume;
  isoslab_path_options options;
  isoslab_volume image; /* the prepared one, without samples */
  uint64_t slice_voxels, voxel_count;
  uint8_t *phases;
  float *field; /* with room for a slice of any type */
  uint64_t field_size;
  isoslab_team *team;
  isoslab_paths *paths;

  isoslab_fault fault, warning;
  isoslab_report report; /* of all calls */
  char device_names[sizeof((isoslab_context *)0)->device_names];
  isoslab_progress_fn progress;
  void *progress_user;
  double stage_start, stage_share, fraction;
} paths_job;

/* Takes over the failure, the warning and the report of a call that has just returned. */
isoslab_status isoslab_paths_note_call(paths_job *job, isoslab_status status);

/* Fills job->phases. */
isoslab_status isoslab_paths_find_phases(paths_job *job);
/* Marks the voxels of one phase, on all of the image or on its first face across one axis. */
typedef struct paths_selection {
  const paths_job *job;
  uint8_t phase;
  int face_axis; /* -1 for none */
} paths_selection;
/* A volume of 0 and 1 that reads `selection`. */
isoslab_volume isoslab_paths_select(paths_selection *selection);
bool isoslab_paths_selects_any(const paths_selection *selection);

isoslab_status isoslab_paths_measure_wall(paths_job *job);
isoslab_status isoslab_paths_measure_tortuosity(paths_job *job, int axis);

#endif

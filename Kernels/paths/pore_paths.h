/* One run of isoslab_measure_paths(). It is a series of public calls on the caller's context. */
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
  isoslab_paths *paths;
} pore_paths;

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

isoslab_status isoslab_paths_measure_wall(pore_paths *job);
isoslab_status isoslab_paths_measure_tortuosity(pore_paths *job, int axis);

#endif

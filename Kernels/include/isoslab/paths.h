/* Lengths within pore space: the distance to the pore wall, and tortuosity. Part of isoslab.h.
 *
 * The volume and its counted voxels are as in isoslab/measure.h, and lengths are in the units of
 * the spacing. Results are the same, bit for bit, on every device and budget. */
#ifndef ISOSLAB_PATHS_H
#define ISOSLAB_PATHS_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_WALL_BINS 256

typedef struct isoslab_path_options {
  size_t struct_size;
  double threshold;
  int pore;         /* an isoslab_phase, which may be ISOSLAB_PHASE_DEFAULT */
  int skip_axis[3]; /* saves the work for an axis that is known not to percolate */
} isoslab_path_options;

static inline isoslab_path_options isoslab_path_defaults(void) {
  isoslab_path_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  return options;
}

typedef struct isoslab_paths {
  /* The exact distances from the centre of each pore voxel to that of the nearest solid one. The
   * image's faces and uncounted voxels are no walls. Without both pore and solid, the figures are
   * NaN and there are no bins. A percentile is the least distance that covers its share. */
  double wall_mean, wall_percentile_10, wall_median, wall_percentile_90, wall_maximum;
  double wall_bin_width; /* a multiple of the finest spacing; bin i starts at i times this */
  size_t wall_bin_count;
  uint64_t wall_bin_voxels[ISOSLAB_WALL_BINS];

  /* The length of the shortest way through the pores from the image's first face, over the straight
   * distance: its mean and its least value over the pore voxels that it reaches on the opposite
   * face. Ways pass between voxels that share a face. NaN if none gets through. */
  double tortuosity[3], least_tortuosity[3];
} isoslab_paths;

/* Unlike other calls, this one holds the whole prepared image, at a little over 9 bytes a voxel,
 * and counts that against the host budget. If it does not fit, the call fails with
 * ISOSLAB_ERROR_BUDGET before it reads a sample, and the report's needed_host_bytes is a lower
 * bound. *paths is NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_measure_paths(isoslab_context *context,
                                                 const isoslab_volume *volume,
                                                 const isoslab_path_options *options,
                                                 isoslab_paths **paths);
/* Accepts NULL. */
ISOSLAB_API void isoslab_paths_destroy(isoslab_paths *paths);

#ifdef __cplusplus
}
#endif

#endif

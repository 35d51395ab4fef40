/* A stretch of a histogram as a smooth curve, and the peaks of that curve. */
#ifndef ISOSLAB_PROFILE_H
#define ISOSLAB_PROFILE_H

#include "measure/darkest.h"

enum { ISOSLAB_CELLS = 256 };

/* Positions count in cells, whose centres are whole numbers. The first and the last cell are
 * centred on the stretch's ends. */
typedef struct isoslab_profile {
  isoslab_bin_range bins;
  double bins_per_cell;
  double blur;  /* the standard deviation of the smoothing */
  double total; /* of the voxels */
  double voxels[ISOSLAB_CELLS], curve[ISOSLAB_CELLS];
  /* Without the voxels that are piled up on the first and the last value. */
  double inner_curve[ISOSLAB_CELLS];
} isoslab_profile;

typedef struct isoslab_peak {
  int at;
  double width; /* as a Gaussian's standard deviation, from its steeper side */
  double noise; /* that width without the smoothing; 0 for a pure level at an end */
} isoslab_peak;

/* The stretch must start and end with different filled bins. */
void isoslab_make_profile(isoslab_profile *profile, const uint64_t *counts, isoslab_bin_range bins);
/* The peaks that are populations of their own, from dark to bright. There is at least one. */
int isoslab_find_peaks(const isoslab_profile *profile, isoslab_peak peaks[ISOSLAB_CELLS]);
/* Follows the curve's logarithm away from a peak, until it has dropped at least `depth` below
 * its concave hull and then touches the hull again. Returns that cell, or -1 if there is none,
 * as with noise alone. */
int isoslab_find_shoulder(const isoslab_profile *profile, int from, int step, double depth);
/* The curve's lowest cell from `from` to `to`. */
int isoslab_find_valley(const isoslab_profile *profile, int from, int to);
/* The voxels between two positions. */
double isoslab_voxels_between(const isoslab_profile *profile, double from, double to);

#endif

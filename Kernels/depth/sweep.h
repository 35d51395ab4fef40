/* The arithmetic of a wire scan, for all back ends, in float and double.
 *
 * Yue, Schwarz and Tischler, "Accelerating the Depth Reconstruction Algorithm with CUDA/GPU", give
 * each step a work item and add atomically. Here a pixel owns its bins and takes the steps in
 * order.
 *
 * Everything is projected along the wire, onto axes u and v. Depths count bins, so that bin k
 * covers k to k + 1. Frames are the images that are used: frame 0 is the scan's image 1. */
#ifndef ISOSLAB_DEPTH_SWEEP_H
#define ISOSLAB_DEPTH_SWEEP_H

#include "runtime/dialect.h"

/* A row is cut into runs of equal length, a multiple of the lanes; the last is padded. The cut
 * depends on the row's length alone, so sums by run come out the same everywhere. */
#define ISOSLAB_DEPTH_LANES 16
#define ISOSLAB_LONGEST_RUN 256

typedef struct isoslab_sweep {
  uint32_t type, column_count, frame_count;
  uint32_t step_count; /* step f goes from frame f to frame f + 1 */
  uint32_t bin_count;
  uint32_t first_edge, last_edge; /* 0 is leading, 1 trailing */
  uint32_t is_compatible, removes_cosmic_rays;
  uint32_t run_count, run_length; /* of a row */
  uint32_t output_type;
  float rescale; /* of integer output */
} isoslab_sweep;

/* The first of the three frames whose median stands for those before a frame (side 0) or after it
 * (side 1). Near the ends, both are the end's own three. */
ISOSLAB_INLINE uint32_t isoslab_neighbour_frames(uint32_t frame, uint32_t frame_count, int side) {
  if (frame < 3)
    return 0;
  if (frame + 3 >= frame_count)
    return frame_count - 3;
  return side ? frame + 1 : frame - 3;
}

/* Each of these names stands for the one of the present REAL. */
#define sweep_area_below ISOSLAB_PASTE(isoslab_sweep_area_below, REAL)
#define sweep_clamp ISOSLAB_PASTE(isoslab_sweep_clamp, REAL)
#define sweep_deliver ISOSLAB_PASTE(isoslab_sweep_deliver, REAL)
#define sweep_deposit ISOSLAB_PASTE(isoslab_sweep_deposit, REAL)
#define sweep_depth ISOSLAB_PASTE(isoslab_sweep_depth, REAL)
#define sweep_frame ISOSLAB_PASTE(isoslab_sweep_frame, REAL)
#define sweep_half_slope ISOSLAB_PASTE(isoslab_sweep_half_slope, REAL)
#define sweep_is_finite_and_not_zero ISOSLAB_PASTE(isoslab_sweep_is_finite_and_not_zero, REAL)
#define sweep_max ISOSLAB_PASTE(isoslab_sweep_max, REAL)
#define sweep_median ISOSLAB_PASTE(isoslab_sweep_median, REAL)
#define sweep_min ISOSLAB_PASTE(isoslab_sweep_min, REAL)
#define sweep_optics ISOSLAB_PASTE(isoslab_sweep_optics, REAL)
#define sweep_pixels ISOSLAB_PASTE(isoslab_sweep_pixels, REAL)
#define sweep_sample ISOSLAB_PASTE(isoslab_sweep_sample, REAL)
#define sweep_spread ISOSLAB_PASTE(isoslab_sweep_spread, REAL)
#define sweep_store ISOSLAB_PASTE(isoslab_sweep_store, REAL)
#define sweep_sum_of_lanes ISOSLAB_PASTE(isoslab_sweep_sum_of_lanes, REAL)
#define sweep_trapezoid ISOSLAB_PASTE(isoslab_sweep_trapezoid, REAL)
#define sweep_value ISOSLAB_PASTE(isoslab_sweep_value, REAL)
#define sweep_without_spike ISOSLAB_PASTE(isoslab_sweep_without_spike, REAL)

#define REAL float
#include "depth/sweep_math.h"

#include "depth/sweep_kernels.h"
#undef REAL

#if ISOSLAB_HAS_DOUBLE
#define REAL double
#include "depth/sweep_math.h"

#include "depth/sweep_kernels.h"
#undef REAL
#endif

#endif

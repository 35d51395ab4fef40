/* Reaches the core's component filter without a contour. */
#ifndef ISOSLAB_TEST_SELECTED_H
#define ISOSLAB_TEST_SELECTED_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stores the volume with components dropped at `samples`, slab by slab as the options say. */
isoslab_status select_samples(isoslab_context *context, const isoslab_volume *volume,
                              const isoslab_measure_options *options, int only_largest,
                              uint64_t minimum_voxels, void *samples);

#ifdef __cplusplus
}
#endif

#endif

/* Prefix sums of 32-bit counts, on threads or on a GPU.
 *
 * Both replace `count` counts by their exclusive prefix sums and store the total after them. They
 * also give the total in 64 bits, which tells whether the sums have overflowed. */
#ifndef ISOSLAB_COUNTS_H
#define ISOSLAB_COUNTS_H

#include "runtime/gpu.h"

uint64_t isoslab_scan_counts(isoslab_team *team, uint32_t *counts, uint64_t count);

/* The size of `sums`, a buffer for the scan's own use. */
uint64_t isoslab_count_sums_size(uint64_t count);
/* With `total`, it waits for the result, which is 0 if the GPU has failed. */
void isoslab_gpu_scan_counts(isoslab_gpu *gpu, void *counts, uint64_t count, void *sums,
                             uint64_t *total);

#endif

/* Turns samples into a bit plane on the CPU. This is the only pass over the whole volume. */
#ifndef ISOSLAB_CLASSIFY_H
#define ISOSLAB_CLASSIFY_H

#include "runtime/system.h"

#include <stdbool.h>

/* Sets bit i of `plane` if sample i is >= the threshold (see isoslab_grid), and clears the rest of
 * the last word. Returns whether any sample is NaN. */
bool isoslab_classify(isoslab_simd simd, isoslab_type type, const void *samples, uint64_t count,
                      uint64_t threshold, uint64_t *plane);

/* The threshold that only NaN fails, for a floating-point type. */
uint64_t isoslab_number_threshold(isoslab_type type);

#endif

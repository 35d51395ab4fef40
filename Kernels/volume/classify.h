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

/* Bit i of the result is byte i of `bytes`, each of which is 0 or 1. */
static inline uint64_t isoslab_bytes_to_bits(uint64_t bytes) {
  return bytes * UINT64_C(0x0102040810204080) >> 56; /* the product gathers them in its top byte */
}

#endif

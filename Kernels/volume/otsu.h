/* Otsu, "A threshold selection method from gray-level histograms", IEEE Trans. SMC 9, 1979. */
#ifndef ISOSLAB_OTSU_H
#define ISOSLAB_OTSU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The nearest bins of the two classes that are not empty. */
typedef struct isoslab_split {
  size_t last_below, first_above;
} isoslab_split;

/* For bins of equal width. Of equally good splits it takes the lowest. False if fewer than two bins
 * are filled. */
bool isoslab_otsu_split(const uint64_t *counts, size_t bin_count, isoslab_split *split);

#endif

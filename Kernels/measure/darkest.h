/* The automatic threshold, which separates the darkest population of a histogram from the rest. */
#ifndef ISOSLAB_DARKEST_H
#define ISOSLAB_DARKEST_H

#include "volume/otsu.h"

typedef struct isoslab_bin_range {
  size_t first, last;
} isoslab_bin_range;

/* The bins that are left without the outliers at both ends. Some bin must be filled. */
isoslab_bin_range isoslab_core_bins(const uint64_t *counts, size_t bin_count);

/* For bins of equal width. False if they show one population. */
bool isoslab_darkest_split(const uint64_t *counts, size_t bin_count, isoslab_split *split);

#endif

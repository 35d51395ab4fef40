#include "volume/otsu.h"

bool isoslab_otsu_split(const uint64_t *counts, size_t bin_count, isoslab_split *split) {
  uint64_t total = 0, below = 0;
  double total_moment = 0, moment = 0, best = -1;
  for (size_t bin = 0; bin < bin_count; bin++) {
    total += counts[bin];
    total_moment += (double)bin * (double)counts[bin];
  }
  for (size_t bin = 0, previous = 0; bin < bin_count; bin++) {
    if (counts[bin] == 0)
      continue;
    if (below > 0) {
      double above = (double)(total - below);
      double gap = (total_moment - moment) / above - moment / (double)below;
      double variance = (double)below * above * gap * gap;
      if (variance > best) {
        best = variance;
        *split = (isoslab_split){previous, bin};
      }
    }
    below += counts[bin];
    moment += (double)bin * (double)counts[bin];
    previous = bin;
  }
  return best >= 0;
}

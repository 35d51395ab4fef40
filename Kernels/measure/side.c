#include "measure/side.h"

/* One voxel in this many of the smaller phase may have a third value. */
#define STRAY_RARITY 100

isoslab_status isoslab_check_default_side(const isoslab_histogram *histogram, uint64_t pores,
                                          uint64_t counted, isoslab_fault *fault) {
  uint64_t most = 0, second = 0;
  for (size_t bin = 0; bin < histogram->bin_count; bin++) {
    uint64_t count = histogram->counts[bin];
    second = count > most ? most : count > second ? count : second;
    most = count > most ? count : most;
  }
  uint64_t solid = counted - pores, strays = solid / STRAY_RARITY;
  if (most + strays < pores || most > pores || second + strays < solid)
    return ISOSLAB_OK;
  double below = 100 * (double)pores / (double)counted;
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                      "the scan has two values: %.1f%% of it is below the threshold and %.1f%% is "
                      "above. Say which side the pores are on, below or above",
                      below, 100 - below);
}

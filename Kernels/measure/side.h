/* Guards the side of the threshold that is pore when the user chose none. */
#ifndef ISOSLAB_SIDE_H
#define ISOSLAB_SIDE_H

#include "runtime/context.h"

/* Only then can the check fail, so only then does it need a histogram. */
static inline bool isoslab_is_mostly_pore(uint64_t pores, uint64_t counted) {
  return pores > counted - pores && pores < counted;
}

/* For a scan that is mostly pore. Fails if it has two values, but for a few stray voxels. */
isoslab_status isoslab_check_default_side(const isoslab_histogram *histogram, uint64_t pores,
                                          uint64_t counted, isoslab_fault *fault);

#endif

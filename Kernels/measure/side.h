/* Checks the default choice of which side of the threshold is pore. */
#ifndef ISOSLAB_SIDE_H
#define ISOSLAB_SIDE_H

#include "runtime/context.h"

/* The check below can fail only if this is true, so no histogram is needed otherwise. */
static inline bool isoslab_is_mostly_pore(uint64_t pores, uint64_t counted) {
  return pores > counted - pores && pores < counted;
}

/* Call this for a scan that is mostly pore. It fails if the scan has only two values, apart from
 * a few stray voxels. */
isoslab_status isoslab_check_default_side(const isoslab_histogram *histogram, uint64_t pores,
                                          uint64_t counted, isoslab_fault *fault);

#endif

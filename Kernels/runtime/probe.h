/* A kernel that is quick to compile, for finding out what a driver can do. */
#ifndef ISOSLAB_PROBE_H
#define ISOSLAB_PROBE_H

#include "runtime/dialect.h"

/* Some drivers silently leave a work item's loops after 65535 turns, which no tiny job would show.
 */
#define ISOSLAB_PROBE_TURNS 70000u

ISOSLAB_INLINE uint32_t isoslab_stir(uint32_t value, uint32_t turns) {
  for (uint32_t turn = 0; turn < turns; turn++)
    value = (value ^ value >> 15) * 2654435761u + turn;
  return value;
}

#if ISOSLAB_ON_GPU
ISOSLAB_KERNEL void stir(ISOSLAB_GLOBAL uint32_t *values, uint32_t turns) {
  values[isoslab_lane()] = isoslab_stir(isoslab_lane(), turns);
}
#endif

#endif

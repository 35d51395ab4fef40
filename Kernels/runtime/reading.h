/* Reads a volume that is not in memory. */
#ifndef ISOSLAB_READING_H
#define ISOSLAB_READING_H

#include "runtime/context.h"

/* Calls the volume's read function, and names the slices if it fails. */
isoslab_status isoslab_read_slices(const isoslab_volume *volume, int64_t first, int64_t count,
                                   void *samples, isoslab_fault *fault);

#endif

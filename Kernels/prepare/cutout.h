/* A box within a volume's slices, and how to copy it into a packed array. */
#ifndef ISOSLAB_CUTOUT_H
#define ISOSLAB_CUTOUT_H

#include "runtime/context.h"

typedef struct isoslab_cutout {
  const char *corner;
  bool is_on_device; /* else in host memory */
  uint64_t width, height, depth;
  size_t size;                           /* of an element */
  size_t stride, row_pitch, slice_pitch; /* in elements */
} isoslab_cutout;

/* `to` is host memory, or a buffer if the worker has a GPU. On a GPU the copy runs in order with
 * the kernels. Host memory has been read when this returns. */
void isoslab_pack_cutout(isoslab_worker *worker, const isoslab_cutout *cut, void *to,
                         uint64_t offset);

#endif

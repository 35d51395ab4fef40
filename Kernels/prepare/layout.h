/* Which steps a recipe takes, and the memory between them.
 *
 * Slices flow from the source through conversion, median and Gaussian in batches. A filter reads a
 * ring that holds a batch with its reach, so no slice is read or made twice. */
#ifndef ISOSLAB_LAYOUT_H
#define ISOSLAB_LAYOUT_H

#include "prepare/boxes.h"

/* The slicer's blocks or, on a GPU, its buffers. */
enum {
  ISOSLAB_STORE_RESULT,
  ISOSLAB_STORE_CONVERTED, /* a ring */
  ISOSLAB_STORE_MEDIANS,   /* a ring */
  /* Holds the Gaussian's first pass. With a last step it swaps roles with the result, and so keeps
   * the slices that slabs share as they were before it. */
  ISOSLAB_STORE_SPARE,
  ISOSLAB_STORE_SOURCE /* on the host, this and the next */
};

/* On a GPU, the source's buffer starts with the Gaussian's weights. */
#define ISOSLAB_SOURCE_OFFSET 1024

typedef enum isoslab_link_kind {
  ISOSLAB_LINK_COPY, /* only ever alone */
  ISOSLAB_LINK_CONVERT,
  ISOSLAB_LINK_MEDIAN,
  ISOSLAB_LINK_BLUR
} isoslab_link_kind;

/* One step of the preparation. Each link reads what the link before has written. */
typedef struct isoslab_layout_link {
  isoslab_link_kind kind;
  int64_t reach;       /* in slices of the link before */
  int store;           /* what it writes */
  int64_t ring_length; /* for all but the last */
} isoslab_layout_link;

typedef struct isoslab_layout {
  isoslab_box result, work, source;
  int64_t batch_length; /* in prepared slices */
  size_t slice_size;    /* of the result */
  size_t link_count;    /* 0 if the source's own memory is the result */
  isoslab_layout_link links[3];
  int scratch_store;
} isoslab_layout;

/* The index in the volume's own samples of a prepared sample's first. */
static inline int64_t isoslab_held_index(const isoslab_recipe *recipe, int axis, int64_t prepared) {
  return isoslab_source_index(recipe, axis, prepared) - recipe->source.start[axis];
}

isoslab_layout isoslab_layout_of(const isoslab_recipe *recipe, const isoslab_worker *worker,
                                 uint64_t slice_count);

#endif

/* Filters a label's image only in the tiles around its runs, a band of layers at a time. */
#ifndef ISOSLAB_BAND_H
#define ISOSLAB_BAND_H

#include "labels/image.h"

#define ISOSLAB_BAND_LAYERS 12
#define ISOSLAB_TILE_SIDE 16

/* Slices and tiles count within the image. */
typedef struct isoslab_band {
  const isoslab_label_image *image;
  const isoslab_region *region;
  isoslab_block *blocks[ISOSLAB_MAX_BLOCKS];
  uint64_t held_bytes;

  int64_t index, first_slice, slice_count; /* as a slab of its layers holds them */
  uint64_t tile_count;
  const uint32_t *tiles; /* x and y of each one's first sample */
  const float *values;   /* true within two samples of any that is inside */
} isoslab_band;

/* The host memory that a band of the image takes; UINT64_MAX if its tiles are too large. */
uint64_t isoslab_band_cost(const isoslab_label_image *image);
/* The region must be in the store. Close the band whatever the outcome. */
isoslab_status isoslab_band_open(isoslab_context *context, const isoslab_label_image *image,
                                 const isoslab_region *region, uint64_t held_bytes,
                                 isoslab_band *band);
void isoslab_band_close(isoslab_band *band);
/* Whether the tiles are much less work than the whole image. */
bool isoslab_band_saves_work(isoslab_band *band);
/* The worker has no GPU. Failures go to worker->fault. */
isoslab_status isoslab_band_load(isoslab_band *band, isoslab_worker *worker, int64_t index);

#endif

/* The image of one label, which is 255 on the label and 0 elsewhere, within a box around it. */
#ifndef ISOSLAB_LABEL_IMAGE_H
#define ISOSLAB_LABEL_IMAGE_H

#include "labels/run_store.h"

#define ISOSLAB_LABEL_ISOVALUE 127.5

/* Its recipe may point into it, so it must not move. */
typedef struct isoslab_label_image {
  isoslab_recipe recipe;
  const isoslab_volume *volume;
  int64_t label;
  isoslab_run_list runs;
} isoslab_label_image;

/* Whether the images have values between 0 and 255. */
bool isoslab_filters_labels(const isoslab_recipe *whole);
/* Covers all that the label's surface and normals depend on, and is made from the volume. With no
 * region it stands for the largest label that there could be. */
isoslab_status isoslab_single_out(isoslab_context *context, const isoslab_recipe *whole,
                                  const isoslab_region *region, bool has_whole_slices,
                                  isoslab_label_image *image);
/* Has it made from the region's runs in the store instead. Its source then has other indices than
 * the volume's attributes. */
void isoslab_take_from_store(isoslab_label_image *image, const isoslab_region *region);

#endif

/* A chain's end that streams a whole image to a writer: the prepared samples, their segmentation or
 * the labels of its components. isoslab_pipeline.h has the chain, and isoslab.h the conventions. */
#ifndef ISOSLAB_IMAGE_H
#define ISOSLAB_IMAGE_H

#include "isoslab_pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes an image in slabs. `image` has its type, extent and geometry. Only `write` is required. */
typedef struct isoslab_image_writer {
  size_t struct_size;
  uint64_t (*least_bytes)(void *user, const isoslab_volume *image);
  /* May be called several times, and starts afresh each time: so that a file that cannot be written
   * shows at once, and when "auto" starts again on the CPU. */
  isoslab_status (*open)(void *user, const isoslab_volume *image, uint64_t memory_bytes);
  /* Takes the next slices, packed. */
  isoslab_status (*write)(void *user, int64_t slice_count, const void *samples);
  /* Is called after the last slice, unless the chain has failed. */
  isoslab_status (*finish)(void *user);
  /* Gives the cause of a failure in the three above, or "" if there was none. */
  const char *(*error)(void *user);
  void *user;
} isoslab_image_writer;

static inline isoslab_image_writer isoslab_image_writer_defaults(void) {
  isoslab_image_writer writer;
  memset(&writer, 0, sizeof writer);
  writer.struct_size = sizeof writer;
  return writer;
}

/* Voxels that do not count (see isoslab/measure.h) belong to no phase. */
typedef enum isoslab_image_content {
  /* As isoslab_prepare() gives them. Outside the cylinder, floats are NaN and integers 0. */
  ISOSLAB_IMAGE_PREPARED = 0,
  ISOSLAB_IMAGE_SEGMENTED = 1, /* uint8: 255 in the phase, and else 0 */
  /* uint32: 0 outside the phase, and from 1 on for its components in the order of their first
   * voxels. It takes one more pass over the volume. */
  ISOSLAB_IMAGE_COMPONENTS = 2
} isoslab_image_content;

/* The type of the samples that are written, given that of the prepared ones. */
static inline isoslab_type isoslab_image_type(isoslab_image_content content, isoslab_type type) {
  return content == ISOSLAB_IMAGE_PREPARED    ? type
         : content == ISOSLAB_IMAGE_SEGMENTED ? ISOSLAB_UINT8
                                              : ISOSLAB_UINT32;
}

typedef struct isoslab_image_options {
  size_t struct_size;
  const isoslab_image_writer *writer;
  isoslab_image_content content;
  /* The rest does not apply to prepared samples. */
  double threshold; /* unless the chain has a rule to find it */
  isoslab_phase phase;
  int connectivity;                 /* 6 or 26 */
  int largest_component;            /* keep only that one */
  uint64_t smallest_component_size; /* drop those with fewer voxels */
  uint64_t *component_count;        /* may be NULL; gets the highest label of components */
} isoslab_image_options;

static inline isoslab_image_options isoslab_image_defaults(void) {
  isoslab_image_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.phase = ISOSLAB_PHASE_ABOVE;
  options.connectivity = 6;
  return options;
}

#ifdef __cplusplus
}
#endif

#endif

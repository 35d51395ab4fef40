/* Streams a volume's prepared samples, its segmentation or its labels to a writer. */
#ifndef ISOSLAB_MEASURE_IMAGE_H
#define ISOSLAB_MEASURE_IMAGE_H

#include "isoslab_image.h"

/* A whole call. The options and their writer have all of today's members. It opens the writer with
 * `writer_bytes`, which the context's budget does not include, and does not finish it. */
isoslab_status isoslab_stream_image(isoslab_context *context, const isoslab_volume *volume,
                                    const isoslab_image_options *options, uint64_t writer_bytes);

#endif

/* Magnitudes and checksums of arrays in host memory. Part of isoslab.h.
 *
 * These run on the context's threads, and leave its error, warning and report as they are. */
#ifndef ISOSLAB_PUBLIC_SUMMARIES_H
#define ISOSLAB_PUBLIC_SUMMARIES_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Stores the Euclidean length of each tuple in `magnitudes`: as float for ISOSLAB_FLOAT32, and as
 * double for any other type. Returns 0, and stores nothing, if an argument is not valid. */
ISOSLAB_API int isoslab_find_magnitudes(isoslab_context *context, const void *values,
                                        isoslab_type type, uint64_t tuple_count,
                                        int component_count, void *magnitudes);

/* Tells whether an array has been edited, and so needs a new handle. It does not depend on the
 * number of threads, but may differ between releases. */
ISOSLAB_API uint64_t isoslab_checksum(isoslab_context *context, const void *data, uint64_t size);

#ifdef __cplusplus
}
#endif

#endif

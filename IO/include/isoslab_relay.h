/* Lets the ranks that share a chain's contour write one file. Rank 0 writes its own pieces as they
 * come. The others keep theirs, beyond their memory in an unnamed file beside the output, and hand
 * them over in turn at the end. The file has the bytes that one process would give it. */
#ifndef ISOSLAB_RELAY_H
#define ISOSLAB_RELAY_H

#include "isoslab_sink.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isoslab_relay isoslab_relay;

/* Takes over a writer that isoslab_sink_writer() has filled in, and replaces it by the one for the
 * chain. The path and the ranks must last until that has run. NULL if out of memory. */
ISOSLAB_API isoslab_relay *isoslab_relay_create(isoslab_writer *writer, const char *path,
                                                const isoslab_ranks *ranks, int thread_count);
/* Accepts NULL. */
ISOSLAB_API void isoslab_relay_destroy(isoslab_relay *relay);

#ifdef __cplusplus
}
#endif

#endif

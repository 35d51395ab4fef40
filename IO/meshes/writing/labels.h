/* The labels of a mesh file's surfaces, and the narrowest type that holds them all. */
#ifndef ISOSLAB_IO_LABELS_H
#define ISOSLAB_IO_LABELS_H

#include "isoslab_sink.h"

#include <stdbool.h>

typedef struct label_list {
  /* NULL for a mesh without labels. A narrower type uses the first bytes of each. */
  int64_t *values;
  isoslab_type type; /* int32, uint32, int64 or uint64 */
  bool fit_16_bits;  /* unsigned */
  bool fit_doubles;
} label_list;

/* Copies them. False if out of memory; the caller frees `values`. */
bool labels_adopt(label_list *labels, const isoslab_sink_options *options);
/* Writes a label in decimal, within a sign and DECIMAL_ROOM, and returns the end. */
char *labels_print(const label_list *labels, size_t surface, char *out);

#endif

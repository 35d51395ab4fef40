/* What the writers of a resolved scan share. */
#ifndef ISOSLAB_IO_RESULT_H
#define ISOSLAB_IO_RESULT_H

#include "wire/wire.h"

#include <stdio.h>

typedef struct wire_result {
  const isoslab_wire_source *source;
  const char *output;
  bool is_stack;
  isoslab_depth_options options; /* with a profile */
  int64_t depth_count;
  /* Once it is known: */
  const isoslab_depth_summary *summary;
  uint64_t host_budget;
  double seconds;
} wire_result;

/* ---- template_file.c ---- */

/* An HDF5 file whose images are still a hole. Every output file starts as a copy of it, and the
 * rest is written at these offsets, by all threads and without the library. */
typedef struct wire_template {
  isoslab_file handle; /* of a file that has no name; the caller closes it */
  uint64_t size, images_offset, images_size;
  uint64_t depth_offset, profile_offset, threshold_offset, rescale_offset; /* 0 for what it lacks */
} wire_template;

isoslab_status wire_make_template(const wire_result *result, wire_template *template_file,
                                  isoslab_fault *fault);

/* ---- summary.c ---- */

void wire_print_summary(FILE *stream, const wire_result *result);

#endif

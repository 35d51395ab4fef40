/* What the field formats share. Each puts every sample at an offset that the grid alone decides.
 * Failures go to the output, and turn the later steps into no-ops. */
#ifndef ISOSLAB_FIELD_FIELD_H
#define ISOSLAB_FIELD_FIELD_H

#include "../sink/output.h"
#include "isoslab_field_sink.h"

#include <stdbool.h>

/* Samples that are converted at a time; a multiple of 3 for base64. */
enum { FIELD_BATCH = 3 << 13 };

typedef struct field_part {
  isoslab_output *output;
  const isoslab_field_file *field;
  uint64_t first, count, total; /* samples */
  const float *samples;
  float following;
  uint64_t offset; /* of the next byte of the head */
  size_t head_size;
  char head[4096]; /* the bytes before `offset` that are not yet written */
} field_part;

/* Every part goes through the head to learn its size, but only the first one writes it. */
void head_put(field_part *part, const void *data, size_t size);
void head_print(field_part *part, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Text that reads back as the same bits. */
void head_print_numbers(field_part *part, const double *numbers, int count, char separator);

/* Where the first sample lies. */
void field_corner(const isoslab_volume *grid, double corner[3]);

void write_nrrd(field_part *part);
void write_netcdf(field_part *part);
void write_vti(field_part *part);

#endif

/* What the field formats share. Each puts every sample at an offset that the grid alone decides.
 * Failures go to the output, and turn the later steps into no-ops. */
#ifndef ISOSLAB_IO_FIELD_H
#define ISOSLAB_IO_FIELD_H

#include "common/output.h"
#include "common/text.h"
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
  uint64_t offset; /* of the next byte of the header */
  size_t header_size;
  char header[4096]; /* the bytes before `offset` that are not yet written */
} field_part;

/* Every part goes through the header to learn its size, but only the first one writes it. */
void header_put(field_part *part, const void *data, size_t size);
#define header_print(part, ...) TEXT_PRINT(header_put, part, __VA_ARGS__)
/* Text that reads back as the same bits. */
void header_print_numbers(field_part *part, const double *numbers, int count, char separator);

/* Where the first sample lies. */
void field_corner(const isoslab_volume *grid, double corner[3]);

void write_nrrd(field_part *part);
void write_netcdf(field_part *part);
void write_vti(field_part *part);

#endif

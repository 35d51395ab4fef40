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

/* One of several arrays in a VTI file. */
typedef struct vti_array {
  const char *name;
  int component_count;
  bool is_first, is_last;
  const char *scalars, *vectors; /* the file's active arrays; either may be NULL */
} vti_array;

typedef struct field_part {
  isoslab_output *output;
  const isoslab_field_file *field;
  const vti_array *array; /* may be NULL; `offset` then starts where the array before it ends */
  isoslab_type type;
  uint64_t first, count, total; /* bytes of samples */
  const void *samples;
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

/* Writes what is left of the header, and then the part's samples as they are, straight after it. */
void field_write_samples(field_part *part);
/* Runs a format's function on the part. */
void field_write_part(field_part *part, void (*write)(field_part *part));

/* NULL, or what is wrong with the name or the grid. */
const char *field_find_problem(const isoslab_field_file *field);
/* Where the first sample lies. */
void field_corner(const isoslab_volume *grid, double corner[3]);
/* The same grid with indices from 0 and spacings above 0, as most formats need it. */
isoslab_volume field_plain_grid(const isoslab_volume *grid);
bool field_is_upright(const isoslab_volume *grid);

void write_nrrd(field_part *part);
void write_netcdf(field_part *part);
void write_vti(field_part *part);
void write_tiff(field_part *part);
void write_nifti(field_part *part);
/* Only a header, for samples in a file of their own. */
void write_nrrd_header_for(field_part *part, const char *data_name);

/* Each gives NULL, or why the format cannot hold the field. */
const char *tiff_find_problem(const isoslab_field_file *field);
const char *nifti_find_problem(const isoslab_field_file *field);

/* Starts a detached NRRD header, so that a later run knows that it may replace it. */
#define OWN_HEADER_START "NRRD0004\n# Written by Isoslab\n"

enum { NIFTI_HEADER_ROOM = 544 };
/* Returns the header's size. */
size_t nifti_make_header(const isoslab_field_file *field, uint8_t header[NIFTI_HEADER_ROOM]);

/* A part of a VTI file that starts and ends where this holds needs no `following` bytes. */
bool vti_starts_group(uint64_t offset);
/* Of the whole array that the part belongs to. */
uint64_t vti_end_of_array(field_part part);

#endif

/* The elements of a DICOM file that bear on its image. All others are skipped unread. */
#ifndef ISOSLAB_IO_DICOM_HEADER_H
#define ISOSLAB_IO_DICOM_HEADER_H

#include "volumes/dicom/dicom_file.h"
#include "volumes/dicom/dicom_input.h"

#define DICOM_MOST_FRAMES (1 << 20)

typedef struct dicom_header {
  dicom_input input;
  dicom_file *file;
  double numbers[DICOM_NUMBER_COUNT]; /* for all frames */
  dicom_coding coding;
  uint64_t stream_start;
  bool is_foreign_syntax, is_foreign_colour, is_mosaic, has_table, has_several_indices;
  /* Of an enhanced image, with the numbers that a frame has for itself. From malloc(). */
  dicom_frame *own;
  size_t own_count;
  double *offsets; /* of a dose grid's frames; from malloc() */
  size_t offset_count;
  dicom_element pixels; /* its tag is 0 if the file has none */
} dicom_header;

#define DICOM_FLOAT_PIXELS 0x7fe00008u
#define DICOM_DOUBLE_PIXELS 0x7fe00009u
#define DICOM_INTEGER_PIXELS 0x7fe00010u

/* Stops before the pixels' value. Needs the input's cursor and fault, and `file`. */
isoslab_status dicom_read_header(dicom_header *header);

#endif

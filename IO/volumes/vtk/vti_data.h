/* The bytes of one array in a .vti file, at any offset and however they are encoded. */
#ifndef ISOSLAB_IO_VTI_DATA_H
#define ISOSLAB_IO_VTI_DATA_H

#include "volumes/stream.h"
#include "volumes/vtk/vti_xml.h"

typedef struct vti_data {
  const char *path; /* borrowed */
  isoslab_type type;
  uint64_t size; /* decoded */
  vti_storage storage;
  /* vti_index_data() sets the rest, and moves the storage's offset past a header of its own. */
  uint64_t skipped; /* the bytes of a header that is encoded with the samples */
  uint64_t block_size, block_count, largest_block;
  uint64_t *block_starts; /* from malloc(), with one more for the end */
} vti_data;

/* Sets the size from the header of data that is not text. */
isoslab_status vti_find_size(vti_data *data, const input_file *file, isoslab_fault *fault);
/* Reads the data's header, and checks its size and that the file holds it. */
isoslab_status vti_index_data(vti_data *data, isoslab_fault *fault);

/* What one thread needs to read. Start from zeros. */
typedef struct vti_cursor {
  const vti_data *data;
  input_file file;
  sample_stream *text;
  uint8_t *block; /* the one decoded last, then room for a packed one */
  uint64_t block_number;
} vti_cursor;

/* Turns to the data, unless it is there already. */
isoslab_status vti_cursor_turn(vti_cursor *cursor, const vti_data *data, isoslab_fault *fault);
void vti_cursor_close(vti_cursor *cursor);
/* A fetch function for packed_samples, whose user is a cursor. */
isoslab_status vti_cursor_fetch(void *user, uint64_t offset, size_t size, void *bytes,
                                isoslab_fault *fault);
/* The most memory that a cursor takes. */
uint64_t vti_cursor_bytes(const vti_data *data);

#endif

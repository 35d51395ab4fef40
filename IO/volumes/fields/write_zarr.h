/* The contents of an OME-Zarr 0.4 image with one level, which is the Zarr 2 array "0". */
#ifndef ISOSLAB_IO_WRITE_ZARR_H
#define ISOSLAB_IO_WRITE_ZARR_H

#include "isoslab_field_sink.h"

/* Starts the group's attributes, so that a later run knows that it may replace the store. */
#define OWN_ATTRIBUTES_START "{\n  \"isoslab\": {"

/* A chunk is a tile of one slice, so that no chunk needs two slabs or two ranks. */
typedef struct zarr_tiling {
  int64_t lengths[2], counts[2]; /* along x and y */
  size_t size;
} zarr_tiling;

zarr_tiling zarr_tile(const isoslab_volume *image);

void zarr_print_group(FILE *stream, const isoslab_field_file *field);
void zarr_print_attributes(FILE *stream, const isoslab_field_file *field);
void zarr_print_array(FILE *stream, const isoslab_field_file *field);

/* The room that a packed chunk may take, and what the codec takes besides. */
size_t zarr_packed_room(size_t size);
#define ZARR_CODEC_BYTES (UINT64_C(3) << 20)
/* Returns the packed size, which is 0 after a failure. */
size_t zarr_pack(const uint8_t *chunk, size_t size, size_t sample_size, uint8_t *packed);

#endif

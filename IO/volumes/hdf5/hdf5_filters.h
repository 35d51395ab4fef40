/* The compression filters that beamlines use, which HDF5 itself has only as plugins. */
#ifndef ISOSLAB_IO_HDF5_FILTERS_H
#define ISOSLAB_IO_HDF5_FILTERS_H

#include "volumes/block_codecs.h"

#include <hdf5.h>

typedef struct hdf5_filter {
  H5Z_filter_t id;
  unsigned values[8]; /* its parameters, and then zeros */
  char name[64];
} hdf5_filter;

/* One of the filters in a dataset's creation properties. */
hdf5_filter hdf5_filter_at(hid_t properties, int index);
/* The codec behind a filter; NULL if Isoslab does not know the filter. */
const block_codec *hdf5_filter_codec(const hdf5_filter *filter);
/* False unless the chunk decodes to exactly `size` bytes. It needs no lock. */
bool hdf5_filter_decode(const hdf5_filter *filter, const uint8_t *packed, size_t packed_size,
                        uint8_t *bytes, size_t size);
/* Gives the library a decoder for each of these filters that it has no plugin for. Call it inside
 * hdf5_enter(). */
void hdf5_register_filters(void);

#endif

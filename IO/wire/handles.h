/* What the parts of a wire scan that call HDF5 share. */
#ifndef ISOSLAB_IO_HANDLES_H
#define ISOSLAB_IO_HANDLES_H

#include "volumes/hdf5/hdf5_dataset.h"
#include "wire/wire.h"

/* ---- images.c ---- */

typedef struct wire_storage {
  bool is_filtered, is_unwritten;
  char path[ISOSLAB_PATH_SIZE]; /* of the file that has the images, which a link may lead to */
} wire_storage;

/* Sets source->image_offsets if the images can be read without the library. */
isoslab_status wire_find_images(isoslab_wire_source *source, hid_t images, wire_storage *storage);
/* Call this after wire_find_images(), and outside hdf5_enter(). */
isoslab_status wire_open_images(isoslab_wire_source *source, const wire_storage *storage);

#endif

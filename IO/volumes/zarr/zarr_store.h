/* Zarr stores in folders, versions 2 and 3, and the OME-Zarr images in them. */
#ifndef ISOSLAB_IO_ZARR_STORE_H
#define ISOSLAB_IO_ZARR_STORE_H

#include "volumes/source.h"

/* Whether the path is a group or an array, a file with the metadata of one, or a folder that is
 * named like a store. */
bool zarr_is_store(const char *path);
/* Opens files.items[0], which is such a path, and replaces it by the files behind the volume. */
isoslab_status zarr_open(isoslab_source *source);

#endif

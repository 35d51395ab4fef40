/* The pixel size in a TIFF's resolution tags. */
#ifndef ISOSLAB_IO_TIFF_RESOLUTION_H
#define ISOSLAB_IO_TIFF_RESOLUTION_H

#include "volumes/tiff/tiff_page.h"
#include "volumes/voxel_size.h"

/* As stored, since libtiff drops the values that tifffile adds; 0 without the tag. */
uint64_t tiff_resolution_unit(const tiff_file *file);
/* For a description that says which unit the tags count pixels in. */
voxel_size tiff_resolution_in(const tiff_file *file, const char *unit);
/* By the tags' own unit. Empty where they are meant for printing. */
voxel_size tiff_resolution(const tiff_file *file);

#endif

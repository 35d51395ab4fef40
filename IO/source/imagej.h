/* The "key=value" lines that ImageJ keeps in a TIFF's description. */
#ifndef ISOSLAB_SOURCE_IMAGEJ_H
#define ISOSLAB_SOURCE_IMAGEJ_H

#include "source.h"

bool imagej_wrote(const char *description);
/* The number of pictures that it announces; at least 1. */
int64_t imagej_image_count(const char *description);
/* Sets the source's shape and times, given `lengths` with every picture counted along z. */
isoslab_status imagej_set_shape(isoslab_source *source, const char *description, isoslab_type type,
                                int64_t lengths[4]);
/* Sets spacing, origin and unit. `resolution` is the TIFF's pixels a unit, or 0. */
void imagej_calibrate(isoslab_source *source, const char *description, const double resolution[2]);

#endif

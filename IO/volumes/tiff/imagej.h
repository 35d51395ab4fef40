/* The "key=value" lines that ImageJ keeps in a TIFF's description. */
#ifndef ISOSLAB_IO_IMAGEJ_H
#define ISOSLAB_IO_IMAGEJ_H

#include "volumes/tiff/tiff_axes.h"
#include "volumes/tiff/tiff_page.h"

bool imagej_wrote(const char *description);
tiff_style imagej_style(const char *description);
/* These two need the file on its first page. */
isoslab_status imagej_read_axes(const tiff_file *file, const tiff_page *first, tiff_axes *axes);
/* Sets spacing, origin and unit. */
void imagej_calibrate(isoslab_source *source, const tiff_file *file);

#endif

/* The JSON in which tifffile describes the array that it saved. */
#ifndef ISOSLAB_IO_TIFF_SHAPED_H
#define ISOSLAB_IO_TIFF_SHAPED_H

#include "volumes/tiff/tiff_axes.h"
#include "volumes/tiff/tiff_page.h"

bool shaped_wrote(const char *description);
/* These two need the file on its first page. `source` takes the notes and the axes' directions; it
 * is NULL for a file that is only inspected. */
isoslab_status shaped_read_axes(isoslab_source *source, const tiff_file *file,
                                const tiff_page *first, tiff_axes *axes);
void shaped_calibrate(isoslab_source *source, const tiff_file *file);

#endif

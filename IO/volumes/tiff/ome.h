/* OME-TIFF, in one file or a set of them. Each function needs the file on its first page. */
#ifndef ISOSLAB_IO_OME_H
#define ISOSLAB_IO_OME_H

#include "volumes/tiff/tiff_page.h"

/* Whether its description names other files. */
isoslab_status ome_is_in_set(const tiff_file *file, bool *is_in_set);
/* For a file that is one slice. */
isoslab_status ome_calibrate(isoslab_source *source, const tiff_file *file);
/* `file` is the source's only one. The set's files that the volume does not need count as skipped.
 */
isoslab_status ome_open(isoslab_source *source, tiff_file *file);

#endif

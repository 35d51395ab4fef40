/* Finds the files of a volume from what the user named, and opens them. */
#ifndef ISOSLAB_IO_LOCATE_H
#define ISOSLAB_IO_LOCATE_H

#include "volumes/source.h"

/* `paths` holds one file, folder or glob. */
isoslab_status locate_path(isoslab_source *source, const text_list *paths);
/* `paths` holds the slices of a stack, and perhaps strays. */
isoslab_status locate_slices(isoslab_source *source, const text_list *paths);

#endif

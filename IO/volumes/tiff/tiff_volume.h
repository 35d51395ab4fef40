/* A volume whose planes are in the pages of one TIFF or several. */
#ifndef ISOSLAB_IO_TIFF_VOLUME_H
#define ISOSLAB_IO_TIFF_VOLUME_H

#include "volumes/tiff/tiff_axes.h"
#include "volumes/tiff/tiff_page.h"

/* Installs the source's reader, with no pages. */
isoslab_status tiff_volume_start(isoslab_source *source, const tiff_axes *axes, tiff_style style);
/* Adds the current page of `file`, which is source->files.items[file_index]. `page_index` is its
 * place in that file, for messages. */
isoslab_status tiff_volume_add_page(isoslab_source *source, tiff_file *file, size_t file_index,
                                    int64_t page_index);
/* Has the volume's only page followed in its file by as many others as make `plane_count`. */
isoslab_status tiff_volume_make_run(isoslab_source *source, const input_file *input,
                                    int64_t plane_count);
int64_t tiff_volume_plane_count(const isoslab_source *source);
/* Sets the shape and the times from settled axes that count the volume's planes. */
isoslab_status tiff_volume_finish(isoslab_source *source, const tiff_axes *axes,
                                  const char *format);

#endif

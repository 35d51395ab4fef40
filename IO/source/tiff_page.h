/* One page of a TIFF, through libtiff. */
#ifndef ISOSLAB_SOURCE_TIFF_PAGE_H
#define ISOSLAB_SOURCE_TIFF_PAGE_H

#include "picture.h"

#include <tiffio.h>

/* libtiff holds its address, so it must stay in place while open. */
typedef struct tiff_file {
  input_file *input;
  TIFF *tiff;
  uint64_t position;
  uint8_t header[16]; /* what libtiff sees in place of the first header_size bytes */
  size_t header_size;
  char complaint[256]; /* libtiff's first error since this was last emptied */
  source_failure *failure;
} tiff_file;

/* Pixels come in blocks, which are strips or tiles. */
typedef struct tiff_page {
  picture_info picture; /* with separate planes, `pixels` describes one plane */
  bool is_tiled, is_compressed, flip_x, flip_y;
  int64_t block_width, block_height;
  size_t block_size;
  int plane_count;        /* to decode: 3 for RGB in separate planes, else 1 */
  uint64_t packed_offset; /* where its samples lie with no gaps and no encoding; else 0 */
} tiff_page;

/* Opens on the page whose directory is at that offset, or the first for 0. `input` stays the
 * caller's. */
isoslab_status tiff_open(tiff_file *file, input_file *input, uint64_t directory,
                         source_failure *failure);
void tiff_close(tiff_file *file);
/* Reports libtiff's complaint. */
#define FAIL_TIFF(file)                                                                            \
  FAIL_FILE((file)->failure, (file)->input->path, "damaged or truncated TIFF: %s",                 \
            (file)->complaint[0] ? (file)->complaint : "it cannot be decoded")

/* These three work on the current page. */
isoslab_status tiff_describe_page(tiff_file *file, tiff_page *page);
isoslab_status tiff_decode_page(tiff_file *file, const picture_info *expected,
                                const source_region *slice);
/* Moves on to the next page, past thumbnails and masks of a picture like `first`. */
isoslab_status tiff_next_page(tiff_file *file, const picture_info *first, bool *found);

#endif

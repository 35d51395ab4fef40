/* One page of a TIFF, through libtiff. */
#ifndef ISOSLAB_IO_TIFF_PAGE_H
#define ISOSLAB_IO_TIFF_PAGE_H

#include "volumes/picture.h"

#include <tiffio.h>

/* What a first page's description says of the samples of all pages. */
typedef struct tiff_style {
  bool ignores_palette; /* it is only a display table */
  bool is_offset;       /* unsigned 16-bit values are signed ones plus 32768 */
} tiff_style;

/* libtiff holds its address, so it must stay in place while open. */
typedef struct tiff_file {
  input_file *input;
  TIFF *tiff;
  tiff_style style;
  uint64_t position;
  uint8_t header[16]; /* what libtiff sees in place of the first header_size bytes */
  size_t header_size;
  char complaint[256]; /* libtiff's first error since this was last emptied */
  isoslab_fault *fault;
} tiff_file;

/* A page has `depth` layers, most often one. Their pixels come in blocks, which are strips or
 * tiles.
 */
typedef struct tiff_page {
  picture_info picture; /* with separate planes, `pixels` describes one plane */
  bool is_tiled, is_compressed, flip_x, flip_y;
  bool is_separate; /* each of several samples a pixel has a plane of its own */
  bool is_offset;
  int sample_count;
  int64_t depth;
  int64_t block_width, block_height, block_depth;
  size_t block_size; /* of one layer */
  int plane_count;   /* to decode: 3 for RGB in separate planes, else 1 */
  /* Where its pixels lie with no gaps and no encoding, else 0; and their size. */
  uint64_t run_offset, run_size;
  bool is_packed; /* and they already are samples */
} tiff_page;

#define TIFF_ALL (-1)
typedef struct tiff_part {
  int channel;   /* or TIFF_ALL */
  int64_t layer; /* or TIFF_ALL */
} tiff_part;
#define TIFF_WHOLE_PAGE ((tiff_part){TIFF_ALL, TIFF_ALL})

/* Opens on the page whose directory is at that offset, or the first for 0. `input` stays the
 * caller's. */
isoslab_status tiff_open(tiff_file *file, input_file *input, uint64_t directory,
                         isoslab_fault *fault);
void tiff_close(tiff_file *file);
/* Reports libtiff's complaint. */
#define FAIL_TIFF(file)                                                                            \
  FAIL_FILE((file)->fault, (file)->input->path, "damaged or truncated TIFF: %s",                   \
            (file)->complaint[0] ? (file)->complaint : "it cannot be decoded")

/* A tag's values in the file, for those that libtiff drops or cuts short. */
typedef struct tiff_array {
  uint64_t offset, count; /* a count of 0 if the page lacks it */
  size_t item_size;
} tiff_array;

/* The rest work on the current page. */
tiff_array tiff_find_array(const tiff_file *file, int tag);
/* 0 if there is no such item. */
uint64_t tiff_array_item(const tiff_file *file, tiff_array array, uint64_t index);
/* Never NULL. Valid until libtiff leaves the page. */
const char *tiff_text(const tiff_file *file, uint32_t tag);

isoslab_status tiff_describe_page(tiff_file *file, tiff_part part, tiff_page *page);
/* The number among all of a page's strips of the first one of a layer. */
uint64_t tiff_first_strip(const tiff_page *page, int plane, int64_t layer);
isoslab_status tiff_decode_page(tiff_file *file, tiff_part part, const picture_info *expected,
                                const source_region *slice);
/* Turns the stored values of a region into signed ones. */
void tiff_remove_offset(const source_region *region);
/* Moves on to the next page, past thumbnails and masks of a picture like `first`. */
isoslab_status tiff_next_page(tiff_file *file, const picture_info *first, bool *found);

#endif

/* What BMP, JPEG, PNG and TIFF have in common: pixels that become one sample each. */
#ifndef ISOSLAB_IO_PICTURE_H
#define ISOSLAB_IO_PICTURE_H

#include "volumes/source.h"

/* Pixels of less than a byte, or of an odd size, are packed from the high bit down. */
typedef struct pixel_layout {
  int bits; /* of one channel */
  int channel_count;
  bool is_rgb;
  int rgb_channels[3]; /* where the colours are; without is_rgb, all are where the sample is */
  bool is_mapped;      /* values pass through `map` */
  uint8_t map[256];
} pixel_layout;

typedef struct picture_info {
  const char *format;
  int64_t width, height;
  isoslab_type type;
  pixel_layout pixels;
  int colour_count; /* channels other than alpha */
  bool has_channel; /* one of them was chosen */
  int channel;
  bool has_pages; /* further slices are in this file */
  bool is_in_set; /* further slices are in files that it names */
  bool ignores_palette;
  bool has_labels, white_is_zero, has_alpha;
  bool rows_are_independent; /* some rows can be read without decoding the others */
  uint64_t working_bytes;
} picture_info;

typedef struct picture_codec {
  /* Checks all that can be checked without decoding, truncation included. */
  isoslab_status (*inspect)(input_file *file, picture_info *picture, isoslab_fault *fault);
  /* Fills a region of one slice. Fails unless the file is still like `expected`. */
  isoslab_status (*decode)(input_file *file, const picture_info *expected,
                           const source_region *slice, isoslab_fault *fault);
  /* Takes the spacing and unit of a stack from one slice. NULL if the format has none. */
  isoslab_status (*calibrate)(input_file *file, isoslab_source *source);
} picture_codec;

extern const picture_codec bmp_codec, jpeg_codec, png_codec, tiff_codec;

/* Grey levels of fewer than 8 bits are spread over 0 to 255. */
void picture_set_grey(picture_info *picture, int bits, int channel_count);
void picture_set_rgb(picture_info *picture, int bits, int channel_count);
/* `colours` has 3 bytes an entry. A grey palette maps to its greys; any other keeps its indices. */
void picture_set_palette(picture_info *picture, int bits, const uint8_t *colours, int count);

/* Makes one channel the sample. */
void picture_take_channel(picture_info *picture, int channel);
/* Takes the channel that the source's options choose. RGB needs no choice, as it may be grey. */
isoslab_status picture_choose_channel(isoslab_source *source, const char *path,
                                      picture_info *picture);

/* Whether stored pixels already are samples. */
bool picture_is_plain(const picture_info *picture);
size_t picture_packed_size(const picture_info *picture, int64_t pixel_count);
/* Gives the samples of `count` pixels: `packed` itself, or `scratch` filled with them. NULL if a
 * pixel is not grey. */
const uint8_t *picture_samples(const picture_info *picture, const uint8_t *packed, int64_t count,
                               uint8_t *scratch);
#define FAIL_COLOUR(fault, path)                                                                   \
  FAIL_FILE(fault, path,                                                                           \
            "it is true colour; choose the channel to read, one of: 0 (red), 1 (green), 2 "        \
            "(blue); or convert it to grey or to a palette of labels")
/* Converts row y and keeps what the slice wants of it. `scratch` has room for a row of samples. */
isoslab_status picture_put_row(const picture_info *picture, const source_region *slice, int64_t y,
                               const uint8_t *packed, uint8_t *scratch, const char *path,
                               isoslab_fault *fault);

/* Fails unless both can be slices of one volume. `name` and `expected_name` are for the message. */
isoslab_status picture_check_match(const char *path, const char *name, const picture_info *picture,
                                   const char *expected_name, const picture_info *expected,
                                   isoslab_fault *fault);
/* For decode(): checks that the file still matches what was found on opening, and chooses the
 * same channel. */
isoslab_status picture_follow(const char *path, picture_info *picture, const picture_info *expected,
                              isoslab_fault *fault);
/* Gives the source its format and notes. For RGB it decodes the middle slice, so that true colour
 * is refused on opening; the source must be ready to read. */
isoslab_status picture_finish_open(isoslab_source *source, const picture_info *picture);

#endif

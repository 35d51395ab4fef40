/* A grey frame in one of the kinds of JPEG, and the decoders for them.
 *
 * These call the libraries that GDCM is built on. Its own classes around them print what goes
 * wrong, keep damaged pixels, and copy each frame several times. */
#ifndef ISOSLAB_IO_CODED_PICTURE_H
#define ISOSLAB_IO_CODED_PICTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct coded_picture {
  const uint8_t *bytes;
  size_t size;
  unsigned width, height, precision;
  unsigned sample_size;         /* 1, 2 or 4: the least that holds the precision */
  bool is_signed, is_predicted; /* the second is lossless JPEG */
} coded_picture;

/* Each fails if the bytes are damaged, or are not of the picture's size and precision. */
bool decode_jpeg8(const coded_picture *picture, void *samples);
bool decode_jpeg12(const coded_picture *picture, void *samples);
bool decode_jpeg16(const coded_picture *picture, void *samples);
bool decode_jpeg_ls(const coded_picture *picture, void *samples);
bool decode_jpeg_2000(const coded_picture *picture, void *samples);

#endif

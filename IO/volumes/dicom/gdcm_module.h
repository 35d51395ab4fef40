/* The module that links GDCM. */
#ifndef ISOSLAB_IO_GDCM_MODULE_H
#define ISOSLAB_IO_GDCM_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum gdcm_codec { GDCM_JPEG, GDCM_JPEG_LS, GDCM_JPEG_2000 } gdcm_codec;

/* A grey picture. Its header must agree with the other members, as GDCM asserts that. */
typedef struct gdcm_picture {
  gdcm_codec codec;
  const uint8_t *bytes;
  size_t size;
  unsigned width, height, precision;
  unsigned sample_size;         /* 1, 2 or 4: the least that holds the precision */
  bool is_signed, is_predicted; /* the second is lossless JPEG */
} gdcm_picture;

#ifdef __cplusplus
extern "C" {
#endif

/* The one function that the module exports. */
__attribute__((visibility("default"))) bool isoslab_gdcm_decode(const gdcm_picture *picture,
                                                                uint8_t *samples);

bool gdcm_decode_jpeg8(const gdcm_picture *picture, void *samples);
bool gdcm_decode_jpeg12(const gdcm_picture *picture, void *samples);
bool gdcm_decode_jpeg16(const gdcm_picture *picture, void *samples);

#ifdef __cplusplus
}
#endif

#endif

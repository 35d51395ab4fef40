/* JPEG-LS through CharLS. */
#include "coded_picture.h"

#include <charls/charls.h>

bool decode_jpeg_ls(const coded_picture *picture, void *samples) {
  charls_jpegls_decoder *decoder = charls_jpegls_decoder_create();
  const size_t size = (size_t)picture->width * picture->height * picture->sample_size;
  size_t declared = 0;
  const bool is_whole =
      decoder && !charls_jpegls_decoder_set_source_buffer(decoder, picture->bytes, picture->size) &&
      !charls_jpegls_decoder_read_header(decoder) &&
      !charls_jpegls_decoder_get_destination_size(decoder, 0, &declared) && declared == size &&
      !charls_jpegls_decoder_decode_to_buffer(decoder, samples, size, 0);
  charls_jpegls_decoder_destroy(decoder);
  return is_whole;
}

/* JPEG 2000 through OpenJPEG. */
#include "coded_picture.h"

#include <openjpeg.h>
#include <string.h>

#define BUFFER_BYTES 65536

typedef struct picture_input {
  const coded_picture *picture;
  size_t position;
} picture_input;

static OPJ_SIZE_T on_read(void *bytes, OPJ_SIZE_T wanted, void *user) {
  picture_input *input = user;
  const size_t left = input->picture->size - input->position, size = wanted < left ? wanted : left;
  memcpy(bytes, input->picture->bytes + input->position, size);
  input->position += size;
  return size ? size : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL on_seek(OPJ_OFF_T position, void *user) {
  picture_input *input = user;
  if ((uint64_t)position > input->picture->size)
    return OPJ_FALSE;
  input->position = (size_t)position;
  return OPJ_TRUE;
}

static OPJ_OFF_T on_skip(OPJ_OFF_T size, void *user) {
  return on_seek((OPJ_OFF_T)((picture_input *)user)->position + size, user) ? size : -1;
}

static bool store(const coded_picture *picture, const opj_image_comp_t *plane, void *samples) {
  if (!plane->data || plane->w != picture->width || plane->h != picture->height)
    return false;
  const size_t count = (size_t)plane->w * plane->h;
  const OPJ_INT32 *numbers = plane->data;
  if (picture->sample_size == 1)
    for (size_t i = 0; i < count; ++i)
      ((uint8_t *)samples)[i] = (uint8_t)numbers[i];
  else if (picture->sample_size == 2)
    for (size_t i = 0; i < count; ++i)
      memcpy((uint8_t *)samples + 2 * i, &(uint16_t){(uint16_t)numbers[i]}, 2);
  else
    memcpy(samples, numbers, count * sizeof *numbers);
  return true;
}

bool decode_jpeg_2000(const coded_picture *picture, void *samples) {
  picture_input input = {picture, 0};
  opj_stream_t *stream = opj_stream_create(BUFFER_BYTES, OPJ_TRUE);
  if (!stream)
    return false;
  opj_stream_set_user_data(stream, &input, NULL);
  opj_stream_set_user_data_length(stream, picture->size);
  opj_stream_set_read_function(stream, on_read);
  opj_stream_set_seek_function(stream, on_seek);
  opj_stream_set_skip_function(stream, on_skip);
  opj_codec_t *codec = opj_create_decompress(OPJ_CODEC_J2K);
  opj_image_t *image = NULL;
  opj_dparameters_t settings;
  opj_set_default_decoder_parameters(&settings);
  const bool is_whole = codec && opj_setup_decoder(codec, &settings) &&
                        opj_read_header(stream, codec, &image) &&
                        opj_decode(codec, stream, image) && opj_end_decompress(codec, stream) &&
                        store(picture, image->comps, samples);
  opj_image_destroy(image);
  opj_destroy_codec(codec);
  opj_stream_destroy(stream);
  return is_whole;
}

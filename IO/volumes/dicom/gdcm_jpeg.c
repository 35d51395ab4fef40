/* GDCM has a libjpeg for each of 8, 12 and 16 bits, and this file is compiled for each. */
#include "coded_picture.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

/* Some encoders pad their data by a few bytes. More is a sign that decoding went astray. */
#define MOST_PADDING 4

static void on_error(j_common_ptr jpeg) {
  longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static void on_message(j_common_ptr jpeg, int level) {
  const int code = jpeg->err->msg_code;
  const bool is_harmless =
      code == JWRN_NOT_SEQUENTIAL || code == JWRN_JFIF_MAJOR ||
      (code == JWRN_EXTRANEOUS_DATA && jpeg->err->msg_parm.i[0] <= MOST_PADDING);
  if (level < 0 && !is_harmless)
    on_error(jpeg);
}

static void ignore(j_decompress_ptr jpeg) {
  (void)jpeg;
}

static boolean on_end(j_decompress_ptr jpeg) {
  on_error((j_common_ptr)jpeg);
  return FALSE;
}

static void on_skip(j_decompress_ptr jpeg, long size) {
  if ((size_t)size > jpeg->src->bytes_in_buffer)
    on_end(jpeg);
  jpeg->src->next_input_byte += size;
  jpeg->src->bytes_in_buffer -= (size_t)size;
}

static bool decode_guarded(j_decompress_ptr jpeg, struct jpeg_source_mgr *input,
                           const coded_picture *picture, JSAMPLE *samples) {
  if (setjmp(*(jmp_buf *)jpeg->client_data))
    return false;
  jpeg_create_decompress(jpeg);
  jpeg->src = input;
  jpeg_read_header(jpeg, TRUE);
  if (jpeg->image_width != picture->width || jpeg->image_height != picture->height ||
      jpeg->num_components != 1)
    return false;
  jpeg_start_decompress(jpeg);
  while (jpeg->output_scanline < picture->height)
    jpeg_read_scanlines(jpeg,
                        (JSAMPROW[]){samples + (size_t)jpeg->output_scanline * picture->width}, 1);
  return jpeg_finish_decompress(jpeg);
}

bool GDCM_JPEG_FUNCTION(const coded_picture *picture, void *samples) {
  jmp_buf escape;
  struct jpeg_error_mgr errors;
  struct jpeg_source_mgr input = {picture->bytes, picture->size,          ignore, on_end,
                                  on_skip,        jpeg_resync_to_restart, ignore};
  struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = &escape};
  errors.error_exit = on_error;
  errors.emit_message = on_message;
  const bool is_whole = decode_guarded(&jpeg, &input, picture, samples);
  jpeg_destroy_decompress(&jpeg);
  return is_whole;
}

/* A drawn picture as a PNG file. */
#include "common/png_writer.h"

#include "common/output.h"
#include "platform/extensions.h"

#include <png.h>
#include <stdlib.h>

/* Shaded surfaces hardly shrink with more effort than this, which takes several times as long. */
enum { COMPRESSION_LEVEL = 3 };

static void give_up(png_structp png, png_const_charp message) {
  (void)message;
  png_longjmp(png, 1);
}

static bool encode(png_structp png, png_infop info, FILE *stream, const isoslab_picture *picture) {
  if (setjmp(png_jmpbuf(png)))
    return false;
  png_init_io(png, stream);
  png_set_IHDR(png, info, picture->width, picture->height, 8, PNG_COLOR_TYPE_RGB,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  const png_text maker = {
      .compression = PNG_TEXT_COMPRESSION_NONE, .key = "Software", .text = "Isoslab"};
  png_set_text(png, info, &maker, 1);
  png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_PAETH);
  png_set_compression_level(png, COMPRESSION_LEVEL);
  png_write_info(png, info);
  for (size_t row = 0; row < picture->height; ++row)
    png_write_row(png, picture->pixels + row * picture->width * 3);
  png_write_end(png, NULL);
  return true;
}

char *png_of_picture(const isoslab_picture *picture, size_t *size) {
  char *bytes = NULL;
  FILE *stream = isoslab_open_memstream(&bytes, size);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, NULL);
  png_infop info = png_create_info_struct(png);
  const bool is_encoded = stream && info && encode(png, info, stream, picture);
  png_destroy_write_struct(&png, &info);
  if (output_close_stream(stream) && is_encoded)
    return bytes;
  free(bytes);
  return NULL;
}

isoslab_status isoslab_write_png(isoslab_output *output, const isoslab_picture *picture) {
  if (!is_whole_picture(picture))
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT, "the picture has no pixels, or too many");
  size_t size = 0;
  char *png = png_of_picture(picture, &size);
  if (png)
    isoslab_output_write(output, 0, png, size);
  else
    output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory");
  free(png);
  return isoslab_output_commit(output);
}

/* A picture as a data: URL, which a web page can hold within itself. */
#include "common/base64.h"
#include "common/png_writer.h"

#include <png.h>
#include <stdlib.h>

enum { COLOUR_COUNT = 256, BYTES_AT_A_TIME = 3 * 1024 };

static void print_url(FILE *stream, const unsigned char *png, size_t size) {
  fputs("data:image/png;base64,", stream);
  for (size_t done = 0; done < size; done += BYTES_AT_A_TIME) {
    char text[BYTES_AT_A_TIME / 3 * 4];
    const size_t part = size - done < BYTES_AT_A_TIME ? size - done : BYTES_AT_A_TIME;
    fwrite(text, 1, (size_t)(base64_put(png + done, part, text) - text), stream);
  }
}

isoslab_status isoslab_print_picture_url(FILE *stream, const uint8_t *pixels, uint32_t width,
                                         uint32_t height, const uint8_t *palette) {
  if (!stream || !pixels || !palette || width < 1 || height < 1)
    return ISOSLAB_ERROR_ARGUMENT;
  if (width > ISOSLAB_MAX_PICTURE_SIDE || height > ISOSLAB_MAX_PICTURE_SIDE)
    return ISOSLAB_ERROR_LIMIT;
  uint8_t colours[COLOUR_COUNT][4];
  for (size_t i = 0; i < COLOUR_COUNT; ++i) {
    memcpy(colours[i], palette + 3 * i, 3);
    colours[i][3] = i == 0 ? 0 : 255;
  }
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = width,
                     .height = height,
                     .format = PNG_FORMAT_RGBA_COLORMAP,
                     .colormap_entries = COLOUR_COUNT};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  unsigned char *png = malloc(size);
  const int is_made = png && png_image_write_to_memory(&image, png, &size, 0, pixels, 0, colours);
  if (is_made)
    print_url(stream, png, size);
  free(png);
  return is_made ? ISOSLAB_OK : ISOSLAB_ERROR_MEMORY;
}

isoslab_status isoslab_print_png_url(FILE *stream, const isoslab_picture *picture) {
  if (!stream || !is_whole_picture(picture))
    return ISOSLAB_ERROR_ARGUMENT;
  size_t size = 0;
  char *png = png_of_picture(picture, &size);
  if (!png)
    return ISOSLAB_ERROR_MEMORY;
  print_url(stream, (const unsigned char *)png, size);
  free(png);
  return ISOSLAB_OK;
}

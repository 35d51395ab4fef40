/* PNG in base 64. Rows are stored without compression, so that the command needs no zlib. */
#include "picture.h"

#define ADLER_MODULUS 65521

typedef struct png_writer {
  FILE *stream;
  uint32_t waiting, waiting_count; /* bytes that have no digits yet */
  uint32_t crc;
  uint32_t adler_low, adler_high;
} png_writer;

static void print_digits(png_writer *png) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const uint32_t bits = png->waiting << 8 * (3 - png->waiting_count);
  for (uint32_t i = 0; i < 4; ++i)
    fputc(i <= png->waiting_count ? digits[bits >> 6 * (3 - i) & 63] : '=', png->stream);
  png->waiting = png->waiting_count = 0;
}

static void put(png_writer *png, const void *bytes, size_t count) {
  for (const uint8_t *byte = bytes; count > 0; --count, ++byte) {
    png->crc ^= *byte;
    for (int bit = 0; bit < 8; ++bit)
      png->crc = png->crc >> 1 ^ (png->crc & 1 ? 0xEDB88320u : 0);
    png->waiting = png->waiting << 8 | *byte;
    if (++png->waiting_count == 3)
      print_digits(png);
  }
}

static void put_number(png_writer *png, uint32_t value) {
  put(png, (const uint8_t[]){value >> 24, value >> 16, value >> 8, value}, 4);
}

static void open_chunk(png_writer *png, const char *name, uint32_t size) {
  put_number(png, size);
  png->crc = ~0u;
  put(png, name, 4);
}

static void put_chunk(png_writer *png, const char *name, const void *bytes, uint32_t size) {
  open_chunk(png, name, size);
  put(png, bytes, size);
  put_number(png, ~png->crc);
}

static void put_deflated(png_writer *png, const uint8_t *bytes, size_t count) {
  put(png, bytes, count);
  for (size_t i = 0; i < count; ++i) {
    png->adler_low = (png->adler_low + bytes[i]) % ADLER_MODULUS;
    png->adler_high = (png->adler_high + png->adler_low) % ADLER_MODULUS;
  }
}

/* A zlib stream with one stored block for each row, which starts with the filter "none". */
static void put_rows(png_writer *png, const picture *image) {
  const uint32_t size = image->width + 1;
  open_chunk(png, "IDAT", 2 + image->height * (5 + size) + 4);
  put(png, "\x78\x01", 2);
  for (uint32_t y = 0; y < image->height; ++y) {
    put(png, (const uint8_t[]){y + 1 == image->height, size, size >> 8, ~size, ~size >> 8}, 5);
    put_deflated(png, (const uint8_t[]){0}, 1);
    put_deflated(png, image->pixels + y * image->width, image->width);
  }
  put_number(png, png->adler_high << 16 | png->adler_low);
  put_number(png, ~png->crc);
}

void print_picture_url(FILE *stream, const picture *image, const uint8_t *palette) {
  enum { DEPTH = 8, WITH_PALETTE = 3 };
  const uint32_t w = image->width, h = image->height;
  const uint8_t header[13] = {0, 0, w >> 8, w, 0, 0, h >> 8, h, DEPTH, WITH_PALETTE};
  png_writer png = {.stream = stream, .adler_low = 1};
  fputs("data:image/png;base64,", stream);
  put(&png, "\x89PNG\r\n\x1a\n", 8);
  put_chunk(&png, "IHDR", header, sizeof header);
  put_chunk(&png, "PLTE", palette, 3 * 256);
  put_chunk(&png, "tRNS", "", 1);
  put_rows(&png, image);
  put_chunk(&png, "IEND", "", 0);
  if (png.waiting_count > 0)
    print_digits(&png);
}

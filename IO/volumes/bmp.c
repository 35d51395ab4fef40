/* Windows and OS/2 bitmaps. */
#include "volumes/picture.h"

#include <stdlib.h>

enum { BMP_PLAIN = 0, BMP_RLE8 = 1, BMP_RLE4 = 2, BMP_MASKS = 3, BMP_MASKS_WITH_ALPHA = 6 };
enum { FILE_HEADER_SIZE = 14, OS2_HEADER_SIZE = 12, INFO_HEADER_SIZE = 40, V5_HEADER_SIZE = 124 };
enum { RLE_END_OF_ROW = 0, RLE_END_OF_PICTURE = 1, RLE_MOVE = 2 };

typedef struct bmp_header {
  picture_info picture;
  uint32_t header_size, bits, compression, data_size, colour_count, masks[3];
  uint64_t data_offset;
  size_t row_size; /* with its padding; for RLE, one byte a pixel */
  bool top_down;
} bmp_header;

static uint32_t little16(const uint8_t *bytes) {
  return bytes[0] | (uint32_t)bytes[1] << 8;
}

static uint32_t little32(const uint8_t *bytes) {
  return little16(bytes) | little16(bytes + 2) << 16;
}

static bool is_rle(const bmp_header *bmp) {
  return bmp->compression == BMP_RLE8 || bmp->compression == BMP_RLE4;
}

static isoslab_status read_fields(const input_file *file, bmp_header *bmp, isoslab_fault *fault) {
  uint8_t bytes[FILE_HEADER_SIZE + V5_HEADER_SIZE] = {0};
  const uint8_t *info = bytes + FILE_HEADER_SIZE;
  ISOSLAB_TRY(input_require(file, 0, FILE_HEADER_SIZE + OS2_HEADER_SIZE, fault));
  ISOSLAB_TRY(input_read(file, 0, IO_MIN(file->size, sizeof bytes), bytes, fault));
  *bmp = (bmp_header){.picture = {.format = "BMP"},
                      .header_size = little32(info),
                      .data_offset = little32(bytes + 10)};
  if (bmp->header_size == OS2_HEADER_SIZE) {
    bmp->picture.width = little16(info + 4);
    bmp->picture.height = little16(info + 6);
    bmp->bits = little16(info + 10);
    return ISOSLAB_OK;
  }
  if (bmp->header_size < INFO_HEADER_SIZE || bmp->header_size > V5_HEADER_SIZE)
    return FAIL_FILE(fault, file->path, "damaged: no BMP header has %" PRIu32 " bytes",
                     bmp->header_size);
  ISOSLAB_TRY(input_require(file, FILE_HEADER_SIZE, bmp->header_size, fault));
  const int64_t height = (int32_t)little32(info + 8);
  bmp->picture.width = (int32_t)little32(info + 4);
  bmp->picture.height = llabs(height);
  bmp->top_down = height < 0;
  bmp->bits = little16(info + 14);
  bmp->compression = little32(info + 16);
  bmp->data_size = little32(info + 20);
  bmp->colour_count = little32(info + 32);
  for (int colour = 0; colour < 3; ++colour)
    bmp->masks[colour] = little32(info + INFO_HEADER_SIZE + 4 * colour);
  return ISOSLAB_OK;
}

static isoslab_status read_palette(const input_file *file, bmp_header *bmp, isoslab_fault *fault) {
  const size_t entry_size = bmp->header_size == OS2_HEADER_SIZE ? 3 : 4;
  const uint64_t offset = FILE_HEADER_SIZE + bmp->header_size;
  size_t count = (size_t)1 << bmp->bits;
  if (bmp->colour_count)
    count = IO_MIN(count, bmp->colour_count);
  /* Some programs write a short palette, or none, without saying so. */
  count = IO_MIN(count, (bmp->data_offset - offset) / entry_size);
  const int bits = is_rle(bmp) ? 8 : (int)bmp->bits;
  if (!count) {
    picture_set_grey(&bmp->picture, bits, 1);
    return ISOSLAB_OK;
  }
  uint8_t colours[256 * 4];
  ISOSLAB_TRY(input_read(file, offset, count * entry_size, colours, fault));
  for (size_t i = 1; i < count; ++i)
    memmove(colours + 3 * i, colours + entry_size * i, 3);
  picture_set_palette(&bmp->picture, bits, colours, (int)count);
  return ISOSLAB_OK;
}

static isoslab_status use_masks(const input_file *file, bmp_header *bmp, isoslab_fault *fault) {
  for (int colour = 0; colour < 3; ++colour) {
    int channel = 0;
    while (channel < 4 && bmp->masks[colour] != UINT32_C(0xff) << 8 * channel)
      ++channel;
    if (channel == 4)
      return FAIL_COLOUR(fault, file->path);
    bmp->picture.pixels.rgb_channels[colour] = channel;
  }
  return ISOSLAB_OK;
}

static isoslab_status read_layout(const input_file *file, bmp_header *bmp, isoslab_fault *fault) {
  const uint32_t bits = bmp->bits, compression = bmp->compression;
  const bool has_masks = compression == BMP_MASKS || compression == BMP_MASKS_WITH_ALPHA;
  if (bits == 16)
    return FAIL_COLOUR(fault, file->path);
  if (compression != BMP_PLAIN && !(compression == BMP_RLE8 && bits == 8) &&
      !(compression == BMP_RLE4 && bits == 4) && !(has_masks && bits == 32))
    return FAIL_FILE(fault, file->path,
                     "cannot read BMP compression %" PRIu32 " with %" PRIu32 " bits a pixel",
                     compression, bits);
  if (bits == 1 || bits == 2 || bits == 4 || bits == 8)
    return read_palette(file, bmp, fault);
  if (bits != 24 && bits != 32)
    return FAIL_FILE(fault, file->path, "cannot read a BMP of %" PRIu32 " bits a pixel", bits);
  picture_set_rgb(&bmp->picture, 8, (int)bits / 8);
  /* Without masks, blue comes first. */
  bmp->picture.pixels.rgb_channels[0] = 2;
  bmp->picture.pixels.rgb_channels[2] = 0;
  return has_masks ? use_masks(file, bmp, fault) : ISOSLAB_OK;
}

static int64_t band_rows(const bmp_header *bmp) {
  return is_rle(bmp) ? 1 : (int64_t)IO_MAX(1, REGION_BAND_BYTES / bmp->row_size);
}

static isoslab_status read_header(const input_file *file, bmp_header *bmp, isoslab_fault *fault) {
  picture_info *picture = &bmp->picture;
  ISOSLAB_TRY(read_fields(file, bmp, fault));
  ISOSLAB_TRY(source_check_slice(file->path, picture->width, picture->height, fault));
  if (bmp->data_offset < FILE_HEADER_SIZE + bmp->header_size)
    return FAIL_FILE(fault, file->path, "damaged: its pixels start inside its header");
  ISOSLAB_TRY(read_layout(file, bmp, fault));
  const size_t packed_size = picture_packed_size(picture, picture->width);
  bmp->row_size = (packed_size + 3) / 4 * 4;
  picture->rows_are_independent = !is_rle(bmp);
  picture->working_bytes = band_rows(bmp) * bmp->row_size + picture->width;
  /* The last row's padding is often left out. */
  const uint64_t data_size =
      is_rle(bmp) ? bmp->data_size : (picture->height - 1) * bmp->row_size + packed_size;
  return input_require(file, bmp->data_offset, data_size, fault);
}

typedef struct bmp_decoder {
  const input_file *file;
  bmp_header header;
  const source_region *slice;
  uint8_t *band, *scratch;
  isoslab_fault *fault;
} bmp_decoder;

/* Maps a stored row to a row of the picture, and back. */
static int64_t flip(const bmp_header *bmp, int64_t row) {
  return bmp->top_down ? row : bmp->picture.height - 1 - row;
}

static isoslab_status put_row(const bmp_decoder *decoder, int64_t stored_row,
                              const uint8_t *packed) {
  return picture_put_row(&decoder->header.picture, decoder->slice,
                         flip(&decoder->header, stored_row), packed, decoder->scratch,
                         decoder->file->path, decoder->fault);
}

/* Goes by the picture's rows, not the file's, since memory is written fastest in rising order. */
static isoslab_status decode_plain(const bmp_decoder *decoder) {
  const bmp_header *bmp = &decoder->header;
  const int64_t rate = decoder->slice->rate[1], last = region_last(decoder->slice, 1);
  const size_t packed_size = picture_packed_size(&bmp->picture, bmp->picture.width);
  for (int64_t y = decoder->slice->first[1]; y <= last;) {
    /* A band starts and ends on wanted rows. */
    const int64_t span = IO_MIN(band_rows(bmp) - 1, last - y) / rate * rate;
    const int64_t first_stored = IO_MIN(flip(bmp, y), flip(bmp, y + span));
    ISOSLAB_TRY(input_read(decoder->file, bmp->data_offset + first_stored * bmp->row_size,
                           span * bmp->row_size + packed_size, decoder->band, decoder->fault));
    for (const int64_t end = y + span; y <= end; y += rate) {
      const int64_t row = flip(bmp, y);
      ISOSLAB_TRY(put_row(decoder, row, decoder->band + (row - first_stored) * bmp->row_size));
    }
  }
  return ISOSLAB_OK;
}

/* Stores a run, cut at the row's end, since some programs encode the padding too. A repeated run
 * has a stride of 0. */
static void put_run(const bmp_decoder *decoder, int64_t x, int count, const uint8_t *bytes,
                    int stride) {
  const int64_t kept = IO_MIN(count, decoder->header.picture.width - x);
  for (int64_t i = 0; i < kept; ++i)
    decoder->band[x + i] = decoder->header.bits == 8
                               ? bytes[i * stride]
                               : bytes[i / 2 * stride] >> (i % 2 ? 0 : 4) & 15;
}

/* Pixels that the codes leave out have index 0. */
static isoslab_status decode_rle(const bmp_decoder *decoder) {
  const bmp_header *bmp = &decoder->header;
  const int64_t height = bmp->picture.height;
  input_cursor cursor;
  cursor_start(&cursor, decoder->file, bmp->data_offset);
  memset(decoder->band, 0, bmp->row_size);
  for (int64_t x = 0, row = 0; row < height;) {
    uint8_t code[2], bytes[256];
    if (!cursor_read(&cursor, code, sizeof code))
      return FAIL_CURSOR(&cursor, decoder->fault);
    int64_t next_row = row;
    if (code[0]) {
      put_run(decoder, x, code[0], &code[1], 0);
      x += code[0];
    } else if (code[1] == RLE_END_OF_ROW || code[1] == RLE_END_OF_PICTURE) {
      x = 0;
      next_row = code[1] == RLE_END_OF_ROW ? row + 1 : height;
    } else if (code[1] == RLE_MOVE) {
      if (!cursor_read(&cursor, bytes, 2))
        return FAIL_CURSOR(&cursor, decoder->fault);
      x += bytes[0];
      next_row = IO_MIN(row + bytes[1], height);
    } else {
      if (!cursor_read(&cursor, bytes, (code[1] * bmp->bits + 15) / 16 * 2))
        return FAIL_CURSOR(&cursor, decoder->fault);
      put_run(decoder, x, code[1], bytes, 1);
      x += code[1];
    }
    for (const int64_t finished = row; row < next_row; ++row) {
      ISOSLAB_TRY(put_row(decoder, row, decoder->band));
      if (row == finished)
        memset(decoder->band, 0, bmp->row_size);
    }
  }
  return ISOSLAB_OK;
}

static isoslab_status inspect(input_file *file, picture_info *picture, isoslab_fault *fault) {
  bmp_header bmp;
  ISOSLAB_TRY(read_header(file, &bmp, fault));
  *picture = bmp.picture;
  return ISOSLAB_OK;
}

static isoslab_status decode(input_file *file, const picture_info *expected,
                             const source_region *slice, isoslab_fault *fault) {
  bmp_decoder decoder = {.file = file, .slice = slice, .fault = fault};
  const bmp_header *bmp = &decoder.header;
  ISOSLAB_TRY(read_header(file, &decoder.header, fault));
  ISOSLAB_TRY(picture_follow(file->path, &decoder.header.picture, expected, fault));
  decoder.band = malloc(bmp->picture.working_bytes);
  if (!decoder.band)
    return FAIL_MEMORY(fault, file->path);
  decoder.scratch = decoder.band + band_rows(bmp) * bmp->row_size;
  const isoslab_status status = is_rle(bmp) ? decode_rle(&decoder) : decode_plain(&decoder);
  free(decoder.band);
  return status;
}

const picture_codec bmp_codec = {inspect, decode, NULL};

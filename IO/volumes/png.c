/* PNG through libpng, which is asked for the stored values: no gamma, no expansion. */
#include "volumes/picture.h"
#include "volumes/voxel_size.h"

#include <png.h>
#include <stdlib.h>

/* zlib's window and libpng's own buffers. */
#define LIBRARY_BYTES (96 * 1024)

typedef struct png_reader {
  input_cursor cursor;
  png_structp png;
  png_infop info;
  picture_info picture;
  voxel_size voxel;
  uint8_t *row; /* the stored pixels of a row, then room for its samples */
  isoslab_fault *fault;
} png_reader;

static void on_error(png_structp png, png_const_charp message) {
  const png_reader *reader = png_get_error_ptr(png);
  file_fault(reader->fault, ISOSLAB_ERROR_IO, reader->cursor.file->path, "damaged PNG: %s",
             message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

static void on_read(png_structp png, png_bytep bytes, size_t size) {
  png_reader *reader = png_get_io_ptr(png);
  if (!cursor_read(&reader->cursor, bytes, size)) {
    cursor_explain(&reader->cursor, reader->fault);
    png_longjmp(png, 1);
  }
}

/* The scale chunk is meant to be in metres, but ITK puts its spacing there in whatever unit. */
static void read_scale(png_reader *reader) {
  int unit;
  png_charp texts[2];
  if (!png_get_sCAL_s(reader->png, reader->info, &unit, &texts[0], &texts[1]) ||
      unit != PNG_SCALE_METER)
    return;
  for (int axis = 0; axis < 2; ++axis) {
    double length;
    if (text_to_double(texts[axis], &length))
      voxel_size_set(&reader->voxel, axis, length, "");
  }
}

static isoslab_status read_header(png_reader *reader) {
  png_structp png = reader->png;
  picture_info *picture = &reader->picture;
  png_set_read_fn(png, reader, on_read);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours apply instead */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "sCAL", 1);
  png_read_info(png, reader->info);
  read_scale(reader);
  *picture = (picture_info){.format = "PNG",
                            .width = png_get_image_width(png, reader->info),
                            .height = png_get_image_height(png, reader->info)};
  ISOSLAB_TRY(source_check_slice(reader->cursor.file->path, picture->width, picture->height,
                                 reader->fault));
  const int bits = png_get_bit_depth(png, reader->info);
  const int channel_count = png_get_channels(png, reader->info);
  png_colorp palette = NULL;
  int colour_count = 0;
  if (png_get_color_type(png, reader->info) == PNG_COLOR_TYPE_PALETTE) {
    png_get_PLTE(png, reader->info, &palette, &colour_count);
    picture_set_palette(picture, bits, (const uint8_t *)palette, colour_count);
  } else if (channel_count >= 3) {
    picture_set_rgb(picture, bits, channel_count);
  } else {
    picture_set_grey(picture, bits, channel_count);
  }
  /* libpng keeps two rows, and this file two more. */
  picture->working_bytes = LIBRARY_BYTES + 3 * picture_packed_size(picture, picture->width) +
                           picture->width * sizeof(uint16_t);
  return ISOSLAB_OK;
}

/* Each of Adam7's passes is a small picture whose pixels lie spread over the whole one. */
static isoslab_status decode_pass(png_reader *reader, const source_region *slice, int pass,
                                  uint8_t *scratch) {
  const picture_info *picture = &reader->picture;
  const int64_t width = PNG_PASS_COLS(picture->width, pass);
  for (int64_t row = 0; width && row < PNG_PASS_ROWS(picture->height, pass); ++row) {
    png_read_row(reader->png, reader->row, NULL);
    const uint8_t *samples = picture_samples(picture, reader->row, width, scratch);
    if (!samples)
      return FAIL_COLOUR(reader->fault, reader->cursor.file->path);
    for (int64_t i = 0; i < width; ++i)
      region_put(slice, PNG_COL_FROM_PASS_COL(i, pass), PNG_ROW_FROM_PASS_ROW(row, pass), 1,
                 samples + i * slice->sample_size);
  }
  return ISOSLAB_OK;
}

static isoslab_status decode_rows(png_reader *reader, const source_region *slice) {
  const picture_info *picture = &reader->picture;
  const char *path = reader->cursor.file->path;
  const size_t packed_size = picture_packed_size(picture, picture->width);
  reader->row = malloc(packed_size + picture->width * slice->sample_size);
  if (!reader->row)
    return FAIL_MEMORY(reader->fault, path);
  uint8_t *scratch = reader->row + packed_size;
  if (!ISOSLAB_IS_BIG_ENDIAN)
    png_set_swap(reader->png);
  if (png_get_interlace_type(reader->png, reader->info) != PNG_INTERLACE_NONE) {
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass)
      ISOSLAB_TRY(decode_pass(reader, slice, pass, scratch));
    return ISOSLAB_OK;
  }
  for (int64_t y = 0; y <= region_last(slice, 1); ++y) {
    png_read_row(reader->png, reader->row, NULL);
    ISOSLAB_TRY(picture_put_row(picture, slice, y, reader->row, scratch, path, reader->fault));
  }
  return ISOSLAB_OK;
}

/* libpng's errors jump back here, so what must be freed lives in `reader`. */
static isoslab_status run_guarded(png_reader *reader, const picture_info *expected,
                                  const source_region *slice) {
  if (setjmp(png_jmpbuf(reader->png)))
    return ISOSLAB_ERROR_IO;
  ISOSLAB_TRY(read_header(reader));
  if (!slice)
    return ISOSLAB_OK;
  ISOSLAB_TRY(picture_follow(reader->cursor.file->path, &reader->picture, expected, reader->fault));
  return decode_rows(reader, slice);
}

/* Without a slice, it only reads the header. `voxel` may be NULL. */
static isoslab_status run(const input_file *file, picture_info *picture, voxel_size *voxel,
                          const source_region *slice, isoslab_fault *fault) {
  png_reader reader = {.fault = fault};
  cursor_start(&reader.cursor, file, 0);
  reader.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning);
  reader.info = reader.png ? png_create_info_struct(reader.png) : NULL;
  const isoslab_status status =
      reader.info ? run_guarded(&reader, picture, slice) : FAIL_MEMORY(fault, file->path);
  *picture = reader.picture;
  if (voxel)
    *voxel = reader.voxel;
  png_destroy_read_struct(&reader.png, &reader.info, NULL);
  free(reader.row);
  return status;
}

/* The closing chunk is nearly always last; if it is not, follow the chunks to it. */
static isoslab_status check_complete(const input_file *file, isoslab_fault *fault) {
  enum { SIGNATURE_SIZE = 8, EMPTY_CHUNK_SIZE = 12, NAME_OFFSET = 4 };
  uint8_t chunk[EMPTY_CHUNK_SIZE];
  ISOSLAB_TRY(input_read(file, file->size - sizeof chunk, sizeof chunk, chunk, fault));
  for (uint64_t offset = SIGNATURE_SIZE; memcmp(chunk + NAME_OFFSET, "IEND", 4) != 0;) {
    ISOSLAB_TRY(input_read(file, offset, sizeof chunk, chunk, fault));
    offset += sizeof chunk + png_get_uint_32(chunk);
  }
  return ISOSLAB_OK;
}

static isoslab_status inspect(input_file *file, picture_info *picture, isoslab_fault *fault) {
  ISOSLAB_TRY(run(file, picture, NULL, NULL, fault));
  return check_complete(file, fault);
}

static isoslab_status decode(input_file *file, const picture_info *expected,
                             const source_region *slice, isoslab_fault *fault) {
  picture_info picture = *expected;
  return run(file, &picture, NULL, slice, fault);
}

static isoslab_status calibrate(input_file *file, isoslab_source *source) {
  picture_info picture;
  voxel_size voxel;
  ISOSLAB_TRY(run(file, &picture, &voxel, NULL, &source->fault));
  voxel_size_apply(source, &voxel);
  return ISOSLAB_OK;
}

const picture_codec png_codec = {inspect, decode, calibrate};

/* JPEG through libjpeg. It fills in what is damaged and only warns, so a warning is an error. */
#include "volumes/picture.h"

#include <jpeglib.h>
#include <setjmp.h>
#include <stdlib.h>

/* Tables and the like, and the rows of blocks that libjpeg holds. */
#define LIBRARY_BYTES (96 * 1024)
#define LIBRARY_ROWS 48

typedef struct jpeg_reader {
  struct jpeg_decompress_struct jpeg;
  struct jpeg_error_mgr errors;
  struct jpeg_source_mgr input;
  input_cursor cursor;
  jmp_buf escape;
  picture_info picture;
  uint8_t *row; /* the stored pixels of a row, then room for its samples */
  isoslab_fault *fault;
} jpeg_reader;

static void on_error(j_common_ptr jpeg) {
  jpeg_reader *reader = jpeg->client_data;
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  file_fault(reader->fault, ISOSLAB_ERROR_IO, reader->cursor.file->path,
             "damaged or unusual JPEG: %s", message);
  longjmp(reader->escape, 1);
}

/* Warnings about the header do not bear on the pixels. */
static void on_message(j_common_ptr jpeg, int level) {
  if (level < 0 && ((jpeg_reader *)jpeg->client_data)->row)
    on_error(jpeg);
}

static void do_nothing(j_decompress_ptr jpeg) {
  (void)jpeg;
}

static boolean on_empty(j_decompress_ptr jpeg) {
  jpeg_reader *reader = jpeg->client_data;
  input_cursor *cursor = &reader->cursor;
  if (!cursor_fill(cursor)) {
    cursor_explain(cursor, reader->fault);
    longjmp(reader->escape, 1);
  }
  reader->input.next_input_byte = cursor->buffer;
  reader->input.bytes_in_buffer = cursor->next = cursor->end;
  return TRUE;
}

static uint64_t next_offset(const jpeg_reader *reader) {
  return cursor_offset(&reader->cursor) - reader->input.bytes_in_buffer;
}

static void on_skip(j_decompress_ptr jpeg, long size) {
  jpeg_reader *reader = jpeg->client_data;
  cursor_start(&reader->cursor, reader->cursor.file, next_offset(reader) + IO_MAX(size, 0));
  reader->input.bytes_in_buffer = 0;
}

static isoslab_status read_header(jpeg_reader *reader) {
  j_decompress_ptr jpeg = &reader->jpeg;
  picture_info *picture = &reader->picture;
  jpeg_read_header(jpeg, TRUE);
  *picture =
      (picture_info){.format = "JPEG", .width = jpeg->image_width, .height = jpeg->image_height};
  if (jpeg->out_color_space == JCS_GRAYSCALE)
    picture_set_grey(picture, 8, 1);
  else if (jpeg->out_color_space == JCS_RGB)
    picture_set_rgb(picture, 8, 3);
  else
    return FAIL_FILE(reader->fault, reader->cursor.file->path, "it is neither grey nor RGB");
  const uint64_t held_rows = jpeg_has_multiple_scans(jpeg) ? picture->height * sizeof(JCOEF) : 0;
  picture->working_bytes =
      sizeof *reader + LIBRARY_BYTES +
      (LIBRARY_ROWS + held_rows) * picture_packed_size(picture, picture->width);
  return ISOSLAB_OK;
}

/* The closing marker is nearly always last; if it is not, search for it. */
static isoslab_status check_complete(jpeg_reader *reader) {
  input_cursor *cursor = &reader->cursor;
  const input_file *file = cursor->file;
  uint8_t end[2];
  ISOSLAB_TRY(input_read(file, file->size - sizeof end, sizeof end, end, reader->fault));
  cursor_start(cursor, file, next_offset(reader));
  for (int before = end[0], byte = end[1]; before != 0xff || byte != JPEG_EOI;) {
    before = byte;
    if ((byte = cursor_byte(cursor)) < 0)
      return FAIL_CURSOR(cursor, reader->fault);
  }
  return ISOSLAB_OK;
}

static isoslab_status decode_rows(jpeg_reader *reader, const source_region *slice) {
  const picture_info *picture = &reader->picture;
  const char *path = reader->cursor.file->path;
  const size_t packed_size = picture_packed_size(picture, picture->width);
  reader->row = malloc(packed_size + picture->width);
  if (!reader->row)
    return FAIL_MEMORY(reader->fault, path);
  jpeg_start_decompress(&reader->jpeg);
  for (int64_t y = 0; y <= region_last(slice, 1); ++y) {
    jpeg_read_scanlines(&reader->jpeg, &reader->row, 1);
    ISOSLAB_TRY(picture_put_row(picture, slice, y, reader->row, reader->row + packed_size, path,
                                reader->fault));
  }
  return ISOSLAB_OK;
}

/* libjpeg's errors jump back here, so what must be freed lives in `reader`. */
static isoslab_status run_guarded(jpeg_reader *reader, const picture_info *expected,
                                  const source_region *slice) {
  if (setjmp(reader->escape))
    return ISOSLAB_ERROR_IO;
  jpeg_create_decompress(&reader->jpeg);
  reader->jpeg.src = &reader->input;
  ISOSLAB_TRY(read_header(reader));
  if (!slice)
    return check_complete(reader);
  ISOSLAB_TRY(picture_follow(reader->cursor.file->path, &reader->picture, expected, reader->fault));
  return decode_rows(reader, slice);
}

/* Without a slice, it only reads the header. */
static isoslab_status run(const input_file *file, picture_info *picture, const source_region *slice,
                          isoslab_fault *fault) {
  jpeg_reader reader = {.input = {.init_source = do_nothing,
                                  .fill_input_buffer = on_empty,
                                  .skip_input_data = on_skip,
                                  .resync_to_restart = jpeg_resync_to_restart,
                                  .term_source = do_nothing},
                        .fault = fault};
  cursor_start(&reader.cursor, file, 0);
  reader.jpeg.client_data = &reader;
  reader.jpeg.err = jpeg_std_error(&reader.errors);
  reader.errors.error_exit = on_error;
  reader.errors.emit_message = on_message;
  const isoslab_status status = run_guarded(&reader, picture, slice);
  *picture = reader.picture;
  jpeg_destroy_decompress(&reader.jpeg);
  free(reader.row);
  return status;
}

static isoslab_status inspect(input_file *file, picture_info *picture, isoslab_fault *fault) {
  return run(file, picture, NULL, fault);
}

static isoslab_status decode(input_file *file, const picture_info *expected,
                             const source_region *slice, isoslab_fault *fault) {
  picture_info picture = *expected;
  return run(file, &picture, slice, fault);
}

const picture_codec jpeg_codec = {inspect, decode, NULL};

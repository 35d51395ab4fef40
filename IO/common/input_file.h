/* Files to read. Threads share no position in them, and nothing is mapped. */
#ifndef ISOSLAB_IO_INPUT_FILE_H
#define ISOSLAB_IO_INPUT_FILE_H

#include "common/errors.h"

typedef struct input_file {
  const char *path; /* borrowed */
  isoslab_file handle;
  uint64_t size;
} input_file;

/* Refuses all but regular files. */
isoslab_status input_open(input_file *file, const char *path, isoslab_fault *fault);
void input_close(input_file *file);
/* Fails as truncated unless the file holds these bytes. */
isoslab_status input_require(const input_file *file, uint64_t offset, uint64_t size,
                             isoslab_fault *fault);
isoslab_status input_read(const input_file *file, uint64_t offset, size_t size, void *bytes,
                          isoslab_fault *fault);

/* Whether the file starts with a byte order mark of UTF-16. */
bool input_is_utf16(const input_file *file);
/* Gives the first characters of any file as UTF-8, without a byte order mark. */
void input_read_start(const input_file *file, char *text, size_t size);
/* Makes a UTF-16 file read as UTF-8 from here on, from a copy in memory. */
isoslab_status input_convert_utf16(input_file *file, isoslab_fault *fault);

/* Buffered reading from front to back. */
typedef struct input_cursor {
  const input_file *file;
  uint64_t buffer_offset;
  size_t next, end; /* the unread part of the buffer */
  int error;        /* errno of a read that failed */
  uint8_t buffer[32768];
} input_cursor;

void cursor_start(input_cursor *cursor, const input_file *file, uint64_t offset);
/* Starts at the top of the file, after any byte order mark of UTF-8. */
void cursor_start_text(input_cursor *cursor, const input_file *file);
/* Makes next < end; false at the end of the file or after an error. */
bool cursor_fill(input_cursor *cursor);
bool cursor_read(input_cursor *cursor, void *bytes, size_t size);
/* Reports why the cursor gave no more bytes. */
void cursor_explain(const input_cursor *cursor, isoslab_fault *fault);
#define FAIL_CURSOR(cursor, fault) (cursor_explain(cursor, fault), ISOSLAB_ERROR_IO)

static inline uint64_t cursor_offset(const input_cursor *cursor) {
  return cursor->buffer_offset + cursor->next;
}

/* -1 when there is none. */
static inline int cursor_byte(input_cursor *cursor) {
  return cursor->next < cursor->end || cursor_fill(cursor) ? cursor->buffer[cursor->next++] : -1;
}

#endif

#include "input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

isoslab_status input_open(input_file *file, const char *path, source_failure *failure) {
  /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
  *file = (input_file){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0};
  if (file->descriptor < 0)
    return FAIL_ERRNO(failure, path);
  struct stat status;
  if (fstat(file->descriptor, &status) || !S_ISREG(status.st_mode)) {
    input_close(file);
    return FAIL_FILE(failure, path, "not a regular file");
  }
  file->size = (uint64_t)status.st_size;
  return ISOSLAB_OK;
}

void input_close(input_file *file) {
  if (file->descriptor >= 0)
    close(file->descriptor);
  file->descriptor = -1;
}

isoslab_status input_require(const input_file *file, uint64_t offset, uint64_t size,
                             source_failure *failure) {
  uint64_t end;
  if (__builtin_add_overflow(offset, size, &end))
    end = UINT64_MAX;
  if (end > file->size)
    return FAIL_FILE(failure, file->path, "truncated: it has %" PRIu64 " bytes and needs %" PRIu64,
                     file->size, end);
  return ISOSLAB_OK;
}

static ssize_t read_some(const input_file *file, uint64_t offset, size_t size, void *bytes) {
  ssize_t got;
  do
    got = pread(file->descriptor, bytes, size, (off_t)offset);
  while (got < 0 && errno == EINTR);
  return got;
}

isoslab_status input_read(const input_file *file, uint64_t offset, size_t size, void *bytes,
                          source_failure *failure) {
  SOURCE_TRY(input_require(file, offset, size, failure));
  for (size_t done = 0; done < size;) {
    const ssize_t got = read_some(file, offset + done, size - done, (char *)bytes + done);
    if (got < 0)
      return FAIL_ERRNO(failure, file->path);
    if (got == 0)
      return FAIL_FILE(failure, file->path, "truncated while it was being read");
    done += (size_t)got;
  }
  return ISOSLAB_OK;
}

void cursor_start(input_cursor *cursor, const input_file *file, uint64_t offset) {
  cursor->file = file;
  cursor->buffer_offset = offset;
  cursor->next = cursor->end = 0;
  cursor->error = 0;
}

text_encoding cursor_start_text(input_cursor *cursor, const input_file *file) {
  uint8_t bytes[3] = {0};
  cursor_start(cursor, file, 0);
  cursor_read(cursor, bytes, sizeof bytes);
  const text_encoding encoding = !memcmp(bytes, "\xff\xfe", 2)   ? UTF16_LITTLE
                                 : !memcmp(bytes, "\xfe\xff", 2) ? UTF16_BIG
                                                                 : UTF8;
  cursor_start(cursor, file, encoding != UTF8 ? 2 : !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0);
  return encoding;
}

bool cursor_fill(input_cursor *cursor) {
  if (cursor->next < cursor->end)
    return true;
  cursor_start(cursor, cursor->file, cursor_offset(cursor));
  const ssize_t got =
      read_some(cursor->file, cursor->buffer_offset, sizeof cursor->buffer, cursor->buffer);
  if (got < 0)
    cursor->error = errno;
  else
    cursor->end = (size_t)got;
  return got > 0;
}

bool cursor_read(input_cursor *cursor, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    if (!cursor_fill(cursor))
      return false;
    const size_t part = SOURCE_MIN(size - done, cursor->end - cursor->next);
    memcpy((char *)bytes + done, cursor->buffer + cursor->next, part);
    cursor->next += part;
    done += part;
  }
  return true;
}

void cursor_explain(const input_cursor *cursor, source_failure *failure) {
  errno = cursor->error;
  failure_write(failure, cursor->file->path,
                cursor->error ? "%m" : "truncated: it ends before its data is complete");
}

#include "input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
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

static bool starts_with(const input_file *file, const char *mark) {
  char bytes[4];
  const size_t size = strlen(mark);
  return read_some(file, 0, size, bytes) == (ssize_t)size && !memcmp(bytes, mark, size);
}

bool input_is_utf16(const input_file *file) {
  return starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff");
}

static isoslab_status copy_as_utf8(const input_file *file, iconv_t converter, input_file *copy,
                                   source_failure *failure) {
  char stored[16384], text[2 * sizeof stored];
  for (uint64_t offset = 0; offset < file->size;) {
    size_t left = SOURCE_MIN(sizeof stored, file->size - offset), room = sizeof text;
    SOURCE_TRY(input_read(file, offset, left, stored, failure));
    char *from = stored, *to = text;
    iconv(converter, &from, &left, &to, &room);
    if (from == stored)
      return FAIL_FILE(
          failure, file->path,
          "damaged or truncated: it starts as UTF-16 text, but is none at byte %" PRIu64, offset);
    if (write(copy->descriptor, text, (size_t)(to - text)) != to - text)
      return FAIL_MEMORY(failure, file->path);
    offset += (uint64_t)(from - stored);
    copy->size += (uint64_t)(to - text);
  }
  return ISOSLAB_OK;
}

isoslab_status input_convert_utf16(input_file *file, source_failure *failure) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1)
    return FAIL_FILE(failure, file->path, "this system cannot convert UTF-16: %m");
  input_file copy = {file->path, memfd_create("text", MFD_CLOEXEC), 0};
  const isoslab_status status = copy.descriptor < 0 ? FAIL_ERRNO(failure, file->path)
                                                    : copy_as_utf8(file, converter, &copy, failure);
  iconv_close(converter);
  input_close(file);
  *file = copy;
  return status;
}

void cursor_start(input_cursor *cursor, const input_file *file, uint64_t offset) {
  cursor->file = file;
  cursor->buffer_offset = offset;
  cursor->next = cursor->end = 0;
  cursor->error = 0;
}

void cursor_start_text(input_cursor *cursor, const input_file *file) {
  cursor_start(cursor, file, starts_with(file, "\xef\xbb\xbf") ? 3 : 0);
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

#include "common/input_file.h"

#include "common/text.h"

isoslab_status input_open(input_file *file, const char *path, isoslab_fault *fault) {
  *file = (input_file){path, isoslab_open_to_read(path), 0};
  if (file->handle == ISOSLAB_NO_FILE)
    return FAIL_ERRNO(fault, path);
  isoslab_file_info info;
  if (!isoslab_describe_file(file->handle, &info) || !info.is_regular) {
    input_close(file);
    return FAIL_FILE(fault, path, "not a regular file");
  }
  file->size = info.size;
  return ISOSLAB_OK;
}

void input_close(input_file *file) {
  isoslab_close_file(file->handle);
  file->handle = ISOSLAB_NO_FILE;
}

isoslab_status input_require(const input_file *file, uint64_t offset, uint64_t size,
                             isoslab_fault *fault) {
  uint64_t end;
  if (__builtin_add_overflow(offset, size, &end))
    end = UINT64_MAX;
  if (end > file->size)
    return FAIL_FILE(fault, file->path, "truncated: it has %" PRIu64 " bytes and needs %" PRIu64,
                     file->size, end);
  return ISOSLAB_OK;
}

isoslab_status input_read(const input_file *file, uint64_t offset, size_t size, void *bytes,
                          isoslab_fault *fault) {
  ISOSLAB_TRY(input_require(file, offset, size, fault));
  for (size_t done = 0; done < size;) {
    const int64_t got =
        isoslab_read_some(file->handle, offset + done, (char *)bytes + done, size - done);
    if (got < 0)
      return FAIL_ERRNO(fault, file->path);
    if (got == 0)
      return FAIL_FILE(fault, file->path, "truncated while it was being read");
    done += (size_t)got;
  }
  return ISOSLAB_OK;
}

static bool starts_with(const input_file *file, const char *mark) {
  char bytes[4];
  const size_t size = strlen(mark);
  return isoslab_read_at(file->handle, 0, bytes, size) && !memcmp(bytes, mark, size);
}

static bool is_big_endian_utf16(const input_file *file) {
  return starts_with(file, "\xfe\xff");
}

bool input_is_utf16(const input_file *file) {
  return starts_with(file, "\xff\xfe") || is_big_endian_utf16(file);
}

void input_read_start(const input_file *file, char *text, size_t size) {
  char stored[512];
  const size_t mark_size = input_is_utf16(file) ? 2 : starts_with(file, "\xef\xbb\xbf") ? 3 : 0;
  const int64_t got = isoslab_read_some(file->handle, mark_size, stored, sizeof stored);
  size_t stored_size = got > 0 ? (size_t)got : 0, length = IO_MIN(stored_size, size - 1);
  if (mark_size == 2)
    length = text_from_utf16(stored, &stored_size, is_big_endian_utf16(file), text, size - 1);
  else
    memcpy(text, stored, length);
  text[length] = '\0';
}

static isoslab_status copy_as_utf8(const input_file *file, input_file *copy, isoslab_fault *fault) {
  const bool is_big_endian = is_big_endian_utf16(file);
  char stored[16384], text[2 * sizeof stored];
  for (uint64_t offset = 2; offset < file->size;) {
    size_t size = IO_MIN(sizeof stored, file->size - offset);
    ISOSLAB_TRY(input_read(file, offset, size, stored, fault));
    const size_t length = text_from_utf16(stored, &size, is_big_endian, text, sizeof text);
    if (size == 0)
      return FAIL_FILE(
          fault, file->path,
          "damaged or truncated: it starts as UTF-16 text, but is none at byte %" PRIu64, offset);
    if (!isoslab_write_at(copy->handle, copy->size, text, length))
      return FAIL_MEMORY(fault, file->path);
    offset += size;
    copy->size += length;
  }
  return ISOSLAB_OK;
}

isoslab_status input_convert_utf16(input_file *file, isoslab_fault *fault) {
  input_file copy = {file->path, isoslab_open_in_memory(), 0};
  const isoslab_status status = copy.handle == ISOSLAB_NO_FILE ? FAIL_ERRNO(fault, file->path)
                                                               : copy_as_utf8(file, &copy, fault);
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
  const int64_t got = isoslab_read_some(cursor->file->handle, cursor->buffer_offset, cursor->buffer,
                                        sizeof cursor->buffer);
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
    const size_t part = IO_MIN(size - done, cursor->end - cursor->next);
    memcpy((char *)bytes + done, cursor->buffer + cursor->next, part);
    cursor->next += part;
    done += part;
  }
  return true;
}

void cursor_explain(const input_cursor *cursor, isoslab_fault *fault) {
  file_fault(fault, ISOSLAB_ERROR_IO, cursor->file->path, "%s",
             cursor->error ? strerror(cursor->error)
                           : "truncated: it ends before its data is complete");
}

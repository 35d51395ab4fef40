/* The first bytes of a file, which hold its signature and any binary header. */
#ifndef ISOSLAB_IO_FILE_START_H
#define ISOSLAB_IO_FILE_START_H

#include "volumes/stream.h"

typedef struct file_start {
  size_t size;
  uint8_t bytes[1024];       /* zeros after `size` */
  const stream_codec *codec; /* NULL unless the bytes were unpacked */
} file_start;

isoslab_status file_start_read(const input_file *file, file_start *start, isoslab_fault *fault);
/* If the file is packed with gzip or bzip2, replaces the start by that of its content. */
isoslab_status file_start_unpack(const char *path, file_start *start, isoslab_fault *fault);
/* Does both, and fails as truncated if there are fewer than `size` bytes. */
isoslab_status file_start_of(const char *path, size_t size, file_start *start,
                             isoslab_fault *fault);

static inline bool file_start_has(const file_start *start, size_t offset, const char *bytes,
                                  size_t size) {
  return offset + size <= start->size && !memcmp(start->bytes + offset, bytes, size);
}

#endif

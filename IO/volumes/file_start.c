#include "volumes/file_start.h"

isoslab_status file_start_read(const input_file *file, file_start *start, isoslab_fault *fault) {
  *start = (file_start){.size = IO_MIN(file->size, sizeof start->bytes)};
  return input_read(file, 0, start->size, start->bytes, fault);
}

isoslab_status file_start_unpack(const char *path, file_start *start, isoslab_fault *fault) {
  const stream_codec *codec = file_start_has(start, 0, "\x1f\x8b\x08", 3) ? &deflate_codec
                              : file_start_has(start, 0, "BZh", 3)        ? &bzip2_codec
                                                                          : NULL;
  if (!codec)
    return ISOSLAB_OK;
  *start = (file_start){.codec = codec};
  if (!codec->decode)
    return FAIL_ABSENT(fault, path, codec->name, codec->library);
  sample_stream *stream;
  ISOSLAB_TRY(stream_open(&stream, path, 0, codec, ISOSLAB_UINT8, fault));
  const isoslab_status status =
      codec->decode(stream, start->bytes, sizeof start->bytes, &start->size, fault);
  stream_close(stream);
  return status;
}

isoslab_status file_start_of(const char *path, size_t size, file_start *start,
                             isoslab_fault *fault) {
  input_file file;
  ISOSLAB_TRY(input_open(&file, path, fault));
  const isoslab_status status = file_start_read(&file, start, fault);
  input_close(&file);
  ISOSLAB_TRY(status);
  ISOSLAB_TRY(file_start_unpack(path, start, fault));
  return start->size < size ? FAIL_FILE(fault, path, "truncated: it ends within its header")
                            : ISOSLAB_OK;
}

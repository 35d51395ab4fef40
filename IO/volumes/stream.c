#include "volumes/stream.h"

#include <stdlib.h>

static void release(const sample_stream *stream, void **state) {
  if (*state)
    stream->codec->release(*state);
  *state = NULL;
}

isoslab_status stream_open(sample_stream **stream, const char *path, uint64_t start,
                           const stream_codec *codec, isoslab_type type, isoslab_fault *fault) {
  sample_stream *opened = calloc(1, sizeof *opened);
  if (!opened)
    return FAIL_MEMORY(fault, path);
  const isoslab_status status = input_open(&opened->file, path, fault);
  if (status) {
    free(opened);
    return status;
  }
  opened->codec = codec;
  opened->type = type;
  opened->start = opened->bookmark.file_offset = start;
  cursor_start(&opened->cursor, &opened->file, start);
  *stream = opened;
  return ISOSLAB_OK;
}

void stream_close(sample_stream *stream) {
  if (!stream)
    return;
  release(stream, &stream->state);
  release(stream, &stream->bookmark.state);
  input_close(&stream->file);
  free(stream);
}

static isoslab_status decode_exactly(sample_stream *stream, uint8_t *bytes, size_t size,
                                     isoslab_fault *fault) {
  size_t decoded = 0;
  ISOSLAB_TRY(stream->codec->decode(stream, bytes, size, &decoded, fault));
  stream->position += decoded;
  return decoded == size ? ISOSLAB_OK : FAIL_CURSOR(&stream->cursor, fault);
}

static isoslab_status go_back(sample_stream *stream, uint64_t position, isoslab_fault *fault) {
  const stream_place start = {stream->start, 0, NULL};
  const stream_place *place = stream->bookmark.position <= position ? &stream->bookmark : &start;
  release(stream, &stream->state);
  if (place->state && !(stream->state = stream->codec->copy(place->state)))
    return FAIL_MEMORY(fault, stream->file.path);
  stream->position = place->position;
  cursor_start(&stream->cursor, &stream->file, place->file_offset);
  return ISOSLAB_OK;
}

static isoslab_status seek(sample_stream *stream, uint64_t position, isoslab_fault *fault) {
  if (position < stream->position)
    ISOSLAB_TRY(go_back(stream, position, fault));
  uint8_t discarded[32768];
  while (stream->position < position)
    ISOSLAB_TRY(decode_exactly(stream, discarded,
                               IO_MIN(sizeof discarded, position - stream->position), fault));
  return ISOSLAB_OK;
}

isoslab_status stream_fetch(void *stream, uint64_t position, size_t size, void *bytes,
                            isoslab_fault *fault) {
  ISOSLAB_TRY(seek(stream, position, fault));
  return decode_exactly(stream, bytes, size, fault);
}

isoslab_status stream_bookmark(sample_stream *stream, uint64_t position, isoslab_fault *fault) {
  ISOSLAB_TRY(seek(stream, position, fault));
  void *copy = stream->state && stream->codec->copy ? stream->codec->copy(stream->state) : NULL;
  if (copy || !stream->state) {
    release(stream, &stream->bookmark.state);
    stream->bookmark = (stream_place){cursor_offset(&stream->cursor), position, copy};
  }
  return ISOSLAB_OK;
}

isoslab_status stream_skip_to_end(sample_stream *stream, isoslab_fault *fault) {
  uint8_t discarded[32768];
  for (size_t decoded = sizeof discarded; decoded == sizeof discarded; stream->position += decoded)
    ISOSLAB_TRY(stream->codec->decode(stream, discarded, sizeof discarded, &decoded, fault));
  return ISOSLAB_OK;
}

isoslab_status stream_finish(sample_stream *stream, uint64_t position, bool *has_more,
                             isoslab_fault *fault) {
  ISOSLAB_TRY(seek(stream, position, fault));
  uint8_t sample[sizeof(uint64_t)];
  size_t decoded = 0;
  ISOSLAB_TRY(
      stream->codec->decode(stream, sample, isoslab_type_size(stream->type), &decoded, fault));
  stream->position += decoded;
  *has_more = decoded > 0;
  return ISOSLAB_OK;
}

/* gzip, zlib and bzip2. Parallel compressors write several members, one after another. */
#include "volumes/stream.h"

#include <stdlib.h>

#if ISOSLAB_WITH_ZLIB || ISOSLAB_WITH_BZIP2

typedef enum step_result {
  STEP_GO_ON,
  STEP_MEMBER_ENDED,
  STEP_DAMAGED,
  STEP_NO_MEMORY
} step_result;

/* One call of a library, which moves `in` and `out` on. */
typedef struct step_buffers {
  uint8_t *in, *out;
  unsigned in_size, out_size;
} step_buffers;

typedef struct decompressor {
  int member_start; /* anything else after a member is padding */
  void *(*create)(void);
  step_result (*step)(void *state, step_buffers *buffers);
} decompressor;

static isoslab_status decompress(const decompressor *library, sample_stream *stream, uint8_t *bytes,
                                 size_t size, size_t *decoded, isoslab_fault *fault) {
  input_cursor *cursor = &stream->cursor;
  for (*decoded = 0; *decoded < size;) {
    const bool has_input = cursor_fill(cursor);
    if (!stream->state) {
      if (!has_input || (cursor_offset(cursor) > stream->start &&
                         cursor->buffer[cursor->next] != library->member_start))
        return ISOSLAB_OK;
      if (!(stream->state = library->create()))
        return FAIL_MEMORY(fault, stream->file.path);
    }
    step_buffers buffers = {cursor->buffer + cursor->next, bytes + *decoded,
                            (unsigned)(cursor->end - cursor->next),
                            (unsigned)IO_MIN(size - *decoded, (size_t)INT32_MAX)};
    const step_result result = library->step(stream->state, &buffers);
    const bool stalled = !has_input && buffers.out == bytes + *decoded;
    cursor->next = (size_t)(buffers.in - cursor->buffer);
    *decoded = (size_t)(buffers.out - bytes);
    if (result == STEP_NO_MEMORY)
      return FAIL_MEMORY(fault, stream->file.path);
    if (result == STEP_DAMAGED)
      return FAIL_FILE(fault, stream->file.path, "its %s data is damaged", stream->codec->name);
    if (result == STEP_MEMBER_ENDED) {
      stream->codec->release(stream->state);
      stream->state = NULL;
    } else if (stalled) {
      return FAIL_CURSOR(cursor, fault);
    }
  }
  return ISOSLAB_OK;
}

#endif

#if ISOSLAB_WITH_ZLIB
#include <zlib.h>

static void *start_inflater(int window_bits) {
  z_stream *state = calloc(1, sizeof *state);
  if (state && inflateInit2(state, window_bits) == Z_OK)
    return state;
  free(state);
  return NULL;
}

static void *create_inflater(void) {
  enum { EITHER_WRAPPER = 32 };
  return start_inflater(MAX_WBITS + EITHER_WRAPPER);
}

static void *create_bare_inflater(void) {
  return start_inflater(-MAX_WBITS);
}

static void *copy_inflater(void *state) {
  z_stream *copy = malloc(sizeof *copy);
  if (copy && inflateCopy(copy, state) == Z_OK)
    return copy;
  free(copy);
  return NULL;
}

static void release_inflater(void *state) {
  inflateEnd(state);
  free(state);
}

static step_result step_inflater(void *state, step_buffers *buffers) {
  z_stream *inflater = state;
  inflater->next_in = buffers->in;
  inflater->avail_in = buffers->in_size;
  inflater->next_out = buffers->out;
  inflater->avail_out = buffers->out_size;
  const int result = inflate(inflater, Z_NO_FLUSH);
  buffers->in = inflater->next_in;
  buffers->out = inflater->next_out;
  switch (result) {
  case Z_OK:
  case Z_BUF_ERROR: return STEP_GO_ON;
  case Z_STREAM_END: return STEP_MEMBER_ENDED;
  case Z_MEM_ERROR: return STEP_NO_MEMORY;
  default: return STEP_DAMAGED;
  }
}

static isoslab_status decode_deflate(sample_stream *stream, uint8_t *bytes, size_t size,
                                     size_t *decoded, isoslab_fault *fault) {
  static const decompressor library = {0x1f, create_inflater, step_inflater};
  return decompress(&library, stream, bytes, size, decoded, fault);
}

static isoslab_status decode_bare_deflate(sample_stream *stream, uint8_t *bytes, size_t size,
                                          size_t *decoded, isoslab_fault *fault) {
  static const decompressor library = {-1, create_bare_inflater, step_inflater};
  return decompress(&library, stream, bytes, size, decoded, fault);
}

const stream_codec deflate_codec = {"gzip",         "zlib",        128 * 1024,       1032,
                                    decode_deflate, copy_inflater, release_inflater, false};
const stream_codec bare_deflate_codec = {
    "deflated",          "zlib",        128 * 1024,       1032,
    decode_bare_deflate, copy_inflater, release_inflater, false};
#else
const stream_codec deflate_codec = {.name = "gzip", .library = "zlib"};
const stream_codec bare_deflate_codec = {.name = "deflated", .library = "zlib"};
#endif

#if ISOSLAB_WITH_BZIP2
#include <bzlib.h>

static void *create_bunzipper(void) {
  bz_stream *state = calloc(1, sizeof *state);
  if (state && BZ2_bzDecompressInit(state, 0, 0) == BZ_OK)
    return state;
  free(state);
  return NULL;
}

static void release_bunzipper(void *state) {
  BZ2_bzDecompressEnd(state);
  free(state);
}

static step_result step_bunzipper(void *state, step_buffers *buffers) {
  bz_stream *bunzipper = state;
  bunzipper->next_in = (char *)buffers->in;
  bunzipper->avail_in = buffers->in_size;
  bunzipper->next_out = (char *)buffers->out;
  bunzipper->avail_out = buffers->out_size;
  const int result = BZ2_bzDecompress(bunzipper);
  buffers->in = (uint8_t *)bunzipper->next_in;
  buffers->out = (uint8_t *)bunzipper->next_out;
  switch (result) {
  case BZ_OK: return STEP_GO_ON;
  case BZ_STREAM_END: return STEP_MEMBER_ENDED;
  case BZ_MEM_ERROR: return STEP_NO_MEMORY;
  default: return STEP_DAMAGED;
  }
}

static isoslab_status decode_bzip2(sample_stream *stream, uint8_t *bytes, size_t size,
                                   size_t *decoded, isoslab_fault *fault) {
  static const decompressor library = {'B', create_bunzipper, step_bunzipper};
  return decompress(&library, stream, bytes, size, decoded, fault);
}

/* A block takes over 20 bytes and holds at most 46 MB of one repeated value. */
const stream_codec bzip2_codec = {"bzip2",      "libbz2", 4 * 1024 * 1024,   2500000,
                                  decode_bzip2, NULL,     release_bunzipper, false};
#else
const stream_codec bzip2_codec = {.name = "bzip2", .library = "libbz2"};
#endif

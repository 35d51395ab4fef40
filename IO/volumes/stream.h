/* Samples that can only be decoded from front to back: compressed, or written as text. */
#ifndef ISOSLAB_IO_STREAM_H
#define ISOSLAB_IO_STREAM_H

#include "volumes/source.h"

typedef struct sample_stream sample_stream;

typedef struct stream_codec {
  const char *name;
  const char *library;    /* what a build needs for it */
  uint64_t working_bytes; /* of the library's state and one copy */
  uint64_t best_ratio;    /* no file decodes to more than this many times its size */
  /* Decodes up to `size` bytes, and fewer only at the end. NULL if the build lacks the library. */
  isoslab_status (*decode)(sample_stream *stream, uint8_t *bytes, size_t size, size_t *decoded,
                           isoslab_fault *fault);
  /* A codec with no state has neither. One whose state cannot be copied has only `release`. */
  void *(*copy)(void *state);
  void (*release)(void *state);
  bool gives_numbers; /* in the host's byte order */
} stream_codec;

extern const stream_codec deflate_codec, bzip2_codec, text_codec, hex_codec;
/* Deflate with neither gzip's wrapper nor zlib's. */
extern const stream_codec bare_deflate_codec;
/* Numbers within XML, and bytes that are written as fractions of 255. */
extern const stream_codec markup_text_codec, fraction_codec;

typedef struct stream_place {
  uint64_t file_offset, position; /* before and after decoding */
  void *state;                    /* NULL before the first byte and between gzip members */
} stream_place;

struct sample_stream {
  const stream_codec *codec;
  isoslab_type type;
  input_file file;
  input_cursor cursor;
  uint64_t start; /* in the file */
  uint64_t position;
  void *state;
  stream_place bookmark;
};

isoslab_status stream_open(sample_stream **stream, const char *path, uint64_t start,
                           const stream_codec *codec, isoslab_type type, isoslab_fault *fault);
/* Accepts NULL. */
void stream_close(sample_stream *stream);
/* A fetch function for packed_samples. Going back starts again from the bookmark or the start. */
isoslab_status stream_fetch(void *stream, uint64_t position, size_t size, void *bytes,
                            isoslab_fault *fault);
/* Goes to `position` and remembers it, if the codec can. */
isoslab_status stream_bookmark(sample_stream *stream, uint64_t position, isoslab_fault *fault);
/* Leaves the size of all that the stream decodes to in its position. */
isoslab_status stream_skip_to_end(sample_stream *stream, isoslab_fault *fault);
/* Goes to `position`, which verifies a checksum there, and tells whether more follows. */
isoslab_status stream_finish(sample_stream *stream, uint64_t position, bool *has_more,
                             isoslab_fault *fault);

#endif

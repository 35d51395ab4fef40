/* What the sinks need from an output beyond its public interface. */
#ifndef ISOSLAB_SINK_OUTPUT_H
#define ISOSLAB_SINK_OUTPUT_H

#include "isoslab_sink.h"

#include <stdbool.h>
#include <stdio.h>

/* Keeps the first failure of any thread, and returns that one. */
isoslab_status output_fail(isoslab_output *output, isoslab_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* As ISOSLAB_ERROR_IO, with errno's text. */
isoslab_status output_fail_with_errno(isoslab_output *output);
isoslab_status output_status(const isoslab_output *output);

/* Drops an uncommitted file, but keeps the failure. */
void output_discard(isoslab_output *output);

int output_descriptor(const isoslab_output *output);
/* An unnamed file in the output's folder, for the caller to close; -1 after a failure. */
int output_open_scratch(isoslab_output *output);

/* For the output's own descriptor or a scratch file's. */
isoslab_status output_write_to(isoslab_output *output, int descriptor, uint64_t offset,
                               const void *data, size_t size);
isoslab_status output_read_from(isoslab_output *output, int descriptor, uint64_t offset, void *data,
                                size_t size);

/* False if the stream is NULL, or lost anything that was printed to it. */
static inline bool output_close_stream(FILE *stream) {
  if (!stream)
    return false;
  const bool is_whole = !ferror(stream);
  return fclose(stream) == 0 && is_whole;
}

#endif

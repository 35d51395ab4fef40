/* What the sinks need from an output beyond its public interface. */
#ifndef ISOSLAB_IO_OUTPUT_H
#define ISOSLAB_IO_OUTPUT_H

#include "common/errors.h"
#include "isoslab_sink.h"

/* Keeps the first failure of any thread, and returns that one. */
isoslab_status output_fail(isoslab_output *output, isoslab_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* As ISOSLAB_ERROR_IO, with errno's text. */
isoslab_status output_fail_with_errno(isoslab_output *output);
isoslab_status output_status(const isoslab_output *output);

/* Drops an uncommitted file, but keeps the failure. */
void output_discard(isoslab_output *output);

/* The memory that one output takes. */
size_t output_struct_size(void);

isoslab_file output_handle(const isoslab_output *output);
/* An unnamed file in the output's folder, for the caller to close; ISOSLAB_NO_FILE after a failure.
 */
isoslab_file output_open_scratch(isoslab_output *output);

/* These two work on the output's own file or on a scratch file. */
isoslab_status output_write_to(isoslab_output *output, isoslab_file handle, uint64_t offset,
                               const void *data, size_t size);
isoslab_status output_read_from(isoslab_output *output, isoslab_file handle, uint64_t offset,
                                void *data, size_t size);

/* False if the stream is NULL, or lost anything that was printed to it. */
static inline bool output_close_stream(FILE *stream) {
  if (!stream)
    return false;
  const bool is_whole = !ferror(stream);
  return fclose(stream) == 0 && is_whole;
}

#endif

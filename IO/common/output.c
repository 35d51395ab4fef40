#include "common/output.h"

#include "platform/threads.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

struct isoslab_output {
  isoslab_draft draft;
  char path[ISOSLAB_PATH_SIZE]; /* as given, for messages */
  isoslab_mutex fault_mutex;
  isoslab_fault fault;
  atomic_int status; /* the fault's, for threads that do not hold the mutex */
};

isoslab_status output_status(const isoslab_output *output) {
  return (isoslab_status)atomic_load(&output->status);
}

isoslab_status output_fail(isoslab_output *output, isoslab_status status, const char *format, ...) {
  char cause[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  isoslab_lock(&output->fault_mutex);
  isoslab_record_fault(&output->fault, status, "cannot write %s: %s", output->path, cause);
  atomic_store(&output->status, output->fault.status);
  isoslab_unlock(&output->fault_mutex);
  return output_status(output);
}

isoslab_status output_fail_with_errno(isoslab_output *output) {
  return output_fail(output, ISOSLAB_ERROR_IO, "%s", strerror(errno));
}

isoslab_output *isoslab_output_create(void) {
  isoslab_output *output = calloc(1, sizeof *output);
  if (output) {
    isoslab_init_draft(&output->draft);
    isoslab_mutex_init(&output->fault_mutex);
  }
  return output;
}

void output_discard(isoslab_output *output) {
  isoslab_discard_draft(&output->draft);
}

void isoslab_output_destroy(isoslab_output *output) {
  if (!output)
    return;
  output_discard(output);
  isoslab_mutex_destroy(&output->fault_mutex);
  free(output);
}

size_t output_struct_size(void) {
  return sizeof(isoslab_output);
}

const char *isoslab_output_error(const isoslab_output *output) {
  return output_status(output) == ISOSLAB_OK ? "" : output->fault.message;
}

isoslab_file output_handle(const isoslab_output *output) {
  return output->draft.file;
}

static isoslab_status open_as(isoslab_output *output, const char *path, isoslab_draft_role role) {
  output_discard(output);
  isoslab_clear_fault(&output->fault);
  atomic_store(&output->status, ISOSLAB_OK);
  if (snprintf(output->path, sizeof output->path, "%s", path ? path : "") >= ISOSLAB_PATH_SIZE)
    return output_fail(output, ISOSLAB_ERROR_LIMIT, "the path is too long");
  const char *cause = isoslab_open_draft(&output->draft, output->path, role);
  if (cause) {
    output_fail(output, ISOSLAB_ERROR_IO, "%s", cause);
    output_discard(output);
  }
  return output_status(output);
}

isoslab_status isoslab_output_open(isoslab_output *output, const char *path) {
  return open_as(output, path, ISOSLAB_DRAFT_ALONE);
}

/* The ticket is written as the file's first bytes, which are overwritten later. It lets other
 * ranks tell this file from one that an earlier run left on their own machine's disk. */
isoslab_status isoslab_output_open_shared(isoslab_output *output, const char *path,
                                          uint64_t *ticket) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  *ticket = (uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec;
  ISOSLAB_TRY(open_as(output, path, ISOSLAB_DRAFT_HOST));
  ISOSLAB_TRY(isoslab_output_write(output, 0, ticket, sizeof *ticket));
  return isoslab_flush_file(output_handle(output)) ? ISOSLAB_OK : output_fail_with_errno(output);
}

isoslab_status isoslab_output_join(isoslab_output *output, const char *path, uint64_t ticket) {
  ISOSLAB_TRY(open_as(output, path, ISOSLAB_DRAFT_GUEST));
  uint64_t found = 0;
  if (isoslab_read_at(output_handle(output), 0, &found, sizeof found) && found == ticket)
    return ISOSLAB_OK;
  isoslab_close_file(output->draft.file); /* It is another job's, which discarding would remove. */
  output->draft.file = ISOSLAB_NO_FILE;
  return output_fail(output, ISOSLAB_ERROR_IO,
                     "its folder is not on a file system that all of the processes share");
}

isoslab_file output_open_scratch(isoslab_output *output) {
  const isoslab_file scratch = isoslab_open_scratch(&output->draft);
  if (scratch == ISOSLAB_NO_FILE)
    output_fail_with_errno(output);
  return scratch;
}

isoslab_status output_write_to(isoslab_output *output, isoslab_file handle, uint64_t offset,
                               const void *data, size_t size) {
  if (output_status(output) == ISOSLAB_OK && !isoslab_write_at(handle, offset, data, size))
    output_fail_with_errno(output);
  return output_status(output);
}

isoslab_status output_read_from(isoslab_output *output, isoslab_file handle, uint64_t offset,
                                void *data, size_t size) {
  if (output_status(output) == ISOSLAB_OK && !isoslab_read_at(handle, offset, data, size))
    output_fail_with_errno(output);
  return output_status(output);
}

isoslab_status isoslab_output_write(isoslab_output *output, uint64_t offset, const void *data,
                                    size_t size) {
  return output_write_to(output, output_handle(output), offset, data, size);
}

isoslab_status isoslab_output_commit(isoslab_output *output) {
  const char *cause =
      output_status(output) == ISOSLAB_OK ? isoslab_commit_draft(&output->draft) : NULL;
  if (cause)
    output_fail(output, ISOSLAB_ERROR_IO, "%s", cause);
  output_discard(output);
  return output_status(output);
}

/* Error messages. Each thread writes to its own. */
#ifndef ISOSLAB_SOURCE_FAILURE_H
#define ISOSLAB_SOURCE_FAILURE_H

#include "isoslab_source.h"

#include <inttypes.h>
#include <stdbool.h>

typedef struct source_failure {
  char text[8192]; /* room for a full path and a cause */
} source_failure;

/* Writes "path: cause", or only the cause if path is NULL. */
__attribute__((format(printf, 3, 4))) void failure_write(source_failure *failure, const char *path,
                                                         const char *format, ...);

/* These are macros so that the compiler and the analyzer see which status comes back. */
#define FAIL_WITH(status, failure, path, ...) (failure_write(failure, path, __VA_ARGS__), status)
#define FAIL_FILE(...) FAIL_WITH(ISOSLAB_ERROR_IO, __VA_ARGS__)
#define FAIL_LIMIT(...) FAIL_WITH(ISOSLAB_ERROR_LIMIT, __VA_ARGS__)
#define FAIL_ARGUMENT(...) FAIL_WITH(ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)
#define FAIL_MEMORY(failure, path) FAIL_WITH(ISOSLAB_ERROR_MEMORY, failure, path, "out of memory")
#define FAIL_ERRNO(failure, path) FAIL_FILE(failure, path, "%m")
#define FAIL_ABSENT(failure, path, format, library)                                                \
  FAIL_FILE(failure, path, "cannot read %s: this Isoslab was built without %s", format, library)

#define SOURCE_TRY(call)                                                                           \
  do {                                                                                             \
    const isoslab_status tried = (call);                                                           \
    if (tried != ISOSLAB_OK)                                                                       \
      return tried;                                                                                \
  } while (0)

#define SOURCE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SOURCE_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SOURCE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif

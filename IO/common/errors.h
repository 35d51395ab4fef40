/* Failures that name a file. Each thread writes to its own fault. */
#ifndef ISOSLAB_IO_ERRORS_H
#define ISOSLAB_IO_ERRORS_H

#include "isoslab_source.h"
#include "platform/files.h"
#include "runtime/fault.h"

#include <errno.h>
#include <inttypes.h>

/* Records "path: cause", or only the cause if path is NULL. It replaces an earlier failure, because
 * a reader may try another way after one, or find a better explanation. */
__attribute__((format(printf, 4, 5))) void file_fault(isoslab_fault *fault, isoslab_status status,
                                                      const char *path, const char *format, ...);

/* These are macros so that the compiler and the analyzer see which status comes back. */
#define FAIL_WITH(status, fault, path, ...) (file_fault(fault, status, path, __VA_ARGS__), status)
#define FAIL_FILE(...) FAIL_WITH(ISOSLAB_ERROR_IO, __VA_ARGS__)
#define FAIL_LIMIT(...) FAIL_WITH(ISOSLAB_ERROR_LIMIT, __VA_ARGS__)
#define FAIL_ARGUMENT(...) FAIL_WITH(ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)
#define FAIL_MEMORY(fault, path) FAIL_WITH(ISOSLAB_ERROR_MEMORY, fault, path, "out of memory")
#define FAIL_ERRNO(fault, path) FAIL_FILE(fault, path, "%s", strerror(errno))
#define FAIL_ABSENT(fault, path, format, library)                                                  \
  FAIL_FILE(fault, path, "cannot read %s: this Isoslab was built without %s", format, library)

/* Copies a caller's struct, unless it is NULL, over the defaults in `own`. `last` is the struct's
 * last member in the first release that had it. */
#define ADOPT_IF_GIVEN(own, given, last, name, fault)                                              \
  ((given) ? isoslab_adopt_struct(own, sizeof *(own), given,                                       \
                                  ISOSLAB_SIZE_THROUGH(__typeof__(*(own)), last), name, fault)     \
           : ISOSLAB_OK)

#define IO_MIN(a, b) ((a) < (b) ? (a) : (b))
#define IO_MAX(a, b) ((a) > (b) ? (a) : (b))
#define IO_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif

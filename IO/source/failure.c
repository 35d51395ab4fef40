#include "failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void failure_write(source_failure *failure, const char *path, const char *format, ...) {
  const int cause = errno; /* for %m */
  const int used = path ? snprintf(failure->text, sizeof failure->text, "%.4096s: ", path) : 0;
  va_list arguments;
  va_start(arguments, format);
  errno = cause;
  vsnprintf(failure->text + used, sizeof failure->text - used, format, arguments);
  va_end(arguments);
}

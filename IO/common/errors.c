#include "common/errors.h"

#include <stdarg.h>

void file_fault(isoslab_fault *fault, isoslab_status status, const char *path, const char *format,
                ...) {
  char *message = fault->message;
  const int room = (int)sizeof fault->message;
  const int used = path ? snprintf(message, room, "%.*s: ", room / 2, path) : 0;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message + used, room - used, format, arguments);
  va_end(arguments);
  fault->status = status;
}

#include "runtime/fault.h"

#include <stdarg.h>
#include <stdio.h>

void isoslab_record_fault(isoslab_fault *fault, isoslab_status status, const char *format, ...) {
  if (fault->status != ISOSLAB_OK)
    return;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->message, sizeof fault->message, format, arguments);
  va_end(arguments);
  fault->status = status;
}

void isoslab_extend_fault(isoslab_fault *fault, isoslab_status status, const char *format, ...) {
  size_t length = 0;
  if (fault->status == ISOSLAB_OK) {
    fault->status = status;
  } else {
    strncat(fault->message, "; ", sizeof fault->message - 1 - strlen(fault->message));
    length = strlen(fault->message);
  }
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(fault->message + length, sizeof fault->message - length, format, arguments);
  va_end(arguments);
}

isoslab_status isoslab_forward_fault(isoslab_fault *to, const isoslab_fault *from) {
  if (from->status != ISOSLAB_OK)
    isoslab_record_fault(to, from->status, "%s", from->message);
  return from->status;
}

isoslab_status isoslab_out_of_memory(isoslab_fault *fault, size_t size) {
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_MEMORY,
                      "out of memory: could not allocate %zu bytes on the host", size);
}

isoslab_status isoslab_adopt_struct(void *own, size_t own_size, const void *given,
                                    size_t first_size, const char *name, isoslab_fault *fault) {
  if (!given)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the %s is NULL", name);
  size_t given_size = *(const size_t *)given;
  if (given_size < first_size)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the %s has struct_size %zu: start from its _defaults() function", name,
                        given_size);
  if (given_size > own_size)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the %s has struct_size %zu, from a newer Isoslab than this one (%d.%d.%d)",
                        name, given_size, ISOSLAB_VERSION_MAJOR, ISOSLAB_VERSION_MINOR,
                        ISOSLAB_VERSION_PATCH);
  memcpy(own, given, given_size);
  return ISOSLAB_OK;
}

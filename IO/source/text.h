/* Text handling that does not depend on the locale. */
#ifndef ISOSLAB_SOURCE_TEXT_H
#define ISOSLAB_SOURCE_TEXT_H

#include <stdbool.h>

#define TEXT_DIGITS "0123456789"

static inline bool text_is_digit(char c) {
  return c >= '0' && c <= '9';
}
static inline int text_lower(char c) {
  return c >= 'A' && c <= 'Z' ? c + 32 : (unsigned char)c;
}

#endif

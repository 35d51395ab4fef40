/* Numbers in a file's byte order, at any alignment. */
#ifndef ISOSLAB_IO_BYTES_H
#define ISOSLAB_IO_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bytes_to_unsigned(const uint8_t *bytes, size_t size, bool big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i)
    value = value << 8 | bytes[big_endian ? i : size - 1 - i];
  return value;
}

/* `size` is 4 or 8. */
static inline double bytes_to_real(const uint8_t *bytes, size_t size, bool big_endian) {
  const uint64_t bits = bytes_to_unsigned(bytes, size, big_endian);
  const uint32_t low = (uint32_t)bits;
  double wide;
  float narrow;
  memcpy(&wide, &bits, sizeof wide);
  memcpy(&narrow, &low, sizeof narrow);
  return size == sizeof wide ? wide : narrow;
}

#endif

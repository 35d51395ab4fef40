#ifndef ISOSLAB_IO_BASE64_H
#define ISOSLAB_IO_BASE64_H

#include <stdint.h>
#include <string.h>

static inline void base64_put_group(const unsigned char *bytes, char *out) {
  static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const uint32_t group = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
  for (int i = 0; i < 4; ++i)
    out[i] = alphabet[group >> (18 - 6 * i) & 63];
}

/* Pads the last group if `size` is no multiple of 3. Returns the text's end, and adds no NUL. */
static inline char *base64_put(const unsigned char *bytes, size_t size, char *out) {
  for (; size >= 3; size -= 3, bytes += 3, out += 4)
    base64_put_group(bytes, out);
  if (size == 0)
    return out;
  const unsigned char last[3] = {bytes[0], size == 2 ? bytes[1] : 0, 0};
  base64_put_group(last, out);
  memset(out + size + 1, '=', 3 - size);
  return out + 4;
}

#endif

/* A binary number stands for the interval of reals that round to it. Scale that interval by a power
 * of ten until it holds an integer, then drop digits for as long as it still holds one. This is the
 * idea of Adams, "Ryu: fast float-to-string conversion" (2018). For the magnitudes of coordinates
 * and normals, 128-bit products are exact, so no tables are needed; printf() takes the rest.
 */
#include "common/decimal.h"
#include "platform/extensions.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SHIFT = 88 }; /* needs 5^27, the last power of five that fits 64 bits */

#define ASCII_ZEROS UINT64_C(0x3030303030303030)
#define FIVE_TO_7 UINT64_C(78125)
#define SEVEN_POWERS(x) (x), (x)*5, (x)*25, (x)*125, (x)*625, (x)*3125, (x)*15625
static const uint64_t powers_of_five[28] = {SEVEN_POWERS(UINT64_C(1)), SEVEN_POWERS(FIVE_TO_7),
                                            SEVEN_POWERS(FIVE_TO_7 *FIVE_TO_7),
                                            SEVEN_POWERS(FIVE_TO_7 *FIVE_TO_7 *FIVE_TO_7)};

static inline int digit_count(uint64_t value) {
  const int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* 1233 / 4096 is lg 2 */
  return estimate + ((value | 1) >= powers_of_five[estimate] << estimate);
}

/* Returns the eight digits of a value below 10^8, one in each byte. Each step splits all groups
 * of digits in half at once. */
static inline uint64_t eight_digits(uint64_t value) {
  const uint64_t fours = value / 10000 | value % 10000 << 32;
  const uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007F0000007F);
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000F000F000F000F);
  return (tens | (twos - 10 * tens) << 8) + ASCII_ZEROS;
}

/* Writes exactly `count` digits, with leading zeros. It may overwrite the seven bytes after
 * them. */
static inline char *put_digits(uint64_t value, int count, char *out) {
  uint64_t groups[4];
  int group_count = 0;
  for (; count > 8; count -= 8, value /= 100000000)
    groups[group_count++] = eight_digits(value % 100000000);
  const uint64_t leading = eight_digits(value) >> 8 * (8 - count);
  memcpy(out, &leading, 8);
  for (out += count; group_count > 0; out += 8)
    memcpy(out, &groups[--group_count], 8);
  return out;
}

char *decimal_from_integer(uint64_t value, char *out) {
  if (value >= 100000000)
    return put_digits(value, digit_count(value), out);
  /* Leading zeros are the low bytes; the last digit stays even if it is one. */
  const uint64_t digits = eight_digits(value);
  const int zero_bits = __builtin_ctzll((digits - ASCII_ZEROS) | UINT64_C(1) << 56) & ~7;
  const uint64_t text = digits >> zero_bits;
  memcpy(out, &text, 8);
  return out + 8 - zero_bits / 8;
}

/* Writes mantissa / 2^shift. If the mantissa is a power of 2, the next number below is only half
 * as far away as the next above. */
static inline char *put_shortest(uint64_t mantissa, int shift, char *out) {
  const uint64_t whole = shift < 64 ? mantissa >> shift : 0;
  out = decimal_from_integer(whole, out);
  if (shift < 64 && whole << shift == mantissa)
    return out;

  /* Only the fraction is left, since the interval of a number that is no integer holds none. */
  const uint64_t fraction = shift < 64 ? mantissa - (whole << shift) : mantissa;
  int places = ((shift + 1) * 1233 >> 12) + 1;
  const unsigned __int128 scale = powers_of_five[places];
  const int excess = shift + 2 - places;
  const int gap_below = mantissa & (mantissa - 1) ? 2 : 1;
  uint64_t low = (uint64_t)((4 * fraction - gap_below) * scale >> excess) + 1;
  uint64_t high = (uint64_t)(((4 * fraction + 2) * scale - 1) >> excess);
  uint64_t twice = (uint64_t)(8 * fraction * scale >> excess);
  for (; (low + 9) / 10 <= high / 10; --places) {
    low = (low + 9) / 10;
    high /= 10;
    twice /= 10;
  }
  const uint64_t nearest = (twice + 1) / 2;
  *out++ = '.';
  return put_digits(nearest < low ? low : nearest > high ? high : nearest, places, out);
}

static char *put_with_printf(double magnitude, int precision, char *out) {
  char text[DECIMAL_ROOM];
  snprintf(text, sizeof text, "%.*g", precision, magnitude);
  /* Any other character in the text is the locale's decimal point. */
  const size_t before = strspn(text, "0123456789e+-infa");
  out = isoslab_mempcpy(out, text, before);
  if (!text[before])
    return out;
  const char *after = text + before + strcspn(text + before, "0123456789");
  *out++ = '.';
  return isoslab_mempcpy(out, after, strlen(after));
}

/* `bits` is an IEEE number without its sign. */
static inline char *put_real(double value, uint64_t bits, int fraction_bits, int bias,
                             int precision, char *out) {
  *out = '-';
  out += signbit(value) != 0;
  if (bits == 0) {
    *out = '0';
    return out + 1;
  }
  const uint64_t unit = UINT64_C(1) << fraction_bits;
  const int shift = bias + fraction_bits - (int)(bits >> fraction_bits);
  if (shift < 0 || shift > MAX_SHIFT)
    return put_with_printf(fabs(value), precision, out);
  return put_shortest(unit | (bits & (unit - 1)), shift, out);
}

char *decimal_from_float(float value, char *out) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return put_real(value, bits & INT32_MAX, 23, 127, 9, out);
}

char *decimal_from_double(double value, char *out) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return put_real(value, bits & INT64_MAX, 52, 1023, 17, out);
}

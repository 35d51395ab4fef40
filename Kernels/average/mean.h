/* The mean of some values of any type, with the same bits in any order. For all back ends.
 *
 * A first pass counts the values and finds their largest exponent. That sets the unit of a 64-bit
 * sum, to which a second pass adds them as integers. A mean of up to 1024 doubles keeps all the
 * digits of the largest. No step needs floating-point hardware. */
#ifndef ISOSLAB_AVERAGE_MEAN_H
#define ISOSLAB_AVERAGE_MEAN_H

#include "runtime/dialect.h"

/* Values of the public header, which kernels cannot see: hidden and refined cells. */
#define ISOSLAB_LEAVES_CELL_OUT 40

#define ISOSLAB_EXPONENT_BIAS 2048
#define ISOSLAB_NOT_FINITE 0xffffu
/* Infinities and NaN are not added but ORed, and both infinities together are NaN. */
#define ISOSLAB_PLUS_INFINITY 1u
#define ISOSLAB_MINUS_INFINITY 2u
#define ISOSLAB_NOT_A_NUMBER 3u

/* digits * 2^exponent, which is less than 2^(top - ISOSLAB_EXPONENT_BIAS). */
typedef struct isoslab_term {
  uint64_t digits;
  int32_t exponent;
  uint32_t top, is_negative;
} isoslab_term;

/* The sum is in two halves, as not every device has 64-bit atomics. */
typedef struct isoslab_tally {
  uint32_t top, count, low, high;
} isoslab_tally;

ISOSLAB_INLINE int32_t isoslab_bit_length(uint64_t value) {
  uint32_t high = (uint32_t)(value >> 32), low = (uint32_t)value;
  return (int32_t)(high ? 33 + isoslab_highest_bit(high) : low ? 1 + isoslab_highest_bit(low) : 0);
}

/* `fraction_bits` and `exponent_bits` are those of the IEEE format. */
ISOSLAB_INLINE int32_t isoslab_least_exponent(int32_t fraction_bits, int32_t exponent_bits) {
  return 2 - (1 << (exponent_bits - 1)) - fraction_bits;
}

ISOSLAB_INLINE isoslab_term isoslab_real_term(uint64_t bits, int32_t fraction_bits,
                                              int32_t exponent_bits) {
  uint64_t one = (uint64_t)1 << fraction_bits, fraction = bits & (one - 1);
  int32_t most = (1 << exponent_bits) - 1, field = (int32_t)(bits >> fraction_bits) & most;
  int32_t exponent = isoslab_least_exponent(fraction_bits, exponent_bits) + (field ? field - 1 : 0);
  isoslab_term term = {field ? one | fraction : fraction, exponent,
                       (uint32_t)(exponent + fraction_bits + 1 + ISOSLAB_EXPONENT_BIAS),
                       (uint32_t)(bits >> (fraction_bits + exponent_bits))};
  if (field == most) {
    term.digits = fraction ? ISOSLAB_NOT_A_NUMBER : ISOSLAB_PLUS_INFINITY + term.is_negative;
    term.top = ISOSLAB_NOT_FINITE;
  }
  return term;
}

/* Even codes are the signed types. */
ISOSLAB_INLINE isoslab_term isoslab_term_at(uint32_t type, ISOSLAB_GLOBAL const void *values,
                                            uint64_t at) {
  if (type == ISOSLAB_TYPE_FLOAT)
    return isoslab_real_term(isoslab_bits_of_float(ISOSLAB_AT(float, values, at)), 23, 8);
  if (type == ISOSLAB_TYPE_DOUBLE)
#if ISOSLAB_ON_GPU
    return isoslab_real_term(ISOSLAB_AT(uint64_t, values, at), 52, 11);
#else
    return isoslab_real_term(isoslab_bits_of_double(ISOSLAB_AT(double, values, at)), 52, 11);
#endif
  uint64_t bits = 0;
#define ISOSLAB_WIDEN_CASE(code, T)                                                                \
  case code: bits = (uint64_t)ISOSLAB_AT(T, values, at); break;
  switch (type) {
    ISOSLAB_INTEGER_TYPES(ISOSLAB_WIDEN_CASE)
  default: break;
  }
  uint32_t is_negative = type % 2 == 0 && bits >> 63;
  uint64_t digits = is_negative ? 0 - bits : bits;
  isoslab_term term = {digits, 0, (uint32_t)(isoslab_bit_length(digits) + ISOSLAB_EXPONENT_BIAS),
                       is_negative};
  return term;
}

/* The exponent of the sum's lowest bit, which leaves room for all that were counted. */
ISOSLAB_INLINE int32_t isoslab_unit_of(uint32_t top, uint32_t count) {
  return (int32_t)top - ISOSLAB_EXPONENT_BIAS - 63 + isoslab_bit_length(count - 1);
}

/* In two's complement. If any term is not finite, it is what to OR instead. */
ISOSLAB_INLINE uint64_t isoslab_addend(isoslab_term term, uint32_t top, uint32_t count) {
  if (top == ISOSLAB_NOT_FINITE)
    return term.top == top ? term.digits : 0;
  int32_t shift = term.exponent - isoslab_unit_of(top, count);
  uint64_t size = shift >= 0 ? term.digits << shift : shift > -64 ? term.digits >> -shift : 0;
  return term.is_negative ? 0 - size : size;
}

/* The two passes, for a tally that one thread has to itself. A term counts `weight` times. */
ISOSLAB_INLINE void isoslab_count_term(isoslab_tally *tally, isoslab_term term, uint32_t weight) {
  tally->top = term.top > tally->top ? term.top : tally->top;
  tally->count += weight;
}

ISOSLAB_INLINE void isoslab_add_term(isoslab_tally *tally, isoslab_term term, uint32_t weight) {
  uint64_t sum = (uint64_t)tally->high << 32 | tally->low;
  uint64_t addend = isoslab_addend(term, tally->top, tally->count);
  sum = tally->top == ISOSLAB_NOT_FINITE ? sum | addend : sum + addend * weight;
  tally->low = (uint32_t)sum;
  tally->high = (uint32_t)(sum >> 32);
}

/* digits * 2^shift, to the nearest. `has_more` says that there is a remainder below the digits. */
ISOSLAB_INLINE uint64_t isoslab_rounded(uint64_t digits, int32_t shift, bool has_more,
                                        bool ties_to_even) {
  if (shift >= 0 || shift <= -64)
    return shift >= 0 ? digits << shift : 0;
  uint64_t kept = digits >> -shift, rest = digits - (kept << -shift);
  uint64_t tie = (uint64_t)1 << (-shift - 1);
  return kept + (rest > tie || (rest == tie && (has_more || !ties_to_even || kept & 1)));
}

/* The bits of the mean, in the format that isoslab_real_term() takes apart, or without
 * `fraction_bits` as an integer. */
ISOSLAB_INLINE uint64_t isoslab_mean_bits(isoslab_tally tally, int32_t fraction_bits,
                                          int32_t exponent_bits) {
  uint64_t sum = (uint64_t)tally.high << 32 | tally.low, one = (uint64_t)1 << fraction_bits;
  uint64_t sign = one << exponent_bits;
  if (sum == 0 || (tally.top == ISOSLAB_NOT_FINITE && !fraction_bits))
    return 0;
  if (tally.top == ISOSLAB_NOT_FINITE)
    return (sign - one) | (sum == ISOSLAB_NOT_A_NUMBER     ? one / 2
                           : sum == ISOSLAB_MINUS_INFINITY ? sign
                                                           : 0);
  bool is_negative = sum >> 63;
  uint64_t size = is_negative ? 0 - sum : sum;
  int32_t spare = 63 - isoslab_bit_length(size); /* so that the quotient has all its digits */
  int32_t unit = isoslab_unit_of(tally.top, tally.count) - spare;
  uint64_t digits = (size << spare) / tally.count;
  bool has_more = digits * tally.count != size << spare;
  if (!fraction_bits) {
    size = isoslab_rounded(digits, unit, has_more, false);
    return is_negative ? 0 - size : size;
  }
  int32_t least = isoslab_least_exponent(fraction_bits, exponent_bits);
  int32_t last = isoslab_bit_length(digits) + unit - fraction_bits - 1;
  last = last > least ? last : least;
  /* The leading digit adds 1 to the exponent's field, as the format wants. */
  size = (uint64_t)(last - least) * one + isoslab_rounded(digits, unit - last, has_more, true);
  return (size < sign - one ? size : sign - one) | (is_negative ? sign : 0);
}

ISOSLAB_INLINE void isoslab_store_mean(uint32_t type, isoslab_tally tally,
                                       ISOSLAB_GLOBAL void *means, uint64_t at) {
  uint64_t bits = type == ISOSLAB_TYPE_FLOAT    ? isoslab_mean_bits(tally, 23, 8)
                  : type == ISOSLAB_TYPE_DOUBLE ? isoslab_mean_bits(tally, 52, 11)
                                                : isoslab_mean_bits(tally, 0, 0);
#define ISOSLAB_STORE_CASE(code, T)                                                                \
  case code: ((ISOSLAB_GLOBAL T *)means)[at] = (T)bits; break;
  switch (type) {
    ISOSLAB_INTEGER_TYPES(ISOSLAB_STORE_CASE)
  case ISOSLAB_TYPE_FLOAT:
    ((ISOSLAB_GLOBAL float *)means)[at] = isoslab_float_from_bits((uint32_t)bits);
    break;
#if ISOSLAB_ON_GPU
  default: ((ISOSLAB_GLOBAL uint64_t *)means)[at] = bits;
#else
  default: ((double *)means)[at] = isoslab_double_from_bits(bits);
#endif
  }
}

#endif

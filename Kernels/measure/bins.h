/* Which bin of a histogram a sample falls into. Samples go by keys: unsigned integers in the order
 * of their values, whatever their type. */
#ifndef ISOSLAB_BINS_H
#define ISOSLAB_BINS_H

#include "measure/planes.h"

#define ISOSLAB_BIN_LIMIT 65536 /* equals ISOSLAB_MAX_BINS */
#define ISOSLAB_BYTE_BINS 256
#define ISOSLAB_KEY_SIGN ((uint64_t)1 << 63)

typedef struct isoslab_key_range {
  uint64_t least, greatest;
} isoslab_key_range;

/* Widths are powers of two, so whole numbers fall into even steps whatever their type. */
typedef struct isoslab_binning {
  isoslab_key_range keys; /* what the bins cover */
  uint32_t shift;         /* integers: a bin has 2^shift values */
  uint32_t bin_count;
  uint64_t width;     /* floats: the bits of a bin's width */
  uint64_t is_halved; /* floats: values and width are halved, or their span would overflow */
} isoslab_binning;

/* Returns false for a sample that is not finite. Adding 0 turns -0 into +0. */
ISOSLAB_INLINE bool isoslab_key_of(uint32_t type, ISOSLAB_GLOBAL const void *samples, uint64_t at,
                                   uint64_t *key) {
#define ISOSLAB_KEY_CASE(code, T)                                                                  \
  case code:                                                                                       \
    *key = (uint64_t)(int64_t)ISOSLAB_AT(T, samples, at) ^ ((code) % 2 ? 0 : ISOSLAB_KEY_SIGN);    \
    return true;
  switch (type) {
    ISOSLAB_INTEGER_TYPES(ISOSLAB_KEY_CASE)
  case ISOSLAB_TYPE_FLOAT: {
    float value = ISOSLAB_AT(float, samples, at) + 0.0f;
    uint32_t bits = isoslab_bits_of_float(value);
    *key = bits >> 31 ? ~bits : bits | 0x80000000u;
    return isoslab_is_finite_float(value);
  }
#if ISOSLAB_HAS_DOUBLE
  case ISOSLAB_TYPE_DOUBLE: {
    double value = ISOSLAB_AT(double, samples, at) + 0.0;
    uint64_t bits = (uint64_t)isoslab_bits_of_double(value);
    *key = bits >> 63 ? ~bits : bits | ISOSLAB_KEY_SIGN;
    return isoslab_is_finite_double(value);
  }
#endif
  default: *key = 0; return false;
  }
}

#define isoslab_float_of_key(key)                                                                  \
  isoslab_float_from_bits((key) >> 31 ? (key) ^ 0x80000000u : ~(key))
#define isoslab_double_of_key(key)                                                                 \
  isoslab_double_from_bits((key) >> 63 ? (key) ^ ISOSLAB_KEY_SIGN : ~(key))

#define ISOSLAB_RETURN_FLOAT_BIN(T)                                                                \
  {                                                                                                \
    T low = isoslab_##T##_of_key(binning->keys.least), factor = binning->is_halved ? 0.5f : 1;     \
    T place = (isoslab_##T##_of_key(key) * factor - low * factor) /                                \
              isoslab_threshold_##T(binning->width);                                               \
    return place < (T)binning->bin_count ? (uint32_t)place : binning->bin_count - 1;               \
  }

/* The bin never falls as the key grows. It is a valid bin even if the volume changed between
 * passes. */
ISOSLAB_INLINE uint32_t isoslab_bin_of(uint32_t type, const isoslab_binning *binning,
                                       uint64_t key) {
  if (type < 4) /* the bins cover the whole type */
    return (uint32_t)(key - binning->keys.least);
  if (key <= binning->keys.least)
    return 0;
  if (type == ISOSLAB_TYPE_FLOAT)
    ISOSLAB_RETURN_FLOAT_BIN(float)
#if ISOSLAB_HAS_DOUBLE
  if (type == ISOSLAB_TYPE_DOUBLE)
    ISOSLAB_RETURN_FLOAT_BIN(double)
#endif
  uint64_t bin = (key - binning->keys.least) >> binning->shift;
  return bin < binning->bin_count ? (uint32_t)bin : binning->bin_count - 1;
}

ISOSLAB_INLINE isoslab_key_range isoslab_no_keys(void) {
  isoslab_key_range none = {~(uint64_t)0, 0};
  return none;
}

/* Finds the least key from limits.least on, and the greatest up to limits.greatest. */
ISOSLAB_INLINE void isoslab_note_key(isoslab_key_range *found, isoslab_key_range limits,
                                     uint64_t key) {
  found->least = key >= limits.least && key < found->least ? key : found->least;
  found->greatest = key <= limits.greatest && key > found->greatest ? key : found->greatest;
}

ISOSLAB_INLINE void isoslab_widen_keys(isoslab_key_range *found, isoslab_key_range more) {
  found->least = more.least < found->least ? more.least : found->least;
  found->greatest = more.greatest > found->greatest ? more.greatest : found->greatest;
}

#endif

#include "volumes/conversion.h"

#include <math.h>

#define BATCH 512

static bool is_identity(sample_scale scale) {
  return scale.slope == 1 && scale.intercept == 0;
}

static void find_limits(isoslab_type type, int bits, double limits[2]) {
  const bool is_signed = source_kind_of(type) == SAMPLE_SIGNED;
  limits[0] = is_signed ? -ldexp(1, bits - 1) : 0;
  limits[1] = ldexp(1, bits - is_signed) - 1;
}

void range_add(value_range *range, isoslab_type stored, int bits, sample_scale scale) {
  double limits[2];
  find_limits(stored, bits, limits);
  for (int end = 0; end < 2; ++end) {
    range->low = fmin(range->low, scale.slope * limits[end] + scale.intercept);
    range->high = fmax(range->high, scale.slope * limits[end] + scale.intercept);
  }
  range->is_scaled |= !is_identity(scale);
  range->has_fractions |=
      scale.slope != trunc(scale.slope) || scale.intercept != trunc(scale.intercept);
}

isoslab_type range_type(const value_range *range, isoslab_type stored) {
  const size_t size = isoslab_type_size(stored);
  if (!range->is_scaled || source_kind_of(stored) == SAMPLE_FLOAT)
    return stored;
  for (isoslab_type type = ISOSLAB_INT8; type <= ISOSLAB_UINT32 && !range->has_fractions; ++type) {
    double limits[2];
    find_limits(type, 8 * (int)isoslab_type_size(type), limits);
    if (isoslab_type_size(type) >= size && range->low >= limits[0] && range->high <= limits[1])
      return type;
  }
  return size <= 2 ? ISOSLAB_FLOAT32 : ISOSLAB_FLOAT64;
}

/* Moved into a float's places, a half's bits are its value over 2^112, subnormal or not. */
static float from_half(uint16_t half) {
  const uint32_t infinite = (half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
  const uint32_t bits = (half & 0x8000u) << 16 | (half & 0x7fffu) << 13 | infinite;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value * 0x1p112f;
}

#define EACH_TYPE(DO)                                                                              \
  DO(ISOSLAB_INT8, int8_t)                                                                         \
  DO(ISOSLAB_UINT8, uint8_t)                                                                       \
  DO(ISOSLAB_INT16, int16_t)                                                                       \
  DO(ISOSLAB_UINT16, uint16_t)                                                                     \
  DO(ISOSLAB_INT32, int32_t)                                                                       \
  DO(ISOSLAB_UINT32, uint32_t)                                                                     \
  DO(ISOSLAB_INT64, int64_t)                                                                       \
  DO(ISOSLAB_UINT64, uint64_t)                                                                     \
  DO(ISOSLAB_FLOAT32, float)                                                                       \
  DO(ISOSLAB_FLOAT64, double)

#define LOAD(name, type)                                                                           \
  case name:                                                                                       \
    for (size_t i = 0; i < count; ++i) {                                                           \
      type number;                                                                                 \
      memcpy(&number, bytes + i * sizeof number, sizeof number);                                   \
      values[i] = (double)number;                                                                  \
    }                                                                                              \
    break;

#define STORE(name, type)                                                                          \
  case name:                                                                                       \
    for (size_t i = 0; i < count; ++i) {                                                           \
      const type number = (type)(values[i] * scale.slope + scale.intercept);                       \
      memcpy(bytes + i * sizeof number, &number, sizeof number);                                   \
    }                                                                                              \
    break;

static void convert_batch(const sample_conversion *conversion, uint8_t *samples, size_t first,
                          size_t count) {
  const sample_scale scale = conversion->scale;
  double values[BATCH];
  uint8_t *bytes = samples + first * isoslab_type_size(conversion->stored);
  switch (conversion->stored) {
    EACH_TYPE(LOAD)
  default: return;
  }
  for (size_t i = 0; conversion->is_half && i < count; ++i)
    values[i] = from_half((uint16_t)values[i]);
  bytes = samples + first * isoslab_type_size(conversion->type);
  switch (conversion->type) {
    EACH_TYPE(STORE)
  default: return;
  }
}

/* Most CT scans take this way. The results fit, so arithmetic modulo 2^16 gives them. */
static void scale_shorts(uint8_t *samples, size_t count, uint32_t slope, uint32_t intercept) {
  for (size_t i = 0; i < count; ++i) {
    uint16_t number;
    memcpy(&number, samples + i * sizeof number, sizeof number);
    number = (uint16_t)(number * slope + intercept);
    memcpy(samples + i * sizeof number, &number, sizeof number);
  }
}

void conversion_apply(const sample_conversion *conversion, uint8_t *samples, size_t count) {
  const sample_scale scale = conversion->scale;
  if (conversion->type == conversion->stored && is_identity(scale))
    return;
  if (isoslab_type_size(conversion->stored) == 2 && isoslab_type_size(conversion->type) == 2) {
    scale_shorts(samples, count, (uint32_t)(int32_t)scale.slope,
                 (uint32_t)(int32_t)scale.intercept);
    return;
  }
  /* From the back, so that no value overwrites a number that is still needed. */
  while (count) {
    const size_t part = IO_MIN(count, BATCH);
    count -= part;
    convert_batch(conversion, samples, count, part);
  }
}

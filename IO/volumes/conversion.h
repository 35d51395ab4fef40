/* From the numbers that a file stores to the values that they stand for. */
#ifndef ISOSLAB_IO_CONVERSION_H
#define ISOSLAB_IO_CONVERSION_H

#include "volumes/source.h"

/* A value is slope * stored + intercept. */
typedef struct sample_scale {
  double slope, intercept;
} sample_scale;

typedef struct sample_conversion {
  isoslab_type stored, type; /* `type` is no smaller than `stored` */
  bool is_half;              /* `stored` is uint16, and holds the bits of half floats */
  sample_scale scale;
} sample_conversion;

/* All the values that some scales can give. Start from zeros. */
typedef struct value_range {
  double low, high;
  bool is_scaled, has_fractions;
} value_range;

/* Adds the values of stored numbers that use `bits` bits of their type. */
void range_add(value_range *range, isoslab_type stored, int bits, sample_scale scale);
/* An integer type if one of up to 32 bits holds the range, and otherwise a floating-point one. */
isoslab_type range_type(const value_range *range, isoslab_type stored);

/* Converts in place. The buffer starts with the stored numbers, and has room for the values. */
void conversion_apply(const sample_conversion *conversion, uint8_t *samples, size_t count);

#endif

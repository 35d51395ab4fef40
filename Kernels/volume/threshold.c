#include "volume/threshold.h"

#include <math.h>

isoslab_integer_range isoslab_range_of(isoslab_type type) {
  bool is_signed = type % 2 == 0;
  double end = ldexp(1, 8 * (int)isoslab_type_size(type) - is_signed);
  return (isoslab_integer_range){is_signed ? -end : 0, end};
}

isoslab_threshold isoslab_threshold_of(isoslab_type type, double isovalue) {
  if (type == ISOSLAB_FLOAT64)
    return (isoslab_threshold){isoslab_bits_of_double(isovalue), 0, true};
  if (type == ISOSLAB_FLOAT32) {
    float lowest = (float)isovalue;
    if (lowest < isovalue)
      lowest = nextafterf(lowest, INFINITY);
    return (isoslab_threshold){isoslab_bits_of_float(lowest), 0, true};
  }
  isoslab_integer_range range = isoslab_range_of(type);
  double lowest = ceil(isovalue);
  if (lowest <= range.lowest || lowest >= range.end)
    return (isoslab_threshold){0, 0, false};
  return (isoslab_threshold){isoslab_integer_bits(lowest), isovalue - lowest, true};
}

isoslab_level_double isoslab_wide_level(isoslab_type type, double isovalue) {
  return (isoslab_level_double){isovalue, isoslab_threshold_of(type, isovalue).remainder};
}

isoslab_level_float isoslab_narrow_level(isoslab_type type, double isovalue) {
  float high = (float)isovalue;
  double low = type == ISOSLAB_FLOAT32 ? isovalue - high : isoslab_wide_level(type, isovalue).low;
  return (isoslab_level_float){high, (float)low};
}

#include "mesh/threshold.h"

#include "runtime/dialect.h"

#include <math.h>

isoslab_threshold isoslab_threshold_of(isoslab_type type, double isovalue) {
  if (type == ISOSLAB_FLOAT64)
    return (isoslab_threshold){isoslab_bits_of_double(isovalue), 0, true};
  if (type == ISOSLAB_FLOAT32) {
    float lowest = (float)isovalue;
    if (lowest < isovalue)
      lowest = nextafterf(lowest, INFINITY);
    return (isoslab_threshold){isoslab_bits_of_float(lowest), 0, true};
  }
  bool is_signed = type % 2 == 0;
  double past_highest = ldexp(1, 8 * (int)isoslab_type_size(type) - is_signed);
  double lowest = ceil(isovalue);
  if (lowest <= (is_signed ? -past_highest : 0) || lowest >= past_highest)
    return (isoslab_threshold){0, 0, false};
  return (isoslab_threshold){is_signed ? (uint64_t)(int64_t)lowest : (uint64_t)lowest,
                             isovalue - lowest, true};
}

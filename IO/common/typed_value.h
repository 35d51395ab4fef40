/* An element of an array of any type, as a double. */
#ifndef ISOSLAB_IO_TYPED_VALUE_H
#define ISOSLAB_IO_TYPED_VALUE_H

#include "isoslab.h"

static inline double typed_value(const void *values, isoslab_type type, int64_t index) {
  switch (type) {
  case ISOSLAB_INT8: return ((const int8_t *)values)[index];
  case ISOSLAB_UINT8: return ((const uint8_t *)values)[index];
  case ISOSLAB_INT16: return ((const int16_t *)values)[index];
  case ISOSLAB_UINT16: return ((const uint16_t *)values)[index];
  case ISOSLAB_INT32: return ((const int32_t *)values)[index];
  case ISOSLAB_UINT32: return ((const uint32_t *)values)[index];
  case ISOSLAB_INT64: return (double)((const int64_t *)values)[index];
  case ISOSLAB_UINT64: return (double)((const uint64_t *)values)[index];
  case ISOSLAB_FLOAT32: return ((const float *)values)[index];
  default: return ((const double *)values)[index];
  }
}

#endif

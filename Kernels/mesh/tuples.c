#include "mesh/tuples.h"

#include "runtime/dialect.h"

#include <math.h>

/* In integers, so that 64-bit values keep every digit and the result stays between the ends. */
static inline uint64_t blend_integers(uint64_t from, uint64_t to, bool is_rising, double weight) {
  uint64_t distance = is_rising ? to - from : from - to;
  double rounded = weight * (double)distance + 0.5;
  uint64_t step = rounded < (double)distance ? (uint64_t)rounded : distance;
  return is_rising ? from + step : from - step;
}

static inline double blend_reals(double from, double to, double weight) {
  if (isfinite(to - from))
    return weight < 1 ? from + weight * (to - from) : to;
  double mixed = (1 - weight) * from + weight * to;
  bool is_at_end = weight == 0 || weight == 1, has_nan = isnan(from) || isnan(to);
  return is_at_end || (isnan(mixed) && !has_nan) ? (weight < 0.5 ? from : to) : mixed;
}

#define BLEND_CASE(code, T, blended)                                                               \
  case code:                                                                                       \
    for (size_t i = 0; i < count; i++) {                                                           \
      for (size_t c = 0; c < width; c++) {                                                         \
        T from = ((const T *)array->data)[blends[i].from * width + c];                             \
        T to = ((const T *)array->data)[blends[i].to * width + c];                                 \
        double weight = blends[i].weight;                                                          \
        ((T *)output)[i * width + c] = array->nearest ? (weight < 0.5 ? from : to) : (T)(blended); \
      }                                                                                            \
    }                                                                                              \
    break;
#define INTEGER_CASE(code, T)                                                                      \
  BLEND_CASE(code, T, blend_integers((uint64_t)from, (uint64_t)to, to >= from, weight))
#define FLOAT_CASE(code, T) BLEND_CASE(code, T, blend_reals(from, to, weight))

void isoslab_blend_tuples(const isoslab_array *array, const isoslab_blend *blends, size_t count,
                          void *output) {
  size_t width = (size_t)array->component_count;
  switch (array->type) {
    ISOSLAB_INTEGER_TYPES(INTEGER_CASE)
    ISOSLAB_FLOAT_TYPES(FLOAT_CASE)
  }
}

static inline void copy_sized(const char *data, const uint64_t *indices, size_t count, char *output,
                              size_t size) {
  for (size_t i = 0; i < count; i++)
    memcpy(output + i * size, data + indices[i] * size, size);
}

void isoslab_copy_tuples(const isoslab_array *array, uint64_t base, const uint64_t *indices,
                         size_t count, void *output) {
  size_t size = isoslab_tuple_size(array);
  const char *data = (const char *)array->data + base * size;
  if (size == 4) /* a constant size turns memcpy into a move */
    copy_sized(data, indices, count, output, 4);
  else if (size == 8)
    copy_sized(data, indices, count, output, 8);
  else
    copy_sized(data, indices, count, output, size);
}

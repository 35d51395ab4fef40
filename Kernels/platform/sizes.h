/* Arithmetic on sizes and counts. */
#ifndef ISOSLAB_PLATFORM_SIZES_H
#define ISOSLAB_PLATFORM_SIZES_H

#include <stdint.h>

#define ISOSLAB_KIB (UINT64_C(1) << 10)
#define ISOSLAB_MIB (UINT64_C(1) << 20)

static inline uint64_t isoslab_min(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t isoslab_max(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static inline uint64_t isoslab_divide_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step;
}

static inline uint64_t isoslab_round_up(uint64_t value, uint64_t step) {
  return isoslab_divide_up(value, step) * step;
}

#endif

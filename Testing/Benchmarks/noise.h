/* The value noise that the benchmark cases are made of. */
#ifndef ISOSLAB_BENCHMARK_NOISE_H
#define ISOSLAB_BENCHMARK_NOISE_H

#include <stdint.h>

enum { NOISE_PITCH = 24 };

static inline float noise_lattice_value(uint32_t x, uint32_t y, uint32_t z) {
  uint32_t h = (x * 0x9E3779B1U) ^ (y * 0x85EBCA77U) ^ (z * 0xC2B2AE3DU);
  h ^= h >> 16;
  h *= 0x7FEB352DU;
  h ^= h >> 15;
  h *= 0x846CA68BU;
  h ^= h >> 16;
  return (float)h / 4294967296.0F;
}

/* The smoothstep weight of the lattice plane after `sample`. */
static inline float noise_weight(uint32_t sample) {
  const float t = (float)(sample % NOISE_PITCH) / (float)NOISE_PITCH;
  return t * t * (3.0F - 2.0F * t);
}

static inline float noise_blend(float from, float to, float weight) {
  return from + (to - from) * weight;
}

/* The noise where row (y, z) meets lattice plane number `plane` along x. */
static inline float noise_on_plane(uint32_t plane, uint32_t y, uint32_t z) {
  const uint32_t j = y / NOISE_PITCH;
  const uint32_t k = z / NOISE_PITCH;
  const float along_y = noise_weight(y);
  return noise_blend(
      noise_blend(noise_lattice_value(plane, j, k), noise_lattice_value(plane, j + 1, k), along_y),
      noise_blend(noise_lattice_value(plane, j, k + 1), noise_lattice_value(plane, j + 1, k + 1),
                  along_y),
      noise_weight(z));
}

/* From 0 to 1. */
static inline float noise_at(uint32_t x, uint32_t y, uint32_t z) {
  const uint32_t plane = x / NOISE_PITCH;
  return noise_blend(noise_on_plane(plane, y, z), noise_on_plane(plane + 1, y, z), noise_weight(x));
}

/* noise_at() for x from 0 to count - 1, with the same bits but without hashing for each sample. */
static inline void noise_row(float *row, uint32_t count, uint32_t y, uint32_t z) {
  float weights[NOISE_PITCH];
  for (uint32_t i = 0; i < NOISE_PITCH; ++i)
    weights[i] = noise_weight(i);
  float from = noise_on_plane(0, y, z);
  for (uint32_t x = 0; x < count; x += NOISE_PITCH) {
    const float to = noise_on_plane(x / NOISE_PITCH + 1, y, z);
    const uint32_t run = count - x < NOISE_PITCH ? count - x : (uint32_t)NOISE_PITCH;
    float *out = row + x;
    for (uint32_t i = 0; i < run; ++i)
      out[i] = noise_blend(from, to, weights[i]);
    from = to;
  }
}

#endif

/* Compares every vector level of this processor with plain C, on random bits of every type. It has
 * no test framework, so that it can be cross-compiled and run under an emulator. */
#include "volume/classify.h"

#include <stdio.h>

enum { COUNT = 64 * 9 + 17, WORDS = COUNT / 64 + 1 };

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

static bool agrees(isoslab_simd simd, isoslab_type type, bool without_nan) {
  uint64_t samples[COUNT], expected[WORDS], actual[WORDS], threshold = 0;
  size_t size = isoslab_type_size(type);
  for (size_t i = 0; i < COUNT; i++) /* a clear exponent bit rules out NaN */
    samples[i] = next_random() & (without_nan ? ~UINT64_C(0x0100000001000000) : UINT64_MAX);
  memcpy(&threshold, (char *)samples + next_random() % COUNT * size, size);
  return isoslab_classify(simd, type, samples, COUNT, threshold, actual) ==
             isoslab_classify(ISOSLAB_SIMD_PLAIN, type, samples, COUNT, threshold, expected) &&
         memcmp(actual, expected, sizeof actual) == 0;
}

int main(void) {
  isoslab_simd best = isoslab_simd_level();
  int failures = 0;
  for (isoslab_simd simd = best == ISOSLAB_SIMD_AVX512 ? ISOSLAB_SIMD_AVX2 : best; simd <= best;
       simd++) {
    for (int trial = 0; trial < 2000; trial++)
      failures += !agrees(simd, (isoslab_type)(trial % 10), trial / 10 % 2);
    printf("%s: %d failures\n", isoslab_simd_name(simd), failures);
  }
  return failures > 0;
}

/* Compiles a loop for each instruction set. ISOSLAB_DEFINE_LOOP defines `chooser`, which gives a
 * body for isoslab_parallel_for(). The bodies are inline, and take (user, begin, uint32_t count).
 */
#ifndef ISOSLAB_LOOPS_H
#define ISOSLAB_LOOPS_H

#include "runtime/system.h"
#include "runtime/team.h"

#define ISOSLAB_LOOP_VARIANT(name, target, body)                                                   \
  target static void name(void *user, uint64_t begin, uint64_t end) {                              \
    body(user, begin, (uint32_t)(end - begin));                                                    \
  }
#if defined(__x86_64__)
#define ISOSLAB_DEFINE_LOOP(chooser, body, avx512_body)                                            \
  ISOSLAB_LOOP_VARIANT(body##_baseline, , body)                                                    \
  ISOSLAB_LOOP_VARIANT(body##_avx2, ISOSLAB_TARGET_AVX2, body)                                     \
  ISOSLAB_LOOP_VARIANT(body##_avx512, ISOSLAB_TARGET_AVX512, avx512_body)                          \
  isoslab_range_fn chooser(isoslab_simd simd) {                                                    \
    return simd == ISOSLAB_SIMD_AVX512 ? body##_avx512                                             \
           : simd == ISOSLAB_SIMD_AVX2 ? body##_avx2                                               \
                                       : body##_baseline;                                          \
  }
#else
#define ISOSLAB_DEFINE_LOOP(chooser, body, avx512_body)                                            \
  ISOSLAB_LOOP_VARIANT(body##_baseline, , body)                                                    \
  isoslab_range_fn chooser(isoslab_simd simd) {                                                    \
    (void)simd;                                                                                    \
    return body##_baseline;                                                                        \
  }
#endif

#endif

/* Compiles an inline function for each instruction set, in float and in double. */
#ifndef ISOSLAB_DEPTH_VARIANTS_H
#define ISOSLAB_DEPTH_VARIANTS_H

#include "depth/depth_job.h"

/* `define(name, target, body)` makes one variant. ISOSLAB_VARIANT() then picks a job's. */
#define ISOSLAB_BOTH_REALS(define, body, level, target)                                            \
  define(body##_float_##level, target, body##_float)                                               \
      define(body##_double_##level, target, body##_double)
#define ISOSLAB_BY_REAL(job, body, level)                                                          \
  ((job)->uses_double ? body##_double_##level : body##_float_##level)

#if defined(__x86_64__)
#define ISOSLAB_DEFINE_VARIANTS(define, body)                                                      \
  ISOSLAB_BOTH_REALS(define, body, baseline, )                                                     \
  ISOSLAB_BOTH_REALS(define, body, avx2, ISOSLAB_TARGET_AVX2)                                      \
  ISOSLAB_BOTH_REALS(define, body, avx512, ISOSLAB_TARGET_AVX512)
#define ISOSLAB_VARIANT(job, body)                                                                 \
  ((job)->simd == ISOSLAB_SIMD_AVX512 ? ISOSLAB_BY_REAL(job, body, avx512)                         \
   : (job)->simd == ISOSLAB_SIMD_AVX2 ? ISOSLAB_BY_REAL(job, body, avx2)                           \
                                      : ISOSLAB_BY_REAL(job, body, baseline))
#else
#define ISOSLAB_DEFINE_VARIANTS(define, body) ISOSLAB_BOTH_REALS(define, body, baseline, )
#define ISOSLAB_VARIANT(job, body) ISOSLAB_BY_REAL(job, body, baseline)
#endif

/* Put this before a loop over the lanes. GCC would otherwise unroll the loop, and then fail to
 * vectorise it. */
#define ISOSLAB_ONE_VECTOR _Pragma("GCC unroll 1")

#endif

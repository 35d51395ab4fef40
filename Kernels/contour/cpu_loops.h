/* The cpu back end's inner loops, as bodies for isoslab_parallel_for().
 *
 * Each is written once, and compiled for each instruction set. Loops copy their task, so that the
 * compiler knows that no store changes it. */
#ifndef ISOSLAB_CPU_LOOPS_H
#define ISOSLAB_CPU_LOOPS_H

#include "contour/contour_job.h"
#include "runtime/loops.h"

/* The most points or triangles in one range. */
#define ISOSLAB_EMIT_GRAIN 2048

/* The `user` of each loop. */
typedef struct isoslab_cpu_task {
  const isoslab_job *job;
  const isoslab_pass *pass;
  isoslab_field field;
  isoslab_planes planes;
  const isoslab_element_range *run;
} isoslab_cpu_task;

/* Over groups of spans. It leaves `totals` to be scanned. */
isoslab_range_fn isoslab_count_loop(isoslab_simd simd);
/* These two are over the run. */
isoslab_range_fn isoslab_point_loop(isoslab_simd simd);
isoslab_range_fn isoslab_triangle_loop(isoslab_simd simd);

#if defined(__x86_64__)
#include <immintrin.h>

/* Only later processors with AVX-512 count the bits of a vector and compress its bytes. */
#define ISOSLAB_TARGET_LATE_AVX512                                                                 \
  __attribute__((target("avx512f,avx512bw,avx512vpopcntdq,avx512vbmi2,avx2,bmi,bmi2,popcnt")))

static inline bool isoslab_has_late_avx512(void) {
  return __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512vbmi2");
}
#endif

/* Evaluates call(ranks), with the grid's set of ranks as a constant. */
#define ISOSLAB_BY_RANKS(grid, call)                                                               \
  ((grid)->is_capped ? (grid)->edge_count == 3 ? call(ISOSLAB_CUBE_RANKS | ISOSLAB_WITH_CAPS)      \
                                               : call(ISOSLAB_ALL_RANKS)                           \
   : (grid)->edge_count == 3 ? call(ISOSLAB_CUBE_RANKS)                                            \
                             : call(ISOSLAB_TETRAHEDRON_RANKS))

#endif

/* The cpu back end's inner loops, as bodies for isoslab_parallel_for().
 *
 * Each is written once, and compiled for each instruction set. Loops copy their task, so that the
 * compiler knows that no store changes it. */
#ifndef ISOSLAB_CPU_LOOPS_H
#define ISOSLAB_CPU_LOOPS_H

#include "contour/job.h"
#include "runtime/loops.h"

/* The most points or triangles in one range. */
#define ISOSLAB_EMIT_GRAIN 2048

/* The `user` of each loop. */
typedef struct isoslab_cpu_task {
  const isoslab_job *job;
  const isoslab_pass *pass;
  isoslab_field field;
  isoslab_planes planes;
  const isoslab_run *run;
} isoslab_cpu_task;

/* Over groups of spans. It leaves `totals` to be scanned. */
isoslab_range_fn isoslab_count_loop(isoslab_simd simd);
/* These two are over the run. */
isoslab_range_fn isoslab_point_loop(isoslab_simd simd);
isoslab_range_fn isoslab_triangle_loop(isoslab_simd simd);

/* Evaluates call(ranks), with the grid's set of ranks as a constant. */
#define ISOSLAB_BY_RANKS(grid, call)                                                               \
  ((grid)->is_capped ? (grid)->edge_count == 3 ? call(ISOSLAB_CUBE_RANKS | ISOSLAB_WITH_CAPS)      \
                                               : call(ISOSLAB_ALL_RANKS)                           \
   : (grid)->edge_count == 3 ? call(ISOSLAB_CUBE_RANKS)                                            \
                             : call(ISOSLAB_TETRAHEDRON_RANKS))

ISOSLAB_INLINE void isoslab_step_span(const isoslab_grid *grid, isoslab_span *span) {
  span->index++;
  if ((span->x += ISOSLAB_SPAN) < grid->nx)
    return;
  span->x = 0;
  if (++span->y < grid->ny)
    return;
  span->y = 0;
  span->z++;
}

/* Moves on to the span that has element `target`, the first after the present span's. */
ISOSLAB_INLINE void isoslab_next_span(const isoslab_grid *grid, const isoslab_planes *planes,
                                      uint32_t kind, uint64_t target, isoslab_span *span) {
  uint32_t index = span->index + 1;
  if (isoslab_span_offset(grid, planes, kind, index + 1) > target) {
    isoslab_step_span(grid, span);
    return;
  }
  uint32_t group = index / ISOSLAB_GROUP_SPANS;
  while (isoslab_group_offset(grid, planes, kind, group + 1) <= target)
    index = ++group * ISOSLAB_GROUP_SPANS;
  uint32_t within = (uint32_t)(target - isoslab_group_offset(grid, planes, kind, group));
  while ((index + 1) % ISOSLAB_GROUP_SPANS &&
         isoslab_span_prefix(planes, kind, index + 1) <= within)
    index++;
  isoslab_locate_span(grid, index, span);
}

#endif

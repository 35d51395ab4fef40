/* The cpu back end's inner loops, as bodies for isoslab_parallel_for(). */
#ifndef ISOSLAB_CPU_LOOPS_H
#define ISOSLAB_CPU_LOOPS_H

#include "contour/job.h"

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

typedef struct isoslab_cpu_loops {
  isoslab_range_fn count_groups;   /* leaves `totals` to be scanned */
  isoslab_range_fn emit_points;    /* over the run */
  isoslab_range_fn emit_triangles; /* over the run */
} isoslab_cpu_loops;

const isoslab_cpu_loops *isoslab_cpu_loops_for(isoslab_simd simd);

#endif

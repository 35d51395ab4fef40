/* The cpu back end's sweep. It takes a run of pixels through the steps together: the depth of a
 * pixel's side is computed once for two pixels and two steps, and the bins in use stay in the L1
 * cache. */
#include "depth/variants.h"

enum {
  RUN = ISOSLAB_LONGEST_RUN,
  LANES = ISOSLAB_DEPTH_LANES,
  WINDOW = 8,      /* holds the seven frames that the filter for cosmic rays looks at */
  FRAMES_AHEAD = 3 /* frames lie too far apart for the hardware to prefetch */
};

enum { WITHIN_LOWEST = 1, WITHIN_HIGHEST = 2 };

#define REAL float
#include "depth/cpu_sweep.h"
#undef REAL
#define REAL double
#include "depth/cpu_sweep.h"
#undef REAL

#define DEFINE_VARIANT(name, target, body)                                                         \
  target static void name(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,          \
                          isoslab_depth_run run, const void *weights, void *bins) {                \
    for (uint32_t edge = job->sweep.first_edge; edge <= job->sweep.last_edge; edge++)              \
      body(job, chunk, run, edge ? -1 : 1, weights, bins);                                         \
  }
ISOSLAB_DEFINE_VARIANTS(DEFINE_VARIANT, sweep_edge)

isoslab_sweep_fn isoslab_cpu_sweep(const isoslab_depth_job *job) {
  return ISOSLAB_VARIANT(job, sweep_edge);
}

/* The times from which "auto" learns where each kind of job runs faster. A GPU wins by far once the
 * input is resident. But a new input must cross the bus, and some CPUs read memory faster. */
#ifndef ISOSLAB_TIMINGS_H
#define ISOSLAB_TIMINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ISOSLAB_TIMED_RUNS = 3, ISOSLAB_JOB_KINDS = 16 };

typedef struct isoslab_job_kind {
  const void *program;
  uint64_t element_count; /* a power of two; larger jobs' times are scaled down to it */
  bool is_repeat;         /* the job before had the same input */
  uint64_t variant;
} isoslab_job_kind;

/* Each array is indexed by whether the job ran on the GPU. */
typedef struct isoslab_timings {
  isoslab_job_kind kind;
  uint64_t run_counts[2];
  double seconds[2][ISOSLAB_TIMED_RUNS]; /* of the latest runs */
} isoslab_timings;

typedef struct isoslab_timing_table {
  isoslab_timings kinds[ISOSLAB_JOB_KINDS];
  size_t oldest;
} isoslab_timing_table;

/* A new kind takes the place of the oldest. */
isoslab_timings *isoslab_timings_of(isoslab_timing_table *timing_table, isoslab_job_kind kind);
void isoslab_note_run(isoslab_timings *timings, bool on_gpu, double seconds);
/* Whether the next run should be on a GPU that is open. `cpu_guess` is in seconds, or 0. */
bool isoslab_gpu_is_next(const isoslab_timings *timings, double cpu_guess);

/* A job with fewer elements never goes to a GPU. */
#define ISOSLAB_SMALLEST_TRIED_JOB (UINT64_C(1) << 17)
/* A job with at least this many goes to a GPU until timings show that the CPU is faster. */
#define ISOSLAB_SMALLEST_GPU_JOB (UINT64_C(1) << 20)

#endif

/* What "auto" has learnt about where a kind of job runs faster. A GPU wins by far once the input is
 * resident, but a new input must cross the bus, which some CPUs read faster. */
#ifndef ISOSLAB_PACE_H
#define ISOSLAB_PACE_H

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
typedef struct isoslab_pace {
  isoslab_job_kind kind;
  uint64_t run_counts[2];
  double seconds[2][ISOSLAB_TIMED_RUNS]; /* of the latest runs */
} isoslab_pace;

typedef struct isoslab_paces {
  isoslab_pace kinds[ISOSLAB_JOB_KINDS];
  size_t oldest;
} isoslab_paces;

/* A new kind takes the place of the oldest. */
isoslab_pace *isoslab_pace_of(isoslab_paces *paces, isoslab_job_kind kind);
void isoslab_note_run(isoslab_pace *pace, bool on_gpu, double seconds);
/* Whether the next run should be on a GPU that is open. `cpu_guess` is in seconds, or 0. */
bool isoslab_gpu_is_next(const isoslab_pace *pace, double cpu_guess);

/* Without timings, jobs go to a GPU from the second size on. Below the first they never do. */
#define ISOSLAB_SMALLEST_TRIED_JOB (UINT64_C(1) << 17)
#define ISOSLAB_SMALLEST_GPU_JOB (UINT64_C(1) << 20)

#endif

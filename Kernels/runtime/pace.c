#include "runtime/pace.h"

#include <math.h>

/* A device's first runs allocate and pin. */
enum { SETTLING_RUNS = 4, RUNS_BETWEEN_TRIALS = 64 };
#define NOTICEABLE_SECONDS 0.02
#define SURELY_FOR_GPU (UINT64_C(1) << 24) /* if resident */

isoslab_pace *isoslab_pace_of(isoslab_paces *paces, isoslab_job_kind kind) {
  for (isoslab_pace *pace = paces->kinds; pace < paces->kinds + ISOSLAB_JOB_KINDS; pace++)
    if (pace->kind.program == kind.program && pace->kind.element_count == kind.element_count &&
        pace->kind.is_repeat == kind.is_repeat)
      return pace;
  isoslab_pace *pace = &paces->kinds[paces->oldest++ % ISOSLAB_JOB_KINDS];
  *pace = (isoslab_pace){.kind = kind};
  return pace;
}

void isoslab_note_run(isoslab_pace *pace, bool on_gpu, double seconds) {
  pace->seconds[on_gpu][pace->run_counts[on_gpu]++ % ISOSLAB_TIMED_RUNS] = seconds;
}

/* Disturbances only ever add time. */
static double best_seconds(const isoslab_pace *pace, bool on_gpu) {
  double best = INFINITY;
  for (uint64_t run = 0; run < pace->run_counts[on_gpu] && run < ISOSLAB_TIMED_RUNS; run++)
    best = fmin(best, pace->seconds[on_gpu][run]);
  return best;
}

bool isoslab_gpu_is_next(const isoslab_pace *pace) {
  if (pace->kind.is_repeat && pace->kind.element_count >= SURELY_FOR_GPU)
    return true;
  bool favourite = pace->kind.element_count >= ISOSLAB_SMALLEST_GPU_JOB, rival = !favourite;
  const uint64_t *counts = pace->run_counts;
  if (counts[favourite] < SETTLING_RUNS)
    return favourite;
  double ratio = best_seconds(pace, rival) / best_seconds(pace, favourite);
  /* Two runs show whether the CPU stands a chance, and more would be felt. */
  bool is_hopeless =
      counts[rival] >= 2 && ratio > 3 && best_seconds(pace, rival) > NOTICEABLE_SECONDS && !rival;
  if (counts[rival] < SETTLING_RUNS && !is_hopeless)
    return rival;
  bool faster = ratio < 0.95 ? rival : favourite;
  /* Surfaces change, and the machine's load does. */
  bool is_trial = (counts[0] + counts[1]) % RUNS_BETWEEN_TRIALS == 0 && ratio < 4 && ratio > 0.25;
  return faster != is_trial;
}

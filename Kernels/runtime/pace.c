#include "runtime/pace.h"

#include <math.h>

/* A device's first runs also allocate and pin memory, so they are slower than later ones. */
enum { SETTLING_RUNS = 4, RUNS_BETWEEN_TRIALS = 64 };
#define NOTICEABLE_SECONDS 0.02
#define LONG_SECONDS 1.0 /* in a run this long, allocating and pinning matter little */

isoslab_pace *isoslab_pace_of(isoslab_paces *paces, isoslab_job_kind kind) {
  for (isoslab_pace *pace = paces->kinds; pace < paces->kinds + ISOSLAB_JOB_KINDS; pace++)
    if (pace->kind.program == kind.program && pace->kind.element_count == kind.element_count &&
        pace->kind.is_repeat == kind.is_repeat && pace->kind.variant == kind.variant)
      return pace;
  isoslab_pace *pace = &paces->kinds[paces->oldest++ % ISOSLAB_JOB_KINDS];
  *pace = (isoslab_pace){.kind = kind};
  return pace;
}

void isoslab_note_run(isoslab_pace *pace, bool on_gpu, double seconds) {
  pace->seconds[on_gpu][pace->run_counts[on_gpu]++ % ISOSLAB_TIMED_RUNS] = seconds;
}

/* The shortest time is the best estimate, since disturbances only ever add time. */
static double best_seconds(const isoslab_pace *pace, bool on_gpu) {
  double best = INFINITY;
  for (uint64_t run = 0; run < pace->run_counts[on_gpu] && run < ISOSLAB_TIMED_RUNS; run++)
    best = fmin(best, pace->seconds[on_gpu][run]);
  return best;
}

static bool has_settled(const isoslab_pace *pace, bool on_gpu) {
  return pace->run_counts[on_gpu] >=
         (best_seconds(pace, on_gpu) > LONG_SECONDS ? 2 : SETTLING_RUNS);
}

/* A run or two show whether the CPU can win. The user would notice the delay of more. */
static bool cpu_is_hopeless(const isoslab_pace *pace, double guess) {
  uint64_t runs = pace->run_counts[false];
  double cpu = runs ? best_seconds(pace, false) : guess, gpu = best_seconds(pace, true);
  return cpu > NOTICEABLE_SECONDS && cpu > (runs == 1 && cpu < LONG_SECONDS ? 10 : 3) * gpu;
}

bool isoslab_gpu_is_next(const isoslab_pace *pace, double cpu_guess) {
  bool favourite = pace->kind.element_count >= ISOSLAB_SMALLEST_GPU_JOB, rival = !favourite;
  const uint64_t *counts = pace->run_counts;
  if (!has_settled(pace, favourite))
    return favourite;
  if (!has_settled(pace, rival) && (rival || !cpu_is_hopeless(pace, cpu_guess)))
    return rival;
  double ratio = best_seconds(pace, rival) / best_seconds(pace, favourite);
  bool faster = ratio < 0.95 ? rival : favourite;
  /* The slower device is timed again now and then, since surfaces and the machine's load change. */
  bool is_trial = (counts[0] + counts[1]) % RUNS_BETWEEN_TRIALS == 0 && ratio < 4 && ratio > 0.25;
  return faster != is_trial;
}

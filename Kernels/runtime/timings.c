#include "runtime/timings.h"

#include <math.h>

/* A device's first runs also allocate and pin memory, so they are slower than later ones. */
enum { SETTLING_RUNS = 4, RUNS_BETWEEN_TRIALS = 64 };
#define NOTICEABLE_SECONDS 0.02
#define JUDDER_SECONDS 0.002 /* what shows among the frames of a drag */
#define PROMPT_SECONDS 0.05  /* no other device could save enough of this to repay a stall */
/* What a CPU is taken to need, until it is timed, for a job whose input is resident on a GPU. */
#define USUAL_CPU_FACTOR 4
#define LONG_SECONDS 1.0 /* in a run this long, allocating and pinning matter little */

isoslab_timings *isoslab_timings_of(isoslab_timing_table *timing_table, isoslab_job_kind kind) {
  for (isoslab_timings *timings = timing_table->kinds;
       timings < timing_table->kinds + ISOSLAB_JOB_KINDS; timings++)
    if (timings->kind.program == kind.program &&
        timings->kind.element_count == kind.element_count &&
        timings->kind.is_repeat == kind.is_repeat && timings->kind.variant == kind.variant)
      return timings;
  isoslab_timings *timings = &timing_table->kinds[timing_table->oldest++ % ISOSLAB_JOB_KINDS];
  *timings = (isoslab_timings){.kind = kind};
  return timings;
}

void isoslab_note_run(isoslab_timings *timings, bool on_gpu, double seconds) {
  timings->seconds[on_gpu][timings->run_counts[on_gpu]++ % ISOSLAB_TIMED_RUNS] = seconds;
}

/* The shortest time is the best estimate, since disturbances only ever add time. */
static double best_seconds(const isoslab_timings *timings, bool on_gpu) {
  double best = INFINITY;
  for (uint64_t run = 0; run < timings->run_counts[on_gpu] && run < ISOSLAB_TIMED_RUNS; run++)
    best = fmin(best, timings->seconds[on_gpu][run]);
  return best;
}

static bool has_settled(const isoslab_timings *timings, bool on_gpu) {
  return timings->run_counts[on_gpu] >=
         (best_seconds(timings, on_gpu) > LONG_SECONDS ? 2 : SETTLING_RUNS);
}

/* A run or two show whether the CPU can win. The user would notice the delay of more. */
static bool cpu_is_hopeless(const isoslab_timings *timings, double guess) {
  uint64_t runs = timings->run_counts[false];
  double cpu = runs ? best_seconds(timings, false) : guess, gpu = best_seconds(timings, true);
  return cpu > NOTICEABLE_SECONDS && cpu > (runs == 1 && cpu < LONG_SECONDS ? 10 : 3) * gpu;
}

/* A user who drags an isovalue or the camera would feel a slower call among prompt ones. */
static bool cpu_would_stall(const isoslab_timings *timings, double guess) {
  const double gpu = best_seconds(timings, true);
  const double cpu = timings->run_counts[false] ? best_seconds(timings, false)
                     : guess > 0                ? guess
                                                : USUAL_CPU_FACTOR * gpu;
  return (timings->kind.is_repeat || guess > 0) && gpu < PROMPT_SECONDS &&
         cpu - gpu > JUDDER_SECONDS;
}

bool isoslab_gpu_is_next(const isoslab_timings *timings, double cpu_guess) {
  bool favourite = timings->kind.element_count >= ISOSLAB_SMALLEST_GPU_JOB, rival = !favourite;
  const uint64_t *counts = timings->run_counts;
  if (!has_settled(timings, favourite))
    return favourite;
  if (favourite && cpu_would_stall(timings, cpu_guess))
    return true;
  if (!has_settled(timings, rival) && (rival || !cpu_is_hopeless(timings, cpu_guess)))
    return rival;
  double ratio = best_seconds(timings, rival) / best_seconds(timings, favourite);
  bool faster = ratio < 0.95 ? rival : favourite;
  /* The slower device is timed again now and then, since surfaces and the machine's load change. */
  bool is_trial = (counts[0] + counts[1]) % RUNS_BETWEEN_TRIALS == 0 && ratio < 4 && ratio > 0.25;
  return faster != is_trial;
}

/* A run's word is an earlier run of its component or, for the first, the negated size. */
#include "labels/islands.h"

static int64_t root_of(int64_t *words, int64_t run) {
  for (; words[run] >= 0; run = words[run])
    if (words[words[run]] >= 0)
      words[run] = words[words[run]];
  return run;
}

static void join(int64_t *words, int64_t a, int64_t b) {
  a = root_of(words, a);
  b = root_of(words, b);
  if (a == b)
    return;
  words[a < b ? a : b] += words[a < b ? b : a];
  words[a < b ? b : a] = a < b ? a : b;
}

/* Negative if the run ends before the stretch begins, positive if it begins after it. */
static int compare(isoslab_label_run run, isoslab_label_run stretch) {
  if (run.z != stretch.z)
    return run.z - stretch.z;
  if (run.y != stretch.y)
    return run.y - stretch.y;
  return (run.begin >= stretch.end) - (run.end <= stretch.begin);
}

static void join_runs(const isoslab_run_list *runs, bool joins_corners, int64_t *words) {
  /* The rows before a run that touch it. Its own does where a long run was cut. */
  static const int32_t steps[5][2] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}, {1, -1}};
  int64_t cursors[5] = {0};
  for (int64_t at = 0; at < (int64_t)runs->region->run_count; at++) {
    const isoslab_label_run run = isoslab_run_of(runs, at);
    words[at] = run.begin - run.end;
    for (int row = 0; row < (joins_corners ? 5 : 3); row++) {
      const int32_t slack = joins_corners || row == 0;
      const isoslab_label_run stretch = {run.begin - slack, run.end + slack, run.y + steps[row][0],
                                         run.z + steps[row][1]};
      for (int64_t other = cursors[row]; other < at; other++) {
        int order = compare(isoslab_run_of(runs, other), stretch);
        if (order > 0)
          break;
        if (order < 0)
          cursors[row] = other + 1;
        else
          join(words, other, at);
      }
    }
  }
}

void isoslab_judge_islands(const isoslab_run_list *runs, const isoslab_contour_options *options,
                           int64_t *words) {
  const int64_t count = (int64_t)runs->region->run_count;
  join_runs(runs, options->connectivity == 26, words);
  int64_t largest = 0;
  for (int64_t at = 0; at < count; at++)
    largest = words[at] < words[largest] ? at : largest;
  for (int64_t at = 0; at < count; at++)
    words[at] = words[at] >= 0 ? words[words[at]]
                               : (uint64_t)-words[at] >= options->smallest_component_size &&
                                     (!options->largest_component || at == largest);
}

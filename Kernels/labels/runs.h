/* Passes over a label volume on the host, and finds the runs of equal samples in its rows. */
#ifndef ISOSLAB_LABEL_RUNS_H
#define ISOSLAB_LABEL_RUNS_H

#include "prepare/recipe.h"

/* Longer runs are cut, so that a run packs into 64 bits. */
#define ISOSLAB_LONGEST_RUN 8192

/* Source samples, counted from the first. */
typedef struct isoslab_label_run {
  int32_t begin, end, y, z;
} isoslab_label_run;

/* A label is held as an int64_t, which for uint64 samples has the unsigned value's bits. False if
 * no label of the type has the value. */
static inline bool isoslab_label_of(isoslab_type type, double value, int64_t *label) {
  bool is_unsigned = type == ISOSLAB_UINT64;
  if (!(is_unsigned ? value >= 0 && value < 0x1p64 : value >= -0x1p63 && value < 0x1p63))
    return false;
  *label = is_unsigned ? (int64_t)(uint64_t)value : (int64_t)value;
  return value == (is_unsigned ? (double)(uint64_t)*label : (double)*label);
}

/* False if a double cannot hold the label. */
static inline bool isoslab_value_of_label(isoslab_type type, int64_t label, double *value) {
  int64_t again = 0;
  *value = type == ISOSLAB_UINT64 ? (double)(uint64_t)label : (double)label;
  return isoslab_label_of(type, *value, &again) && again == label;
}

typedef struct isoslab_label_pass {
  const isoslab_recipe *recipe; /* only its crop is looked at */
  int32_t first_slice, end_slice;
  uint64_t held_host_bytes; /* as in isoslab_workload */
  bool is_in_order;         /* one thread takes all rows */
  /* Gives rows [begin, end) of those at hand to isoslab_find_runs(). */
  isoslab_range_fn take_rows;
  void *user;

  /* The slices at hand. */
  int32_t held_slice;
  const char *samples;
} isoslab_label_pass;

/* Gets a run's label or, if that is NULL, its value. Returns false to stop. */
typedef bool (*isoslab_run_fn)(void *user, const int64_t *label, double value,
                               isoslab_label_run run);

void isoslab_find_runs(const isoslab_label_pass *pass, uint64_t begin, uint64_t end,
                       isoslab_run_fn take, void *user);
/* `take_rows` gets the pass as its user. It ends early at a failure in context->fault. */
isoslab_status isoslab_pass_over_labels(isoslab_context *context, isoslab_label_pass *pass);

/* Runs `body` with the first worker as one that has threads alone. Its GPU keeps what it holds. */
isoslab_status isoslab_work_on_host(isoslab_context *context,
                                    isoslab_status (*body)(isoslab_worker *worker, void *user),
                                    void *user);

/* Where the crop starts along an axis, counted from the source's first sample. */
static inline int32_t isoslab_crop_begin(const isoslab_recipe *recipe, int axis) {
  return (int32_t)(recipe->steps.crop_start[axis] - recipe->source.start[axis]);
}

#endif

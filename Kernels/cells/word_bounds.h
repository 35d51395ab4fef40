/* Bounds for each word of cells, by which the CPU passes over those that a surface misses: the
 * range of their samples, or for a slice their box. They are found when a grid comes again under
 * the same handles, and the context keeps them for its next call. */
#ifndef ISOSLAB_CELLS_WORD_BOUNDS_H
#define ISOSLAB_CELLS_WORD_BOUNDS_H

#include "cells/cell_job.h"

typedef struct isoslab_word_bounds {
  uint64_t digest; /* of the input; it comes first, as in all that a context keeps so */
  bool is_filled;
  bool are_all_shown; /* of the points */
  isoslab_survey survey;
  float ranges[][2]; /* for each word, the lowest and highest sample, or the same for x, y and z */
} isoslab_word_bounds;

/* Leaves job->bounds, which the last call may have left, as a block for this input, or NULL if the
 * budget cannot spare one beside `other_bytes`. Returns whether it is that call's. */
bool isoslab_provide_word_bounds(isoslab_cell_job *job, uint64_t other_bytes);
/* Releases them unless the budget can spare them beside `other_bytes`. */
void isoslab_yield_word_bounds(isoslab_cell_job *job, uint64_t other_bytes);
/* The cells must have been surveyed. */
isoslab_status isoslab_fill_word_bounds(isoslab_cell_job *job, isoslab_worker *worker);
/* NULL unless the job has them, filled in. */
const isoslab_word_bounds *isoslab_filled_word_bounds(const isoslab_cell_job *job);
/* Whether the running surface may cross a cell of the word. */
bool isoslab_may_cross_word(const isoslab_cell_job *job, const isoslab_word_bounds *bounds,
                            uint64_t word);

#endif

/* Makes a recipe's slices where a worker can use them: in host memory, or on its GPU. */
#ifndef ISOSLAB_SLICER_H
#define ISOSLAB_SLICER_H

#include "prepare/recipe.h"

typedef struct isoslab_slicer isoslab_slicer;

/* For at most slice_count slices at a time. Fills the first ISOSLAB_SLICER_BLOCKS blocks and
 * ISOSLAB_SLICER_BUFFERS buffers, and the last step's. */
void isoslab_state_slicer_needs(const isoslab_recipe *recipe, const isoslab_worker *worker,
                                uint64_t slice_count, isoslab_needs *needs);
/* For a job that makes the whole result in one go on a GPU: has the result stay there. */
void isoslab_name_slicer_result(const isoslab_recipe *recipe, isoslab_needs *needs);
/* Names a box of a volume's samples, packed and unchanged, so that all algorithms can share it.
 * `first` counts from the volume's first sample. */
isoslab_key isoslab_samples_key(const isoslab_volume *volume, isoslab_handle handle,
                                const int64_t first[3], const int64_t dims[3]);
/* The size of a buffer for such samples, which kernels read in whole vectors. */
uint64_t isoslab_padded_samples_size(uint64_t bytes);
/* The most slices at a time with which reading and working still overlap well. */
uint64_t isoslab_slicer_limit(const isoslab_recipe *recipe, const isoslab_worker *worker);

/* `blocks` are the worker's. Failures go to worker->fault. Close it whatever the outcome. */
isoslab_status isoslab_slicer_open(const isoslab_recipe *recipe, isoslab_worker *worker,
                                   isoslab_block *const *blocks, uint64_t slice_count,
                                   isoslab_slicer **slicer);
/* Keeps it from reading ahead for the slices from `end` on. It comes before the first is made. */
void isoslab_slicer_end_at(isoslab_slicer *slicer, int64_t end);
/* Gives `count` packed slices of the result from slice `first` on, which counts from 0. Neither end
 * of the range may fall from one call to the next. *slices is valid until the next call and must
 * not be written: host memory, or on a GPU the handle of buffer 0, which work on the kernels' queue
 * may read at once. */
isoslab_status isoslab_slicer_make(isoslab_slicer *slicer, int64_t first, int64_t count,
                                   const void **slices);
/* Drains the worker. Accepts NULL. */
void isoslab_slicer_close(isoslab_slicer *slicer);

#endif

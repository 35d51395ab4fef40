/* Sorts a recipe's samples into pores, solid and voxels that do not count, on any worker. */
#ifndef ISOSLAB_SEGMENTER_H
#define ISOSLAB_SEGMENTER_H

#include "measure/planes.h"
#include "prepare/walk.h"
#include "runtime/system.h"

/* Samples in a slab. Their rows, words and runs are then numbered in 32 bits. */
#define ISOSLAB_MOST_SEGMENTED (UINT64_C(1) << 31)

extern const isoslab_program isoslab_measure_program;

/* The pore rule, which kernels take, together with what only the host needs. */
typedef struct isoslab_segmenter {
  isoslab_pore_rule pore_rule;
  double threshold;
  isoslab_phase phase;
  bool can_cross;       /* see isoslab_threshold */
  const uint8_t *flags; /* of the result's first sample; may be NULL */
  uint64_t flag_row, flag_slice;
} isoslab_segmenter;

/* Checks the recipe's shape and flags. That is all that a histogram needs. */
isoslab_status isoslab_make_segmenter(isoslab_segmenter *segmenter, const isoslab_recipe *recipe,
                                      isoslab_fault *fault);
isoslab_status isoslab_check_pores(double threshold, isoslab_phase phase, int connectivity,
                                   isoslab_fault *fault);
void isoslab_set_pores(isoslab_segmenter *segmenter, double threshold, isoslab_phase phase,
                       int connectivity);

static inline uint64_t isoslab_slice_voxels(const isoslab_pore_rule *pore_rule) {
  return (uint64_t)pore_rule->nx * pore_rule->ny;
}

static inline bool isoslab_is_empty(const isoslab_pore_rule *pore_rule) {
  return isoslab_slice_voxels(pore_rule) == 0 || pore_rule->nz == 0;
}

static inline uint64_t isoslab_plane_size(const isoslab_pore_rule *pore_rule,
                                          uint64_t slice_count) {
  return slice_count * pore_rule->ny * pore_rule->row_size;
}

static inline bool isoslab_can_segment(const isoslab_pore_rule *pore_rule, uint64_t slice_count) {
  return slice_count * pore_rule->ny * isoslab_max(pore_rule->nx, 4) <= ISOSLAB_MOST_SEGMENTED;
}

/* The flags of a row, which counts through the whole result; NULL if there are none. */
static inline const uint8_t *isoslab_row_flags(const isoslab_segmenter *segmenter, uint64_t row) {
  uint32_t ny = segmenter->pore_rule.ny;
  return segmenter->flags
             ? segmenter->flags + row / ny * segmenter->flag_slice + row % ny * segmenter->flag_row
             : NULL;
}

/* Tests one voxel for the reference back end, which has no bit planes. It does not check for
 * NaN. */
static inline bool isoslab_is_shown(const isoslab_segmenter *segmenter, int64_t x, int64_t y,
                                    int64_t z) {
  return isoslab_is_within(segmenter->pore_rule.footprint, x, y) &&
         !(segmenter->flags &&
           segmenter->flags[z * segmenter->flag_slice + y * segmenter->flag_row + x] &
               ISOSLAB_POINT_HIDDEN);
}

/* Makes the planes of some slices, in host memory or in the worker's buffers. `counted` may be
 * NULL.
 */
void isoslab_segment(const isoslab_segmenter *segmenter, isoslab_worker *worker,
                     int64_t first_slice, int64_t slice_count, const void *samples, void *pores,
                     void *counted);
/* Puts the voxels that no flag hides into a buffer, if there are flags. */
void isoslab_upload_shown(const isoslab_segmenter *segmenter, isoslab_gpu *gpu, int64_t first_slice,
                          int64_t slice_count, void *plane);
/* Returns the number of rows in one range of a parallel loop. */
uint64_t isoslab_row_grain(const isoslab_pore_rule *pore_rule);

/* Turns counts into their exclusive prefix sums, with the total after them. `gpu` may be NULL. */
void isoslab_scan_rows(isoslab_gpu *gpu, uint64_t *counts, uint32_t row_count);
void isoslab_clear_words(isoslab_gpu *gpu, void *buffer, uint32_t first, uint32_t count);

#endif

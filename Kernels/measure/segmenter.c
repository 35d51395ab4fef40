#include "measure/segmenter.h"

#include "volume/classify.h"
#include "volume/threshold.h"

#include <inttypes.h>
#include <math.h>

isoslab_status isoslab_make_segmenter(isoslab_segmenter *segmenter, const isoslab_recipe *recipe,
                                      isoslab_fault *fault) {
  const isoslab_volume *source = &recipe->source, *result = &recipe->result;
  if (result->dims[0] * result->dims[1] > ISOSLAB_MAX_MEASURED_SLICE)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "a slice is %" PRId64 " x %" PRId64
                        "; histograms and components take at most 2^30 voxels in one",
                        result->dims[0], result->dims[1]);
  *segmenter = (isoslab_segmenter){
      .pore_rule = {
          .footprint = recipe->footprint,
          .nx = (uint32_t)result->dims[0],
          .ny = (uint32_t)result->dims[1],
          .nz = (uint32_t)result->dims[2],
          .type = result->type,
          .strides = {1, (uint32_t)result->dims[0], (uint32_t)(result->dims[0] * result->dims[1])},
          .row_size = (uint32_t)isoslab_divide_up((uint64_t)result->dims[0], 64) * 8,
          .has_flags = source->point_flags != NULL}};
  if (!source->point_flags)
    return ISOSLAB_OK;
  if (recipe->steps.downsample > 1)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a volume with point flags cannot be downsampled");
  segmenter->flag_row = (uint64_t)source->dims[0];
  segmenter->flag_slice = segmenter->flag_row * (uint64_t)source->dims[1];
  segmenter->flags = source->point_flags + (result->start[0] - source->start[0]) +
                     (uint64_t)(result->start[1] - source->start[1]) * segmenter->flag_row +
                     (uint64_t)(result->start[2] - source->start[2]) * segmenter->flag_slice;
  return ISOSLAB_OK;
}

isoslab_status isoslab_check_pores(double threshold, isoslab_phase phase, int connectivity,
                                   isoslab_fault *fault) {
  if (!isfinite(threshold))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the threshold is %g; it must be finite",
                        threshold);
  if (phase != ISOSLAB_PHASE_BELOW && phase != ISOSLAB_PHASE_ABOVE)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the phase is %d; it must be 0 (below) or 1 (above)", (int)phase);
  if (connectivity != 6 && connectivity != 26)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the connectivity is %d; it must be 6 or 26",
                        connectivity);
  return ISOSLAB_OK;
}

void isoslab_set_pores(isoslab_segmenter *segmenter, double threshold, isoslab_phase phase,
                       int connectivity) {
  isoslab_pore_rule *pore_rule = &segmenter->pore_rule;
  isoslab_threshold exact = isoslab_threshold_of(pore_rule->type, threshold);
  isoslab_level_double wide = isoslab_wide_level(pore_rule->type, threshold);
  segmenter->threshold = threshold;
  segmenter->phase = phase;
  segmenter->can_cross = exact.can_cross;
  pore_rule->threshold = exact.bits;
  pore_rule->level = isoslab_narrow_level(pore_rule->type, threshold);
  pore_rule->wide_level[0] = isoslab_bits_of_double(wide.high);
  pore_rule->wide_level[1] = isoslab_bits_of_double(wide.low);
  pore_rule->is_below = phase == ISOSLAB_PHASE_BELOW;
  pore_rule->joins_corners = connectivity == 26;
  if (exact.can_cross)
    return;
  /* Every sample is at least the type's lowest value. If none should be above the threshold, the
   * sides are swapped instead. */
  pore_rule->threshold = isoslab_integer_bits(isoslab_range_of(pore_rule->type).lowest);
  pore_rule->is_below ^= threshold > 0;
}

uint64_t isoslab_row_grain(const isoslab_pore_rule *pore_rule) {
  return isoslab_divide_up(64 * ISOSLAB_KIB, pore_rule->row_size + 32);
}

typedef struct segmenting {
  const isoslab_segmenter *segmenter;
  uint64_t first_row; /* within the result */
  isoslab_simd simd;
  const char *samples;
  uint64_t *pores, *counted;
} segmenting;

static uint64_t shown_word(const uint8_t *flags, uint32_t nx, uint32_t word) {
  uint64_t shown = 0;
  for (uint32_t x = 64 * word; x < nx && x < 64 * word + 64; x += 8) {
    uint64_t eight = 0;
    if (nx - x >= 8)
      memcpy(&eight, flags + x, 8);
    else
      memcpy(&eight, flags + x, nx - x);
    eight = ~eight / ISOSLAB_POINT_HIDDEN & UINT64_C(0x0101010101010101);
    shown |= isoslab_bytes_to_bits(eight) << x % 64;
  }
  return shown;
}

/* The last word overlaps the one before, so that it too is compared in vectors. */
static bool classify_row(const segmenting *task, const char *samples, uint64_t threshold,
                         uint64_t *words) {
  const isoslab_pore_rule *pore_rule = &task->segmenter->pore_rule;
  uint32_t nx = pore_rule->nx, rest = nx < 64 ? 0 : nx % 64;
  bool found_nan =
      isoslab_classify(task->simd, pore_rule->type, samples, nx - rest, threshold, words);
  if (rest > 0) {
    found_nan |= isoslab_classify(task->simd, pore_rule->type,
                                  samples + (nx - 64) * isoslab_type_size(pore_rule->type), 64,
                                  threshold, &words[nx / 64]);
    words[nx / 64] >>= 64 - rest;
  }
  return found_nan;
}

static void segment_rows(void *user, uint64_t begin, uint64_t end) {
  const segmenting *task = user;
  const isoslab_pore_rule pore_rule = task->segmenter->pore_rule;
  size_t size = isoslab_type_size(pore_rule.type);
  for (uint64_t row = begin; row < end; row++) {
    const char *samples = task->samples + row * pore_rule.nx * size;
    const uint8_t *flags = isoslab_row_flags(task->segmenter, task->first_row + row);
    uint64_t *pores = isoslab_row(&pore_rule, task->pores, row);
    isoslab_chord chord = isoslab_chord_of(pore_rule.footprint, pore_rule.nx, row % pore_rule.ny);
    bool found_nan = classify_row(task, samples, pore_rule.threshold, pores);
    for (uint32_t w = 0; w < isoslab_row_words(&pore_rule); w++) {
      uint64_t counted = ~UINT64_C(0);
      if (found_nan)
        isoslab_classify(task->simd, pore_rule.type, samples + 64 * size * w,
                         isoslab_min(pore_rule.nx - 64 * w, 64),
                         isoslab_number_threshold(pore_rule.type), &counted);
      counted &=
          isoslab_chord_bits(chord, w) & (flags ? shown_word(flags, pore_rule.nx, w) : counted);
      pores[w] = (pore_rule.is_below ? ~pores[w] : pores[w]) & counted;
      if (task->counted)
        isoslab_row(&pore_rule, task->counted, row)[w] = counted;
    }
  }
}

static void pack_shown(void *user, void *elements, uint64_t begin, uint64_t end) {
  const isoslab_segmenter *segmenter = user;
  uint32_t words = isoslab_row_words(&segmenter->pore_rule);
  for (uint64_t i = begin; i < end; i++)
    ((uint64_t *)elements)[i - begin] =
        shown_word(isoslab_row_flags(segmenter, i / words), segmenter->pore_rule.nx, i % words);
}

void isoslab_upload_shown(const isoslab_segmenter *segmenter, isoslab_gpu *gpu, int64_t first_slice,
                          int64_t slice_count, void *plane) {
  if (!segmenter->flags)
    return;
  uint64_t words = isoslab_plane_size(&segmenter->pore_rule, 1) / sizeof(uint64_t);
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
  isoslab_gpu_pack(gpu, plane, 0, (uint64_t)first_slice * words,
                   (isoslab_packing){pack_shown, (uint64_t)slice_count * words, sizeof words,
                                     (void *)segmenter});
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
}

void isoslab_segment(const isoslab_segmenter *segmenter, isoslab_worker *worker,
                     int64_t first_slice, int64_t slice_count, const void *samples, void *pores,
                     void *counted) {
  const isoslab_pore_rule *pore_rule = &segmenter->pore_rule;
  if (!worker->gpu) {
    segmenting task = {
        segmenter, (uint64_t)first_slice * pore_rule->ny, isoslab_simd_level(), samples, pores,
        counted};
    isoslab_parallel_for(worker->team, (uint64_t)slice_count * pore_rule->ny,
                         isoslab_row_grain(pore_rule), segment_rows, &task);
    return;
  }
  isoslab_upload_shown(segmenter, worker->gpu, first_slice, slice_count, pores);
  uint32_t word_count = (uint32_t)(isoslab_plane_size(pore_rule, (uint64_t)slice_count) / 4);
  ISOSLAB_LAUNCH(worker->gpu, "segment", word_count, ISOSLAB_ARGUMENT(*pore_rule),
                 ISOSLAB_ARGUMENT(word_count), ISOSLAB_ARGUMENT(samples), ISOSLAB_ARGUMENT(pores),
                 ISOSLAB_ARGUMENT(counted));
}

void isoslab_clear_words(isoslab_gpu *gpu, void *buffer, uint32_t first, uint32_t count) {
  ISOSLAB_LAUNCH(gpu, "clear_words", count, ISOSLAB_ARGUMENT(buffer), ISOSLAB_ARGUMENT(first),
                 ISOSLAB_ARGUMENT(count));
}

void isoslab_scan_rows(isoslab_gpu *gpu, uint64_t *counts, uint32_t row_count) {
  if (gpu) {
    isoslab_clear_words(gpu, counts, 2 * row_count, 2);
    isoslab_gpu_scan(gpu, counts, row_count + UINT64_C(1));
    return;
  }
  uint64_t sum = 0;
  for (uint32_t row = 0; row < row_count; row++) {
    uint64_t own = counts[row];
    counts[row] = sum;
    sum += own;
  }
  counts[row_count] = sum;
}

/* The stages as loops on the host's threads. */
#include "cells/job.h"
#include "runtime/counts.h"

/* Elements that are worth another thread's while. */
enum { POINT_GRAIN = 1 << 15, WORD_GRAIN = 1 << 9, CELL_GRAIN = 1 << 11, USE_GRAIN = 1 << 14 };

static void classify_points(void *user, uint64_t begin, uint64_t end) {
  isoslab_cell_pass pass = ((const isoslab_cell_job *)user)->pass;
  isoslab_cell_arrays arrays = ((const isoslab_cell_job *)user)->arrays;
#define CLASSIFY_CASE(code, T)                                                                     \
  case code:                                                                                       \
    for (uint64_t point = begin; point < end; point++)                                             \
      isoslab_classify_point(&pass, &arrays, code, point);                                         \
    break;
  switch (pass.type) { ISOSLAB_ALL_TYPES(CLASSIFY_CASE) }
  memset(arrays.first_slots + begin, 0, (end - begin) * sizeof *arrays.first_slots);
}

/* The caller's ids are checked here, as they are first read. `stride` is 0 unless all cells have
 * that many corners; it and `is_wide` are constants. */
ISOSLAB_INLINE void mark_words_as(isoslab_cell_job *job, uint64_t begin, uint64_t end, bool is_wide,
                                  uint32_t stride) {
  isoslab_cell_pass pass = job->pass;
  const isoslab_cell_arrays arrays = job->arrays;
  pass.has_wide_indices = is_wide;
  for (uint64_t word = begin; word < end; word++) {
    uint64_t first = word * ISOSLAB_WORD_CELLS;
    uint64_t stop = isoslab_min(first + ISOSLAB_WORD_CELLS, pass.cell_count);
    uint32_t bits[3] = {0, 0, 0};
    for (uint64_t index = first; index < stop; index++) {
      isoslab_cell cell =
          stride ? (isoslab_cell){index * stride, 0, 0} : isoslab_cell_at(&pass, &arrays, index);
      uint32_t sides = 0, corner_count = stride ? stride : isoslab_corner_count(cell.type);
      ISOSLAB_UNROLL
      for (uint32_t corner = 0; corner < corner_count; corner++) {
        uint64_t id = isoslab_index_at(&pass, arrays.connectivity, cell.first + corner);
        if (__builtin_expect(id >= pass.point_count, 0)) {
          job->found_bad_id = true;
          return;
        }
        sides |= arrays.sides[id];
      }
      if (sides == ISOSLAB_BOTH_SIDES)
        bits[isoslab_mask_of(&arrays, index)] |= 1u << (index - first);
    }
    isoslab_store_mask(&pass, &arrays, 0, word, bits[0]);
    isoslab_store_mask(&pass, &arrays, 1, word, bits[1]);
  }
}

ISOSLAB_INLINE void mark_words_of_width(isoslab_cell_job *job, uint64_t begin, uint64_t end,
                                        bool is_wide) {
  switch (isoslab_corner_count((uint32_t)job->survey.only_type)) {
  case 4: mark_words_as(job, begin, end, is_wide, 4); break;
  case 8: mark_words_as(job, begin, end, is_wide, 8); break;
  default: mark_words_as(job, begin, end, is_wide, 0);
  }
}

static void mark_words(void *user, uint64_t begin, uint64_t end) {
  isoslab_cell_job *job = user;
  if (job->pass.has_wide_indices)
    mark_words_of_width(job, begin, end, true);
  else
    mark_words_of_width(job, begin, end, false);
}

static isoslab_status run(isoslab_cell_job *job, isoslab_worker *worker, isoslab_range_fn body,
                          uint64_t count, uint64_t grain, isoslab_share share) {
  return isoslab_run_loop(job, worker, (isoslab_cell_loop){body, 0, count, grain, share});
}

/* For a short loop at the start of a share. */
static isoslab_share start_of(isoslab_share share) {
  return (isoslab_share){share.from, share.from};
}

static isoslab_status select_cells(isoslab_cell_job *job, isoslab_worker *worker) {
  const isoslab_cell_pass *pass = &job->pass;
  ISOSLAB_TRY(run(job, worker, classify_points, pass->point_count, POINT_GRAIN,
                  start_of(ISOSLAB_SELECT_SHARE)));
  ISOSLAB_TRY(run(job, worker, mark_words, pass->word_count, WORD_GRAIN, ISOSLAB_SELECT_SHARE));
  if (job->found_bad_id)
    ISOSLAB_TRY(isoslab_check_cells(job, &worker->fault));
  return isoslab_set_crossed_count(job, worker,
                                   isoslab_scan_counts(worker->team, job->arrays.first_crossed,
                                                       pass->mask_count * pass->word_count));
}

ISOSLAB_DEFINE_LOOP(list_words, isoslab_list_word)
ISOSLAB_DEFINE_LOOP(count_crossed, isoslab_count_crossed)

static isoslab_status count_triangles(isoslab_cell_job *job, isoslab_worker *worker) {
  const isoslab_cell_pass *pass = &job->pass;
  uint32_t *first_triangles = job->arrays.first_triangles;
  ISOSLAB_TRY(run(job, worker, list_words, pass->mask_count * pass->word_count, 16 * WORD_GRAIN,
                  start_of(ISOSLAB_COUNT_SHARE)));
  ISOSLAB_TRY(
      run(job, worker, count_crossed, pass->crossed_count, CELL_GRAIN, ISOSLAB_COUNT_SHARE));
  uint64_t count = isoslab_scan_counts(worker->team, first_triangles, pass->crossed_count);
  return isoslab_set_triangle_counts(
      job, worker, first_triangles[job->arrays.first_crossed[pass->word_count]], count);
}

/* Shell's sort, which needs no memory: an insertion sort for the usual bucket of about 20, and
 * still quick for a point that a million cells share. */
static void sort_keys(uint64_t *keys, uint64_t count) {
  uint64_t gap = 1;
  while (gap < count / 32)
    gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3) {
    for (uint64_t i = gap; i < count; i++) {
      uint64_t key = keys[i], at = i;
      for (; at >= gap && keys[at - gap] > key; at -= gap)
        keys[at] = keys[at - gap];
      keys[at] = key;
    }
  }
}

ISOSLAB_INLINE void sort_bucket(ISOSLAB_PASS_PARAMETERS, uint64_t point) {
  uint32_t first = arrays->first_slots[point], end = arrays->first_slots[point + 1];
  if (first == end)
    return;
  uint64_t *keys = isoslab_slot_keys(arrays);
  sort_keys(keys + first, end - first);
  for (uint32_t slot = first; slot < end; slot++)
    isoslab_place_key(pass, arrays, slot, keys[slot],
                      slot == first || (keys[slot] ^ keys[slot - 1]) >> 32);
}

ISOSLAB_DEFINE_LOOP(tally_uses, isoslab_tally_use)
ISOSLAB_DEFINE_LOOP(file_uses, isoslab_file_use)
ISOSLAB_DEFINE_LOOP(sort_buckets, sort_bucket)
ISOSLAB_DEFINE_LOOP(number_slots, isoslab_number_slot)

static isoslab_status weld(isoslab_cell_job *job, isoslab_worker *worker, uint64_t *point_count) {
  const isoslab_cell_pass *pass = &job->pass;
  isoslab_share start = start_of(ISOSLAB_WELD_SHARE);
  ISOSLAB_TRY(run(job, worker, tally_uses, pass->use_count, USE_GRAIN, start));
  isoslab_scan_counts(worker->team, job->arrays.first_slots, pass->point_count);
  ISOSLAB_TRY(run(job, worker, file_uses, pass->use_count, USE_GRAIN, start));
  ISOSLAB_TRY(
      run(job, worker, sort_buckets, pass->point_count, POINT_GRAIN / 4, ISOSLAB_WELD_SHARE));
  *point_count = isoslab_scan_counts(worker->team, job->arrays.numbers, pass->use_count);
  return run(job, worker, number_slots, pass->use_count, USE_GRAIN, start);
}

const isoslab_cell_engine isoslab_cpu_cell_engine = {select_cells, count_triangles, weld};

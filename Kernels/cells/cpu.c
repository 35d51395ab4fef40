/* The stages as loops on the host's threads. */
#include "cells/word_bounds.h"
#include "runtime/counts.h"

/* Elements that are worth another thread's while. */
enum { POINT_GRAIN = 1 << 15, WORD_GRAIN = 1 << 9, CELL_GRAIN = 1 << 11, USE_GRAIN = 1 << 14 };

/* How far ahead memory is asked for. The processor's own prefetching stops at each page, and cannot
 * foresee crossed cells at all. */
enum { IDS_AHEAD = 256, CELLS_AHEAD = 16 };

/* `at` may be past the end. */
ISOSLAB_INLINE void prefetch_index(const isoslab_cell_pass *pass, const void *indices,
                                   uint64_t at) {
  size_t size = pass->has_wide_indices ? sizeof(int64_t) : sizeof(int32_t);
  __builtin_prefetch((const void *)((uintptr_t)indices + at * size));
}

/* Defines the body of a loop that calls a stage for each element. The copies tell the compiler
 * that the stage's stores do not change them. */
#define DEFINE_STAGE_LOOP(name, stage)                                                             \
  static void name(void *user, uint64_t begin, uint64_t end) {                                     \
    const isoslab_cell_pass pass = ((const isoslab_cell_job *)user)->pass;                         \
    const isoslab_cell_arrays arrays = ((const isoslab_cell_job *)user)->arrays;                   \
    for (uint64_t i = begin; i < end; i++)                                                         \
      stage(&pass, &arrays, i);                                                                    \
  }

/* Points that are not shown are rare, so a loop without branches first looks for any. */
static bool are_all_shown(ISOSLAB_PASS_PARAMETERS, uint64_t begin, uint64_t end) {
  uint32_t misplaced_count = 0;
  for (uint64_t coordinate = 3 * begin; coordinate < 3 * end; coordinate++)
    misplaced_count += !isoslab_is_placed(pass, arrays, coordinate);
  uint8_t flags = 0;
  for (uint64_t point = arrays->point_flags ? begin : end; point < end; point++)
    flags |= arrays->point_flags[point];
  return misplaced_count == 0 && !(flags & ISOSLAB_HIDES_POINT);
}

static void classify_points(void *user, uint64_t begin, uint64_t end) {
  isoslab_cell_job *job = user;
  const isoslab_cell_pass pass = job->pass;
  const isoslab_cell_arrays arrays = job->arrays;
  const isoslab_word_bounds *bounds = isoslab_filled_word_bounds(job);
#define CLASSIFY_CASE(code, T)                                                                     \
  case code:                                                                                       \
    for (uint64_t point = begin; point < end; point++)                                             \
      arrays.sides[point] = isoslab_point_side(&pass, &arrays, code, point);                       \
    break;
  switch (pass.type) { ISOSLAB_ALL_TYPES(CLASSIFY_CASE) }
  if (!(bounds && bounds->are_all_shown) && !are_all_shown(&pass, &arrays, begin, end)) {
    job->found_hidden_point = true;
    for (uint64_t point = begin; point < end; point++)
      if (!isoslab_is_shown(&pass, &arrays, point))
        arrays.sides[point] = ISOSLAB_NO_SIDE;
  }
  memset(arrays.first_slots + begin, 0, (end - begin) * sizeof *arrays.first_slots);
}

/* The caller's ids are checked here, as they are first read. `stride` is 0 unless all cells have
 * that many corners; it and `is_wide` are constants. */
ISOSLAB_INLINE void mark_words_as(isoslab_cell_job *job, uint64_t begin, uint64_t end, bool is_wide,
                                  uint32_t stride) {
  isoslab_cell_pass pass = job->pass;
  const isoslab_cell_arrays arrays = job->arrays;
  pass.has_wide_indices = is_wide;
  const isoslab_word_bounds *bounds = isoslab_filled_word_bounds(job);
  for (uint64_t word = begin; word < end; word++) {
    uint64_t first = word * ISOSLAB_WORD_CELLS;
    uint64_t stop = isoslab_min(first + ISOSLAB_WORD_CELLS, pass.cell_count);
    uint32_t bits[3] = {0, 0, 0};
    if (bounds && !isoslab_may_cross_word(job, bounds, word))
      stop = first;
    for (uint64_t index = first; index < stop; index++) {
      isoslab_cell cell =
          stride ? (isoslab_cell){.first = index * stride} : isoslab_cell_at(&pass, &arrays, index);
      prefetch_index(&pass, arrays.connectivity, cell.first + IDS_AHEAD);
      uint32_t sides = 0,
               corner_count = stride ? stride : isoslab_point_count(&pass, &arrays, cell, index);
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
  switch (isoslab_type_point_count(job->survey.only_type)) {
  case 4: mark_words_as(job, begin, end, is_wide, 4); break;
  case 8: mark_words_as(job, begin, end, is_wide, 8); break;
  case 10: mark_words_as(job, begin, end, is_wide, 10); break;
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
  if (job->bounds)
    ((isoslab_word_bounds *)job->bounds->data)->are_all_shown = !job->found_hidden_point;
  ISOSLAB_TRY(run(job, worker, mark_words, pass->word_count, WORD_GRAIN, ISOSLAB_SELECT_SHARE));
  if (job->found_bad_id)
    ISOSLAB_TRY(isoslab_check_cells(job, &worker->fault));
  return isoslab_set_crossed_count(job, worker,
                                   isoslab_scan_counts(worker->team, job->arrays.first_crossed,
                                                       pass->mask_count * pass->word_count));
}

DEFINE_STAGE_LOOP(list_words, isoslab_list_word)

ISOSLAB_INLINE void prefetch_ids(ISOSLAB_PASS_PARAMETERS, uint64_t number) {
  uint64_t first = isoslab_crossed_cell(pass, arrays, (uint32_t)number).first;
  prefetch_index(pass, arrays->connectivity, first);
  prefetch_index(pass, arrays->connectivity, first + 7);
}

static void count_crossed(void *user, uint64_t begin, uint64_t end) {
  const isoslab_cell_pass pass = ((const isoslab_cell_job *)user)->pass;
  const isoslab_cell_arrays arrays = ((const isoslab_cell_job *)user)->arrays;
  for (uint64_t number = begin; number < end; number++) {
    prefetch_ids(&pass, &arrays, isoslab_min(number + CELLS_AHEAD, end - 1));
    isoslab_count_crossed(&pass, &arrays, number);
  }
}

/* `pass` is a copy, in which the caller may have made members constant. */
ISOSLAB_INLINE void cut_as(const isoslab_cell_job *job, isoslab_cell_pass pass, bool uses_double,
                           uint64_t begin, uint64_t end) {
  const isoslab_cell_arrays arrays = job->arrays;

  pass.is_batch = false;
  for (uint64_t number = begin; number < end; number++) {
    prefetch_ids(&pass, &arrays, isoslab_min(number + CELLS_AHEAD, end - 1));
    isoslab_cell next = isoslab_crossed_cell(
        &pass, &arrays, (uint32_t)isoslab_min(number + CELLS_AHEAD / 2, end - 1));
    for (uint32_t corner = 0; corner < isoslab_corner_count(next.type); corner++)
      isoslab_prefetch_point(job, isoslab_corner_id(&pass, &arrays, next, corner));
    if (uses_double)
      isoslab_cut_crossed_double(&pass, &arrays, number);
    else
      isoslab_cut_crossed_float(&pass, &arrays, number);
  }
}

void isoslab_cut_on_cpu(void *user, uint64_t begin, uint64_t end) {
  const isoslab_cell_job *job = user;
  isoslab_cell_pass pass = job->pass;
  if (job->uses_double) {
    cut_as(job, pass, true, begin, end);
  } else if (pass.type == ISOSLAB_FLOAT32 && pass.has_wide_indices && pass.sample_stride == 1) {
    pass.type = ISOSLAB_FLOAT32; /* VTK's usual arrays get a loop of their own */
    pass.has_wide_indices = pass.sample_stride = 1;
    cut_as(job, pass, false, begin, end);
  } else {
    cut_as(job, pass, false, begin, end);
  }
  if (job->survey.most_points > 0)
    isoslab_cut_layouts_on_cpu(user, begin, end);
}

static isoslab_status count_triangles(isoslab_cell_job *job, isoslab_worker *worker) {
  const isoslab_cell_pass *pass = &job->pass;
  uint32_t *first_triangles = job->arrays.first_triangles;
  ISOSLAB_TRY(run(job, worker, list_words, pass->mask_count * pass->word_count, 16 * WORD_GRAIN,
                  start_of(ISOSLAB_COUNT_SHARE)));
  ISOSLAB_TRY(
      run(job, worker, count_crossed, pass->crossed_count, CELL_GRAIN, ISOSLAB_COUNT_SHARE));
  if (isoslab_has_other_cells(job))
    ISOSLAB_TRY(run(job, worker, isoslab_count_others_on_cpu, pass->crossed_count, CELL_GRAIN / 4,
                    start_of(ISOSLAB_CUT_SHARE)));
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

DEFINE_STAGE_LOOP(count_uses, isoslab_count_use)
DEFINE_STAGE_LOOP(file_uses, isoslab_file_use)
DEFINE_STAGE_LOOP(sort_buckets, sort_bucket)
DEFINE_STAGE_LOOP(number_slots, isoslab_number_slot)

static isoslab_status weld(isoslab_cell_job *job, isoslab_worker *worker, uint64_t *point_count) {
  const isoslab_cell_pass *pass = &job->pass;
  isoslab_share start = start_of(ISOSLAB_WELD_SHARE);
  ISOSLAB_TRY(run(job, worker, count_uses, pass->use_count, USE_GRAIN, start));
  isoslab_scan_counts(worker->team, job->arrays.first_slots, pass->point_count);
  ISOSLAB_TRY(run(job, worker, file_uses, pass->use_count, USE_GRAIN, start));
  ISOSLAB_TRY(
      run(job, worker, sort_buckets, pass->point_count, POINT_GRAIN / 4, ISOSLAB_WELD_SHARE));
  *point_count = isoslab_scan_counts(worker->team, job->arrays.numbers, pass->use_count);
  return run(job, worker, number_slots, pass->use_count, USE_GRAIN, start);
}

const isoslab_cell_engine isoslab_cpu_cell_engine = {select_cells, count_triangles, weld};

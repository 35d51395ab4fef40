/* The order of a tile's steps, on every back end. */
#include "simplify/pass.h"

#include "runtime/loops.h"
#include "simplify/kernels.h"
#ifndef PROFILE_STEP
#define PROFILE_STEP(name)
#endif

#ifndef SPAN
#define SPAN(name) 8
#define FEW 16
#endif
#ifndef TAIL
#define TAIL 512
#endif
#ifndef ROUND_LIMIT
#define ROUND_LIMIT 200
#endif
/* A round's number is kept in a byte. */
enum { ROUNDS_AT_A_TIME = 2, GRAIN = 2048, AHEAD = 8 };

typedef struct tile_run {
  isoslab_tile tile;
  uint8_t *memory;
  isoslab_worker *worker;
} tile_run;

/* A bit for each of 8 bytes, which are below 128, that is from `least` to `greatest`. */
ISOSLAB_INLINE uint64_t bytes_within(const uint8_t *bytes, uint64_t least, uint64_t greatest) {
  const uint64_t ones = UINT64_C(0x0101010101010101), tops = 128 * ones;
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  word = ((word | tops) - least * ones) & ((greatest * ones | tops) - word) & tops;
  return (word >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

/* Each step has a plain loop for `reference`, and one for each instruction set. */
#define DEFINE_FULL_LOOPS(step, member)                                                            \
  ISOSLAB_INLINE void step##_range(void *user, uint64_t begin, uint32_t count) {                   \
    const tile_run run = *(const tile_run *)user;                                                  \
    for (uint32_t i = 0; i < count; i++)                                                           \
      isoslab_##step(&run.tile, run.memory, (uint32_t)begin + i);                                  \
  }                                                                                                \
  static void step##_plainly(void *user, uint64_t begin, uint64_t end) {                           \
    step##_range(user, begin, (uint32_t)(end - begin));                                            \
  }
#define DEFINE_SPARSE_LOOPS(step, member, array, least, greatest)                                  \
  ISOSLAB_INLINE void step##_range(void *user, uint64_t begin, uint32_t count) {                   \
    const tile_run run = *(const tile_run *)user;                                                  \
    const uint8_t *bytes = run.memory + run.tile.starts[ISOSLAB_TILE_##array] + begin;             \
    uint32_t taken[GRAIN], taken_count = 0;                                                        \
    list_taken(bytes, count, least, greatest, (uint32_t)begin, taken, &taken_count);               \
    for (uint32_t i = 0; i < taken_count; i++) {                                                   \
      if (ISOSLAB_TILE_##array != ISOSLAB_TILE_FATES && i + AHEAD < taken_count)                   \
        __builtin_prefetch(ring_of(&run, taken[i + AHEAD]));                                       \
      isoslab_##step(&run.tile, run.memory, taken[i]);                                             \
    }                                                                                              \
    count_tries(&run, IS_TRYING(array, least) ? taken_count : 0);                                  \
  }                                                                                                \
  static void step##_plainly(void *user, uint64_t begin, uint64_t end) {                           \
    const tile_run *run = user;                                                                    \
    const uint8_t *bytes = run->memory + run->tile.starts[ISOSLAB_TILE_##array];                   \
    for (uint64_t i = begin; i < end; i++) {                                                       \
      if (bytes[i] >= (least) && bytes[i] <= (greatest)) {                                         \
        isoslab_##step(&run->tile, run->memory, (uint32_t)i);                                      \
        count_tries(run, IS_TRYING(array, least));                                                 \
      }                                                                                            \
    }                                                                                              \
  }
#define IS_TRYING(array, least)                                                                    \
  (ISOSLAB_TILE_##array == ISOSLAB_TILE_STATES && (int)(least) == (int)ISOSLAB_STATE_CHOSEN)

ISOSLAB_INLINE const isoslab_neighbours *ring_of(const tile_run *run, uint32_t point) {
  return (const isoslab_neighbours *)(run->memory + run->tile.starts[ISOSLAB_TILE_RINGS]) + point;
}

ISOSLAB_INLINE void count_tries(const tile_run *run, uint32_t count) {
  uint32_t *tallies = (uint32_t *)(run->memory + run->tile.starts[ISOSLAB_TILE_TALLIES]);
  if (count > 0)
    isoslab_atomic_add(tallies + ISOSLAB_TALLY_TRIES, count);
}

ISOSLAB_INLINE void list_taken(const uint8_t *bytes, uint32_t count, uint8_t least,
                               uint8_t greatest, uint32_t first, uint32_t *taken,
                               uint32_t *taken_count) {
  uint32_t at = 0;
  for (; at + 64 <= count; at += 64) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < 64; i += 8)
      bits |= bytes_within(bytes + at + i, least, greatest) << i;
    for (; bits; bits &= bits - 1)
      taken[(*taken_count)++] = first + at + isoslab_lowest_bit(bits);
  }
  for (; at < count; at++)
    if (bytes[at] >= least && bytes[at] <= greatest)
      taken[(*taken_count)++] = first + at;
}

ISOSLAB_FULL_STEPS(DEFINE_FULL_LOOPS)
ISOSLAB_SPARSE_STEPS(DEFINE_SPARSE_LOOPS)
ISOSLAB_TRYING_STEP(DEFINE_SPARSE_LOOPS)

static void run_step(tile_run *run, const char *name, uint32_t count, uint32_t items_at_once,
                     isoslab_range_fn plain_loop, isoslab_range_fn loop) {
  isoslab_gpu *gpu = run->worker->gpu;
  run->tile.item_span = items_at_once;
  run->tile.unused = FEW;
  if (gpu)
    ISOSLAB_LAUNCH(gpu, name, isoslab_divide_up(count, items_at_once), ISOSLAB_ARGUMENT(run->tile),
                   ISOSLAB_ARGUMENT(gpu->buffers[0].handle));
  else if (run->worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    plain_loop(run, 0, count);
  else
    isoslab_parallel_for(run->worker->team, count, GRAIN, loop, run);
  PROFILE_STEP(name);
}

#define DEFINE_STEP(step, member, items_at_once)                                                   \
  static isoslab_range_fn step##_loop(isoslab_simd simd);                                          \
  ISOSLAB_DEFINE_LOOP(step##_loop, step##_range, step##_range)                                     \
  static void step(tile_run *run) {                                                                \
    run_step(run, #step, run->tile.member, items_at_once, step##_plainly,                          \
             step##_loop(isoslab_simd_level()));                                                   \
  }
#define DEFINE_FULL_STEP(step, member) DEFINE_STEP(step, member, 1)
#define DEFINE_SPARSE_STEP(step, member, ...) DEFINE_STEP(step, member, SPAN(#step))
ISOSLAB_FULL_STEPS(DEFINE_FULL_STEP)
ISOSLAB_SPARSE_STEPS(DEFINE_SPARSE_STEP)
ISOSLAB_TRYING_STEP(DEFINE_SPARSE_STEP)

/* 0 after a GPU's failure. */
static uint32_t read_tally(const tile_run *run, uint32_t index) {
  uint64_t at = run->tile.starts[ISOSLAB_TILE_TALLIES] + index * sizeof(uint32_t);
  isoslab_gpu *gpu = run->worker->gpu;
  uint32_t tally = 0;
  if (gpu)
    isoslab_gpu_fetch(gpu, &tally, gpu->buffers[0].handle, at, sizeof tally);
  else
    memcpy(&tally, run->memory + at, sizeof tally);
  return tally;
}

static bool was_busy(const tile_run *run) {
  return read_tally(run, ISOSLAB_TALLY_TURN) == run->tile.turn;
}

/* The last rounds take a GPU as long as the first. They end once they have almost nothing to do. */
static isoslab_status collapse(tile_run *run, double from, double to) {
  clear_point(run);
  list_input(run);
  list_triangle(run);
  order_rings(run);
  rank_point(run);
  uint32_t tries = 0, tries_before;
  do {
    double done = (double)run->tile.turn / (run->tile.turn + 16);
    ISOSLAB_TRY(isoslab_progress(run->worker, from + (to - from) * done));
    for (int i = 0; i < ROUNDS_AT_A_TIME; i++) {
      run->tile.turn++;
      choose_point(run);
      choose_again(run);
      try_point(run);
      merge_point(run);
      rank_point(run);
    }
    tries_before = tries;
    tries = read_tally(run, ISOSLAB_TALLY_TRIES);
  } while (run->tile.turn < ROUND_LIMIT && tries > tries_before + tries / TAIL);
  return ISOSLAB_OK;
}

/* Each search but the last takes a collapse back, so this ends. */
static isoslab_status uncross(tile_run *run) {
  for (run->tile.is_first_search = true;; run->tile.is_first_search = false) {
    ISOSLAB_TRY(isoslab_progress(run->worker, ISOSLAB_POLL));
    run->tile.turn++;
    clear_bucket(run);
    settle_triangle(run);
    file_triangle(run);
    search_around(run);
    if (!was_busy(run))
      return ISOSLAB_OK;
    do {
      run->tile.turn++;
      restore_point(run);
      recall_ring(run);
    } while (was_busy(run));
  }
}

isoslab_status isoslab_run_tile(isoslab_pass *pass, isoslab_worker *worker, double from, double to,
                                const isoslab_result **results) {
  tile_run run = {pass->tile, pass->memory, worker};
  const uint64_t *starts = run.tile.starts;
  isoslab_gpu *gpu = worker->gpu;
  PROFILE_STEP("host");
  if (gpu) {
    isoslab_gpu_upload(gpu, gpu->buffers[0].handle, 0, run.memory, starts[ISOSLAB_TILE_INPUT_RINGS],
                       1, 1);
    isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  }
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  PROFILE_STEP("upload");
  ISOSLAB_TRY(collapse(&run, from, to));
  ISOSLAB_TRY(uncross(&run));
  isoslab_end_stage(worker, ISOSLAB_STAGE_FINISH);
  *results = (const isoslab_result *)(run.memory + (gpu ? 0 : starts[ISOSLAB_TILE_RESULTS]));
  if (gpu) {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, run.memory, gpu->buffers[0].handle, starts[ISOSLAB_TILE_RESULTS],
                         run.tile.triangle_count * sizeof **results);
  }
  ISOSLAB_TRY(isoslab_drain(worker));
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  PROFILE_STEP("download");
  return ISOSLAB_OK;
}

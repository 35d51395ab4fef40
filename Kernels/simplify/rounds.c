/* The order of a tile's steps, on every back end. */
#include "simplify/pass.h"

#include "runtime/loops.h"
#include "simplify/kernels.h"

#include <math.h>

enum {
  ROUND_LIMIT = 200, /* a round's number is kept in a byte */
  ROUNDS_AT_A_TIME = 2,
  TAIL = 256, /* rounds end once they try less than one point for so many tried before */
  VOLUME_GAIN = 300,
  GREATEST_BIAS = 6,
  GRAIN = 2048,
  AHEAD = 8 /* a ring is fetched so many points early */
};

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
    isoslab_count_tries(&run.tile, run.memory, IS_TRYING(array, least) ? taken_count : 0);         \
  }                                                                                                \
  static void step##_plainly(void *user, uint64_t begin, uint64_t end) {                           \
    const tile_run *run = user;                                                                    \
    const uint8_t *bytes = run->memory + run->tile.starts[ISOSLAB_TILE_##array];                   \
    for (uint64_t i = begin; i < end; i++) {                                                       \
      if (bytes[i] >= (least) && bytes[i] <= (greatest)) {                                         \
        isoslab_##step(&run->tile, run->memory, (uint32_t)i);                                      \
        isoslab_count_tries(&run->tile, run->memory, IS_TRYING(array, least));                     \
      }                                                                                            \
    }                                                                                              \
  }
#define IS_TRYING(array, least)                                                                    \
  (ISOSLAB_TILE_##array == ISOSLAB_TILE_STATES && (int)(least) == (int)ISOSLAB_STATE_CHOSEN)

ISOSLAB_INLINE const isoslab_neighbours *ring_of(const tile_run *run, uint32_t point) {
  return (const isoslab_neighbours *)(run->memory + run->tile.starts[ISOSLAB_TILE_RINGS]) + point;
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
  if (gpu)
    ISOSLAB_LAUNCH(gpu, name, isoslab_divide_up(count, items_at_once), ISOSLAB_ARGUMENT(run->tile),
                   ISOSLAB_ARGUMENT(gpu->buffers[0].handle));
  else if (run->worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    plain_loop(run, 0, count);
  else
    isoslab_parallel_for(run->worker->team, count, GRAIN, loop, run);
}

#define DEFINE_STEP(step, member, items_at_once)                                                   \
  static isoslab_range_fn step##_loop(isoslab_simd simd);                                          \
  ISOSLAB_DEFINE_LOOP(step##_loop, step##_range, step##_range)                                     \
  static void step(tile_run *run) {                                                                \
    run_step(run, #step, run->tile.member, items_at_once, step##_plainly,                          \
             step##_loop(isoslab_simd_level()));                                                   \
  }
#define DEFINE_FULL_STEP(step, member) DEFINE_STEP(step, member, 1)
/* The fewer elements a step takes, the more a GPU's group looks at. */
#define DEFINE_SPARSE_STEP(step, member, array, ...)                                               \
  DEFINE_STEP(step, member, ISOSLAB_TILE_##array == ISOSLAB_TILE_FATES ? 4 : 2)
#define DEFINE_TRYING_STEP(step, member, ...) DEFINE_STEP(step, member, ISOSLAB_SPARSE_ITEMS)
ISOSLAB_FULL_STEPS(DEFINE_FULL_STEP)
ISOSLAB_SPARSE_STEPS(DEFINE_SPARSE_STEP)
ISOSLAB_TRYING_STEP(DEFINE_TRYING_STEP)

/* They are 0 after a GPU's failure. */
static isoslab_tallies read_tallies(const tile_run *run) {
  uint64_t at = run->tile.starts[ISOSLAB_TILE_TALLIES];
  isoslab_gpu *gpu = run->worker->gpu;
  isoslab_tallies tallies = {0};
  if (gpu)
    isoslab_gpu_fetch(gpu, &tallies, gpu->buffers[0].handle, at, sizeof tallies);
  else
    memcpy(&tallies, run->memory + at, sizeof tallies);
  return tallies;
}

static bool was_busy(const tile_run *run) {
  return read_tallies(run).turn == run->tile.turn;
}

/* Merging points shrinks what is convex. Saddles, where edges may run either way, can make up for
 * it. */
static float volume_bias(const isoslab_tallies *tallies) {
  double sums[2] = {0, 0};
  for (int i = 0; i < ISOSLAB_LEDGERS; i++)
    for (int sign = 0; sign < 2; sign++)
      sums[sign] += (double)((uint64_t)tallies->ledgers[i].volumes[sign][1] << 32 |
                             tallies->ledgers[i].volumes[sign][0]);
  double bias = VOLUME_GAIN * (sums[0] - sums[1]) / (sums[0] + sums[1] + 1);
  return (float)fmin(fmax(bias, -GREATEST_BIAS), GREATEST_BIAS);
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
    isoslab_tallies tallies = read_tallies(run);
    tries = tallies.try_count;
    run->tile.volume_bias = volume_bias(&tallies);
  } while (run->tile.turn < ROUND_LIMIT && tries > tries_before + tries / TAIL);
  return ISOSLAB_OK;
}

/* Takes back the collapses of the points that are called, and those that built on them. */
static void take_back(tile_run *run) {
  do {
    run->tile.turn++;
    restore_point(run);
    recall_ring(run);
  } while (was_busy(run));
}

/* Each search but the last takes a collapse back, so this ends. */
static isoslab_status uncross(tile_run *run) {
  for (;;) {
    ISOSLAB_TRY(isoslab_progress(run->worker, ISOSLAB_POLL));
    run->tile.turn++;
    clear_bucket(run);
    settle_triangle(run);
    file_triangle(run);
    search_around(run);
    run->tile.is_first_search = false;
    if (!was_busy(run))
      return ISOSLAB_OK;
    take_back(run);
  }
}

/* Has the host's memory hold one of the tile's arrays at `at`, after the next drain. */
static void download(const tile_run *run, int array, uint64_t at, uint64_t size) {
  isoslab_gpu *gpu = run->worker->gpu;
  if (!gpu)
    return;
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_download(gpu, run->memory + at, gpu->buffers[0].handle, run->tile.starts[array],
                       size);
}

static void upload(const tile_run *run, int array, uint64_t at, uint64_t size) {
  isoslab_gpu *gpu = run->worker->gpu;
  if (!gpu)
    return;
  isoslab_gpu_upload(gpu, gpu->buffers[0].handle, run->tile.starts[array], run->memory + at, size,
                     1, 1);
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
}

/* Calls the latest collapse of each triangle in the scratch. A GPU's arrays are copied after it. */
static isoslab_status call_latest(const tile_run *run, const uint32_t *scratch, uint32_t count) {
  isoslab_tile on_host = run->tile;
  uint64_t *starts = on_host.starts, points = on_host.point_count;
  if (run->worker->gpu) {
    starts[ISOSLAB_TILE_TARGETS] = starts[ISOSLAB_TILE_ENTRIES] + points * sizeof *scratch;
    starts[ISOSLAB_TILE_ROUNDS] = starts[ISOSLAB_TILE_TARGETS] + points * sizeof(uint32_t);
    starts[ISOSLAB_TILE_CALLS] = starts[ISOSLAB_TILE_ROUNDS] + points;
  }
  download(run, ISOSLAB_TILE_TARGETS, starts[ISOSLAB_TILE_TARGETS], points * sizeof(uint32_t));
  download(run, ISOSLAB_TILE_ROUNDS, starts[ISOSLAB_TILE_ROUNDS], points);
  ISOSLAB_TRY(isoslab_drain(run->worker));
  uint8_t *calls = memset(run->memory + starts[ISOSLAB_TILE_CALLS], 0, points);
  for (uint32_t i = 0, ids[3]; i < count; i++)
    calls[(uint32_t)isoslab_follow_corners(&on_host, run->memory, scratch[i], ids)] = 1;
  upload(run, ISOSLAB_TILE_CALLS, starts[ISOSLAB_TILE_CALLS], points);
  return ISOSLAB_OK;
}

isoslab_status isoslab_run_tile(isoslab_pass *pass, isoslab_worker *worker, double from,
                                double to) {
  tile_run run = {pass->tile, pass->memory, worker};
  const uint64_t *starts = run.tile.starts;
  uint32_t *scratch = (uint32_t *)(run.memory + starts[ISOSLAB_TILE_ENTRIES]);
  upload(&run, ISOSLAB_TILE_TRIANGLES, 0, starts[ISOSLAB_TILE_INPUT_RINGS]);
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  ISOSLAB_TRY(collapse(&run, from, to));
  for (run.tile.is_first_search = true;; take_back(&run)) {
    ISOSLAB_TRY(uncross(&run));
    isoslab_end_stage(worker, ISOSLAB_STAGE_FINISH);
    download(&run, ISOSLAB_TILE_RESULTS, starts[ISOSLAB_TILE_RESULTS],
             run.tile.triangle_count * sizeof(isoslab_result));
    ISOSLAB_TRY(isoslab_drain(worker));
    isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
    uint32_t passing_count = isoslab_find_passing_triangles(pass, scratch);
    isoslab_end_stage(worker, ISOSLAB_STAGE_FINISH);
    if (passing_count == 0)
      return ISOSLAB_OK;
    ISOSLAB_TRY(call_latest(&run, scratch, passing_count));
  }
}

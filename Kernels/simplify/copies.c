/* Copies what reaches into a box from the mesh to a tile, and the results back. */
#include "simplify/pass.h"

#include "runtime/loops.h"

#include <math.h>

enum { GRAIN_BUNDLES = 16, GRAIN_RUNS = 8, GRAIN_WORDS = 128 };

typedef float lanes __attribute__((vector_size(16)));
typedef int32_t lane_mask __attribute__((vector_size(16)));

typedef struct copying {
  isoslab_pass *pass;
  const isoslab_triangle_list *list;
  const isoslab_result *results;
  uint64_t dropped_count;
  uint32_t error_bits;
} copying;

static uint64_t bundle_count(const isoslab_triangle_list *list) {
  return isoslab_divide_up(list->count, ISOSLAB_BUNDLE_LENGTH);
}

static uint64_t word_count(const isoslab_pass *pass) {
  return isoslab_divide_up(pass->job->point_count, 64);
}

/* The last lane is -1 below the slab, 0 within it and 1 above it. */
ISOSLAB_INLINE lanes place_of(const isoslab_pass *pass, uint64_t point) {
  const isoslab_simplification *job = pass->job;
  lanes place = {0};
  if (job->has_double_points) {
    for (int axis = 0; axis < 3; axis++)
      place[axis] = isoslab_to_place(pass, isoslab_coordinate(job, point, axis), axis);
  } else {
    const float *from = (const float *)job->points + 3 * point;
    place = (lanes){from[0], from[1], from[2], 0} * (float)pass->scale;
  }
  if (pass->has_slab)
    place[3] = (float)isoslab_slab_side(pass, point);
  return place;
}

ISOSLAB_INLINE lanes lanes_of(const float *values) {
  return (lanes){values[0], values[1], values[2], values[3]};
}

ISOSLAB_INLINE bool has_any(lane_mask mask) {
  typedef int64_t halves __attribute__((vector_size(16)));
  return ((halves)mask)[0] | ((halves)mask)[1];
}

ISOSLAB_INLINE lanes choose(lane_mask takes_first, lanes first, lanes second) {
  return (lanes)((takes_first & (lane_mask)first) | (~takes_first & (lane_mask)second));
}

ISOSLAB_INLINE void widen(isoslab_tile_box *box, lanes place) {
  lanes low = lanes_of(box->low), high = lanes_of(box->high);
  low = choose(place < low, place, low);
  high = choose(place > high, place, high);
  memcpy(box->low, &low, sizeof low);
  memcpy(box->high, &high, sizeof high);
}

/* A loop's own copy of the pass and its job, which the compiler may keep in registers. */
#define OWN_PASS(shared)                                                                           \
  isoslab_pass pass = *(shared);                                                                   \
  isoslab_simplification own_job = *pass.job;                                                      \
  pass.job = &own_job

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare the names */
/* Runs over the triangles of a bundle. */
#define FOR_EACH_TRIANGLE(triangle, list, bundle)                                                  \
  for (uint64_t triangle = (bundle)*ISOSLAB_BUNDLE_LENGTH,                                         \
                end_ = isoslab_min(triangle + ISOSLAB_BUNDLE_LENGTH, (list)->count);               \
       triangle < end_; triangle++)

/* Runs over the set bits of a word, as indices from `first` on. */
#define FOR_EACH_BIT(index, word, first)                                                           \
  for (uint64_t bits_ = (word), index; bits_ && (index = (first) + isoslab_lowest_bit(bits_), 1);  \
       bits_ &= bits_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool equals_input(const isoslab_pass *pass, uint64_t bundle) {
  uint64_t first = 3 * bundle * ISOSLAB_BUNDLE_LENGTH;
  uint64_t end = isoslab_min(first + 3 * ISOSLAB_BUNDLE_LENGTH, 3 * (uint64_t)pass->input.count);
  return pass->input.count == pass->current.count &&
         memcmp(pass->input.ids + first, pass->current.ids + first,
                (end - first) * sizeof(uint32_t)) == 0;
}

/* Each corner has a box of its own, so that none waits for another. */
ISOSLAB_INLINE isoslab_tile_box box_around(const isoslab_pass *pass,
                                           const isoslab_triangle_list *list, uint64_t bundle) {
  isoslab_tile_box boxes[3];
  for (int i = 0; i < 12; i++) {
    boxes[i / 4].low[i % 4] = INFINITY;
    boxes[i / 4].high[i % 4] = -INFINITY;
  }
  const uint32_t *ids = list->ids;
  FOR_EACH_TRIANGLE(triangle, list, bundle) {
    if (ids[3 * triangle] == ISOSLAB_GONE)
      continue;
    widen(&boxes[0], place_of(pass, ids[3 * triangle]));
    widen(&boxes[1], place_of(pass, ids[3 * triangle + 1]));
    widen(&boxes[2], place_of(pass, ids[3 * triangle + 2]));
  }
  for (int i = 0; i < 8; i++) {
    boxes[0].low[i % 4] = SMALLER(boxes[0].low[i % 4], boxes[1 + i / 4].low[i % 4]);
    boxes[0].high[i % 4] = LARGER(boxes[0].high[i % 4], boxes[1 + i / 4].high[i % 4]);
  }
  return boxes[0];
}

ISOSLAB_INLINE void bound_bundles(void *user, uint64_t begin, uint32_t count) {
  const copying *task = user;
  OWN_PASS(task->pass);
  for (uint64_t index = begin; index < begin + count; index++) {
    isoslab_bundle *bundle = &task->list->bundles[index];
    bundle->is_input = task->list == &task->pass->current && equals_input(&pass, index);
    bundle->box = bundle->is_input                        ? pass.input.bundles[index].box
                  : pass.box_count == 1 && !pass.has_slab ? pass.boxes[0]
                                                          : box_around(&pass, task->list, index);
  }
}

static isoslab_range_fn bounding_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(bounding_loop, bound_bundles, bound_bundles)

void isoslab_bound_bundles(isoslab_pass *pass) {
  isoslab_range_fn bound = bounding_loop(isoslab_simd_level());
  isoslab_parallel_for(pass->team, bundle_count(&pass->input), GRAIN_BUNDLES, bound,
                       &(copying){.pass = pass, .list = &pass->input});
  isoslab_parallel_for(pass->team, bundle_count(&pass->current), GRAIN_BUNDLES, bound,
                       &(copying){.pass = pass, .list = &pass->current});
}

/* The tile takes all points in its box, and later those outside that its triangles have. */
static void select_points(void *user, uint64_t begin, uint64_t end) {
  OWN_PASS((const isoslab_pass *)user);
  const lanes low = lanes_of(pass.box->low), high = lanes_of(pass.box->high);
  for (uint64_t index = begin; index < end; index++) {
    const isoslab_point_run *run = &pass.runs[index];
    lanes own_low = {0}, own_high = {0};
    for (int axis = 0; axis < 3; axis++) {
      own_low[axis] = isoslab_to_place(&pass, run->low[axis], axis);
      own_high[axis] = isoslab_to_place(&pass, run->high[axis], axis);
    }
    bool is_outside = has_any((own_high < low) | (own_low > high));
    bool is_inside =
        run->count == ISOSLAB_RUN_LENGTH && !has_any((own_low < low) | (own_high > high));
    uint64_t last = isoslab_min((index + 1) * ISOSLAB_RUN_LENGTH, own_job.point_count);
    for (uint64_t first = index * ISOSLAB_RUN_LENGTH; first < last; first += 64) {
      uint64_t inside = is_inside ? UINT64_MAX : 0;
      for (uint64_t i = 0; !is_inside && !is_outside && i < isoslab_min(64, last - first); i++) {
        lanes place = place_of(&pass, first + i);
        inside |= (uint64_t)!has_any((place < low) | (place > high)) << i;
      }
      pass.words[first / 64] = (isoslab_point_word){inside, inside, 0};
    }
  }
}

ISOSLAB_INLINE uint64_t is_in_box(const isoslab_pass *pass, uint32_t point) {
  return pass->words[point / 64].inside >> point % 64 & 1;
}

ISOSLAB_INLINE bool take_if_it_reaches_box(const isoslab_pass *pass, const uint32_t *ids, lanes low,
                                           lanes high) {
  if (is_in_box(pass, ids[0]) & is_in_box(pass, ids[1]) & is_in_box(pass, ids[2]))
    return true;
  lanes a = place_of(pass, ids[0]), b = place_of(pass, ids[1]), c = place_of(pass, ids[2]);
  if (has_any(((a < low) & (b < low) & (c < low)) | ((a > high) & (b > high) & (c > high))))
    return false;
  for (int corner = 0; corner < 3; corner++) {
    uint64_t *word = &pass->words[ids[corner] / 64].taken, bit = UINT64_C(1) << ids[corner] % 64;
    if (ISOSLAB_MAY_LACK(word, bit, bit))
      isoslab_atomic_or(word, bit);
  }
  return true;
}

ISOSLAB_INLINE void select_bundles(void *user, uint64_t begin, uint32_t count) {
  const copying *task = user;
  OWN_PASS(task->pass);
  const lanes low = lanes_of(pass.box->low), high = lanes_of(pass.box->high);
  for (uint64_t index = begin; index < begin + count; index++) {
    isoslab_bundle *bundle = &task->list->bundles[index];
    const lanes own_low = lanes_of(bundle->box.low), own_high = lanes_of(bundle->box.high);
    bundle->count = 0;
    if (has_any((own_high < low) | (own_low > high)))
      continue;
    if (bundle->is_input) {
      bundle->count = pass.input.bundles[index].count;
      memcpy(bundle->taken, pass.input.bundles[index].taken, sizeof bundle->taken);
      continue;
    }
    bool is_inside = !has_any((own_low < low) | (own_high > high));
    for (uint64_t word = 0; word < ISOSLAB_BUNDLE_LENGTH / 64; word++) {
      uint64_t first = index * ISOSLAB_BUNDLE_LENGTH + 64 * word, taken = 0;
      uint64_t end = isoslab_min(first + 64, task->list->count);
      const uint32_t *ids = task->list->ids;
      for (uint64_t i = first; i < end; i++)
        taken |= (uint64_t)(ids[3 * i] != ISOSLAB_GONE) << i % 64;
      FOR_EACH_BIT(i, is_inside ? 0 : taken, first) {
        taken ^= (uint64_t)!take_if_it_reaches_box(&pass, ids + 3 * i, low, high) << i % 64;
      }
      bundle->taken[word] = taken;
      bundle->count += isoslab_popcount(taken);
    }
  }
}

ISOSLAB_INLINE uint32_t id_in_tile(const isoslab_point_word *words, uint32_t point) {
  const isoslab_point_word *word = &words[point / 64];
  return word->first + isoslab_popcount(word->taken & ((UINT64_C(1) << point % 64) - 1));
}

ISOSLAB_INLINE void copy_bundles(void *user, uint64_t begin, uint32_t count) {
  const copying *task = user;
  OWN_PASS(task->pass);
  const isoslab_tile *tile = &pass.tile;
  uint8_t *memory = pass.memory;
  bool is_input = task->list == &task->pass->input;
  const uint8_t *patches = is_input ? pass.job->input_patches : pass.job->patches;
  const uint32_t *groups = is_input ? pass.job->input_groups : pass.job->groups;
  const uint32_t *ids = task->list->ids;
  uint32_t *to = is_input ? ISOSLAB_IN_TILE(uint32_t, INPUT) : ISOSLAB_IN_TILE(uint32_t, TRIANGLES);
  uint32_t *classes =
      is_input ? ISOSLAB_IN_TILE(uint32_t, INPUT_CLASSES) : ISOSLAB_IN_TILE(uint32_t, CLASSES);
  for (uint64_t index = begin; index < begin + count; index++) {
    const isoslab_bundle *bundle = &task->list->bundles[index];
    uint64_t at = bundle->first;
    const bool is_copied = bundle->is_input;
    if (is_copied)
      memcpy(to + 3 * at,
             ISOSLAB_IN_TILE(uint32_t, INPUT) + 3 * (uint64_t)pass.input.bundles[index].first,
             3 * sizeof *to * bundle->count);
    for (uint64_t word = 0; word < ISOSLAB_BUNDLE_LENGTH / 64 && bundle->count > 0; word++) {
      FOR_EACH_BIT(triangle, bundle->taken[word], index * ISOSLAB_BUNDLE_LENGTH + 64 * word) {
        for (int corner = 0; corner < 3 && !is_copied; corner++)
          to[3 * at + corner] = id_in_tile(pass.words, ids[3 * triangle + corner]);
        classes[at] = (groups ? groups[triangle] << 8 : 0) | (patches ? patches[triangle] : 0);
        at++;
      }
    }
  }
}

static isoslab_range_fn selecting_loop(isoslab_simd simd);
static isoslab_range_fn copying_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(selecting_loop, select_bundles, select_bundles)
ISOSLAB_DEFINE_LOOP(copying_loop, copy_bundles, copy_bundles)

static uint32_t select_list(isoslab_pass *pass, const isoslab_triangle_list *list) {
  isoslab_parallel_for(pass->team, bundle_count(list), GRAIN_BUNDLES,
                       selecting_loop(isoslab_simd_level()),
                       &(copying){.pass = pass, .list = list});
  uint32_t total = 0;
  for (uint64_t i = 0; i < bundle_count(list); i++) {
    list->bundles[i].first = total;
    total += list->bundles[i].count;
  }
  return total;
}

static uint32_t number_points(const isoslab_pass *pass) {
  uint32_t total = 0;
  for (uint64_t index = 0, count = word_count(pass); index < count; index++) {
    uint64_t taken = pass->words[index].taken;
    if (taken == 0)
      continue;
    pass->words[index].first = total;
    total += taken == UINT64_MAX ? 64 : isoslab_popcount(taken);
  }
  return total;
}

void isoslab_select_tile(isoslab_pass *pass, const isoslab_tile_box *box) {
  pass->box = box;
  isoslab_parallel_for(pass->team, isoslab_divide_up(pass->job->point_count, ISOSLAB_RUN_LENGTH),
                       GRAIN_RUNS, select_points, pass);
  pass->tile.input_count = select_list(pass, &pass->input);
  pass->tile.triangle_count = select_list(pass, &pass->current);
  pass->tile.point_count = number_points(pass);
}

static void copy_points(void *user, uint64_t begin, uint64_t end) {
  OWN_PASS((const isoslab_pass *)user);
  const isoslab_simplification *job = pass.job;
  const isoslab_tile *tile = &pass.tile;
  uint8_t *memory = pass.memory;
  for (uint64_t word = begin; word < end; word++) {
    uint32_t at = pass.words[word].first;
    FOR_EACH_BIT(point, pass.words[word].taken, 64 * word) {
      lanes place = place_of(&pass, point);
      float error = job->input_errors ? (float)(job->input_errors[point] * pass.scale) : 0;
      bool is_outside = !is_in_box(&pass, (uint32_t)point);
      ISOSLAB_IN_TILE(isoslab_place, PLACES)
      [at] = (isoslab_place){place[0], place[1], place[2], error};
      ISOSLAB_IN_TILE(uint8_t, KINDS)
      [at] = is_outside                        ? ISOSLAB_POINT_OUTSIDE
             : job->locks && job->locks[point] ? ISOSLAB_POINT_LOCKED
                                               : ISOSLAB_POINT_FREE;
      pass.point_ids[at++] = (uint32_t)point;
    }
  }
}

void isoslab_fill_tile(isoslab_pass *pass) {
  isoslab_range_fn copy = copying_loop(isoslab_simd_level());
  isoslab_parallel_for(pass->team, word_count(pass), GRAIN_WORDS, copy_points, pass);
  isoslab_parallel_for(pass->team, bundle_count(&pass->input), GRAIN_BUNDLES, copy,
                       &(copying){.pass = pass, .list = &pass->input});
  isoslab_parallel_for(pass->team, bundle_count(&pass->current), GRAIN_BUNDLES, copy,
                       &(copying){.pass = pass, .list = &pass->current});
}

/* Floats that are not negative have the order of their bits. */
/* NOLINTNEXTLINE(readability-non-const-parameter): it does not see the exchange write */
static void raise_to(uint32_t *bits, uint32_t value) {
  uint32_t held = __atomic_load_n(bits, __ATOMIC_RELAXED);
  while (value > held && !__atomic_compare_exchange_n(bits, &held, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}

static uint32_t unscaled_error_bits(const isoslab_pass *pass, float error) {
  double exact = error / pass->scale;
  return isoslab_bits_of_float((float)exact) + ((float)exact < exact);
}

static void return_bundles(void *user, uint64_t begin, uint64_t end) {
  copying *task = user;
  OWN_PASS(task->pass);
  uint32_t *triangles = pass.job->triangles, *errors = (uint32_t *)(void *)pass.job->errors;
  uint32_t dropped_count = 0, largest = 0;
  for (uint64_t index = begin; index < end; index++) {
    isoslab_bundle *bundle = &pass.current.bundles[index];
    const isoslab_result *result = task->results + bundle->first;
    bundle->is_input &= bundle->count == 0;
    for (uint64_t word = 0; word < ISOSLAB_BUNDLE_LENGTH / 64 && bundle->count > 0; word++) {
      FOR_EACH_BIT(triangle, bundle->taken[word], index * ISOSLAB_BUNDLE_LENGTH + 64 * word) {
        if (result->ids[0] == ISOSLAB_NO_POINT) {
          triangles[3 * triangle] = ISOSLAB_GONE;
          dropped_count += 1 + (pass.job->doubled ? pass.job->doubled[triangle] : 0);
        } else if (result->error >= 0) {
          uint32_t bits = unscaled_error_bits(&pass, result->error);
          largest = bits > largest ? bits : largest;
          for (int corner = 0; corner < 3; corner++) {
            uint32_t point = triangles[3 * triangle + corner] = pass.point_ids[result->ids[corner]];
            raise_to(&errors[point], bits);
            widen(&bundle->box, place_of(&pass, point));
          }
        }
        result++;
      }
    }
  }
  if (dropped_count > 0)
    isoslab_atomic_add(&task->dropped_count, dropped_count);
  raise_to(&task->error_bits, largest);
}

void isoslab_take_results(isoslab_pass *pass) {
  copying task = {.pass = pass,
                  .results = (void *)(pass->memory + pass->tile.starts[ISOSLAB_TILE_RESULTS])};
  isoslab_parallel_for(pass->team, bundle_count(&pass->current), GRAIN_BUNDLES, return_bundles,
                       &task);
  pass->job->dropped_count += task.dropped_count;
  pass->job->error_bound = fmax(pass->job->error_bound, isoslab_float_from_bits(task.error_bits));
}

/* Clears nearly all triangles of crossings, a bin at a time.
 *
 * Up to 64 of a bin's entries are the bits of a word. Tables give those whose boxes reach past any
 * tick, and those in the plain fan of any point, so a few look-ups compare an entry with them all.
 * The pairs that are left include all that the search of guards.h would test. */
#include "finish/cpu_steps.h"

#include "runtime/system.h"

enum { BLOCK = 64, FACES = 6, TICK_BITS = 1, STEPS = 128 >> TICK_BITS };
enum { TAGS = 64, FAN_BITS = 10, PAIRS = 128 };

typedef uint64_t face_words __attribute__((vector_size(64), aligned(64)));

typedef struct screen {
  face_words reaching[STEPS]; /* by a face's byte in an entry, and by the face */
  uint64_t tagged[TAGS];
  uint64_t starting[8]; /* in this bin, along all of a set of axes */
  /* A point takes the slot from any other. Its key has the block's number in the upper half. */
  struct fan_slot {
    uint64_t key, entries;
  } fans[1 << FAN_BITS];
  uint64_t block_key;
  uint32_t pair_count, pairs[PAIRS + BLOCK][2];
} screen;

/* ---- Pairs ---- */

static void check_pair(const isoslab_smoother *own, uint32_t triangle, uint32_t other) {
  const uint32_t *a = own->triangles + 3 * (uint64_t)triangle;
  const uint32_t *b = own->triangles + 3 * (uint64_t)other;
  bool is_in_fan = false;
  for (uint32_t i = 0; i < 3; i++)
    is_in_fan |= ((a[i] == b[0]) | (a[i] == b[1]) | (a[i] == b[2])) & own->is_plain[a[i]];
  if (!is_in_fan && !isoslab_may_touch(own, triangle, other) && !isoslab_keep_apart(own, a, b))
    isoslab_atomic_or(own->is_changed + triangle, ISOSLAB_MAY_CROSS);
}

/* The first axis that isoslab_keep_apart() tries parts most pairs, and none that share a corner. */
ISOSLAB_INLINE void check_pairs(const isoslab_smoother *own, const isoslab_smoother *shared,
                                screen *work) {
  const size_t count = work->pair_count;
  float ways[5][4 * (PAIRS + BLOCK)];
  uint32_t is_parted[PAIRS + BLOCK];
  for (size_t i = 0; i < count; i++) {
    const uint32_t *a = own->triangles + 3 * (uint64_t)work->pairs[i][0];
    const uint32_t *b = own->triangles + 3 * (uint64_t)work->pairs[i][1];
    ISOSLAB_UNROLL
    for (size_t j = 0; j < 5; j++) {
      const isoslab_lanes way =
          isoslab_way_in_lanes(own, own->result, a[0], own->result, j < 2 ? a[j + 1] : b[j - 2]);
      memcpy(ways[j] + 4 * i, &way, sizeof way);
    }
  }
  for (size_t i = 0; i < count; i++) {
    isoslab_vector corners[6] = {{0, 0, 0}};
    float size = 0;
    ISOSLAB_UNROLL
    for (size_t j = 0; j < 5; j++) {
      const isoslab_vector way = corners[j + 1] = isoslab_vector_of(ways[j] + 4 * i);
      size += __builtin_fabsf(way.x) + __builtin_fabsf(way.y) + __builtin_fabsf(way.z);
    }
    const isoslab_vector between =
        MINUS(PLUS(PLUS(corners[3], corners[4]), corners[5]), PLUS(corners[1], corners[2]));
    /* This room is larger than theirs. */
    is_parted[i] = isoslab_axis_parts(between, corners, corners + 3, 5 * ISOSLAB_CLEARANCE * size);
  }
  for (size_t i = 0; i < count; i++)
    if (!is_parted[i])
      check_pair(shared, work->pairs[i][0], work->pairs[i][1]);
  work->pair_count = 0;
}

/* ---- Blocks of entries ---- */

/* A face's word of `reaching`, at the step that a byte of the box names. */
ISOSLAB_INLINE uint64_t *word_of(screen *work, uint64_t box, uint32_t byte, uint32_t face) {
  return (uint64_t *)&work->reaching[box >> (8 * byte + TICK_BITS) & (STEPS - 1)] + face;
}

ISOSLAB_INLINE void tabulate_boxes(screen *work, const uint64_t *boxes, uint32_t count) {
  uint64_t by_starts[8] = {0};
  memset(work->reaching, 0, sizeof work->reaching);
  memset(work->tagged, 0, sizeof work->tagged);
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t box = boxes[i], bit = UINT64_C(1) << i;
    ISOSLAB_UNROLL
    for (uint32_t face = 0; face < FACES; face++)
      *word_of(work, box, face, face) |= bit;
    work->tagged[(box >> 51) % TAGS] |= bit;
    by_starts[box >> 48 & 7] |= bit;
  }
  face_words sums = {0};
  for (uint32_t step = STEPS; step-- > 0;)
    work->reaching[step] = sums |= work->reaching[step];
  ISOSLAB_UNROLL
  for (uint32_t axes = 0; axes < 8; axes++) {
    work->starting[axes] = 0;
    ISOSLAB_UNROLL
    for (uint32_t starts = 0; starts < 8; starts++)
      work->starting[axes] |= (starts & axes) == axes ? by_starts[starts] : 0;
  }
}

ISOSLAB_INLINE uint64_t boxes_met(screen *work, uint64_t box) {
  uint64_t met = work->tagged[(box >> 51) % TAGS] & work->starting[~box >> 48 & 7];
  ISOSLAB_UNROLL
  for (uint32_t face = 0; face < FACES; face++)
    met &= *word_of(work, ~box, face ^ 1, face);
  return met;
}

/* Gives entries that share a plain fan with a triangle, and may add its `bit` to them. */
ISOSLAB_INLINE uint64_t join_fans(const isoslab_smoother *own, screen *work, uint32_t triangle,
                                  uint64_t bit, bool joins) {
  const uint32_t *ids = own->triangles + 3 * (uint64_t)triangle;
  uint64_t shared = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    const uint32_t point = ids[i];
    const uint64_t key = work->block_key | point;
    struct fan_slot *slot = &work->fans[point * 0x9e3779b1U >> (32 - FAN_BITS)];
    const uint64_t entries = slot->entries & -(uint64_t)(slot->key == key);
    shared |= entries & -(uint64_t)own->is_plain[point];
    if (joins)
      *slot = (struct fan_slot){key, entries | bit};
  }
  return shared;
}

/* Compares the block at `first` with itself and with the rest of its bin. */
ISOSLAB_INLINE void screen_block(const isoslab_smoother *own, const isoslab_smoother *shared,
                                 screen *work, uint32_t first, uint32_t end) {
  const uint32_t last_entry = own->tallies[ISOSLAB_TALLY_PLACED] - 1;
  tabulate_boxes(work, own->boxes + first, (uint32_t)isoslab_min(BLOCK, end - first));
  work->block_key += UINT64_C(1) << 32;
  for (uint32_t from = first; from < end; from += BLOCK) {
    const uint32_t count = (uint32_t)isoslab_min(BLOCK, end - from);
    uint64_t suspects[BLOCK];
    uint32_t triangles[BLOCK], left = 0;
    for (uint32_t i = 0; i < count; i++) {
      const uint32_t triangle = triangles[left] = own->boxed[from + i];
      const uint64_t bit = UINT64_C(1) << i;
      __builtin_prefetch(own->triangles +
                         3 * (uint64_t)own->boxed[isoslab_min(from + i + BLOCK, last_entry)]);
      suspects[left] = boxes_met(work, own->boxes[from + i]) &
                       (from == first ? (bit - 1) & ~join_fans(own, work, triangle, bit, true)
                                      : ~join_fans(own, work, triangle, bit, false));
      left += suspects[left] != 0;
    }
    /* Each turn takes one suspect of every triangle that has any left. */
    while (left > 0) {
      const uint32_t turn_count = left;
      uint32_t(*pairs)[2] = work->pairs + work->pair_count;
      left = 0;
      for (uint32_t i = 0; i < turn_count; i++) {
        const uint32_t triangle = triangles[i];
        const uint32_t other = own->boxed[first + isoslab_lowest_bit(suspects[i])];
        pairs[i][0] = triangle > other ? triangle : other;
        pairs[i][1] = triangle ^ other ^ pairs[i][0];
        triangles[left] = triangle;
        suspects[left] = suspects[i] & (suspects[i] - 1);
        left += suspects[left] != 0;
      }
      work->pair_count += turn_count;
      if (work->pair_count >= PAIRS)
        check_pairs(own, shared, work);
    }
  }
}

ISOSLAB_INLINE void screen_bins(void *user, uint64_t begin, uint32_t count) {
  const isoslab_smoother own = *(const isoslab_smoother *)user;
  screen work;
  memset(&work, 0, sizeof work);
  for (uint64_t bin = begin; bin < begin + count; bin++) {
    const uint32_t end = own.bin_ends[bin];
    for (uint32_t first = end - own.bin_sizes[bin]; first + 1 < end; first += BLOCK)
      screen_block(&own, user, &work, first, end);
  }
  check_pairs(&own, user, &work);
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_screen_bins, screen_bins, screen_bins)

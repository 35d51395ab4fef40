/* The steps of a tile. Each takes one element, and is a loop on the host and a kernel on a GPU. */
#ifndef ISOSLAB_SIMPLIFY_KERNELS_H
#define ISOSLAB_SIMPLIFY_KERNELS_H

#include "simplify/collapse.h"
#include "simplify/crossings.h"

/* X(step, member that counts its elements) */
#define ISOSLAB_FULL_STEPS(X)                                                                      \
  X(clear_point, point_count)                                                                      \
  X(list_input, input_count)                                                                       \
  X(list_triangle, triangle_count)                                                                 \
  X(order_rings, point_count)                                                                      \
  X(clear_bucket, bucket_count)                                                                    \
  X(settle_triangle, triangle_count)

/* X(step, member, array of bytes, least and greatest byte of the elements that it takes) */
#define ISOSLAB_SPARSE_STEPS(X)                                                                    \
  X(rank_point, point_count, CALLS, 1, 1)                                                          \
  X(choose_point, point_count, STATES, ISOSLAB_STATE_WAITING, ISOSLAB_STATE_WAITING)               \
  X(choose_again, point_count, STATES, ISOSLAB_STATE_WAITING, ISOSLAB_STATE_WAITING)               \
  X(merge_point, point_count, STATES, ISOSLAB_STATE_PROPOSING, ISOSLAB_STATE_PROPOSING)            \
  X(file_triangle, triangle_count, FATES, ISOSLAB_FATE_KNOWN, ISOSLAB_FATE_FRESH)                  \
  X(search_around, triangle_count, FATES, ISOSLAB_FATE_FRESH, ISOSLAB_FATE_FRESH)                  \
  X(restore_point, point_count, CALLS, 1, 1)                                                       \
  X(recall_ring, point_count, STATES, ISOSLAB_STATE_RESTORED, ISOSLAB_STATE_RESTORED)

#define ISOSLAB_TRYING_STEP(X)                                                                     \
  X(try_point, point_count, STATES, ISOSLAB_STATE_CHOSEN, ISOSLAB_STATE_CHOSEN)

/* A group looks at up to so many elements for each of its work items. */
#define ISOSLAB_SPARSE_ITEMS 6

#if ISOSLAB_ON_GPU

#define ISOSLAB_FULL_KERNEL(step, count)                                                           \
  ISOSLAB_KERNEL void step(isoslab_tile tile, ISOSLAB_GLOBAL uint8_t *memory) {                    \
    if (isoslab_item() < tile.count)                                                               \
      isoslab_##step(&tile, memory, (uint32_t)isoslab_item());                                     \
  }
ISOSLAB_FULL_STEPS(ISOSLAB_FULL_KERNEL)

typedef struct isoslab_taken_list {
  uint32_t count;
  uint16_t offsets[ISOSLAB_GROUP * ISOSLAB_SPARSE_ITEMS];
} isoslab_taken_list;

/* A group first lists the elements that it takes, so that its lanes are full. Returns the element
 * that the offsets count from. */
ISOSLAB_INLINE uint32_t isoslab_list_taken(ISOSLAB_IN_SHARED isoslab_taken_list *list,
                                           ISOSLAB_GLOBAL const uint8_t *bytes, uint32_t count,
                                           uint32_t span, uint32_t least, uint32_t greatest) {
  uint32_t first = isoslab_group() * ISOSLAB_GROUP * span;
  if (isoslab_lane() == 0)
    list->count = 0;
  isoslab_barrier();
  for (uint32_t i = isoslab_lane(); i < ISOSLAB_GROUP * span && first + i < count;
       i += ISOSLAB_GROUP)
    if (bytes[first + i] - least <= greatest - least)
      list->offsets[isoslab_atomic_increment(&list->count)] = (uint16_t)i;
  isoslab_global_barrier();
  return first;
}

#define ISOSLAB_SPARSE_KERNEL(step, member, array, least, greatest)                                \
  ISOSLAB_KERNEL void step(isoslab_tile tile, ISOSLAB_GLOBAL uint8_t *memory) {                    \
    ISOSLAB_SHARED isoslab_taken_list list;                                                        \
    uint32_t first = isoslab_list_taken(&list, memory + tile.starts[ISOSLAB_TILE_##array],         \
                                        tile.member, tile.item_span, least, greatest);             \
    for (uint32_t i = isoslab_lane(); i < list.count; i += ISOSLAB_GROUP)                          \
      isoslab_##step(&tile, memory, first + list.offsets[i]);                                      \
  }
ISOSLAB_SPARSE_STEPS(ISOSLAB_SPARSE_KERNEL)

/* ---- Trying points ----
 *
 * A fan is a long chain of dependent loads, and a round lasts as long as its slowest. So each lane
 * picks the fans of one point, and then all lanes share their triangles. */

enum { ISOSLAB_HAS_FAILED = 1, ISOSLAB_HAS_CENTRE = 2 };
#define ISOSLAB_FANS (ISOSLAB_GROUP * ISOSLAB_MEASURED_LIMIT)

typedef struct isoslab_shared_fans {
  float largest_squares[ISOSLAB_GROUP];
  /* A fan is its lane, plus ISOSLAB_GROUP for each before it. Floats are raised as their bits. */
  uint32_t squares[ISOSLAB_FANS], input_errors[ISOSLAB_FANS], outcomes[ISOSLAB_FANS];
  uint8_t firsts[ISOSLAB_FANS];
  uint32_t triangle_count;
  uint16_t triangles[ISOSLAB_FANS * (ISOSLAB_RING_LIMIT - 2)]; /* 16 times the fan, plus its end */
} isoslab_shared_fans;

ISOSLAB_INLINE void isoslab_post_fan(ISOSLAB_IN_SHARED isoslab_shared_fans *fans, uint32_t fan,
                                     uint32_t first, uint32_t count) {
  fans->firsts[fan] = (uint8_t)first;
  fans->squares[fan] = fans->input_errors[fan] = fans->outcomes[fan] = 0;
  uint32_t at = isoslab_atomic_add(&fans->triangle_count, count - 2);
  for (uint32_t i = 2; i < count; i++)
    fans->triangles[at++] = (uint16_t)(16 * fan + i);
}

ISOSLAB_INLINE void isoslab_measure_posted(ISOSLAB_TILE_PARAMETERS,
                                           ISOSLAB_IN_SHARED isoslab_shared_fans *fans,
                                           uint32_t triangle, uint32_t point) {
  uint32_t fan = triangle / 16, i = triangle % 16;
  isoslab_deviation deviation = {0, 0, fans->largest_squares[fan % ISOSLAB_GROUP], false};
  bool has_passed =
      isoslab_measure_fan(tile, memory, point, fans->firsts[fan], i, i + 1, &deviation);
  isoslab_atomic_max(&fans->squares[fan], isoslab_bits_of_float(deviation.square));
  isoslab_atomic_max(&fans->input_errors[fan], isoslab_bits_of_float(deviation.input_error));
  isoslab_atomic_or(&fans->outcomes[fan],
                    (uint32_t)((has_passed ? 0 : ISOSLAB_HAS_FAILED) |
                               (deviation.has_centre ? ISOSLAB_HAS_CENTRE : 0)));
}

ISOSLAB_KERNEL void try_point(isoslab_tile tile, ISOSLAB_GLOBAL uint8_t *memory) {
  ISOSLAB_SHARED isoslab_taken_list list;
  ISOSLAB_SHARED isoslab_shared_fans fans;
  uint32_t lane = isoslab_lane();
  uint32_t base =
      isoslab_list_taken(&list, memory + tile.starts[ISOSLAB_TILE_STATES], tile.point_count,
                         tile.item_span, ISOSLAB_STATE_CHOSEN, ISOSLAB_STATE_CHOSEN);
  if (lane == 0)
    isoslab_count_tries(&tile, memory, list.count);
  for (uint32_t done = 0; done < list.count; done += ISOSLAB_GROUP) {
    uint32_t point = done + lane < list.count ? base + list.offsets[done + lane] : 0, posted = 0;
    isoslab_star star;
    float slack = 0, largest_square = -1;
    if (done + lane < list.count)
      largest_square = isoslab_begin_turn(&tile, memory, point, &star, &slack);
    fans.largest_squares[lane] = largest_square;
    bool is_looking = largest_square >= 0;
    /* The first fan mostly passes. Idle lanes may as well measure the others at once. */
    ISOSLAB_KEEP_LOOP
    for (uint32_t stage = list.count - done > ISOSLAB_GROUP / 8 ? 0 : 1; stage < 2; stage++) {
      uint32_t judged = posted;
      if (lane == 0)
        fans.triangle_count = 0;
      isoslab_barrier();
      while (is_looking && posted < (stage == 0 ? 1 : ISOSLAB_MEASURED_LIMIT)) {
        uint32_t first = isoslab_next_candidate(&tile, memory, point, &star, largest_square);
        if ((is_looking = first != ISOSLAB_NO_POINT))
          isoslab_post_fan(&fans, ISOSLAB_GROUP * posted++ + lane, first, star.count);
      }
      isoslab_barrier();
      for (uint32_t i = lane; i < fans.triangle_count; i += ISOSLAB_GROUP)
        isoslab_measure_posted(&tile, memory, &fans, fans.triangles[i],
                               base + list.offsets[done + fans.triangles[i] / 16 % ISOSLAB_GROUP]);
      isoslab_barrier();
      for (; judged < posted; judged++) {
        uint32_t fan = ISOSLAB_GROUP * judged + lane;
        isoslab_deviation deviation = {isoslab_float_from_bits(fans.squares[fan]),
                                       isoslab_float_from_bits(fans.input_errors[fan]), 0,
                                       fans.outcomes[fan] == ISOSLAB_HAS_CENTRE};
        if (isoslab_propose(&tile, memory, point, &star, fans.firsts[fan], deviation, slack)) {
          is_looking = false;
          break;
        }
      }
    }
  }
}

#endif
#endif

/* The rounds that take back moves which break a guarantee, for all back ends.
 *
 * A round checks what has changed since the one before, and blames the points at each fault. These
 * go back halfway, and the next time all the way. The mesh was sound at the start, so this ends. */
#ifndef ISOSLAB_FINISH_GUARDS_H
#define ISOSLAB_FINISH_GUARDS_H

#include "finish/bins.h"
#include "finish/filter.h"
#include "simplify/apart.h"

/* A triangle keeps this share of its area, so that no feature shrinks away. */
#define ISOSLAB_KEPT_AREA 0.0625f
/* Two triangles must be apart even if their corners were off by this share of their size. */
#define ISOSLAB_CLEARANCE 0.00002f

ISOSLAB_INLINE void isoslab_blame(const isoslab_smoother *own, uint32_t point) {
  isoslab_atomic_or(own->blamed + point / 32, 1u << point % 32);
}

ISOSLAB_INLINE void isoslab_blame_corners(const isoslab_smoother *own,
                                          ISOSLAB_GLOBAL const uint32_t *ids) {
  for (uint32_t corner = 0; corner < 3; corner++)
    isoslab_blame(own, ids[corner]);
}

/* A triangle with these two edges must face as it did in the input, and keep an area. */
ISOSLAB_INLINE bool isoslab_keeps_face(isoslab_vector first, isoslab_vector second,
                                       isoslab_vector before) {
  const isoslab_vector now = CROSS(first, second);
  const float agreement = DOT(now, before);
  const float size = isoslab_square(first) + isoslab_square(second);
  return (agreement > 0) &
         (agreement * agreement > 0.01f * isoslab_square(now) * isoslab_square(before)) &
         (isoslab_square(now) > LARGER(1e-9f * size * size, ISOSLAB_KEPT_AREA * ISOSLAB_KEPT_AREA *
                                                                isoslab_square(before)));
}

ISOSLAB_INLINE void isoslab_smoother_check_face(const isoslab_smoother *own, uint32_t triangle) {
  ISOSLAB_GLOBAL const uint32_t *ids = isoslab_corners_of(own, triangle);
  if (!ids)
    return;
  const bool is_changed =
      own->set.is_first_round ||
      (own->states[ids[0]] | own->states[ids[1]] | own->states[ids[2]]) & ISOSLAB_HAS_CHANGED;
  const uint32_t level = own->is_changed[triangle] / 2;
  own->is_changed[triangle] = (uint8_t)(2 * level + is_changed);
  if (!is_changed)
    return;
  if (level > 0)
    isoslab_atomic_or(own->tallies + ISOSLAB_TALLY_CHANGED_LEVELS, 1u << level);
  const isoslab_places places = own->set.places;
  const isoslab_vector first = isoslab_way(places, own->result, ids[0], own->result, ids[1]);
  const isoslab_vector second = isoslab_way(places, own->result, ids[0], own->result, ids[2]);
  if (!isoslab_keeps_face(first, second, isoslab_face_of(places, own->points, ids)))
    isoslab_blame_corners(own, ids);
}

ISOSLAB_INLINE isoslab_vector isoslab_fan_normal(const isoslab_smoother *own, isoslab_fan fan,
                                                 uint32_t point, isoslab_vector before) {
  isoslab_vector normal = {0, 0, 0};
  for (uint32_t i = 0; i < fan.length; i++) {
    const isoslab_vector spoke =
        isoslab_way(own->set.places, own->result, point, own->result, fan.ring[i]);
    normal = PLUS(normal, CROSS(before, spoke));
    before = spoke;
  }
  return normal;
}

/* The bits of the verdict on a fan's spokes so far. */
#define ISOSLAB_IS_PLAIN 1u
#define ISOSLAB_IS_PAST_HALF 2u

/* Seen along the normal, each spoke must lie clearly after the one before, and they go round once.
 */
ISOSLAB_INLINE uint32_t isoslab_judge_spoke(uint32_t verdict, isoslab_vector before,
                                            isoslab_vector spoke, isoslab_vector normal,
                                            isoslab_vector across, uint32_t is_last) {
  const float least = 1e-6f * isoslab_square(normal), turn = DOT(CROSS(before, spoke), normal);
  const uint32_t is_behind = is_last | (DOT(spoke, across) < 0 ? 1u : 0u);
  const uint32_t turns =
      (turn > 0) & (turn * turn > least * isoslab_square(before) * isoslab_square(spoke)) ? 1u : 0u;
  return (verdict & turns & (is_behind | ~verdict / ISOSLAB_IS_PAST_HALF)) |
         is_behind * ISOSLAB_IS_PAST_HALF;
}

ISOSLAB_INLINE bool isoslab_is_plain(const isoslab_smoother *own, isoslab_fan fan, uint32_t point) {
  isoslab_vector before =
      isoslab_way(own->set.places, own->result, point, own->result, fan.ring[fan.length - 1]);
  const isoslab_vector normal = isoslab_fan_normal(own, fan, point, before);
  const isoslab_vector across = CROSS(normal, before);
  uint32_t verdict = ISOSLAB_IS_PLAIN;
  for (uint32_t i = 0; i < fan.length; i++) {
    const isoslab_vector spoke =
        isoslab_way(own->set.places, own->result, point, own->result, fan.ring[i]);
    verdict = isoslab_judge_spoke(verdict, before, spoke, normal, across, i + 1 == fan.length);
    before = spoke;
  }
  return verdict & ISOSLAB_IS_PLAIN;
}

ISOSLAB_INLINE void isoslab_smoother_check_fan(const isoslab_smoother *own, uint32_t point) {
  const isoslab_fan fan = isoslab_fan_of(own, point);
  uint32_t states = own->states[point];
  for (uint32_t i = 0; i < fan.length && !(states & ISOSLAB_HAS_CHANGED); i++)
    states |= own->states[fan.ring[i]];
  if (fan.length > 0 && states & ISOSLAB_HAS_CHANGED)
    own->is_plain[point] = isoslab_is_plain(own, fan, point);
}

/* The caps of several surfaces lie in the same planes, where they overlap from the start. */
ISOSLAB_INLINE bool isoslab_may_touch(const isoslab_smoother *own, uint32_t a, uint32_t b) {
  return own->set.has_groups && own->groups[a] != own->groups[b] &&
         (own->set.groups_may_cross || isoslab_patch_at(own, a) || isoslab_patch_at(own, b));
}

ISOSLAB_INLINE bool isoslab_keep_apart(const isoslab_smoother *own,
                                       ISOSLAB_GLOBAL const uint32_t *a,
                                       ISOSLAB_GLOBAL const uint32_t *b) {
  const uint32_t ids[6] = {a[0], a[1], a[2], b[0], b[1], b[2]};
  isoslab_vector corners[6];
  float size = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 6; i++) {
    corners[i] = isoslab_way(own->set.places, own->result, a[0], own->result, ids[i]);
    size = LARGER(size, isoslab_largest_part_float(corners[i]));
  }
  return isoslab_are_apart(ids, corners, ids + 3, corners + 3, ISOSLAB_CLEARANCE * size);
}

/* Gives a bit for each of the entries from `at` on that the box meets, and whose triangle is below
 * `bound`. The host reads a whole chunk, which suits its vectors. */
ISOSLAB_INLINE uint32_t isoslab_entries_met(const isoslab_smoother *own, isoslab_binned_box box,
                                            uint32_t bound, uint32_t at, uint32_t count) {
  ISOSLAB_GLOBAL const uint64_t *boxes = own->boxes + at;
  ISOSLAB_GLOBAL const uint32_t *boxed = own->boxed + at;
  count = count < ISOSLAB_ENTRY_CHUNK ? count : ISOSLAB_ENTRY_CHUNK;
  uint32_t met = 0;
  for (uint32_t i = 0; i < (ISOSLAB_ON_GPU ? count : ISOSLAB_ENTRY_CHUNK); i++)
    met |= (uint32_t)((((boxes[i] - box.faces) & box.mask) == box.wanted) & (boxed[i] < bound))
           << i;
  return met & ~0u >> (ISOSLAB_ENTRY_CHUNK - count);
}

/* The triangles that one may cross. They are collected first, since few of those that it meets need
 * a closer look. */
typedef struct isoslab_suspects {
  uint32_t count, triangles[ISOSLAB_ENTRY_CHUNK + 8];
} isoslab_suspects;

ISOSLAB_INLINE void isoslab_check_suspects(const isoslab_smoother *own, uint32_t triangle,
                                           isoslab_suspects *suspects) {
  ISOSLAB_GLOBAL const uint32_t *ids = own->triangles + 3 * (uint64_t)triangle;
  for (; suspects->count > 0; suspects->count--) {
    const uint32_t other = suspects->triangles[suspects->count - 1];
    ISOSLAB_GLOBAL const uint32_t *others = own->triangles + 3 * (uint64_t)other;
    if (other != triangle && !isoslab_may_touch(own, triangle, other) &&
        !isoslab_keep_apart(own, ids, others)) {
      isoslab_blame_corners(own, ids);
      isoslab_blame_corners(own, others);
    }
  }
}

/* Two triangles of a plain fan cannot cross. `plain` has the corners with such a fan. */
ISOSLAB_INLINE void isoslab_search_bin(const isoslab_smoother *own, uint32_t triangle,
                                       isoslab_binned_box box, uint32_t bound,
                                       const uint32_t *plain, isoslab_suspects *suspects) {
  const uint32_t end = own->bin_ends[box.bin];
  for (uint32_t at = end - own->bin_sizes[box.bin]; at < end; at += ISOSLAB_ENTRY_CHUNK) {
    if (suspects->count >= 8)
      isoslab_check_suspects(own, triangle, suspects);
    uint32_t count = suspects->count;
    for (uint32_t met = isoslab_entries_met(own, box, bound, at, end - at); met; met &= met - 1) {
      const uint32_t other = suspects->triangles[count] = own->boxed[at + isoslab_lowest_bit(met)];
      ISOSLAB_GLOBAL const uint32_t *ids = own->triangles + 3 * (uint64_t)other;
      uint32_t is_in_fan = 0;
      ISOSLAB_UNROLL
      for (uint32_t i = 0; i < 3; i++)
        is_in_fan |= (uint32_t)((ids[i] == plain[0]) | (ids[i] == plain[1]) | (ids[i] == plain[2]));
      count += !is_in_fan;
    }
    suspects->count = count;
  }
}

/* A pair is checked by the triangle of the finer level. Within a level that is the later one in the
 * first round, and then any that has changed. */
ISOSLAB_INLINE void isoslab_search_levels(const isoslab_smoother *own, uint32_t triangle,
                                          bool skips_own_level) {
  ISOSLAB_GLOBAL const uint32_t *ids = isoslab_corners_of(own, triangle);
  if (!ids)
    return;
  const uint32_t own_level = own->is_changed[triangle] / 2;
  uint32_t levels = own->is_changed[triangle] & 1
                        ? (own->tallies[ISOSLAB_TALLY_LEVELS] | 1) & ~0u << own_level
                        : own->tallies[ISOSLAB_TALLY_CHANGED_LEVELS] & ~1u << own_level;
  levels &= ~((uint32_t)skips_own_level << own_level);
  if (levels == 0)
    return;
  const isoslab_tick_box box = isoslab_tick_box_of(own, ids, 1);
  uint32_t plain[3];
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++)
    plain[i] = own->is_plain[ids[i]] ? ids[i] : ~0u;
  isoslab_suspects suspects;
  suspects.count = 0;
  for (; levels; levels &= levels - 1) {
    const uint32_t level = isoslab_lowest_bit(levels), axes = isoslab_straddled_axes(&box, level);
    const uint32_t bound = level == own_level && own->set.is_first_round ? triangle : ~0u;
    ISOSLAB_FOR_EACH_BIN(second, axes) {
      isoslab_search_bin(own, triangle, isoslab_box_in_bin(own, &box, level, second), bound, plain,
                         &suspects);
    }
  }
  isoslab_check_suspects(own, triangle, &suspects);
}

ISOSLAB_INLINE void isoslab_smoother_check_crossings(const isoslab_smoother *own,
                                                     uint32_t triangle) {
  isoslab_search_levels(own, triangle, false);
}

ISOSLAB_INLINE void isoslab_smoother_retreat(const isoslab_smoother *own, uint32_t point) {
  const uint32_t state = own->states[point] & 3;
  const bool retreats = state != ISOSLAB_STAYS && own->blamed[point / 32] >> point % 32 & 1;
  own->states[point] = (uint8_t)(retreats ? (state + 1) | ISOSLAB_HAS_CHANGED : state);
  if (!retreats)
    return;
  const isoslab_vector way = isoslab_way(own->set.places, own->start, point, own->result, point);
  isoslab_shift(own->set.places, own->start, point,
                TIMES(way, state == ISOSLAB_MOVES_FULLY ? 0.5f : 0), own->result);
  isoslab_atomic_increment(own->tallies + ISOSLAB_TALLY_RETREATS);
}

/* X(name) for each step. Its function is isoslab_smoother_<name>, and its kernel smooth_<name>. */
#define ISOSLAB_SMOOTHER_STEPS(X)                                                                  \
  X(clear)                                                                                         \
  X(count_corners)                                                                                 \
  X(place_rings)                                                                                   \
  X(list_corners)                                                                                  \
  X(order_ring)                                                                                    \
  X(relax)                                                                                         \
  X(sweep)                                                                                         \
  X(aim)                                                                                           \
  X(count_boxes)                                                                                   \
  X(place_bins) X(list_boxes) X(check_face) X(check_fan) X(check_crossings) X(retreat)

#endif

/* Finds the new triangles that cross others, and takes back the collapses that made them.
 *
 * Crossings are rare, so this runs after the last round, when few triangles are left. A collapse is
 * taken back with those that built on it: the later ones of its ring's points. That brings back
 * older triangles, which are searched in turn, until all are apart.
 *
 * Each triangle is filed once in a hashed grid, by the low corner of its box, at the first level
 * whose cells are as large as the box. */
#ifndef ISOSLAB_SIMPLIFY_CROSSINGS_H
#define ISOSLAB_SIMPLIFY_CROSSINGS_H

#include "simplify/apart.h"
#include "simplify/tile.h"

/* A fresh triangle is one that no search has met yet. */
enum { ISOSLAB_FATE_GONE, ISOSLAB_FATE_KNOWN, ISOSLAB_FATE_FRESH };
#define ISOSLAB_IS_FRESH 0x100u
#define ISOSLAB_LAST_LEVEL 31u

ISOSLAB_INLINE void isoslab_clear_bucket(ISOSLAB_TILE_PARAMETERS, uint32_t bucket) {
  ISOSLAB_IN_TILE(uint32_t, BUCKETS)[bucket] = ISOSLAB_NO_POINT;
  if (bucket == 0)
    ISOSLAB_TALLY(levels) = ISOSLAB_TALLY(size_sum) = ISOSLAB_TALLY(size_count) = 0;
}

/* Follows a triangle's corners to the points that they have been merged into. Returns the latest
 * collapse on the way, as its round and its point, or 0 if there is none. */
ISOSLAB_INLINE uint64_t isoslab_follow_corners(ISOSLAB_TILE_PARAMETERS, uint32_t triangle,
                                               uint32_t *ids) {
  ISOSLAB_GLOBAL const uint32_t *targets = ISOSLAB_IN_TILE(uint32_t, TARGETS);
  uint64_t latest = 0;
  ISOSLAB_UNROLL
  for (uint32_t corner = 0; corner < 3; corner++) {
    uint32_t at = ISOSLAB_IN_TILE(uint32_t, TRIANGLES)[3 * triangle + corner];
    uint32_t gone = ISOSLAB_NO_POINT;
    for (; targets[at] != ISOSLAB_NO_POINT; at = targets[at])
      gone = at;
    ids[corner] = at;
    if (gone != ISOSLAB_NO_POINT) {
      uint64_t collapse = (uint64_t)ISOSLAB_IN_TILE(uint8_t, ROUNDS)[gone] << 32 | gone;
      latest = collapse > latest ? collapse : latest;
    }
  }
  return latest;
}

ISOSLAB_INLINE float isoslab_size_of(isoslab_entry entry) {
  return LARGER(LARGER(entry.high[0] - entry.low[0], entry.high[1] - entry.low[1]),
                entry.high[2] - entry.low[2]);
}

ISOSLAB_INLINE void isoslab_settle_triangle(ISOSLAB_TILE_PARAMETERS, uint32_t triangle) {
  ISOSLAB_GLOBAL isoslab_result *held = ISOSLAB_IN_TILE(isoslab_result, RESULTS) + triangle;
  ISOSLAB_GLOBAL uint8_t *fate = ISOSLAB_IN_TILE(uint8_t, FATES) + triangle;
  isoslab_result result;
  uint64_t latest = isoslab_follow_corners(tile, memory, triangle, result.ids);
  uint32_t a = result.ids[0], b = result.ids[1], c = result.ids[2];
  result.error = latest ? ISOSLAB_IN_TILE(float, ERRORS)[(uint32_t)latest] : -1;
  if (latest && (a == b || b == c || c == a)) {
    result.ids[0] = ISOSLAB_NO_POINT;
    *held = result;
    *fate = ISOSLAB_FATE_GONE;
    return;
  }
  /* A crease keeps its error when the triangles beside it are made anew. */
  ISOSLAB_GLOBAL const float *at_creases = ISOSLAB_IN_TILE(float, CREASE_ERRORS);
  if (latest)
    result.error =
        LARGER(LARGER(result.error, at_creases[a]), LARGER(at_creases[b], at_creases[c]));
  bool is_fresh = tile->is_first_search
                      ? latest != 0
                      : held->ids[0] != a || held->ids[1] != b || held->ids[2] != c;
  *held = result;
  *fate = is_fresh ? ISOSLAB_FATE_FRESH : ISOSLAB_FATE_KNOWN;

  isoslab_vector p = ISOSLAB_POSITION(a), q = ISOSLAB_POSITION(b), r = ISOSLAB_POSITION(c);
  isoslab_entry entry = {
      {SMALLER(SMALLER(p.x, q.x), r.x), SMALLER(SMALLER(p.y, q.y), r.y),
       SMALLER(SMALLER(p.z, q.z), r.z)},
      0,
      {LARGER(LARGER(p.x, q.x), r.x), LARGER(LARGER(p.y, q.y), r.y), LARGER(LARGER(p.z, q.z), r.z)},
      is_fresh ? ISOSLAB_IS_FRESH : 0};
  ISOSLAB_IN_TILE(isoslab_entry, ENTRIES)[triangle] = entry;
  if (triangle % (tile->triangle_count >> 13 | 1) == 0) {
    isoslab_atomic_add(&ISOSLAB_TALLY(size_sum),
                       isoslab_bits_of_float(isoslab_size_of(entry)) >> 20);
    isoslab_atomic_increment(&ISOSLAB_TALLY(size_count));
  }
}

/* The cells of level 0 hold most triangles. Their size does not show in the result. */
ISOSLAB_INLINE float isoslab_first_cell_size(ISOSLAB_TILE_PARAMETERS) {
  uint32_t count = ISOSLAB_TALLY(size_count);
  float mean = count ? isoslab_float_from_bits(ISOSLAB_TALLY(size_sum) / count << 20) : 256;
  return SMALLER(LARGER(2 * mean, 0.0009765625f), 65536);
}

ISOSLAB_INLINE int32_t isoslab_cell_of(float coordinate, float inverse_size) {
  float cell = SMALLER(LARGER(coordinate * inverse_size, -1e9f), 1e9f);
  return (int32_t)cell - ((float)(int32_t)cell > cell);
}

/* The cells of a row have buckets in a row. */
ISOSLAB_INLINE uint32_t isoslab_bucket_of(const isoslab_tile *tile, uint32_t level, int32_t x,
                                          int32_t y, int32_t z) {
  uint32_t row = (uint32_t)y * 0x9e3779b1u + (uint32_t)z * 0x85ebca6bu + level * 0xc2b2ae35u;
  return ((row ^ row >> 15) * 0x2c1b3c6du / 16 + (uint32_t)x) & (tile->bucket_count - 1);
}

ISOSLAB_INLINE void isoslab_file_triangle(ISOSLAB_TILE_PARAMETERS, uint32_t triangle) {
  ISOSLAB_GLOBAL isoslab_entry *entry = ISOSLAB_IN_TILE(isoslab_entry, ENTRIES) + triangle;
  ISOSLAB_GLOBAL uint32_t *levels = &ISOSLAB_TALLY(levels);
  float cell_size = isoslab_first_cell_size(tile, memory), size = isoslab_size_of(*entry);
  uint32_t level = 0;
  for (; level < ISOSLAB_LAST_LEVEL && !(size <= cell_size); level++)
    cell_size *= 2;
  float inverse = level < ISOSLAB_LAST_LEVEL ? 1 / cell_size : 0; /* The last has one cell. */
  uint32_t bucket = isoslab_bucket_of(tile, level, isoslab_cell_of(entry->low[0], inverse),
                                      isoslab_cell_of(entry->low[1], inverse),
                                      isoslab_cell_of(entry->low[2], inverse));
  entry->level |= level;
  entry->next = isoslab_atomic_exchange(ISOSLAB_IN_TILE(uint32_t, BUCKETS) + bucket, triangle);
  if (level > 0 && ISOSLAB_MAY_LACK(levels, 1u << level, 1u << level))
    isoslab_atomic_or(levels, 1u << level);
}

/* The caps of two surfaces may share a face of the box, which neither can pass through. */
ISOSLAB_INLINE bool isoslab_may_touch(const isoslab_tile *tile, uint32_t class_a,
                                      uint32_t class_b) {
  return class_a >> 8 != class_b >> 8 &&
         (tile->groups_may_cross || (class_a & 0xff) - 1 < 6 || (class_b & 0xff) - 1 < 6);
}

/* If two triangles are not apart, calls for the later of their collapses to be taken back. */
ISOSLAB_INLINE void isoslab_compare_triangles(ISOSLAB_TILE_PARAMETERS, isoslab_result own,
                                              const isoslab_vector *own_corners, uint32_t triangle,
                                              uint32_t other) {
  isoslab_result result = ISOSLAB_IN_TILE(isoslab_result, RESULTS)[other];
  isoslab_vector corners[3] = {ISOSLAB_POSITION(result.ids[0]), ISOSLAB_POSITION(result.ids[1]),
                               ISOSLAB_POSITION(result.ids[2])};
  ISOSLAB_GLOBAL const uint32_t *classes = ISOSLAB_IN_TILE(uint32_t, CLASSES);
  if ((own.error < 0 && result.error < 0) ||
      isoslab_are_apart(own.ids, own_corners, result.ids, corners, tile->rounding) ||
      isoslab_may_touch(tile, classes[triangle], classes[other]))
    return;
  uint64_t first = isoslab_follow_corners(tile, memory, triangle, own.ids);
  uint64_t second = isoslab_follow_corners(tile, memory, other, result.ids);
  isoslab_call(ISOSLAB_IN_TILE(uint8_t, CALLS), (uint32_t)(first > second ? first : second));
  isoslab_note_turn(tile, memory);
}

/* Of two fresh triangles, the one with the lower id compares them. */
ISOSLAB_INLINE bool isoslab_must_compare(isoslab_entry own, uint32_t triangle, isoslab_entry entry,
                                         uint32_t other, float room) {
  return (own.low[0] - room <= entry.high[0]) & (entry.low[0] <= own.high[0] + room) &
         (own.low[1] - room <= entry.high[1]) & (entry.low[1] <= own.high[1] + room) &
         (own.low[2] - room <= entry.high[2]) & (entry.low[2] <= own.high[2] + room) &
         (!(entry.level & ISOSLAB_IS_FRESH) | (other > triangle));
}

/* The triangles that one is compared with are first gathered, so that a GPU's lanes stay in step.
 */
#define ISOSLAB_NEAR_LIMIT 32
typedef struct isoslab_search {
  uint32_t levels, level, next; /* the levels that are left, and the next entry or triangle */
  int32_t low[3], high[3], x, y, z;
  bool takes_all;
} isoslab_search;

/* Moves on to the next level. Where that has more cells than there are triangles, it takes all. */
ISOSLAB_INLINE void isoslab_enter_level(ISOSLAB_TILE_PARAMETERS, isoslab_entry own,
                                        isoslab_search *search) {
  search->level = isoslab_lowest_bit(search->levels);
  search->levels &= search->levels - 1;
  float cell_size = isoslab_first_cell_size(tile, memory) * (float)(1u << search->level);
  float inverse = search->level < ISOSLAB_LAST_LEVEL ? 1 / cell_size : 0, cell_count = 1;
  float room = 4 * tile->rounding;
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    search->low[axis] = isoslab_cell_of(own.low[axis] - room - 1.001f * cell_size, inverse);
    search->high[axis] = isoslab_cell_of(own.high[axis] + room, inverse);
    cell_count *= (float)(search->high[axis] - search->low[axis] + 1);
  }
  search->takes_all = cell_count > (float)tile->triangle_count;
  search->x = search->low[0];
  search->y = search->low[1];
  search->z = search->takes_all ? search->high[2] + 1 : search->low[2];
  search->next = search->takes_all ? 0 : ISOSLAB_NO_POINT;
}

/* Returns how many it has stored in `near`. Fewer than the limit are the last. */
ISOSLAB_INLINE uint32_t isoslab_gather_near(ISOSLAB_TILE_PARAMETERS, uint32_t triangle,
                                            isoslab_search *search, uint32_t *near) {
  ISOSLAB_GLOBAL const isoslab_entry *entries = ISOSLAB_IN_TILE(isoslab_entry, ENTRIES);
  isoslab_entry own = entries[triangle];
  uint32_t count = 0;
  while (count < ISOSLAB_NEAR_LIMIT) {
    if (search->next != ISOSLAB_NO_POINT) {
      uint32_t other = search->next;
      if (search->takes_all) {
        search->next = other + 1 < tile->triangle_count ? other + 1 : ISOSLAB_NO_POINT;
        if (ISOSLAB_IN_TILE(uint8_t, FATES)[other] == ISOSLAB_FATE_GONE)
          continue;
      }
      isoslab_entry entry = entries[other];
      search->next = search->takes_all ? search->next : entry.next;
      near[count] = other;
      count += (int)isoslab_must_compare(own, triangle, entry, other, 4 * tile->rounding) &
               ((entry.level & ISOSLAB_LAST_LEVEL) == search->level);
    } else if (search->z <= search->high[2]) {
      search->next = ISOSLAB_IN_TILE(
          uint32_t,
          BUCKETS)[isoslab_bucket_of(tile, search->level, search->x, search->y, search->z)];
      bool ends_row = search->x == search->high[0];
      bool ends_layer = ends_row & (search->y == search->high[1]);
      search->x = ends_row ? search->low[0] : search->x + 1;
      search->y = ends_layer ? search->low[1] : search->y + ends_row;
      search->z += ends_layer;
    } else if (search->levels) {
      isoslab_enter_level(tile, memory, own, search);
    } else {
      break;
    }
  }
  return count;
}

ISOSLAB_INLINE void isoslab_search_around(ISOSLAB_TILE_PARAMETERS, uint32_t triangle) {
  isoslab_result own = ISOSLAB_IN_TILE(isoslab_result, RESULTS)[triangle];
  isoslab_vector corners[3] = {ISOSLAB_POSITION(own.ids[0]), ISOSLAB_POSITION(own.ids[1]),
                               ISOSLAB_POSITION(own.ids[2])};
  isoslab_search search = {
      ISOSLAB_TALLY(levels) | 1, 0, ISOSLAB_NO_POINT, {0, 0, 0}, {0, 0, 0}, 0, 0, 1, false};
  uint32_t near[ISOSLAB_NEAR_LIMIT], count;
  do {
    count = isoslab_gather_near(tile, memory, triangle, &search, near);
    for (uint32_t i = 0; i < count; i++)
      isoslab_compare_triangles(tile, memory, own, corners, triangle, near[i]);
  } while (count == ISOSLAB_NEAR_LIMIT);
}

ISOSLAB_INLINE void isoslab_restore_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  ISOSLAB_IN_TILE(uint8_t, CALLS)[point] = 0;
  ISOSLAB_IN_TILE(uint32_t, TARGETS)[point] = ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_RESTORED;
}

ISOSLAB_INLINE void isoslab_recall_ring(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_RESTING;
  for (uint32_t i = 0; i < ISOSLAB_RING_COUNT(ring); i++) {
    if (ISOSLAB_IN_TILE(uint32_t, TARGETS)[ISOSLAB_ID(ring->ids[i])] != ISOSLAB_NO_POINT) {
      isoslab_call(ISOSLAB_IN_TILE(uint8_t, CALLS), ISOSLAB_ID(ring->ids[i]));
      isoslab_note_turn(tile, memory);
    }
  }
}

#endif

/* A set of indices whose operations take time by its members, not by its range. Each bit of a level
 * says whether a word of the level below has any. */
#ifndef ISOSLAB_INDEX_SET_H
#define ISOSLAB_INDEX_SET_H

#include <stdbool.h>
#include <stdint.h>

#define ISOSLAB_SET_LEVELS 6 /* for indices below 2^36 */
#define ISOSLAB_NO_INDEX UINT64_MAX

typedef struct isoslab_index_set {
  uint64_t *levels[ISOSLAB_SET_LEVELS];
} isoslab_index_set;

/* The words of a level, for indices up to `range`. They start as zeros. */
static inline uint64_t isoslab_set_level_length(uint64_t range, int level) {
  return (range >> 6 * (level + 1)) + 2;
}

static inline void isoslab_set_add(const isoslab_index_set *set, uint64_t index) {
  bool was_empty = true;
  for (int level = 0; level < ISOSLAB_SET_LEVELS && was_empty; level++, index /= 64) {
    was_empty = !set->levels[level][index / 64];
    set->levels[level][index / 64] |= UINT64_C(1) << index % 64;
  }
}

/* The least member that is not below `index`, or ISOSLAB_NO_INDEX. */
static inline uint64_t isoslab_set_next(const isoslab_index_set *set, uint64_t index) {
  int level = 0;
  uint64_t rest;
  for (; !(rest = set->levels[level][index / 64] >> index % 64); index = index / 64 + 1)
    if (++level == ISOSLAB_SET_LEVELS)
      return ISOSLAB_NO_INDEX;
  for (index += (uint64_t)__builtin_ctzll(rest); level-- > 0;)
    index = 64 * index + (uint64_t)__builtin_ctzll(set->levels[level][index]);
  return index;
}

static inline void isoslab_set_clear_word(const isoslab_index_set *set, int level, uint64_t word) {
  for (uint64_t bits = set->levels[level][word]; bits && level > 0; bits &= bits - 1)
    isoslab_set_clear_word(set, level - 1, 64 * word + (uint64_t)__builtin_ctzll(bits));
  set->levels[level][word] = 0;
}

static inline void isoslab_set_clear(const isoslab_index_set *set) {
  isoslab_set_clear_word(set, ISOSLAB_SET_LEVELS - 1, 0);
}

#endif

/* What the steps of smoothing work on, for all back ends. */
#ifndef ISOSLAB_FINISH_SMOOTHER_H
#define ISOSLAB_FINISH_SMOOTHER_H

#include "finish/inside.h"
#include "finish/places.h"

/* X(type, name). The first six are the input, and the seventh is the output. */
#define ISOSLAB_SMOOTHER_ARRAYS(X)                                                                 \
  X(const void, points)                                                                            \
  X(const void, start)                                                                             \
  X(const uint32_t, triangles)                                                                     \
  X(const uint8_t, patches)                                                                        \
  X(const uint32_t, groups)                                                                        \
  X(const uint8_t, locks)                                                                          \
  X(void, result)                                                                                  \
  X(uint32_t, tallies)                                                                             \
  X(uint32_t, blamed) /* a bit for each point */                                                   \
  X(uint32_t, fans)   /* see isoslab_fan */                                                        \
  X(uint32_t, ring_ends)                                                                           \
  X(uint32_t, rings)                                                                               \
  X(uint8_t, states)                                                                               \
  X(uint8_t, is_plain) /* a point's triangles do not overlap when seen from one side */            \
  X(uint8_t, is_changed)                                                                           \
  X(isoslab_vector, drifts) /* the filter's four arrays lie where those of the bins will */        \
  X(isoslab_vector, moves)                                                                         \
  X(isoslab_vector, next_moves)                                                                    \
  X(isoslab_vector, sweeps)                                                                        \
  X(uint32_t, bin_sizes)                                                                           \
  X(uint32_t, bin_ends)                                                                            \
  X(uint64_t, boxes)                                                                               \
  X(uint32_t, boxed)

#define ISOSLAB_NAME_SMOOTHER_ARRAY(type, name) ISOSLAB_SMOOTHER_##name,
enum { ISOSLAB_SMOOTHER_ARRAYS(ISOSLAB_NAME_SMOOTHER_ARRAY) ISOSLAB_SMOOTHER_ARRAY_COUNT };

/* The first two last for one round. Levels are sets of bits. */
enum {
  ISOSLAB_TALLY_RETREATS,
  ISOSLAB_TALLY_CHANGED_LEVELS,
  ISOSLAB_TALLY_LEVELS,
  ISOSLAB_TALLY_PLACED,
  ISOSLAB_TALLIES
};

/* A point's state tells how much of its move it makes, and whether that is news to this round. */
enum { ISOSLAB_MOVES_FULLY, ISOSLAB_MOVES_HALF, ISOSLAB_STAYS, ISOSLAB_HAS_CHANGED = 4 };

typedef struct isoslab_smoother_settings {
  uint64_t starts[ISOSLAB_SMOOTHER_ARRAY_COUNT]; /* bytes, within a GPU's buffer */
  uint64_t first_cleared; /* the word, from the tallies on, at which the clearing step starts */
  isoslab_places places;
  isoslab_confines confines;
  uint32_t point_count, triangle_count, bin_count;
  uint32_t has_patches, has_groups, has_locks, groups_may_cross;
  uint32_t last_flat_patch, is_first_round;
  uint32_t is_spreading; /* the filter's passes work on the sweeps, in the place of the moves */
  float limit;           /* scaled */
  float weight;          /* of the filter's running pass */
  float ticks;           /* of the bins, in a scaled length of 1 */
} isoslab_smoother_settings;

#define ISOSLAB_DECLARE_SMOOTHER_ARRAY(type, name) ISOSLAB_GLOBAL type *name;
typedef struct isoslab_smoother {
  isoslab_smoother_settings set;
  ISOSLAB_SMOOTHER_ARRAYS(ISOSLAB_DECLARE_SMOOTHER_ARRAY)
} isoslab_smoother;

#define ISOSLAB_PLACE_SMOOTHER_ARRAY(type, name)                                                   \
  own.name = (ISOSLAB_GLOBAL type *)(memory + settings->starts[ISOSLAB_SMOOTHER_##name]);
ISOSLAB_INLINE isoslab_smoother isoslab_smoother_in(const isoslab_smoother_settings *settings,
                                                    ISOSLAB_GLOBAL uint8_t *memory) {
  isoslab_smoother own;
  own.set = *settings;
  ISOSLAB_SMOOTHER_ARRAYS(ISOSLAB_PLACE_SMOOTHER_ARRAY)
  return own;
}

/* NULL for a triangle that has gone. */
ISOSLAB_INLINE ISOSLAB_GLOBAL const uint32_t *isoslab_corners_of(const isoslab_smoother *own,
                                                                 uint32_t triangle) {
  ISOSLAB_GLOBAL const uint32_t *ids = own->triangles + 3 * (uint64_t)triangle;
  return ids[0] < own->set.point_count ? ids : 0;
}

ISOSLAB_INLINE uint32_t isoslab_patch_at(const isoslab_smoother *own, uint32_t triangle) {
  return own->set.has_patches ? own->patches[triangle] : 0;
}

ISOSLAB_INLINE void isoslab_smoother_clear(const isoslab_smoother *own, uint32_t word) {
  own->tallies[own->set.first_cleared + word] = 0;
}

/* ---- Lists of any length ----
 *
 * One step counts each list's entries, this one finds them a place, and a third fills them in and
 * so moves `ends` from their starts to their ends. Their order is arbitrary. */

#define ISOSLAB_GPU_LISTS 8u
#define ISOSLAB_HOST_LISTS 512u
#define ISOSLAB_LISTS_AT_ONCE (ISOSLAB_ON_GPU ? ISOSLAB_GPU_LISTS : ISOSLAB_HOST_LISTS)

ISOSLAB_INLINE void isoslab_place_lists(const isoslab_smoother *own, uint32_t batch, uint32_t count,
                                        ISOSLAB_GLOBAL const uint32_t *sizes,
                                        ISOSLAB_GLOBAL uint32_t *ends) {
  const uint32_t first = batch * ISOSLAB_LISTS_AT_ONCE;
  const uint32_t stop =
      first + ISOSLAB_LISTS_AT_ONCE < count ? first + ISOSLAB_LISTS_AT_ONCE : count;
  uint32_t at = 0;
  for (uint32_t i = first; i < stop; i++)
    at += sizes[i];
  at = isoslab_atomic_add(own->tallies + ISOSLAB_TALLY_PLACED, at);
  for (uint32_t i = first; i < stop; at += sizes[i++])
    ends[i] = at;
}

#endif

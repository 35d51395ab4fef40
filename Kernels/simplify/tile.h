/* A tile as it lies in memory, for all back ends: the triangles that reach into one box, with ids
 * of their own in the mesh's order. */
#ifndef ISOSLAB_SIMPLIFY_TILE_H
#define ISOSLAB_SIMPLIFY_TILE_H

#include "simplify/vectors.h"

#define ISOSLAB_NO_POINT 0xffffffffu

/* The arrays of a tile. They share one block of host memory, or one buffer of a GPU. */
enum {
  /* The host fills these. */
  ISOSLAB_TILE_TRIANGLES, /* 3 ids a triangle, as they were before this tile's turn */
  ISOSLAB_TILE_CLASSES,   /* each triangle's group times 256, plus its patch */
  ISOSLAB_TILE_PLACES,    /* an isoslab_place for each point, with the input's error there */
  ISOSLAB_TILE_KINDS,     /* a byte for each point */
  ISOSLAB_TILE_INPUT,     /* 3 ids for each triangle of the input */
  ISOSLAB_TILE_INPUT_CLASSES,
  /* These two, and the two before, serve only the collapses. */
  ISOSLAB_TILE_INPUT_RINGS,
  ISOSLAB_TILE_NORMALS, /* an isoslab_facing for each point */
  /* These have an element for each point. */
  ISOSLAB_TILE_RINGS,
  ISOSLAB_TILE_RANKS,         /* the lowest among its neighbours has its turn */
  ISOSLAB_TILE_PROPOSALS,     /* the neighbour that it could be merged into */
  ISOSLAB_TILE_TARGETS,       /* the one that it has been merged into */
  ISOSLAB_TILE_ERRORS,        /* of the triangles that came of that */
  ISOSLAB_TILE_CREASE_ERRORS, /* the largest of the collapses along its own creases */
  ISOSLAB_TILE_ROUNDS,        /* a byte, for when that was, or else when a neighbour was chosen */
  ISOSLAB_TILE_STATES,        /* a byte */
  ISOSLAB_TILE_CALLS,         /* a byte, which other points set to 1 */
  ISOSLAB_TILE_TALLIES,       /* one isoslab_tallies */
  /* These serve only the search for crossings, and take the place of the collapses' four. */
  ISOSLAB_TILE_RESULTS, /* an isoslab_result for each triangle */
  ISOSLAB_TILE_ENTRIES, /* an isoslab_entry for each */
  ISOSLAB_TILE_FATES,   /* a byte for each */
  ISOSLAB_TILE_BUCKETS,
  ISOSLAB_TILE_ARRAYS
};

enum { ISOSLAB_POINT_FREE, ISOSLAB_POINT_LOCKED, ISOSLAB_POINT_OUTSIDE };

enum {
  ISOSLAB_STATE_RESTING,
  ISOSLAB_STATE_WAITING,
  ISOSLAB_STATE_CHOSEN,
  ISOSLAB_STATE_PROPOSING,
  ISOSLAB_STATE_RESTORED
};

/* The volume that collapses have added, and that they have taken. Each has a cache line. */
#define ISOSLAB_LEDGERS 32
typedef struct isoslab_ledger {
  uint32_t volumes[2][2], unused[12];
} isoslab_ledger;

typedef struct isoslab_tallies {
  isoslab_ledger ledgers[ISOSLAB_LEDGERS];
  uint32_t try_count;
  uint32_t turn;                 /* the latest in which a collapse was called back */
  uint32_t levels;               /* a bit for each level of the grid that has triangles */
  uint32_t size_sum, size_count; /* of a sample of the triangles */
} isoslab_tallies;

typedef struct __attribute__((aligned(16))) isoslab_place {
  float x, y, z, extra;
} isoslab_place;

/* The input's normal at a point, or 0, and a bit for each of the patches 1 to 7 there. */
typedef struct __attribute__((aligned(16))) isoslab_facing {
  isoslab_vector normal;
  uint32_t marks;
} isoslab_facing;
#define ISOSLAB_ON_CREASE 1u
#define ISOSLAB_CAP_MARKS 0xfeu

/* A point's neighbours, anticlockwise. An open ring starts and ends with the edges of the border. A
 * point has no neighbours listed if it is outside, is not manifold, or has too many. */
#define ISOSLAB_RING_LIMIT 15
typedef struct __attribute__((aligned(16))) isoslab_neighbours {
  uint32_t head; /* their number, and the flag below */
  uint32_t ids[ISOSLAB_RING_LIMIT];
} isoslab_neighbours;
#define ISOSLAB_RING_IS_OPEN 0x100u
/* On an id in RINGS: the edge to it parts two classes, or is on the border. */
#define ISOSLAB_CREASE 0x80000000u
/* INPUT_RINGS have plain ids, and a bit for each crease in the head's upper half. */
#define ISOSLAB_INPUT_CREASES(ring) ((ring)->head >> 16)
#define ISOSLAB_ID(entry) ((entry) & ~ISOSLAB_CREASE)
#define ISOSLAB_RING_COUNT(ring) ((ring)->head & 0xffu)
typedef ISOSLAB_GLOBAL const isoslab_neighbours *isoslab_ring_view;

typedef struct __attribute__((aligned(16))) isoslab_result {
  uint32_t ids[3]; /* the first is ISOSLAB_NO_POINT if the triangle has gone */
  float error;     /* negative if it has not changed */
} isoslab_result;

typedef struct __attribute__((aligned(16))) isoslab_entry {
  float low[3];
  uint32_t next;
  float high[3];
  uint32_t level; /* with ISOSLAB_IS_FRESH */
} isoslab_entry;

typedef struct isoslab_tile {
  uint64_t starts[ISOSLAB_TILE_ARRAYS]; /* in bytes */
  uint32_t point_count, triangle_count, input_count;
  uint32_t bucket_count; /* a power of two */
  uint32_t turn;         /* counts the rounds, and then the searches and restorings */
  uint32_t is_first_search;
  float tolerance;
  float rounding;   /* how far a place may be from the mesh's own point */
  float least_sine; /* of the angles of a triangle that is no sliver */
  uint32_t groups_may_cross;
  uint32_t item_span; /* the elements that a GPU's work item looks at in a sparse step */
  float volume_bias;
} isoslab_tile;

/* The two parameters that most functions start with. */
#define ISOSLAB_TILE_PARAMETERS const isoslab_tile *tile, ISOSLAB_GLOBAL uint8_t *memory
#define ISOSLAB_IN_TILE(type, name)                                                                \
  ((ISOSLAB_GLOBAL type *)(memory + tile->starts[ISOSLAB_TILE_##name]))

ISOSLAB_INLINE isoslab_vector isoslab_vector_of(isoslab_place place) {
  return ISOSLAB_VECTOR(place.x, place.y, place.z);
}
#define ISOSLAB_POSITION(point) isoslab_vector_of(ISOSLAB_IN_TILE(isoslab_place, PLACES)[point])
#define ISOSLAB_NORMAL(point) ISOSLAB_IN_TILE(isoslab_facing, NORMALS)[point].normal

#define ISOSLAB_TALLY(member) (ISOSLAB_IN_TILE(isoslab_tallies, TALLIES)->member)

/* Many work items write the same tally. A CPU looks first, or they would fight over its line. */
#if ISOSLAB_ON_GPU
#define ISOSLAB_MAY_LACK(word, bits, wanted) true
#define isoslab_set_byte(byte, value) (*(byte) = (uint8_t)(value))
#else
#define ISOSLAB_MAY_LACK(word, bits, wanted)                                                       \
  ((__atomic_load_n(word, __ATOMIC_RELAXED) & (bits)) != (wanted))
#define isoslab_set_byte(byte, value) __atomic_store_n(byte, (uint8_t)(value), __ATOMIC_RELAXED)
#endif
#define isoslab_call(calls, point) isoslab_set_byte((calls) + (point), 1)

ISOSLAB_INLINE void isoslab_note_turn(ISOSLAB_TILE_PARAMETERS) {
  ISOSLAB_GLOBAL uint32_t *latest = &ISOSLAB_TALLY(turn);
  if (ISOSLAB_MAY_LACK(latest, ~0u, tile->turn))
    isoslab_atomic_exchange(latest, tile->turn);
}

/* A loop over a ring. On a GPU it has several loads under way. */
#if ISOSLAB_ON_GPU
#define ISOSLAB_FOR_RING(i, count) _Pragma("unroll 3") for (uint32_t i = 0; i < (count); i++)
#else
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define ISOSLAB_FOR_RING(i, count) for (uint32_t i = 0; i < (count); i++)
#endif

/* Where a point is in a ring, or ISOSLAB_NO_POINT. */
ISOSLAB_INLINE uint32_t isoslab_find_in_ring(isoslab_ring_view ring, uint32_t point) {
  uint32_t count = ISOSLAB_RING_COUNT(ring);
#if defined(__SSE2__) && !ISOSLAB_ON_GPU
  typedef int32_t lanes __attribute__((vector_size(16), may_alias));
  typedef float signs __attribute__((vector_size(16)));
  uint32_t found = 0;
  for (uint32_t i = 0; i < 4; i++)
    found |= (uint32_t)__builtin_ia32_movmskps(
                 (signs)((((const lanes *)ring)[i] & INT32_MAX) == (int32_t)point))
             << 4 * i;
  found >>= 1;
#elif ISOSLAB_ON_GPU
  uint32_t found = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 4; i++) {
    if (i < 2 || count >= 4 * i) {
      uint4 ids = ISOSLAB_AT(uint4, ring, i);
      found |=
          ((uint32_t)(ISOSLAB_ID(ids.x) == point) | (uint32_t)(ISOSLAB_ID(ids.y) == point) << 1 |
           (uint32_t)(ISOSLAB_ID(ids.z) == point) << 2 |
           (uint32_t)(ISOSLAB_ID(ids.w) == point) << 3)
          << 4 * i;
    }
  }
  found >>= 1;
#else
  uint32_t found = 0;
  for (uint32_t i = 0; i < count; i++)
    found |= (uint32_t)(ISOSLAB_ID(ring->ids[i]) == point) << i;
#endif
  found &= (1u << count) - 1;
  return found ? isoslab_lowest_bit(found) : ISOSLAB_NO_POINT;
}

ISOSLAB_INLINE bool isoslab_ring_has(isoslab_ring_view ring, uint32_t point) {
  return isoslab_find_in_ring(ring, point) != ISOSLAB_NO_POINT;
}

/* An index below twice the count, taken round the ring. */
ISOSLAB_INLINE uint32_t isoslab_wrap(uint32_t index, uint32_t count) {
  return index < count ? index : index - count;
}

#endif

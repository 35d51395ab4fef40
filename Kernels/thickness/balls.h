/* Fills the pores with balls of one radius after another, from the largest down, on bit planes.
 * Shared by the cpu and GPU back ends, which run each step over ranges of words.
 *
 * A voxel's level is the number of the largest radius whose ball fits around it, or 0 outside the
 * pores. The centres of one radius include those of all larger ones, so each round only deals with
 * the voxels that are new. */
#ifndef ISOSLAB_THICKNESS_BALLS_H
#define ISOSLAB_THICKNESS_BALLS_H

#include "runtime/union_find.h"

/* The two kinds of filling: by all balls, and by those that join the inlet. */
enum { ISOSLAB_ANYWHERE, ISOSLAB_FROM_INLET, ISOSLAB_FILLINGS };
/* A level has counts for each filling, and then for the outlet. Each is spread over several words,
 * so that few work items compete for one. */
enum { ISOSLAB_AT_OUTLET = ISOSLAB_FILLINGS, ISOSLAB_LEVEL_COUNTS, ISOSLAB_COUNT_WORDS = 32 };

typedef struct isoslab_ball_round {
  /* An offset lies within the ball if the weighted sum of its squares is below the limit. */
  int64_t weights[3], limit;
  uint32_t dims[3], row_words;
  uint32_t word_count, level;
  uint32_t reach;         /* of the ball along x, or the length of a row if that is less */
  uint32_t nested_axes;   /* bit a: the next larger ball holds this one from a step away along a */
  uint32_t inlet, outlet; /* bits 2 a and 2 a + 1 are the faces across axis a */
  uint32_t shares;        /* the work items that share the balls of one word */
  uint32_t with_image;
} isoslab_ball_round;

typedef struct isoslab_balls {
  isoslab_ball_round ball;
  /* A byte for each voxel, in rows that are padded like those of the planes. */
  ISOSLAB_GLOBAL const uint64_t *levels;
  ISOSLAB_GLOBAL uint8_t *image;
  /* Each filling has three planes: its centres at even and at odd levels, and the voxels that are
   * filled or no pores. */
  ISOSLAB_GLOBAL uint32_t *planes;
  /* Of the inlet, and then of each voxel. A voxel's is set once it is a centre. */
  ISOSLAB_GLOBAL uint32_t *parents;
  ISOSLAB_GLOBAL uint32_t *counts;
} isoslab_balls;

enum { ISOSLAB_FILLED = 2, ISOSLAB_FILLING_PLANES };

ISOSLAB_INLINE ISOSLAB_GLOBAL uint32_t *isoslab_ball_plane(const isoslab_balls *balls,
                                                           uint32_t filling, uint32_t plane) {
  return balls->planes +
         (uint64_t)(filling * ISOSLAB_FILLING_PLANES + plane) * balls->ball.word_count;
}

/* `larger` is 1 for the centres of the round before. */
ISOSLAB_INLINE ISOSLAB_GLOBAL uint32_t *isoslab_centres(const isoslab_balls *balls,
                                                        uint32_t filling, uint32_t larger) {
  return isoslab_ball_plane(balls, filling, (balls->ball.level + larger) % 2);
}

ISOSLAB_INLINE void isoslab_add_level_count(const isoslab_balls *balls, uint32_t kind,
                                            uint32_t word, uint32_t count) {
  const uint32_t first = (balls->ball.level * ISOSLAB_LEVEL_COUNTS + kind) * ISOSLAB_COUNT_WORDS;
  if (count > 0)
    isoslab_atomic_add(&balls->counts[first + word % ISOSLAB_COUNT_WORDS], count);
}

/* Where a word lies. */
typedef struct isoslab_word_place {
  uint32_t x, y, z; /* of its first voxel */
  uint32_t node;    /* that voxel's index among the parents */
} isoslab_word_place;

ISOSLAB_INLINE isoslab_word_place isoslab_place_of_word(const isoslab_ball_round *ball,
                                                        uint32_t word) {
  const uint32_t row = word / ball->row_words, x = word % ball->row_words * 32;
  isoslab_word_place place = {x, row % ball->dims[1], row / ball->dims[1],
                              row * ball->dims[0] + x + 1};
  return place;
}

/* The voxels of a word that lie on any of these faces. */
ISOSLAB_INLINE uint32_t isoslab_on_faces(const isoslab_ball_round *ball, isoslab_word_place place,
                                         uint32_t faces) {
  const uint32_t across =
      (uint32_t)(place.y == 0) << 2 | (uint32_t)(place.y + 1 == ball->dims[1]) << 3 |
      (uint32_t)(place.z == 0) << 4 | (uint32_t)(place.z + 1 == ball->dims[2]) << 5;
  const uint32_t last = ball->dims[0] - 1 - place.x;
  return (faces & across ? ~0U : 0) | (place.x == 0 ? faces & 1 : 0) |
         (last < 32 ? (faces >> 1 & 1) << last : 0);
}

/* The bits of the neighbours on one side, which is numbered like the faces; 0 beyond the image. */
ISOSLAB_INLINE uint32_t isoslab_beside(const isoslab_ball_round *ball,
                                       ISOSLAB_GLOBAL const uint32_t *plane, uint32_t word,
                                       isoslab_word_place place, uint32_t side) {
  const uint32_t row = ball->row_words, slice = row * ball->dims[1];
  switch (side) {
  case 0: return plane[word] << 1 | (place.x > 0 ? plane[word - 1] >> 31 : 0);
  case 1: return plane[word] >> 1 | (place.x + 32 < ball->dims[0] ? plane[word + 1] << 31 : 0);
  case 2: return place.y > 0 ? plane[word - row] : 0;
  case 3: return place.y + 1 < ball->dims[1] ? plane[word + row] : 0;
  case 4: return place.z > 0 ? plane[word - slice] : 0;
  default: return place.z + 1 < ball->dims[2] ? plane[word + slice] : 0;
  }
}

ISOSLAB_INLINE uint32_t isoslab_lowest_stretch(uint32_t bits) {
  return bits & ~(bits + (bits & (0U - bits)));
}

/* Compares eight bytes at once. The sum tells which have at least the level's low seven bits. */
ISOSLAB_INLINE uint32_t isoslab_levels_from(ISOSLAB_GLOBAL const uint64_t *levels, uint32_t level) {
  const uint64_t ones = 0x0101010101010101UL, tops = ones << 7;
  uint32_t bits = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 4; i++) {
    const uint64_t sum = (levels[i] | tops) - ones * (level & 127);
    const uint64_t passed = (level < 128 ? sum | levels[i] : sum & levels[i]) & tops;
    bits |= (uint32_t)((passed >> 7) * 0x0102040810204080UL >> 56) << 8 * i;
  }
  return bits;
}

/* ---- The steps. The first runs once, and the others in this order for each level. ---- */

ISOSLAB_INLINE void isoslab_clear_balls(const isoslab_balls *balls, uint32_t begin, uint32_t end) {
  for (uint32_t word = begin; word < end; word++) {
    const uint32_t pores = isoslab_levels_from(balls->levels + 4 * (uint64_t)word, 1);
    for (uint32_t filling = 0; filling < ISOSLAB_FILLINGS; filling++) {
      isoslab_centres(balls, filling, 1)[word] = 0;
      isoslab_ball_plane(balls, filling, ISOSLAB_FILLED)[word] = ~pores;
    }
    for (uint32_t i = 0; i < 4 && balls->ball.with_image; i++)
      ((ISOSLAB_GLOBAL uint64_t *)balls->image)[4 * (uint64_t)word + i] = 0;
  }
  if (begin == 0)
    balls->parents[0] = 0;
}

/* Each stretch of new centres starts as a set of its own. */
ISOSLAB_INLINE void isoslab_find_centres(const isoslab_balls *balls, uint32_t begin, uint32_t end) {
  for (uint32_t word = begin; word < end; word++) {
    const uint32_t all = isoslab_levels_from(balls->levels + 4 * (uint64_t)word, balls->ball.level);
    isoslab_centres(balls, ISOSLAB_ANYWHERE, 0)[word] = all;
    uint32_t left = all & ~isoslab_centres(balls, ISOSLAB_ANYWHERE, 1)[word];
    if (!left)
      continue;
    const uint32_t node = isoslab_place_of_word(&balls->ball, word).node;
    for (const uint32_t starts = left & ~(left << 1); left; left &= left - 1)
      balls->parents[node + isoslab_lowest_bit(left)] =
          node + isoslab_highest_bit(starts & (left ^ (left - 1)));
  }
}

ISOSLAB_INLINE void isoslab_join_centres(const isoslab_balls *balls, uint32_t begin, uint32_t end) {
  const isoslab_ball_round *ball = &balls->ball;
  ISOSLAB_GLOBAL const uint32_t *now = isoslab_centres(balls, ISOSLAB_ANYWHERE, 0);
  ISOSLAB_GLOBAL const uint32_t *before = isoslab_centres(balls, ISOSLAB_ANYWHERE, 1);
  for (uint32_t word = begin; word < end; word++) {
    const uint32_t fresh = now[word] & ~before[word];
    if (!fresh)
      continue;
    const isoslab_word_place place = isoslab_place_of_word(ball, word);
    /* Of two new neighbours the later one joins them, and one voxel does so for its stretch. */
    for (uint32_t side = 0; side < 7; side++) {
      uint32_t met = side == 6 ? isoslab_on_faces(ball, place, ball->inlet)
                               : isoslab_beside(ball, side % 2 ? before : now, word, place, side);
      met &= fresh;
      met &= side == 0 ? ~(fresh << 1) : ~(met << 1);
      const uint32_t stride = side < 2 ? 1 : ball->dims[0] * (side < 4 ? 1 : ball->dims[1]);
      for (; met; met &= met - 1) {
        const uint32_t node = place.node + isoslab_lowest_bit(met);
        isoslab_unite(balls->parents, node,
                      side == 6  ? 0
                      : side % 2 ? node + stride
                                 : node - stride);
      }
    }
  }
}

ISOSLAB_INLINE void isoslab_reach_centres(const isoslab_balls *balls, uint32_t begin,
                                          uint32_t end) {
  uint32_t outlet_count = 0;
  for (uint32_t word = begin; word < end; word++) {
    uint32_t reached = isoslab_centres(balls, ISOSLAB_FROM_INLET, 1)[word];
    uint32_t left = isoslab_centres(balls, ISOSLAB_ANYWHERE, 0)[word] & ~reached;
    if (left) {
      const isoslab_word_place place = isoslab_place_of_word(&balls->ball, word);
      for (; left; left ^= isoslab_lowest_stretch(left))
        if (isoslab_find_root(balls->parents, place.node + isoslab_lowest_bit(left)) == 0)
          reached |= isoslab_lowest_stretch(left);
      outlet_count += (reached & isoslab_on_faces(&balls->ball, place, balls->ball.outlet)) != 0;
    }
    isoslab_centres(balls, ISOSLAB_FROM_INLET, 0)[word] = reached;
  }
  isoslab_add_level_count(balls, ISOSLAB_AT_OUTLET, begin, outlet_count);
}

/* Fills the voxels from `low` to `high` of the row that starts at this word, and counts the pores
 * among them that were empty. */
ISOSLAB_INLINE uint32_t isoslab_fill_span(const isoslab_balls *balls, uint32_t filling,
                                          uint32_t row, uint32_t low, uint32_t high) {
  ISOSLAB_GLOBAL uint32_t *filled = isoslab_ball_plane(balls, filling, ISOSLAB_FILLED) + row;
  uint32_t count = 0;
  for (uint32_t w = low / 32, bits = ~0U << low % 32; w <= high / 32; w++, bits = ~0U) {
    bits &= (w == high / 32 ? ~0U >> (31 - high % 32) : ~0U) & ~isoslab_peek(&filled[w]);
    if (!bits)
      continue;
    bits &= ~isoslab_atomic_or(&filled[w], bits);
    count += isoslab_popcount(bits);
    for (; bits && balls->ball.with_image && filling == ISOSLAB_ANYWHERE; bits &= bits - 1)
      balls->image[32 * (uint64_t)(row + w) + isoslab_lowest_bit(bits)] =
          (uint8_t)balls->ball.level;
  }
  return count;
}

/* Fills those rows of the centres' balls whose offsets along y and z have the signs sy and sz. */
ISOSLAB_INLINE uint32_t isoslab_fill_sector(const isoslab_balls *balls, uint32_t filling,
                                            isoslab_word_place place, uint32_t centres, int32_t sy,
                                            int32_t sz, uint32_t share) {
  const isoslab_ball_round *ball = &balls->ball;
  const int32_t y_end = sy < 0 ? (int32_t)place.y : sy * (int32_t)(ball->dims[1] - 1 - place.y);
  const int32_t z_end = sz < 0 ? (int32_t)place.z : sz * (int32_t)(ball->dims[2] - 1 - place.z);
  uint32_t count = 0, widest = ball->reach;
  for (int32_t dz = sz * sz + (int32_t)share; dz <= z_end; dz += (int32_t)ball->shares) {
    const int64_t in_slice = ball->limit - ball->weights[2] * dz * dz;
    if (in_slice <= 0)
      break;
    while (ball->weights[0] * widest * widest >= in_slice)
      widest--;
    uint32_t width = widest;
    for (int32_t dy = sy * sy; dy <= y_end; dy++) {
      const int64_t in_row = in_slice - ball->weights[1] * dy * dy;
      if (in_row <= 0)
        break;
      while (ball->weights[0] * width * width >= in_row)
        width--;
      const uint32_t row =
          (place.z + (uint32_t)(sz * dz)) * ball->dims[1] + place.y + (uint32_t)(sy * dy);
      for (uint32_t left = centres, stretch; left; left ^= stretch) {
        stretch = isoslab_lowest_stretch(left);
        const uint32_t first = place.x + isoslab_lowest_bit(stretch);
        const uint32_t high = place.x + isoslab_highest_bit(stretch) + width;
        count += isoslab_fill_span(balls, filling, row * ball->row_words,
                                   first > width ? first - width : 0,
                                   high < ball->dims[0] ? high : ball->dims[0] - 1);
      }
    }
  }
  return count;
}

/* A voxel is filled if its nearest centre fills it. So a centre leaves a sector to a neighbour on
 * that side, and all of its ball to a neighbour whose larger ball holds it. */
ISOSLAB_INLINE uint32_t isoslab_fill_word(const isoslab_balls *balls, uint32_t filling,
                                          uint32_t word, uint32_t share) {
  const isoslab_ball_round *ball = &balls->ball;
  ISOSLAB_GLOBAL const uint32_t *now = isoslab_centres(balls, filling, 0);
  ISOSLAB_GLOBAL const uint32_t *before = isoslab_centres(balls, filling, 1);
  uint32_t fresh = now[word] & ~before[word], count = 0;
  if (!fresh)
    return 0;
  const isoslab_word_place place = isoslab_place_of_word(ball, word);
  ISOSLAB_UNROLL
  for (uint32_t side = 0; side < 6; side++)
    if (ball->nested_axes >> side / 2 & 1)
      fresh &= ~isoslab_beside(ball, before, word, place, side);
  for (int32_t sz = -1; sz <= 1 && fresh; sz++) {
    const uint32_t open =
        fresh & ~(sz ? isoslab_beside(ball, now, word, place, sz < 0 ? 4 : 5) : 0);
    for (int32_t sy = -1; sy <= 1 && open; sy++) {
      const uint32_t centres =
          open & ~(sy ? isoslab_beside(ball, now, word, place, sy < 0 ? 2 : 3) : 0);
      if (centres)
        count += isoslab_fill_sector(balls, filling, place, centres, sy, sz, share);
    }
  }
  return count;
}

ISOSLAB_INLINE void isoslab_fill_share(const isoslab_balls *balls, uint32_t begin, uint32_t end,
                                       uint32_t share) {
  for (uint32_t filling = 0; filling < ISOSLAB_FILLINGS; filling++) {
    uint32_t count = 0;
    for (uint32_t word = begin; word < end; word++)
      count += isoslab_fill_word(balls, filling, word, share);
    isoslab_add_level_count(balls, filling, begin, count);
  }
}

/* X(name) for each step that gives a word to one work item. Its function is isoslab_<name>, and its
 * kernel <name>. */
#define ISOSLAB_BALL_STEPS(X) X(clear_balls) X(find_centres) X(join_centres) X(reach_centres)

#endif

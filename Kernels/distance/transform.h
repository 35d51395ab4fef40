/* The exact Euclidean distance transform, one axis at a time (Meijster, Roerdink and Hesselink,
 * 2000). Squared distances are integers, also with unequal spacing, so nothing is rounded before
 * the final root.
 *
 * Between passes a node holds a code: its side in the top bit, and its offsets along x and y to
 * the nearest node of the other side so far. That node has offset 0 for this one, so both sides
 * share one field, and each run of one side along a line is a problem of its own.
 *
 * Under a narrow metric, such as that of equal spacings, all squared distances are below 2^30. A
 * code then holds that square instead of the offsets, and the arithmetic has 32 bits. */
#ifndef ISOSLAB_DISTANCE_TRANSFORM_H
#define ISOSLAB_DISTANCE_TRANSFORM_H

#include "runtime/dialect.h"

#define ISOSLAB_NO_OFFSET 0x7fffffffU
#define ISOSLAB_NO_SIDE 2U

typedef struct isoslab_metric {
  int64_t weights[3];     /* the squared spacings, scaled to integers */
  float root_scale, unit; /* the root of a sum, times both, is a length */
  float maximum;
  uint32_t x_bits, is_narrow;
  uint32_t zero_side, negative_side; /* either may be ISOSLAB_NO_SIDE */
} isoslab_metric;

/* A site is a node on the line that is the nearest one for the positions from `start` on. */
typedef struct isoslab_site {
  int32_t position, start;
  uint32_t offsets;
} isoslab_site;
/* Under a narrow metric, a site is stored as one word. */
#define ISOSLAB_SITE_SIZE(metric) ((metric).is_narrow ? sizeof(uint64_t) : sizeof(isoslab_site))

/* The sites of a line so far. Those from `floor` on belong to the present run. */
typedef struct isoslab_envelope {
  ISOSLAB_GLOBAL void *sites;
  uint64_t pitch;
  int64_t weight;
  int32_t count, floor, run_start;
  isoslab_site top;
  int64_t top_height;
} isoslab_envelope;

ISOSLAB_INLINE int64_t isoslab_weighted_square(isoslab_metric metric, int64_t weight,
                                               int32_t offset) {
  return metric.is_narrow ? (int32_t)weight * offset * offset : weight * ((int64_t)offset * offset);
}

ISOSLAB_INLINE int64_t isoslab_height(isoslab_metric metric, uint32_t offsets) {
  if (metric.is_narrow)
    return (int32_t)offsets;
  return isoslab_weighted_square(metric, metric.weights[0],
                                 (int32_t)(offsets & ((1U << metric.x_bits) - 1))) +
         isoslab_weighted_square(metric, metric.weights[1], (int32_t)(offsets >> metric.x_bits));
}

/* Adds an offset along x or y to those of a code. */
ISOSLAB_INLINE uint32_t isoslab_add_offset(isoslab_metric metric, uint32_t axis, uint32_t offsets,
                                           uint32_t offset) {
  if (metric.is_narrow)
    return offsets +
           (uint32_t)(axis == 0 ? metric.weights[0] : metric.weights[1]) * offset * offset;
  return offsets | offset << (axis == 0 ? 0 : metric.x_bits);
}

/* Turns a squared distance into the bits of the resulting float. */
ISOSLAB_INLINE uint32_t isoslab_length(isoslab_metric metric, int64_t square, uint32_t side) {
  float length = isoslab_sqrt_float(metric.is_narrow ? (float)(int32_t)square : (float)square) *
                 metric.root_scale * metric.unit;
  length = length < metric.maximum ? length : metric.maximum;
  return isoslab_bits_of_float(length) | (side == metric.negative_side ? 0x80000000U : 0);
}

/* The first node from `x` on that is not on this side, or the row's length. */
ISOSLAB_INLINE int32_t isoslab_run_end(ISOSLAB_GLOBAL const uint32_t *sides, int32_t length,
                                       int32_t x, uint32_t side) {
  int32_t word = x / 32;
  uint32_t others = (sides[word] ^ (0U - side)) & ~0U << (x % 32);
  while (!others && ++word * 32 < length)
    others = sides[word] ^ (0U - side);
  int32_t end = others ? word * 32 + (int32_t)isoslab_lowest_bit(others) : length;
  return end < length ? end : length;
}

/* The first node of the run that holds `x`. */
ISOSLAB_INLINE int32_t isoslab_run_begin(ISOSLAB_GLOBAL const uint32_t *sides, int32_t x,
                                         uint32_t side) {
  int32_t word = x / 32;
  uint32_t others = (sides[word] ^ (0U - side)) & ~(~0U << (x % 32));
  while (!others && --word >= 0)
    others = sides[word] ^ (0U - side);
  return others ? word * 32 + (int32_t)isoslab_highest_bit(others) + 1 : 0;
}

/* The code of node `x` after the pass along x, within the run [begin, end). */
ISOSLAB_INLINE uint32_t isoslab_row_code(isoslab_metric metric, int32_t length, uint32_t side,
                                         int32_t begin, int32_t end, int32_t x) {
  uint32_t back = begin > 0 ? (uint32_t)(x - begin + 1) : ISOSLAB_NO_OFFSET;
  uint32_t ahead = end < length ? (uint32_t)(end - x) : ISOSLAB_NO_OFFSET;
  return side << 31 | (begin == 0 && end == length
                           ? ISOSLAB_NO_OFFSET
                           : isoslab_add_offset(metric, 0, 0, back < ahead ? back : ahead));
}

/* The pass along x, from a row's bits. */
ISOSLAB_INLINE void isoslab_transform_row(isoslab_metric metric,
                                          ISOSLAB_GLOBAL const uint32_t *sides, int32_t length,
                                          ISOSLAB_GLOBAL uint32_t *codes) {
  for (int32_t begin = 0, end; begin < length; begin = end) {
    uint32_t side = sides[begin / 32] >> (begin % 32) & 1;
    end = isoslab_run_end(sides, length, begin, side);
    for (int32_t x = begin; x < end; x++)
      codes[x] = isoslab_row_code(metric, length, side, begin, end, x);
  }
}

/* Where distances are short, as in a rock, it is quicker for each node to look along its line until
 * nothing can be nearer. These three are the steps of that search, under a narrow metric. `side` is
 * the top bit of the node's code. */
ISOSLAB_INLINE uint32_t isoslab_own_square(isoslab_metric metric, uint32_t code) {
  return code >> 31 == metric.zero_side ? 0 : code & ISOSLAB_NO_OFFSET;
}

/* Takes the codes of the two nodes whose squared distance along the line is `along`. One of the
 * other side comes out negative, and has height 0. */
ISOSLAB_INLINE uint32_t isoslab_lesser_square(uint32_t least, uint32_t side, uint32_t before,
                                              uint32_t after, uint32_t along) {
  const int32_t a = (int32_t)(before ^ side), b = (int32_t)(after ^ side), lower = a < b ? a : b;
  const uint32_t square = (uint32_t)(lower > 0 ? lower : 0) + along;
  return square < least ? square : least;
}

ISOSLAB_INLINE uint32_t isoslab_found_code(isoslab_metric metric, uint32_t axis, uint32_t side,
                                           uint32_t least) {
  return axis == 1 ? side | least : isoslab_length(metric, least, side >> 31);
}

ISOSLAB_INLINE void isoslab_push_top(isoslab_envelope *e, isoslab_metric metric) {
  uint64_t at = (uint64_t)e->count++ * e->pitch;
  if (metric.is_narrow)
    ((ISOSLAB_GLOBAL uint64_t *)e->sites)[at] =
        (uint64_t)e->top.offsets << 32 | (uint32_t)(e->top.start << 16 | e->top.position);
  else
    ((ISOSLAB_GLOBAL isoslab_site *)e->sites)[at] = e->top;
}

ISOSLAB_INLINE void isoslab_pop_site(isoslab_envelope *e, isoslab_metric metric) {
  if (--e->count == 0)
    return;
  uint64_t at = (uint64_t)(e->count - 1) * e->pitch;
  if (metric.is_narrow) {
    uint64_t word = ISOSLAB_AT(uint64_t, e->sites, at);
    e->top.position = (int32_t)(word & 0xffff);
    e->top.start = (int32_t)(word >> 16 & 0xffff);
    e->top.offsets = (uint32_t)(word >> 32);
  } else {
    e->top = ISOSLAB_AT(isoslab_site, e->sites, at);
  }
  e->top_height = isoslab_height(metric, e->top.offsets);
}

/* Keeps the site if it is the nearest anywhere before `end`. */
ISOSLAB_INLINE void isoslab_add_site(isoslab_envelope *e, isoslab_metric metric, int32_t position,
                                     uint32_t offsets, int32_t end) {
  int64_t height = isoslab_height(metric, offsets), start = e->run_start;
  while (e->count > e->floor) {
    /* This is how much farther the new site is than the top one, where that starts. The gap
     * closes at a constant rate. */
    int64_t lag = isoslab_weighted_square(metric, e->weight, e->top.start - position) + height -
                  isoslab_weighted_square(metric, e->weight, e->top.start - e->top.position) -
                  e->top_height;
    if (metric.is_narrow ? (int32_t)lag >= 0 : lag >= 0) {
      uint64_t rate = (uint64_t)(2 * e->weight * (position - e->top.position));
      start = e->top.start + 1 +
              (metric.is_narrow ? (int32_t)((uint32_t)lag / (uint32_t)rate)
                                : (int64_t)((uint64_t)lag / rate));
      break;
    }
    isoslab_pop_site(e, metric);
  }
  if (start < end) {
    e->top.position = position;
    e->top.start = (int32_t)start;
    e->top.offsets = offsets;
    e->top_height = height;
    isoslab_push_top(e, metric);
  }
}

/* The side changes at `position`, so that node and the one before it both become sites. */
ISOSLAB_INLINE void isoslab_change_side(isoslab_envelope *e, isoslab_metric metric,
                                        int32_t position, uint32_t side, int32_t length) {
  while (e->count > e->floor && e->top.start >= position)
    isoslab_pop_site(e, metric);
  if ((side ^ 1) != metric.zero_side)
    isoslab_add_site(e, metric, position, 0, position);
  e->floor = e->count;
  e->run_start = position;
  if (side != metric.zero_side)
    isoslab_add_site(e, metric, position - 1, 0, length);
}

/* The pass along y (axis 1), or the last one, along z. It needs room for `length` sites. */
ISOSLAB_INLINE void isoslab_transform_line(isoslab_metric metric, uint32_t axis,
                                           ISOSLAB_GLOBAL uint32_t *codes, uint64_t stride,
                                           int32_t length, ISOSLAB_GLOBAL void *sites,
                                           uint64_t pitch) {
  isoslab_envelope e = {
      sites, pitch, axis == 1 ? metric.weights[1] : metric.weights[2], 0, 0, 0, {0, 0, 0}, 0};
  /* Each code is loaded a step early, since a GPU has few lines under way to hide the wait. */
  uint32_t next = codes[0], side = next >> 31;
  for (int32_t i = 0; i < length; i++) {
    uint32_t code = next, offsets = code & ISOSLAB_NO_OFFSET;
    if (i + 1 < length)
      next = codes[(uint64_t)(i + 1) * stride];
    if (code >> 31 != side) {
      side ^= 1;
      isoslab_change_side(&e, metric, i, side, length);
    }
    if (side != metric.zero_side && offsets != ISOSLAB_NO_OFFSET)
      isoslab_add_site(&e, metric, i, offsets, length);
  }
  for (int32_t i = length - 1; i >= 0; i--) {
    side = next >> 31;
    if (i > 0)
      next = codes[(uint64_t)(i - 1) * stride];
    if (side == metric.zero_side) {
      if (axis == 2)
        codes[(uint64_t)i * stride] = 0;
    } else if (e.count > 0) { /* always so along z, since the other side has a node somewhere */
      int32_t offset = i > e.top.position ? i - e.top.position : e.top.position - i;
      codes[(uint64_t)i * stride] =
          axis == 1
              ? side << 31 | isoslab_add_offset(metric, 1, e.top.offsets, (uint32_t)offset)
              : isoslab_length(
                    metric, isoslab_weighted_square(metric, e.weight, offset) + e.top_height, side);
      if (i == e.top.start)
        isoslab_pop_site(&e, metric);
    }
  }
}

#endif

/* The exact Euclidean distance transform, one axis at a time (Meijster, Roerdink and Hesselink,
 * 2000). Squared distances are integers, also with unequal spacing, so nothing is rounded before
 * the final root.
 *
 * Between passes a node holds a code: its side in the top bit, and its offsets along x and y to
 * the nearest node of the other side so far. That node has offset 0 for this one, so both sides
 * share one field, and each run of one side along a line is a problem of its own. */
#ifndef ISOSLAB_DISTANCE_TRANSFORM_H
#define ISOSLAB_DISTANCE_TRANSFORM_H

#include "runtime/dialect.h"

#define ISOSLAB_NO_OFFSET 0x7fffffffU
#define ISOSLAB_NO_SIDE 2U

typedef struct isoslab_metric {
  int64_t weights[3];     /* the squared spacings, scaled to integers */
  float root_scale, unit; /* the root of a sum, times both, is a length */
  float maximum;
  uint32_t x_bits;
  uint32_t zero_side, negative_side; /* either may be ISOSLAB_NO_SIDE */
} isoslab_metric;

/* A site is a node on the line that is the nearest one for the positions from `start` on. */
typedef struct isoslab_site {
  int32_t position, start;
  uint32_t offsets;
} isoslab_site;

/* The sites of a line so far. Those from `floor` on belong to the present run. */
typedef struct isoslab_envelope {
  ISOSLAB_GLOBAL isoslab_site *sites;
  uint64_t pitch;
  int64_t weight;
  int32_t count, floor, run_start;
  isoslab_site top;
  int64_t top_height;
} isoslab_envelope;

ISOSLAB_INLINE int64_t isoslab_weighted_square(int64_t weight, int32_t offset) {
  return weight * ((int64_t)offset * offset);
}

ISOSLAB_INLINE int64_t isoslab_height(isoslab_metric metric, uint32_t offsets) {
  return isoslab_weighted_square(metric.weights[0],
                                 (int32_t)(offsets & ((1U << metric.x_bits) - 1))) +
         isoslab_weighted_square(metric.weights[1], (int32_t)(offsets >> metric.x_bits));
}

/* Turns a squared distance into the bits of the resulting float. */
ISOSLAB_INLINE uint32_t isoslab_length(isoslab_metric metric, int64_t square, uint32_t side) {
  float length = isoslab_sqrt_float((float)square) * metric.root_scale * metric.unit;
  length = length < metric.maximum ? length : metric.maximum;
  return isoslab_bits_of_float(length) | (side == metric.negative_side ? 0x80000000U : 0);
}

/* The pass along x, from a row's bits. */
ISOSLAB_INLINE void isoslab_transform_row(ISOSLAB_GLOBAL const uint32_t *sides, int32_t length,
                                          ISOSLAB_GLOBAL uint32_t *codes) {
  for (int32_t begin = 0, end; begin < length; begin = end) {
    uint32_t side = sides[begin / 32] >> (begin % 32) & 1;
    int32_t word = begin / 32;
    uint32_t others = (sides[word] ^ (0U - side)) & ~0U << (begin % 32);
    while (!others && ++word * 32 < length)
      others = sides[word] ^ (0U - side);
    end = others ? word * 32 + (int32_t)isoslab_lowest_bit(others) : length;
    end = end < length ? end : length;
    for (int32_t x = begin; x < end; x++) {
      uint32_t back = begin > 0 ? (uint32_t)(x - begin + 1) : ISOSLAB_NO_OFFSET;
      uint32_t ahead = end < length ? (uint32_t)(end - x) : ISOSLAB_NO_OFFSET;
      codes[x] = side << 31 | (back < ahead ? back : ahead);
    }
  }
}

ISOSLAB_INLINE void isoslab_pop_site(isoslab_envelope *e, isoslab_metric metric) {
  if (--e->count > 0) {
    e->top = e->sites[(uint64_t)(e->count - 1) * e->pitch];
    e->top_height = isoslab_height(metric, e->top.offsets);
  }
}

/* Keeps the site if it is the nearest anywhere before `end`. */
ISOSLAB_INLINE void isoslab_add_site(isoslab_envelope *e, isoslab_metric metric, int32_t position,
                                     uint32_t offsets, int32_t end) {
  int64_t height = isoslab_height(metric, offsets), start = e->run_start;
  while (e->count > e->floor) {
    /* This is how much farther the new site is than the top one, where that starts. The gap
     * closes at a constant rate. */
    int64_t lag = isoslab_weighted_square(e->weight, e->top.start - position) + height -
                  isoslab_weighted_square(e->weight, e->top.start - e->top.position) -
                  e->top_height;
    if (lag >= 0) {
      uint64_t rate = (uint64_t)(2 * e->weight * (position - e->top.position));
      start = e->top.start + 1 + (int64_t)((uint64_t)lag / rate);
      break;
    }
    isoslab_pop_site(e, metric);
  }
  if (start < end) {
    e->top.position = position;
    e->top.start = (int32_t)start;
    e->top.offsets = offsets;
    e->top_height = height;
    e->sites[(uint64_t)e->count++ * e->pitch] = e->top;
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
                                           int32_t length, ISOSLAB_GLOBAL isoslab_site *sites,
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
          axis == 1 ? side << 31 | (uint32_t)offset << metric.x_bits | e.top.offsets
                    : isoslab_length(
                          metric, isoslab_weighted_square(e.weight, offset) + e.top_height, side);
      if (i == e.top.start)
        isoslab_pop_site(&e, metric);
    }
  }
}

#endif

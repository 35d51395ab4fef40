/* Takes a range of points or triangles on the CPU group by group.
 *
 * A span has few elements, and a loop over them would end at random. So the emitters first list a
 * whole group's places, with hardly a branch, and then go through them in one loop. */
#ifndef ISOSLAB_CPU_WALK_H
#define ISOSLAB_CPU_WALK_H

#include "contour/cpu_loops.h"
#include "volume/classify.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the emitters pack small numbers in words");

/* Fetches output memory some time before it is written. It may lie past the array's end. */
ISOSLAB_INLINE void isoslab_prefetch_output(const void *array, size_t offset) {
  __builtin_prefetch((const void *)((uintptr_t)array + offset), 1, 2);
}

typedef struct isoslab_walk {
  uint64_t first, end;
  uint32_t kind, group;
  uint32_t skip;  /* elements of the first span that come before the range */
  uint64_t spans; /* as bits: those of the group that have elements in the range */
} isoslab_walk;

ISOSLAB_INLINE isoslab_walk isoslab_start_walk(const isoslab_grid *grid,
                                               const isoslab_planes *planes, uint32_t kind,
                                               uint64_t first, uint32_t count) {
  isoslab_walk walk = {.first = first, .end = first + count, .kind = kind};
  walk.group = isoslab_find_span(grid, planes, kind, first, &walk.skip) / ISOSLAB_GROUP_SPANS - 1;
  return walk;
}

/* Moves on to the next group that has elements in the range. False if there is none. */
ISOSLAB_INLINE bool isoslab_next_group(const isoslab_grid *grid, const isoslab_planes *planes,
                                       isoslab_walk *walk) {
  uint64_t from, to = isoslab_group_offset(grid, planes, walk->kind, walk->group + 1);
  if (to >= walk->end)
    return false;
  for (from = to; to == from;)
    to = isoslab_group_offset(grid, planes, walk->kind, ++walk->group + 1);
  const uint32_t index = walk->group * ISOSLAB_GROUP_SPANS;
  const int32_t low = (int32_t)(isoslab_max(walk->first, from) - from),
                high = (int32_t)(isoslab_min(walk->end, to) - from);
  uint8_t is_busy[ISOSLAB_GROUP_SPANS];
  const isoslab_planes group = {.prefixes = planes->prefixes + index};
  for (uint32_t i = 0; i < ISOSLAB_GROUP_SPANS; i++) {
    int32_t own = (int32_t)isoslab_span_prefix(&group, walk->kind, i),
            next = (int32_t)isoslab_span_prefix(&group, walk->kind, i + 1);
    is_busy[i] = (own > low ? own : low) < (next < high ? next : high);
  }
  /* For the last span `next` was the next group's first prefix, which is 0. */
  walk->spans = (uint64_t)((int32_t)isoslab_span_prefix(&group, walk->kind, 63) < high) << 63;
  for (size_t i = 0; i < ISOSLAB_GROUP_SPANS; i += 8) {
    uint64_t bytes;
    memcpy(&bytes, is_busy + i, sizeof bytes);
    walk->spans |= isoslab_bytes_to_bits(bytes) << i;
  }
  return true;
}

/* Takes the next of the group's spans. */
ISOSLAB_INLINE void isoslab_next_span(const isoslab_grid *grid, isoslab_walk *walk,
                                      isoslab_span *span) {
  span->index = walk->group * ISOSLAB_GROUP_SPANS + isoslab_lowest_bit(walk->spans);
  walk->spans &= walk->spans - 1;
  isoslab_locate_span(grid, span->index, span);
}

/* A place names a sample or a cell of a group, as 64 * slot + bit. The slot is where the loop
 * keeps that span. */
#define ISOSLAB_PLACE_ROOM (64 * ISOSLAB_GROUP_SPANS)

/* Appends a place for each set bit, and returns the new count. It may overwrite up to 64 places. */
typedef uint32_t (*isoslab_place_fn)(uint16_t *places, uint32_t count, uint32_t slot,
                                     isoslab_word bits);

static inline uint32_t isoslab_list_places(uint16_t *places, uint32_t count, uint32_t slot,
                                           isoslab_word bits) {
  const uint32_t end = count + isoslab_popcount(bits);
  for (; count < end; count += 4) {
    uint64_t four = 64 * slot * UINT64_C(0x0001000100010001);
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < 4; i++, bits &= bits - 1)
      four += (uint64_t)isoslab_lowest_bit(bits | UINT64_C(1) << 63) << 16 * i;
    memcpy(places + count, &four, sizeof four);
  }
  return end;
}

#if defined(__x86_64__)
ISOSLAB_TARGET_LATE_AVX512 static inline uint32_t
isoslab_compress_places(uint16_t *places, uint32_t count, uint32_t slot, isoslab_word bits) {
  const __m512i numbers =
      _mm512_add_epi8(_mm512_set1_epi64(0x0706050403020100),
                      _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0) * 0x0808080808080808);
  const __m512i packed = _mm512_maskz_compress_epi8(bits, numbers),
                base = _mm512_set1_epi16((int16_t)(64 * slot));
  _mm512_storeu_si512(places + count, base | _mm512_cvtepu8_epi16(_mm512_castsi512_si256(packed)));
  if (isoslab_popcount(bits) > 32)
    _mm512_storeu_si512(places + count + 32,
                        base | _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(packed, 1)));
  return count + isoslab_popcount(bits);
}
#endif

#endif

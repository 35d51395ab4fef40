/* The low-pass filter that smooths a mesh, for all back ends: Taubin, SIGGRAPH 1995.
 *
 * Each pass takes every point a share of the way to the mean of its neighbours, or away from it.
 * What is left of its shrinking is then given back: the volume that the surface has swept is spread
 * over the points nearby, and they move against it along their normals.
 *
 * The passes work on moves instead of positions, so a cap along the axes stays exactly flat. */
#ifndef ISOSLAB_FINISH_FILTER_H
#define ISOSLAB_FINISH_FILTER_H

#include "finish/smoother.h"

/* A point with more neighbours stays. */
#define ISOSLAB_LONGEST_RING 24

/* A point's word in `fans` is first its number of triangles, and then this. The ring lists its
 * neighbours in order, and is empty unless they close around it once. */
typedef struct isoslab_fan {
  ISOSLAB_GLOBAL const uint32_t *ring;
  uint32_t length;
  uint32_t pull_count, stride; /* the neighbours 0, stride, 2 stride and so on pull the point */
} isoslab_fan;

ISOSLAB_INLINE isoslab_fan isoslab_fan_of(const isoslab_smoother *own, uint32_t point) {
  const uint32_t word = own->fans[point];
  isoslab_fan fan = {own->rings + (own->ring_ends[point] - (word & 255)), word & 255,
                     word >> 8 & 255, word >> 16};
  return fan;
}

/* The word of a point that all its neighbours pull. */
ISOSLAB_INLINE uint32_t isoslab_whole_fan(uint32_t length) {
  return length | length << 8 | 1u << 16;
}

ISOSLAB_INLINE void isoslab_smoother_count_corners(const isoslab_smoother *own, uint32_t triangle) {
  ISOSLAB_GLOBAL const uint32_t *ids = isoslab_corners_of(own, triangle);
  for (uint32_t corner = 0; ids && corner < 3; corner++)
    isoslab_atomic_increment(own->fans + ids[corner]);
}

ISOSLAB_INLINE void isoslab_smoother_place_rings(const isoslab_smoother *own, uint32_t batch) {
  isoslab_place_lists(own, batch, own->set.point_count, own->fans, own->ring_ends);
}

ISOSLAB_INLINE void isoslab_smoother_list_corners(const isoslab_smoother *own, uint32_t triangle) {
  ISOSLAB_GLOBAL const uint32_t *ids = isoslab_corners_of(own, triangle);
  for (uint32_t corner = 0; ids && corner < 3; corner++)
    own->rings[isoslab_atomic_increment(own->ring_ends + ids[corner])] = 4 * triangle + corner;
}

/* Replaces a list of corners by the neighbours in order, from the lowest id on. patches[i] is that
 * of the triangle after neighbour i. False if the surface is open or branches here. */
ISOSLAB_INLINE bool isoslab_walk_ring(const isoslab_smoother *own, uint32_t point,
                                      ISOSLAB_GLOBAL uint32_t *ring, uint32_t length,
                                      uint8_t *patches) {
  uint32_t from[ISOSLAB_LONGEST_RING], to[ISOSLAB_LONGEST_RING], first = ~0u;
  uint8_t listed_patches[ISOSLAB_LONGEST_RING];
  for (uint32_t i = 0; i < length; i++) {
    const uint32_t triangle = ring[i] >> 2, corner = ring[i] & 3;
    from[i] = own->triangles[3 * (uint64_t)triangle + (corner == 2 ? 0 : corner + 1)];
    to[i] = own->triangles[3 * (uint64_t)triangle + (corner == 0 ? 2 : corner - 1)];
    listed_patches[i] = (uint8_t)isoslab_patch_at(own, triangle);
    first = from[i] < first ? from[i] : first;
  }
  for (uint32_t step = 0, at = first; step < length; step++) {
    uint32_t found = length;
    for (uint32_t i = 0; i < length; i++)
      found = from[i] == at ? i : found;
    if (found == length || at == point || (to[found] == first) != (step + 1 == length))
      return false;
    ring[step] = at;
    patches[step] = listed_patches[found];
    at = to[found];
  }
  return true;
}

/* A point where two patches meet is pulled only by its two neighbours on that line. This turns its
 * ring so that one of them comes first. Gives the point's word in `fans`. */
ISOSLAB_INLINE uint32_t isoslab_choose_pulls(const isoslab_smoother *own,
                                             ISOSLAB_GLOBAL uint32_t *ring, uint32_t length,
                                             const uint8_t *patches) {
  uint32_t creases = 0;
  for (uint32_t i = 0, before = length - 1; i < length; before = i++) {
    if (patches[i] > own->set.last_flat_patch)
      return length;
    creases |= (uint32_t)(patches[i] != patches[before]) << i;
  }
  if (creases == 0)
    return isoslab_whole_fan(length);
  if (isoslab_popcount(creases) != 2)
    return length;
  const uint32_t first = isoslab_lowest_bit(creases);
  uint32_t turned[ISOSLAB_LONGEST_RING];
  for (uint32_t i = 0; i < length; i++)
    turned[i] = ring[(first + i) % length];
  for (uint32_t i = 0; i < length; i++)
    ring[i] = turned[i];
  return length | 2u << 8 | (isoslab_highest_bit(creases) - first) << 16;
}

/* Also finds the way from the point to the mean of those that pull it, which is its drift. */
ISOSLAB_INLINE void isoslab_smoother_order_ring(const isoslab_smoother *own, uint32_t point) {
  const uint32_t length = own->fans[point];
  ISOSLAB_GLOBAL uint32_t *ring = own->rings + (own->ring_ends[point] - length);
  uint8_t patches[ISOSLAB_LONGEST_RING];
  const bool is_closed = length >= 3 && length <= ISOSLAB_LONGEST_RING &&
                         isoslab_walk_ring(own, point, ring, length, patches);
  own->fans[point] = is_closed ? isoslab_choose_pulls(own, ring, length, patches) : 0;
  const isoslab_fan fan = isoslab_fan_of(own, point);
  isoslab_vector sum = {0, 0, 0};
  own->moves[point] = sum;
  for (uint32_t i = 0; i < fan.pull_count; i++)
    sum = PLUS(sum, isoslab_way(own->set.places, own->points, point, own->points,
                                fan.ring[i * fan.stride]));
  own->drifts[point] = fan.pull_count ? TIMES(sum, 1 / (float)fan.pull_count) : sum;
}

ISOSLAB_INLINE void isoslab_smoother_relax(const isoslab_smoother *own, uint32_t point) {
  const isoslab_fan fan = isoslab_fan_of(own, point);
  isoslab_vector sum = {0, 0, 0};
  for (uint32_t i = 0, at = 0; i < fan.pull_count; i++, at += fan.stride)
    sum = PLUS(sum, own->moves[fan.ring[at]]);
  if (fan.pull_count > 0) {
    sum = TIMES(sum, 1 / (float)fan.pull_count);
    sum = isoslab_blend_float(own->moves[point],
                              own->set.is_spreading ? sum : PLUS(own->drifts[point], sum),
                              own->set.weight);
  }
  own->next_moves[point] = sum;
}

ISOSLAB_INLINE void isoslab_store_sweep(const isoslab_smoother *own, uint32_t point,
                                        isoslab_vector area) {
  own->sweeps[point] =
      ISOSLAB_VECTOR(DOT(own->moves[point], area), isoslab_sqrt_float(isoslab_square(area)), 0);
  own->drifts[point] = isoslab_direction(area);
}

/* Gives a point within a patch the volume and the area that its triangles have swept, in the same
 * units. Its drift becomes their mean normal. */
ISOSLAB_INLINE void isoslab_smoother_sweep(const isoslab_smoother *own, uint32_t point) {
  const isoslab_fan fan = isoslab_fan_of(own, point);
  const uint32_t length = fan.pull_count == fan.length ? fan.length : 0;
  const isoslab_vector move = own->moves[point];
  isoslab_vector area = {0, 0, 0}, old_before = area, new_before = area;
  for (uint32_t i = 0; length > 0 && i <= length; i++) {
    const uint32_t other = fan.ring[i < length ? i : 0];
    const isoslab_vector old_spoke =
        isoslab_way(own->set.places, own->points, point, own->points, other);
    const isoslab_vector new_spoke = PLUS(old_spoke, MINUS(own->moves[other], move));
    area = PLUS(area, PLUS(CROSS(old_before, old_spoke), CROSS(new_before, new_spoke)));
    old_before = old_spoke;
    new_before = new_spoke;
  }
  isoslab_store_sweep(own, point, area);
}

/* Moves the point as the filter says, within the limit. Rounding may still take it beyond. */
ISOSLAB_INLINE void isoslab_smoother_aim(const isoslab_smoother *own, uint32_t point) {
  const isoslab_places places = own->set.places;
  const float limit = own->set.limit, reach = 0.98f * limit;
  const isoslab_vector swept = own->sweeps[point];
  isoslab_vector move =
      MINUS(own->moves[point], TIMES(own->drifts[point], swept.y > 0 ? swept.x / swept.y : 0));
  move = isoslab_confine(&own->set.confines,
                         isoslab_way(places, own->points, 0, own->points, point), move);
  if (isoslab_square(move) > reach * reach)
    move = TIMES(move, reach / isoslab_sqrt_float(isoslab_square(move)));
  isoslab_shift(places, own->points, point, move, own->result);
  const bool moves = isoslab_fan_of(own, point).pull_count > 0 &&
                     !(own->set.has_locks && own->locks[point]) &&
                     isoslab_square(isoslab_way(places, own->points, point, own->result, point)) <
                         0.999f * limit * limit;
  if (!moves)
    isoslab_shift(places, own->start, point, ISOSLAB_VECTOR(0, 0, 0), own->result);
  own->states[point] = moves ? ISOSLAB_MOVES_FULLY | ISOSLAB_HAS_CHANGED : ISOSLAB_STAYS;
  own->is_plain[point] = 0;
}

#endif

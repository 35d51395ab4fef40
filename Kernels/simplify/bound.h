/* Bounds the distance between new triangles and the input, both ways and at every point.
 *
 * Each edge has a path on the input between its two ends: where a plane through the edge cuts the
 * input, or else the border between them. The path depends on the edge alone. So the paths of a
 * triangle enclose a region of the input, and the regions of all triangles cover it.
 *
 * The distance to a triangle is convex. So the whole region is within d of its triangle if the
 * region's points are, and the places where the paths cross the input's edges. If each path is also
 * within d of its own edge, then the region, seen along the triangle's normal, covers all of the
 * triangle but a rim that the paths are near. So the triangle is within d of the region too.
 *
 * The points of a region are found by a flood between the three planes. They are the right ones if
 * the edges that lead out of them are exactly those that the paths cross, which a sum of 64-bit
 * hashes tells. If they are not, the triangle is refused. Edges at its own corners do not count. */
#ifndef ISOSLAB_SIMPLIFY_BOUND_H
#define ISOSLAB_SIMPLIFY_BOUND_H

#include "simplify/tile.h"

/* These keep the time of a collapse bounded, and so that of a pass linear. */
#define ISOSLAB_REGION_LIMIT 48
#define ISOSLAB_PATH_LIMIT 40
#define ISOSLAB_REGION_SLOTS 64

#if ISOSLAB_ON_GPU
#define ISOSLAB_LIST_COUNT 1 /* A work item measures one triangle. */
#define ISOSLAB_KEEP_LOOP _Pragma("unroll 1")
#else
#define ISOSLAB_LIST_COUNT 2
#define ISOSLAB_KEEP_LOOP
#endif

/* A point is on the left if its height over the plane is positive, unless the plane is reversed. */
typedef struct isoslab_cutting_plane {
  isoslab_vector normal, origin;
  bool is_reversed;
  float square; /* of how far the path is from its edge */
} isoslab_cutting_plane;

/* Its points are in a hash table, with a bit for each slot that is used or is yet to be flooded. */
typedef struct isoslab_region {
  uint32_t apex; /* the corner across from the edge that is being followed, or ISOSLAB_NO_POINT */
  uint32_t count, crossing_count;
  uint64_t balance; /* the hashes of the crossed edges, less those of the edges that lead out */
  uint64_t used, pending;
  uint32_t *points;
} isoslab_region;

/* The distance so far is the root of `square`, plus the input's own error. */
typedef struct isoslab_deviation {
  float square, input_error, largest_square;
  /* The point that goes must lie in a region, or they could be on the wrong side of their paths. */
  bool has_centre;
} isoslab_deviation;

ISOSLAB_INLINE bool isoslab_deviate(isoslab_deviation *deviation, float square, float input_error) {
  deviation->square = LARGER(deviation->square, square);
  deviation->input_error = LARGER(deviation->input_error, input_error);
  return square <= deviation->largest_square;
}

/* The reversed edge has the negative hash. */
ISOSLAB_INLINE uint64_t isoslab_hash_edge(uint32_t from, uint32_t to) {
  uint64_t hash = from < to ? (uint64_t)from << 32 | to : (uint64_t)to << 32 | from;
  hash *= 0x9e3779b97f4a7c15ul;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ul;
  hash ^= hash >> 32;
  return from < to ? hash : 0 - hash;
}

ISOSLAB_INLINE float isoslab_height(isoslab_cutting_plane plane, isoslab_vector position) {
  return DOT(plane.normal, MINUS(position, plane.origin));
}

ISOSLAB_INLINE bool isoslab_is_left(isoslab_cutting_plane plane, isoslab_vector position) {
  return (isoslab_height(plane, position) > 0) != plane.is_reversed;
}

/* The squared distance to some point of a segment, which is the nearest but for rounding. */
ISOSLAB_INLINE float isoslab_square_to_segment(isoslab_vector offset, isoslab_vector segment,
                                               float inverse_square) {
  float share = SMALLER(LARGER(DOT(offset, segment) * inverse_square, 0), 1);
  return isoslab_square(MINUS(offset, TIMES(segment, share)));
}

/* The same for the triangle of the origin, b and c. */
ISOSLAB_INLINE float isoslab_square_to_triangle(isoslab_vector offset, isoslab_vector b,
                                                isoslab_vector c, isoslab_vector b_dual,
                                                isoslab_vector c_dual) {
  float b_share = DOT(offset, b_dual), c_share = DOT(offset, c_dual);
  if (b_share >= 0 && c_share >= 0 && b_share + c_share <= 1)
    return isoslab_square(MINUS(offset, PLUS(TIMES(b, b_share), TIMES(c, c_share))));
  isoslab_vector segment = b_share < 0 ? c : c_share < 0 ? b : MINUS(c, b);
  return isoslab_square_to_segment(b_share < 0 || c_share < 0 ? offset : MINUS(offset, b), segment,
                                   1 / isoslab_square(segment));
}

ISOSLAB_INLINE bool isoslab_add_to_region(isoslab_region *region, uint32_t point) {
  uint32_t slot = point * 0x9e3779b1u >> 26;
  for (; region->used >> slot & 1; slot = (slot + 1) % ISOSLAB_REGION_SLOTS)
    if (region->points[slot] == point)
      return true;
  region->points[slot] = point;
  region->used |= (uint64_t)1 << slot;
  region->pending |= (uint64_t)1 << slot;
  return ++region->count <= ISOSLAB_REGION_LIMIT;
}

ISOSLAB_INLINE uint32_t isoslab_next_pending(isoslab_region *region) {
  uint32_t low = (uint32_t)region->pending, high = (uint32_t)(region->pending >> 32);
  region->pending &= region->pending - 1;
  return region->points[low ? isoslab_lowest_bit(low) : 32 + isoslab_lowest_bit(high)];
}

/* Notes that a path crosses the edge from `inner`, on the region's side, to `outer`. */
ISOSLAB_INLINE bool isoslab_note_crossing(isoslab_region *region, uint32_t inner, uint32_t outer,
                                          uint64_t hash) {
  if (region->apex == ISOSLAB_NO_POINT)
    return true;
  region->crossing_count++;
  if (inner == region->apex)
    return true;
  region->balance += outer == region->apex ? 0 : hash;
  return isoslab_add_to_region(region, inner);
}

/* The path of a border edge runs just outside the border's points. */
ISOSLAB_INLINE bool isoslab_follow_border(ISOSLAB_TILE_PARAMETERS, uint32_t from, uint32_t to,
                                          isoslab_region *region, isoslab_deviation *deviation) {
  isoslab_ring_view rings = ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS);
  isoslab_vector origin = ISOSLAB_POSITION(from), edge = MINUS(ISOSLAB_POSITION(to), origin);
  float inverse_square = 1 / isoslab_square(edge);
  for (uint32_t step = 0, at = from; step < ISOSLAB_PATH_LIMIT; step++) {
    if (!(rings[at].head & ISOSLAB_RING_IS_OPEN) || (at = rings[at].ids[0]) == region->apex)
      return false;
    if (at == to)
      return true;
    float square =
        isoslab_square_to_segment(MINUS(ISOSLAB_POSITION(at), origin), edge, inverse_square);
    if (!isoslab_deviate(deviation, square, 0) ||
        !isoslab_note_crossing(region, at, ISOSLAB_NO_POINT,
                               isoslab_hash_edge(at, ISOSLAB_NO_POINT)))
      return false;
  }
  return false;
}

/* The third corner of the input's triangle that has the edge from `left` to `right`. */
ISOSLAB_INLINE uint32_t isoslab_point_across(isoslab_ring_view rings, uint32_t left,
                                             uint32_t right) {
  bool asks_left = rings[left].head != 0;
  isoslab_ring_view ring = rings + (asks_left ? left : right);
  uint32_t count = ISOSLAB_RING_COUNT(ring);
  uint32_t at = isoslab_find_in_ring(ring, asks_left ? right : left);
  if (at == ISOSLAB_NO_POINT ||
      ((ring->head & ISOSLAB_RING_IS_OPEN) && at == (asks_left ? count - 1 : 0)))
    return ISOSLAB_NO_POINT;
  return ring->ids[isoslab_wrap(at + (asks_left ? 1 : count - 1), count)];
}

/* Follows a plane over the input from `start` to `end`, and tells the regions on both its sides. */
ISOSLAB_INLINE bool isoslab_follow_plane(ISOSLAB_TILE_PARAMETERS, isoslab_cutting_plane plane,
                                         uint32_t start, uint32_t end, isoslab_region *own,
                                         isoslab_region *other, isoslab_deviation *deviation) {
  ISOSLAB_GLOBAL const isoslab_place *places = ISOSLAB_IN_TILE(isoslab_place, PLACES);
  isoslab_ring_view rings = ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS), ring = rings + start;
  isoslab_vector edge = MINUS(ISOSLAB_POSITION(end), plane.origin);
  uint32_t count = ISOSLAB_RING_COUNT(ring), lefts = 0;
  ISOSLAB_FOR_RING(i, count)
  lefts |= (uint32_t)(isoslab_height(plane, ISOSLAB_POSITION(ring->ids[i])) > 0) << i;
  uint32_t before = ring->head & ISOSLAB_RING_IS_OPEN ? 1 : lefts << 1 >> count;
  uint32_t exits = lefts & ~(lefts << 1 | before), left = 0, right = 0;
  if (exits == 0)
    return false;
  float best_reach = -3e38f;
  for (; exits; exits &= exits - 1) { /* A saddle may have several. */
    uint32_t i = isoslab_lowest_bit(exits), id = ring->ids[i];
    uint32_t id_before = ring->ids[i > 0 ? i - 1 : count - 1];
    float reach = DOT(edge, PLUS(MINUS(ISOSLAB_POSITION(id), plane.origin),
                                 MINUS(ISOSLAB_POSITION(id_before), plane.origin)));
    if (!(reach <= best_reach)) {
      best_reach = reach;
      left = id;
      right = id_before;
    }
  }

  float inverse_square = 1 / isoslab_square(edge);
  for (uint32_t step = 0; step < ISOSLAB_PATH_LIMIT; step++) {
    uint32_t next = isoslab_point_across(rings, left, right);
    isoslab_vector ahead = ISOSLAB_POSITION(next == ISOSLAB_NO_POINT ? left : next);
    isoslab_place left_place = places[left], right_place = places[right];
    isoslab_vector to_left = MINUS(isoslab_vector_of(left_place), plane.origin);
    isoslab_vector to_right = MINUS(isoslab_vector_of(right_place), plane.origin);
    float height = DOT(plane.normal, to_left);
    isoslab_vector crossing =
        isoslab_blend_float(to_left, to_right, height / (height - DOT(plane.normal, to_right)));
    uint32_t inner = plane.is_reversed ? right : left, outer = plane.is_reversed ? left : right;
    uint64_t hash = isoslab_hash_edge(inner, outer);
    if (!isoslab_deviate(deviation, isoslab_square_to_segment(crossing, edge, inverse_square),
                         SMALLER(left_place.extra, right_place.extra)) ||
        next == ISOSLAB_NO_POINT || next == start ||
        !isoslab_note_crossing(own, inner, outer, hash) ||
        !isoslab_note_crossing(other, outer, inner, 0 - hash))
      return false;
    if (next == end)
      return true;
    bool is_left = isoslab_height(plane, ahead) > 0;
    left = is_left ? next : left;
    right = is_left ? right : next;
  }
  return false;
}

/* Finds an edge's plane and follows its path. `own` is on the left. Nothing here may depend on the
 * edge's direction or on the tile. */
ISOSLAB_INLINE bool isoslab_follow_edge(ISOSLAB_TILE_PARAMETERS, uint32_t from, uint32_t to,
                                        bool is_border, isoslab_cutting_plane *plane,
                                        isoslab_region *own, isoslab_region *other,
                                        isoslab_deviation *deviation) {
  isoslab_ring_view rings = ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS);
  plane->is_reversed = rings[from].head == 0 || (to < from && rings[to].head != 0);
  uint32_t start = plane->is_reversed ? to : from, end = plane->is_reversed ? from : to;
  plane->origin = ISOSLAB_POSITION(start);
  plane->normal = CROSS(PLUS(ISOSLAB_NORMAL(start), ISOSLAB_NORMAL(end)),
                        MINUS(ISOSLAB_POSITION(end), plane->origin));
  /* No edge is ever made between two points without rings, so such a one is the input's own. */
  bool is_old = rings[start].head == 0 || isoslab_ring_has(rings + start, end);
  if (is_border || rings[start].head == 0) {
    plane->normal = ISOSLAB_VECTOR(0, 0, 0); /* Everything is on its left. */
    plane->is_reversed = true;
  }
  plane->square = 0;
  if (is_old)
    return true;
  float square_before = deviation->square;
  deviation->square = 0;
  bool has_passed =
      is_border ? isoslab_follow_border(tile, memory, from, to, own, deviation)
                : isoslab_follow_plane(tile, memory, *plane, start, end, own, other, deviation);
  plane->square = deviation->square;
  deviation->square = LARGER(square_before, plane->square);
  return has_passed;
}

/* Whether the line through a triangle's centre, along its normal, misses the strip between an edge
 * and its path. If it misses all three, it meets the region where that faces as the triangle does.
 */
ISOSLAB_INLINE bool isoslab_spares_centre(isoslab_cutting_plane plane, isoslab_vector edge,
                                          isoslab_vector centre, isoslab_vector normal) {
  float height = isoslab_height(plane, centre), tilt = DOT(plane.normal, normal),
        square = isoslab_square(normal);
  return (9 * plane.square * isoslab_square(edge) < square) |
         (tilt * tilt / square * plane.square < height * height);
}

/* Whether a triangle faces as the input does at a point. A crease has no one direction. */
ISOSLAB_INLINE bool isoslab_faces_as(isoslab_facing facing, isoslab_vector normal) {
  return (DOT(facing.normal, normal) >= 0) | (facing.marks & ISOSLAB_ON_CREASE);
}

ISOSLAB_INLINE bool isoslab_is_between(const isoslab_cutting_plane *planes, isoslab_vector at) {
  return (int)isoslab_is_left(planes[0], at) & (int)isoslab_is_left(planes[1], at) &
         (int)isoslab_is_left(planes[2], at);
}

/* How many of a triangle's edges a ring runs along, less those that it runs against. */
ISOSLAB_INLINE int isoslab_count_touches(isoslab_ring_view ring, uint32_t a, uint32_t b,
                                         uint32_t c) {
  uint32_t count = ISOSLAB_RING_COUNT(ring);
  uint32_t before = ring->head & ISOSLAB_RING_IS_OPEN ? ISOSLAB_NO_POINT : ring->ids[count - 1];
  int touch_count = 0;
  for (uint32_t i = 0; i < count; before = ring->ids[i++]) {
    uint32_t id = ring->ids[i];
    if ((id == a || id == b || id == c) && (before == a || before == b || before == c))
      touch_count += id == (before == a ? b : before == b ? c : a) ? 1 : -1;
  }
  return touch_count;
}

/* Floods a triangle's region from the points beside its paths. The planes are those of ca, bc and
 * ab. */
ISOSLAB_INLINE bool isoslab_flood_region(ISOSLAB_TILE_PARAMETERS, uint32_t a, uint32_t b,
                                         uint32_t c, const isoslab_cutting_plane *planes,
                                         uint32_t centre, isoslab_region *region,
                                         isoslab_deviation *deviation) {
  /* If all three edges are the input's, the region must be seen to end at each of them. */
  bool is_enclosed = region->crossing_count == 0;
  int touch_count = 0;
  if (is_enclosed)
    isoslab_add_to_region(region, centre);
  isoslab_vector origin = ISOSLAB_POSITION(a);
  isoslab_vector to_b = MINUS(ISOSLAB_POSITION(b), origin),
                 to_c = MINUS(ISOSLAB_POSITION(c), origin);
  isoslab_vector normal = CROSS(to_b, to_c), scaled = TIMES(normal, 1 / isoslab_square(normal));
  isoslab_vector b_dual = CROSS(to_c, scaled), c_dual = CROSS(scaled, to_b);
  isoslab_vector middle = PLUS(origin, TIMES(PLUS(to_b, to_c), 1.0f / 3));
  if (!((int)isoslab_spares_centre(planes[0], to_c, middle, normal) &
        (int)isoslab_spares_centre(planes[1], MINUS(to_c, to_b), middle, normal) &
        (int)isoslab_spares_centre(planes[2], to_b, middle, normal)))
    return false;
  while (region->pending) {
    uint32_t point = isoslab_next_pending(region);
    isoslab_place place = ISOSLAB_IN_TILE(isoslab_place, PLACES)[point];
    if (!isoslab_is_between(planes, isoslab_vector_of(place)))
      continue;
    isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS) + point;
    isoslab_facing facing = ISOSLAB_IN_TILE(isoslab_facing, NORMALS)[point];
    float square = isoslab_square_to_triangle(MINUS(isoslab_vector_of(place), origin), to_b, to_c,
                                              b_dual, c_dual);
    if (ring->head == 0 || !isoslab_deviate(deviation, square, place.extra) ||
        !isoslab_faces_as(facing, normal))
      return false;
    deviation->has_centre |= point == centre;
    if (ring->head & ISOSLAB_RING_IS_OPEN)
      region->balance -= isoslab_hash_edge(point, ISOSLAB_NO_POINT);
    touch_count += is_enclosed ? isoslab_count_touches(ring, a, b, c) : 0;
    /* The loads come first, so that they overlap. */
    uint32_t count = ISOSLAB_RING_COUNT(ring), inner = 0;
    ISOSLAB_FOR_RING(i, count) {
      uint32_t id = ring->ids[i];
      bool is_corner = (id == a) | (id == b) | (id == c);
      bool is_inner = isoslab_is_between(planes, ISOSLAB_POSITION(id));
      inner |= (uint32_t)(is_inner & !is_corner) << i;
      region->balance -= isoslab_hash_edge(point, id) & ((uint64_t)(is_inner | is_corner) - 1);
    }
    for (; inner; inner &= inner - 1)
      if (!isoslab_add_to_region(region, ring->ids[isoslab_lowest_bit(inner)]))
        return false;
  }
  return region->balance == 0 && (!is_enclosed || touch_count == 3);
}

/* Measures the input's crease through a point, up to the two neighbours that are left on it,
 * against the edge between those. The line is then as near to the edge as the edge is to the line.
 */
ISOSLAB_INLINE bool isoslab_measure_crease(ISOSLAB_TILE_PARAMETERS, uint32_t centre,
                                           isoslab_deviation *deviation) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + centre;
  isoslab_ring_view inputs = ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS);
  uint32_t start = 0, end = 0;
  for (uint32_t i = 0; i < ISOSLAB_RING_COUNT(ring); i++) {
    start = ring->ids[i] & ISOSLAB_CREASE ? end : start;
    end = ring->ids[i] & ISOSLAB_CREASE ? ISOSLAB_ID(ring->ids[i]) : end;
  }
  isoslab_vector origin = ISOSLAB_POSITION(start), edge = MINUS(ISOSLAB_POSITION(end), origin);
  float inverse_square = 1 / isoslab_square(edge);
  /* The walk goes out to one end, and then from the centre again to the other. */
  uint32_t at = centre, before = ISOSLAB_NO_POINT, first_step = 0, reached = ISOSLAB_NO_POINT;
  for (uint32_t step = 0; step < ISOSLAB_PATH_LIMIT; step++) {
    uint32_t creases = ISOSLAB_INPUT_CREASES(inputs + at);
    isoslab_place place = ISOSLAB_IN_TILE(isoslab_place, PLACES)[at];
    float square =
        isoslab_square_to_segment(MINUS(isoslab_vector_of(place), origin), edge, inverse_square);
    if (isoslab_popcount(creases) != 2 || !isoslab_deviate(deviation, square, place.extra))
      return false;
    uint32_t next = inputs[at].ids[isoslab_lowest_bit(creases)];
    next = next == before ? inputs[at].ids[isoslab_highest_bit(creases)] : next;
    first_step = step == 0 ? next : first_step;
    bool has_ended = next == start || next == end;
    if (has_ended && reached != ISOSLAB_NO_POINT)
      return next != reached;
    reached = has_ended ? next : reached;
    before = has_ended ? first_step : at;
    at = has_ended ? centre : next;
  }
  return false;
}

/* Whether the edge from one point to the next has no triangle on its right. */
ISOSLAB_INLINE bool isoslab_is_border(ISOSLAB_TILE_PARAMETERS, uint32_t from, uint32_t to) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + from;
  return ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS)[from].head & ISOSLAB_RING_IS_OPEN &&
         ISOSLAB_ID(ring->ids[0]) == to;
}

/* Measures the fan from the neighbour `first` of a point's ring, its hub, over all the others. It
 * takes the triangles that end from `begin` steps after the hub up to `end`; the first ends at 2.
 */
ISOSLAB_INLINE bool isoslab_measure_fan(ISOSLAB_TILE_PARAMETERS, uint32_t centre, uint32_t first,
                                        uint32_t begin, uint32_t end,
                                        isoslab_deviation *deviation) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + centre;
  if (begin == 2 && ring->ids[first] & ISOSLAB_CREASE &&
      !isoslab_measure_crease(tile, memory, centre, deviation))
    return false;
  uint32_t count = ISOSLAB_RING_COUNT(ring), hub = ISOSLAB_ID(ring->ids[first]);
  uint32_t b = ISOSLAB_ID(ring->ids[isoslab_wrap(first + begin - 1, count)]);
  bool is_open = ring->head & ISOSLAB_RING_IS_OPEN;
  uint32_t lists[ISOSLAB_LIST_COUNT * ISOSLAB_REGION_SLOTS];
  isoslab_region own = {0, 0, 0, 0, 0, 0, lists};
  isoslab_region next = {0, 0, 0, 0, 0, 0, lists + (ISOSLAB_LIST_COUNT - 1) * ISOSLAB_REGION_SLOTS};
  isoslab_cutting_plane none = {{0, 0, 0}, {0, 0, 0}, false, 0}, planes[3] = {none, none, none};
  for (uint32_t i = begin; i < end; i++) {
    uint32_t c = ISOSLAB_ID(ring->ids[isoslab_wrap(first + i, count)]);
    /* The edge back to the hub comes first, since it is new and so the likeliest to fail. It is
     * also the next triangle's first. */
    ISOSLAB_KEEP_LOOP
    for (uint32_t side = 0; side < (i == begin ? 3u : 2u); side++) {
      uint32_t from = side == 0 ? c : side == 1 ? b : hub, to = side == 0 ? hub : side == 1 ? c : b;
      own.apex = side == 0 ? b : side == 1 ? hub : c;
      next.apex = side == 0 && i + 1 < end
                      ? ISOSLAB_ID(ring->ids[isoslab_wrap(first + i + 1, count)])
                      : ISOSLAB_NO_POINT;
      bool bridges_gap = first == 0 ? side == 0 && i == count - 1 : side == 2 && i == 2;
      bool is_border = (is_open && bridges_gap) || isoslab_is_border(tile, memory, from, to);
      isoslab_cutting_plane plane;
      if (!isoslab_follow_edge(tile, memory, from, to, is_border, &plane, &own, &next, deviation))
        return false;
      if (side == 0)
        planes[0] = plane;
      else if (side == 1)
        planes[1] = plane;
      else
        planes[2] = plane;
    }
    if (!isoslab_flood_region(tile, memory, hub, b, c, planes, centre, &own, deviation))
      return false;
    isoslab_region emptied = {0, 0, 0, 0, 0, 0, own.points};
    own = next;
    next = emptied;
    planes[2] = planes[0];
    planes[2].is_reversed = !planes[2].is_reversed;
    b = c;
  }
  return true;
}

#endif

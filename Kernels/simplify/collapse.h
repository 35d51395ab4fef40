/* Merges points into their neighbours, in rounds.
 *
 * In a round, each point whose rank is the lowest among its neighbours looks for one to be merged
 * into. No two such points share a triangle, so the order of the work does not show. A point that
 * finds none rests until its ring changes. */
#ifndef ISOSLAB_SIMPLIFY_COLLAPSE_H
#define ISOSLAB_SIMPLIFY_COLLAPSE_H

#include "simplify/bound.h"
#include "simplify/rings.h"

#ifndef ISOSLAB_LENGTH_WEIGHT
/* What the square of an edge's length costs, beside that of the distance from the point's planes.
 */
#define ISOSLAB_LENGTH_WEIGHT 0.02f
#endif
#ifndef ISOSLAB_MEASURED_LIMIT
/* So many fans are measured for a point in one turn. */
#define ISOSLAB_MEASURED_LIMIT 3
#endif
#ifndef ISOSLAB_RANK_BITS
#define ISOSLAB_RANK_BITS 23
#endif
/* A triangle turns by less than the angle with this cosine, which is 75 degrees. */
#define ISOSLAB_TURN_COSINE 0.2588f
#define ISOSLAB_NO_COST 3e38f

/* A point's ring as offsets from it, and the cost of merging it into each. */
typedef struct isoslab_star {
  uint32_t count;
  bool is_open;
  isoslab_vector offsets[ISOSLAB_RING_LIMIT];
  float costs[ISOSLAB_RING_LIMIT];
} isoslab_star;

/* A point on a crease or a border moves only along it, and one where they meet stays. */
ISOSLAB_INLINE void isoslab_weigh_star(ISOSLAB_TILE_PARAMETERS, uint32_t point,
                                       isoslab_star *star) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  uint32_t count = star->count = ISOSLAB_RING_COUNT(ring), crease_count = 0;
  star->is_open = ring->head & ISOSLAB_RING_IS_OPEN;
  isoslab_vector centre = ISOSLAB_POSITION(point);
  isoslab_vector before = MINUS(ISOSLAB_POSITION(ISOSLAB_ID(ring->ids[count - 1])), centre);
  isoslab_vector squares = ISOSLAB_VECTOR(0, 0, 0), products = squares;
  if (star->is_open)
    before = squares;
  for (uint32_t i = 0; i < count; i++) {
    isoslab_vector offset = MINUS(ISOSLAB_POSITION(ISOSLAB_ID(ring->ids[i])), centre);
    isoslab_vector n = CROSS(before, offset);
    squares = PLUS(squares, ISOSLAB_VECTOR(n.x * n.x, n.y * n.y, n.z * n.z));
    products = PLUS(products, ISOSLAB_VECTOR(n.x * n.y, n.y * n.z, n.z * n.x));
    star->offsets[i] = before = offset;
    crease_count += ring->ids[i] >> 31;
  }
  float weight = 1 / LARGER(squares.x + squares.y + squares.z, 1e-30f);
  for (uint32_t i = 0; i < count; i++) {
    isoslab_vector d = star->offsets[i];
    float spread = DOT(squares, ISOSLAB_VECTOR(d.x * d.x, d.y * d.y, d.z * d.z)) +
                   2 * DOT(products, ISOSLAB_VECTOR(d.x * d.y, d.y * d.z, d.z * d.x));
    float cost = LARGER(spread * weight, 0) + ISOSLAB_LENGTH_WEIGHT * isoslab_square(d);
    bool may_move = crease_count == 0 || (crease_count == 2 && ring->ids[i] & ISOSLAB_CREASE);
    star->costs[i] = may_move && cost < ISOSLAB_NO_COST ? cost : ISOSLAB_NO_COST;
  }
}

/* Costs are rounded coarsely, and a hash breaks ties, so that many points are the lowest at once.
 */
ISOSLAB_INLINE uint32_t isoslab_rank_of(float cost, isoslab_vector position) {
  uint32_t hash = isoslab_bits_of_float(position.x) * 0x9e3779b1u;
  hash = (hash ^ hash >> 15 ^ isoslab_bits_of_float(position.y)) * 0x85ebca6bu;
  hash = (hash ^ hash >> 13 ^ isoslab_bits_of_float(position.z)) * 0xc2b2ae35u;
  hash = (hash ^ hash >> 16) * 0x9e3779b1u;
  return isoslab_bits_of_float(cost) >> ISOSLAB_RANK_BITS << ISOSLAB_RANK_BITS |
         hash >> (32 - ISOSLAB_RANK_BITS);
}

ISOSLAB_INLINE void isoslab_rank_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_GLOBAL const uint8_t *kinds = ISOSLAB_IN_TILE(uint8_t, KINDS);
  ISOSLAB_IN_TILE(uint8_t, CALLS)[point] = 0;
  ISOSLAB_IN_TILE(uint32_t, PROPOSALS)[point] = ISOSLAB_NO_POINT;
  if (tile->turn > 0)
    isoslab_renew_ring(tile, memory, point);
  /* New triangles must stay within the box, since nothing is known of what is outside it. */
  bool is_free = kinds[point] == ISOSLAB_POINT_FREE && ISOSLAB_RING_COUNT(ring) >= 3;
  for (uint32_t i = 0; i < ISOSLAB_RING_COUNT(ring); i++)
    is_free &= kinds[ISOSLAB_ID(ring->ids[i])] != ISOSLAB_POINT_OUTSIDE;
  float cost = ISOSLAB_NO_COST;
  if (is_free) {
    isoslab_star star;
    isoslab_weigh_star(tile, memory, point, &star);
    for (uint32_t i = 0; i < star.count; i++)
      cost = SMALLER(cost, star.costs[i]);
  }
  is_free = cost < ISOSLAB_NO_COST;
  ISOSLAB_IN_TILE(uint32_t, RANKS)
  [point] = is_free ? isoslab_rank_of(cost, ISOSLAB_POSITION(point)) : ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = is_free ? ISOSLAB_STATE_WAITING : ISOSLAB_STATE_RESTING;
}

ISOSLAB_INLINE void isoslab_choose_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_GLOBAL const uint32_t *ranks = ISOSLAB_IN_TILE(uint32_t, RANKS);
  uint64_t own = (uint64_t)ranks[point] << 32 | point;
  bool is_lowest = true;
  for (uint32_t i = 0; i < ISOSLAB_RING_COUNT(ring); i++)
    is_lowest &= own < ((uint64_t)ranks[ISOSLAB_ID(ring->ids[i])] << 32 | ISOSLAB_ID(ring->ids[i]));
  ISOSLAB_IN_TILE(uint8_t, STATES)
  [point] = is_lowest ? ISOSLAB_STATE_CHOSEN : ISOSLAB_STATE_WAITING;
}

/* Whether a ring's neighbour at so many steps after the hub has an edge to the hub already, which
 * the two share with the ring's own point. */
ISOSLAB_INLINE bool isoslab_is_wing(isoslab_ring_view ring, uint32_t first, uint32_t steps) {
  bool is_open = ring->head & ISOSLAB_RING_IS_OPEN;
  return (steps == 1 && !(is_open && first != 0)) ||
         (steps == ISOSLAB_RING_COUNT(ring) - 1 && !(is_open && first == 0));
}

/* How many more neighbours the hub gets, if any. */
ISOSLAB_INLINE uint32_t isoslab_gain_of(isoslab_ring_view ring) {
  uint32_t kept = ring->head & ISOSLAB_RING_IS_OPEN ? 3 : 4, count = ISOSLAB_RING_COUNT(ring);
  return count > kept ? count - kept : 0;
}

/* The link condition, for the surface and for its creases. */
ISOSLAB_INLINE bool isoslab_keeps_topology(isoslab_ring_view rings, uint32_t point,
                                           uint32_t first) {
  isoslab_ring_view ring = rings + point, hub = rings + ISOSLAB_ID(ring->ids[first]);
  uint32_t count = ISOSLAB_RING_COUNT(ring);
  bool is_tetrahedron = ring->head == 3 && hub->head == 3;
  if (hub->head == 0 || is_tetrahedron ||
      ISOSLAB_RING_COUNT(hub) + isoslab_gain_of(ring) > ISOSLAB_RING_LIMIT)
    return false;
  for (uint32_t steps = 1; steps < count; steps++) {
    uint32_t entry = ring->ids[isoslab_wrap(first + steps, count)];
    bool is_wing = isoslab_is_wing(ring, first, steps);
    if (is_wing && !(entry & ISOSLAB_CREASE))
      continue;
    uint32_t at = isoslab_find_in_ring(hub, ISOSLAB_ID(entry));
    if (at != ISOSLAB_NO_POINT && (!is_wing || hub->ids[at] & ISOSLAB_CREASE))
      return false;
  }
  return true;
}

/* The squared sine of a triangle's smallest angle. `normal` is the cross product of a and b. */
ISOSLAB_INLINE float isoslab_shape_of(isoslab_vector a, isoslab_vector b, isoslab_vector normal) {
  float aa = isoslab_square(a), bb = isoslab_square(b), cc = isoslab_square(MINUS(a, b));
  return isoslab_square(normal) / LARGER(LARGER(LARGER(aa, bb) * cc, aa * bb), 1e-36f);
}

/* Slivers may only replace as many, of which one is worse. */
ISOSLAB_INLINE bool isoslab_has_had_slivers(const isoslab_star *star, float least_shape,
                                            uint32_t count, float worst_shape) {
  uint32_t had_count = 0;
  bool was_worse = false;
  for (uint32_t i = star->is_open; i < star->count; i++) {
    isoslab_vector a = star->offsets[i > 0 ? i - 1 : star->count - 1], b = star->offsets[i];
    float shape = isoslab_shape_of(a, b, CROSS(a, b));
    had_count += shape < least_shape;
    was_worse |= shape <= worst_shape;
  }
  return had_count >= count && was_worse;
}

/* The quick tests of a fan: no flips, no new slivers, no wall laid flat onto a cap, and a plane
 * that passes near the point. */
ISOSLAB_INLINE bool isoslab_is_well_shaped(ISOSLAB_TILE_PARAMETERS, uint32_t point,
                                           const isoslab_star *star, uint32_t first,
                                           float largest_square) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_GLOBAL const isoslab_facing *facings = ISOSLAB_IN_TILE(isoslab_facing, NORMALS);
  float least_shape = tile->least_sine * tile->least_sine, worst_shape = 1;
  uint32_t sliver_count = 0, from = isoslab_wrap(first + 1, star->count);
  isoslab_vector hub = star->offsets[first];
  isoslab_facing at_hub = facings[ISOSLAB_ID(ring->ids[first])],
                 at_from = facings[ISOSLAB_ID(ring->ids[from])];
  uint32_t other_caps = at_hub.marks & ~facings[point].marks & ISOSLAB_CAP_MARKS;
  bool is_near = false;
  for (uint32_t steps = 2; steps < star->count; steps++) {
    uint32_t to = isoslab_wrap(first + steps, star->count);
    isoslab_vector a = MINUS(star->offsets[from], hub), b = MINUS(star->offsets[to], hub);
    isoslab_vector normal = CROSS(a, b), old = CROSS(star->offsets[from], star->offsets[to]);
    float square = isoslab_square(normal), turn = DOT(normal, old), height = DOT(normal, hub);
    float shape = isoslab_shape_of(a, b, normal);
    isoslab_facing at_to = facings[ISOSLAB_ID(ring->ids[to])];
    bool is_upright = (turn >= 0) & (turn * turn >= ISOSLAB_TURN_COSINE * ISOSLAB_TURN_COSINE *
                                                        square * isoslab_square(old));
    if (!((int)is_upright & (shape > 1e-8f) & (square > 1e-30f) &
          !(other_caps & at_from.marks & at_to.marks) & (int)isoslab_faces_as(at_hub, normal) &
          (int)isoslab_faces_as(at_from, normal) & (int)isoslab_faces_as(at_to, normal)))
      return false;
    sliver_count += shape < least_shape;
    worst_shape = SMALLER(worst_shape, shape);
    is_near |= height * height <= largest_square * square;
    from = to;
    at_from = at_to;
  }
  return is_near && (sliver_count == 0 ||
                     isoslab_has_had_slivers(star, least_shape, sliver_count, worst_shape));
}

/* Takes the cheapest neighbour that passes the quick tests, or gives ISOSLAB_NO_POINT. */
ISOSLAB_INLINE uint32_t isoslab_next_candidate(ISOSLAB_TILE_PARAMETERS, uint32_t point,
                                               isoslab_star *star, float largest_square) {
  isoslab_ring_view rings = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS);
  for (;;) {
    uint32_t best = ISOSLAB_NO_POINT;
    float least = ISOSLAB_NO_COST;
    for (uint32_t i = 0; i < star->count; i++) {
      best = star->costs[i] < least ? i : best;
      least = SMALLER(least, star->costs[i]);
    }
    if (best == ISOSLAB_NO_POINT)
      return best;
    star->costs[best] = ISOSLAB_NO_COST;
    if (isoslab_is_well_shaped(tile, memory, point, star, best, largest_square) &&
        isoslab_keeps_topology(rings, point, best))
      return best;
  }
}

ISOSLAB_INLINE void isoslab_try_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  isoslab_star star;
  isoslab_weigh_star(tile, memory, point, &star);
  isoslab_note_turn(tile, memory);
  float radius = 0, input_error = ISOSLAB_IN_TILE(isoslab_place, PLACES)[point].extra;
  for (uint32_t i = 0; i < star.count; i++)
    radius = LARGER(radius, isoslab_largest_part_float(star.offsets[i]));
  float slack = 2 * radius * ISOSLAB_ROUNDING_SHARE + 2 * tile->rounding;
  float room = tile->tolerance - slack - input_error;
  ISOSLAB_IN_TILE(uint32_t, RANKS)[point] = ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_RESTING;
  for (uint32_t measured = 0; room > 0 && measured < ISOSLAB_MEASURED_LIMIT; measured++) {
    uint32_t first = isoslab_next_candidate(tile, memory, point, &star, room * room);
    if (first == ISOSLAB_NO_POINT)
      return;
    isoslab_deviation deviation = {0, 0, room * room};
    if ((ring->ids[first] & ISOSLAB_CREASE &&
         !isoslab_measure_crease(tile, memory, point, &deviation)) ||
        !isoslab_measure_fan(tile, memory, point, first, &deviation))
      continue;
    float error = (isoslab_sqrt_float(deviation.square) + deviation.input_error + slack) *
                  (1 + ISOSLAB_ROUNDING_SHARE);
    if (error <= tile->tolerance) {
      ISOSLAB_IN_TILE(float, ERRORS)[point] = error;
      ISOSLAB_IN_TILE(uint32_t, PROPOSALS)[point] = ISOSLAB_ID(ring->ids[first]);
      ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_PROPOSING;
      return;
    }
  }
}

/* Two collapses of one round must not make the same edge or crease, nor overfill a ring together.
 * Both have the hub as a neighbour then, and the point with the higher id gives way. */
ISOSLAB_INLINE bool isoslab_gives_way(ISOSLAB_TILE_PARAMETERS, uint32_t point, uint32_t hub) {
  isoslab_ring_view rings = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS), ring = rings + point;
  uint32_t count = ISOSLAB_RING_COUNT(ring), first = isoslab_find_in_ring(ring, hub);
  uint32_t hub_count = ISOSLAB_RING_COUNT(rings + hub), total = hub_count + isoslab_gain_of(ring);
  for (uint32_t i = 0; i < hub_count; i++) {
    uint32_t rival = ISOSLAB_ID(rings[hub].ids[i]);
    uint32_t rival_hub = ISOSLAB_IN_TILE(uint32_t, PROPOSALS)[rival];
    if (rival_hub == ISOSLAB_NO_POINT || rival >= point)
      continue;
    total += rival_hub == hub ? isoslab_gain_of(rings + rival) : 0;
    for (uint32_t steps = 1; steps < count; steps++) {
      uint32_t entry = ring->ids[isoslab_wrap(first + steps, count)];
      if ((entry & ISOSLAB_CREASE || count == 3 || !isoslab_is_wing(ring, first, steps)) &&
          (rival_hub == ISOSLAB_ID(entry) ||
           (rival_hub == hub && isoslab_ring_has(rings + rival, ISOSLAB_ID(entry)))))
        return true;
    }
  }
  return total > ISOSLAB_RING_LIMIT;
}

ISOSLAB_INLINE void isoslab_merge_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_GLOBAL uint8_t *calls = ISOSLAB_IN_TILE(uint8_t, CALLS);
  uint32_t hub = ISOSLAB_IN_TILE(uint32_t, PROPOSALS)[point];
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_RESTING;
  if (isoslab_gives_way(tile, memory, point, hub)) {
    isoslab_call(calls, point);
    return;
  }
  ISOSLAB_IN_TILE(uint32_t, TARGETS)[point] = hub;
  ISOSLAB_IN_TILE(uint8_t, ROUNDS)[point] = (uint8_t)tile->turn;
  for (uint32_t i = 0; i < ISOSLAB_RING_COUNT(ring); i++)
    isoslab_call(calls, ISOSLAB_ID(ring->ids[i]));
}

#endif

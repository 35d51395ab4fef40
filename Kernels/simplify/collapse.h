/* Merges points into their neighbours, in rounds.
 *
 * In a round, each point whose rank is the lowest among its neighbours looks for one to be merged
 * into. No two such points share a triangle, so the order of the work does not show. A point that
 * finds none rests until its ring changes. */
#define ISOSLAB_SIMPLIFY_COLLAPSE_H

#include "simplify/bound.h"
#include "simplify/rings.h"

#ifndef ISOSLAB_LENGTH_WEIGHT
/* What the square of an edge's length costs, beside that of the distance from the point's planes.
 */
#define ISOSLAB_LENGTH_WEIGHT 0.05f
/* So many fans are measured for a point in one turn. */
#define ISOSLAB_MEASURED_LIMIT 3
/* A rank has the exponent of a squared length, and a hash in these bits below it. */
#define ISOSLAB_RANK_BITS 23
/* A triangle turns by less than the angle with this cosine, which is 75 degrees. */
#define ISOSLAB_TURN_COSINE 0.2588f
#define ISOSLAB_NO_COST 3e38f

/* A point's ring as offsets from it, and the cost of merging it into each. */
typedef struct isoslab_star {
  uint32_t count;
  bool is_open;
  float radius;
  isoslab_vector area; /* twice that of its triangles */
  isoslab_vector offsets[ISOSLAB_RING_LIMIT];
  float costs[ISOSLAB_RING_LIMIT];
} isoslab_star;

/* The cost is the squared distance from the planes of the point's triangles, and a little for the
 * length. It leans towards giving back the volume that the tile has gained or lost so far. A point
 * on a crease or a border moves only along it. */
ISOSLAB_INLINE void isoslab_weigh_star(ISOSLAB_TILE_PARAMETERS, uint32_t point,
                                       isoslab_star *star) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  uint32_t count = star->count = ISOSLAB_RING_COUNT(ring), creases = 0;
  star->is_open = ring->head & ISOSLAB_RING_IS_OPEN;
  isoslab_vector centre = ISOSLAB_POSITION(point), zero = ISOSLAB_VECTOR(0, 0, 0);
  isoslab_vector before =
      star->is_open ? zero : MINUS(ISOSLAB_POSITION(ISOSLAB_ID(ring->ids[count - 1])), centre);
  isoslab_vector squares = zero, products = zero, area = zero;
  float longest = 0;
  ISOSLAB_FOR_RING(i, count) {
    isoslab_vector offset = MINUS(ISOSLAB_POSITION(ISOSLAB_ID(ring->ids[i])), centre);
    isoslab_vector n = CROSS(before, offset);
    area = PLUS(area, n);
    longest = LARGER(longest, isoslab_square(offset));
    squares = PLUS(squares, ISOSLAB_VECTOR(n.x * n.x, n.y * n.y, n.z * n.z));
    products = PLUS(products, ISOSLAB_VECTOR(n.x * n.y, n.y * n.z, n.z * n.x));
    star->offsets[i] = before = offset;
    creases |= ring->ids[i] & ISOSLAB_CREASE;
  }
  star->radius = isoslab_sqrt_float(longest);
  isoslab_vector lean = TIMES(isoslab_direction(area),
                              tile->volume_bias * SMALLER(tile->tolerance, star->radius / 2));
  float weight = 1 / LARGER(squares.x + squares.y + squares.z, 1e-30f);
  for (uint32_t i = 0; i < count; i++) {
    isoslab_vector d = star->offsets[i];
    float spread = DOT(squares, ISOSLAB_VECTOR(d.x * d.x, d.y * d.y, d.z * d.z)) +
                   2 * DOT(products, ISOSLAB_VECTOR(d.x * d.y, d.y * d.z, d.z * d.x));
    float cost = spread * weight + DOT(lean, d) + ISOSLAB_LENGTH_WEIGHT * isoslab_square(d);
    bool may_move = (ring->ids[i] & ISOSLAB_CREASE) == creases;
    star->costs[i] = may_move & (cost < ISOSLAB_NO_COST) ? cost : ISOSLAB_NO_COST;
  }
  star->area = area;
}

/* Points with short edges come first. Lengths are rounded coarsely, and a hash breaks ties, so that
 * many points are the lowest at once.
 */
ISOSLAB_INLINE uint32_t isoslab_rank_of(float square, isoslab_vector position) {
  uint32_t hash = isoslab_bits_of_float(position.x) * 0x9e3779b1u;
  hash = (hash ^ hash >> 15 ^ isoslab_bits_of_float(position.y)) * 0x85ebca6bu;
  hash = (hash ^ hash >> 13 ^ isoslab_bits_of_float(position.z)) * 0xc2b2ae35u;
  hash = (hash ^ hash >> 16) * 0x9e3779b1u;
  return isoslab_bits_of_float(square) >> ISOSLAB_RANK_BITS << ISOSLAB_RANK_BITS |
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
  uint32_t count = ISOSLAB_RING_COUNT(ring), crease_count = 0;
  bool is_free = kinds[point] == ISOSLAB_POINT_FREE && count >= 3;
  isoslab_vector centre = ISOSLAB_POSITION(point);
  float shortest = 1e30f;
  ISOSLAB_FOR_RING(i, count) {
    uint32_t id = ISOSLAB_ID(ring->ids[i]);
    is_free &= kinds[id] != ISOSLAB_POINT_OUTSIDE;
    crease_count += ring->ids[i] >> 31;
    shortest = SMALLER(isoslab_square(MINUS(ISOSLAB_POSITION(id), centre)), shortest);
  }
  is_free &= crease_count == 0 || crease_count == 2;
  ISOSLAB_GLOBAL uint32_t *ranks = ISOSLAB_IN_TILE(uint32_t, RANKS);
  ranks[point] = is_free ? isoslab_rank_of(shortest, centre) : ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = is_free ? ISOSLAB_STATE_WAITING : ISOSLAB_STATE_RESTING;
}

/* Whether a point has the lowest rank of its neighbours, or of those beside no chosen point. */
ISOSLAB_INLINE bool isoslab_is_lowest(ISOSLAB_TILE_PARAMETERS, uint32_t point, bool skips_beside) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_GLOBAL const uint32_t *ranks = ISOSLAB_IN_TILE(uint32_t, RANKS);
  uint64_t own = (uint64_t)ranks[point] << 32 | point;
  uint32_t count = ISOSLAB_RING_COUNT(ring);
  bool is_lowest = true;
  ISOSLAB_FOR_RING(i, count) {
    uint32_t id = ISOSLAB_ID(ring->ids[i]);
    is_lowest &= (own < ((uint64_t)ranks[id] << 32 | id)) |
                 (skips_beside && ISOSLAB_IN_TILE(uint8_t, ROUNDS)[id] == tile->turn);
  }
  return is_lowest;
}

ISOSLAB_INLINE void isoslab_choose_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  if (!isoslab_is_lowest(tile, memory, point, false))
    return;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_CHOSEN;
  for (uint32_t i = 0; i < ISOSLAB_RING_COUNT(ring); i++)
    isoslab_set_byte(ISOSLAB_IN_TILE(uint8_t, ROUNDS) + ISOSLAB_ID(ring->ids[i]), tile->turn);
}

/* A second choice, in the gaps that the first has left, saves a third of the rounds. */
ISOSLAB_INLINE void isoslab_choose_again(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  if (ISOSLAB_IN_TILE(uint8_t, ROUNDS)[point] != tile->turn &&
      isoslab_is_lowest(tile, memory, point, true))
    ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_CHOSEN;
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

/* Slivers may replace as many if one of those was worse, or more if none is almost flat. */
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
  return was_worse ? had_count >= count : had_count > count && worst_shape > 1e-4f;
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
    isoslab_facing at_corners = {PLUS(PLUS(at_hub.normal, at_from.normal), at_to.normal),
                                 at_hub.marks | at_from.marks | at_to.marks};
    if (!((int)is_upright & (shape > 1e-14f) & (square > 1e-30f) &
          !(other_caps & at_from.marks & at_to.marks) & (int)isoslab_faces_as(at_corners, normal)))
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

/* Begins a point's turn. Gives the slack that its distances need for rounding, and the square of
 * the largest that could pass, which is negative if none can. */
ISOSLAB_INLINE float isoslab_begin_turn(ISOSLAB_TILE_PARAMETERS, uint32_t point, isoslab_star *star,
                                        float *slack) {
  isoslab_weigh_star(tile, memory, point, star);
  ISOSLAB_IN_TILE(uint32_t, RANKS)[point] = ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_RESTING;
  *slack = 2 * star->radius * ISOSLAB_ROUNDING_SHARE + 2 * tile->rounding;
  float room = tile->tolerance - *slack - ISOSLAB_IN_TILE(isoslab_place, PLACES)[point].extra;
  return room > 0 ? room * room : -1;
}

ISOSLAB_INLINE void isoslab_count_tries(ISOSLAB_TILE_PARAMETERS, uint32_t count) {
  if (count > 0)
    isoslab_atomic_add(&ISOSLAB_TALLY(try_count), count);
}

/* Volumes are summed as integers of two words, so that their order does not show. */
ISOSLAB_INLINE void isoslab_book_volume(ISOSLAB_TILE_PARAMETERS, uint32_t point, float volume) {
  ISOSLAB_GLOBAL isoslab_ledger *ledger = ISOSLAB_TALLY(ledgers) + (point >> 11) % ISOSLAB_LEDGERS;
  ISOSLAB_GLOBAL uint32_t *words = ledger->volumes[volume < 0];
  uint64_t amount = (uint64_t)SMALLER(LARGER(volume, -volume) * 1048576.0f, 1e17f);
  uint32_t low = (uint32_t)amount, high = (uint32_t)(amount >> 32);
  high += isoslab_atomic_add(words, low) + low < low;
  if (high > 0)
    isoslab_atomic_add(words + 1, high);
}

/* Proposes a fan whose triangles have all been measured, if it is within the tolerance. */
ISOSLAB_INLINE bool isoslab_propose(ISOSLAB_TILE_PARAMETERS, uint32_t point,
                                    const isoslab_star *star, uint32_t first,
                                    isoslab_deviation deviation, float slack) {
  float error = (isoslab_sqrt_float(deviation.square) + deviation.input_error + slack) *
                (1 + ISOSLAB_ROUNDING_SHARE);
  if (!(deviation.has_centre && error <= tile->tolerance))
    return false;
  isoslab_ring_view ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  ISOSLAB_IN_TILE(float, ERRORS)[point] = error;
  ISOSLAB_IN_TILE(uint32_t, PROPOSALS)[point] = ISOSLAB_ID(ring->ids[first]);
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_PROPOSING;
  isoslab_book_volume(tile, memory, point, DOT(star->area, star->offsets[first]));
  return true;
}

#if !ISOSLAB_ON_GPU
/* A GPU does the same with a work item for each triangle; see kernels.h. */
ISOSLAB_INLINE void isoslab_try_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_star star;
  float slack, largest_square = isoslab_begin_turn(tile, memory, point, &star, &slack);
  for (uint32_t measured = 0; largest_square >= 0 && measured < ISOSLAB_MEASURED_LIMIT;
       measured++) {
    uint32_t first = isoslab_next_candidate(tile, memory, point, &star, largest_square);
    isoslab_deviation deviation = {0, 0, largest_square, false};
    if (first == ISOSLAB_NO_POINT ||
        (isoslab_measure_fan(tile, memory, point, first, 2, star.count, &deviation) &&
         isoslab_propose(tile, memory, point, &star, first, deviation, slack)))
      return;
  }
}
#endif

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

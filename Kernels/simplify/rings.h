/* Lists each point's neighbours, in the input and as they are now, and keeps the latter up to date.
 * Triangles are not touched until all collapses are done. */
#ifndef ISOSLAB_SIMPLIFY_RINGS_H
#define ISOSLAB_SIMPLIFY_RINGS_H

#include "simplify/tile.h"

ISOSLAB_INLINE void isoslab_clear_point(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  isoslab_neighbours none = {0, {0}}; /* A search reads past a ring's end. */
  ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS)[point] = none;
  ISOSLAB_IN_TILE(isoslab_neighbours, RINGS)[point] = none;
  ISOSLAB_IN_TILE(uint32_t, RANKS)[point] = ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint32_t, PROPOSALS)[point] = ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint32_t, TARGETS)[point] = ISOSLAB_NO_POINT;
  ISOSLAB_IN_TILE(uint8_t, ROUNDS)[point] = 0;
  ISOSLAB_IN_TILE(float, CREASE_ERRORS)[point] = 0;
  ISOSLAB_IN_TILE(uint8_t, STATES)[point] = ISOSLAB_STATE_RESTING;
  ISOSLAB_IN_TILE(uint8_t, CALLS)[point] = 1;
  for (uint32_t i = point; i < sizeof(isoslab_tallies) / 4; i += tile->point_count)
    ISOSLAB_IN_TILE(uint32_t, TALLIES)[i] = 0;
}

/* A ring first holds its point's corners in any order, each as 4 times the triangle plus 0 to 2. */
ISOSLAB_INLINE void isoslab_list_corners(ISOSLAB_GLOBAL const uint32_t *triangles,
                                         ISOSLAB_GLOBAL isoslab_neighbours *rings,
                                         uint32_t triangle) {
  for (uint32_t corner = 0; corner < 3; corner++) {
    ISOSLAB_GLOBAL isoslab_neighbours *ring = rings + triangles[3 * triangle + corner];
    uint32_t at = isoslab_atomic_increment(&ring->head);
    if (at < ISOSLAB_RING_LIMIT)
      ring->ids[at] = 4 * triangle + corner;
  }
}

ISOSLAB_INLINE void isoslab_list_input(ISOSLAB_TILE_PARAMETERS, uint32_t triangle) {
  isoslab_list_corners(ISOSLAB_IN_TILE(uint32_t, INPUT),
                       ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS), triangle);
}

ISOSLAB_INLINE void isoslab_list_triangle(ISOSLAB_TILE_PARAMETERS, uint32_t triangle) {
  isoslab_list_corners(ISOSLAB_IN_TILE(uint32_t, TRIANGLES),
                       ISOSLAB_IN_TILE(isoslab_neighbours, RINGS), triangle);
}

/* Turns a list of corners into a ring, which is empty unless they make one fan. A closed ring
 * starts at its lowest id, so the order of the list does not show. Returns a bit for each crease.
 */
ISOSLAB_INLINE uint32_t isoslab_order_ring(ISOSLAB_GLOBAL const uint32_t *triangles,
                                           ISOSLAB_GLOBAL const uint32_t *classes,
                                           ISOSLAB_GLOBAL isoslab_neighbours *ring, uint32_t point,
                                           uint32_t *marks) {
  uint32_t count = ring->head, from[ISOSLAB_RING_LIMIT], to[ISOSLAB_RING_LIMIT];
  uint32_t own_classes[ISOSLAB_RING_LIMIT], lowest = ISOSLAB_NO_POINT, balance = 0;
  ring->head = 0;
  if (count == 0 || count > ISOSLAB_RING_LIMIT)
    return 0;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t triangle = ring->ids[i] / 4, corner = ring->ids[i] % 4;
    from[i] = triangles[3 * triangle + isoslab_wrap(corner + 1, 3)];
    to[i] = triangles[3 * triangle + isoslab_wrap(corner + 2, 3)];
    own_classes[i] = classes[triangle];
    *marks |= own_classes[i] & 0xf8 ? 0 : 1u << (own_classes[i] & 7) & ISOSLAB_CAP_MARKS;
    if (from[i] == point || to[i] == point || from[i] == to[i])
      return 0;
    lowest = from[i] < lowest ? from[i] : lowest;
    balance += from[i] - to[i];
  }
  /* In one open fan all ids cancel but the first and the last. */
  bool is_open = balance != 0;
  uint32_t at = is_open ? ISOSLAB_NO_POINT : lowest;
  for (uint32_t i = 0; is_open && i < count; i++) {
    bool is_reached = false;
    for (uint32_t j = 0; j < count; j++)
      is_reached |= to[j] == from[i];
    at = is_reached ? at : from[i];
  }
  if (is_open ? count == ISOSLAB_RING_LIMIT : count < 3)
    return 0;

  uint32_t used = 0, first_class = 0, last_class = 0, creases = 0;
  for (uint32_t step = 0; step < count; step++) {
    uint32_t found = count;
    for (uint32_t i = 0; i < count; i++)
      found = from[i] == at ? i : found;
    if (found == count || used >> found & 1)
      return 0;
    used |= 1u << found;
    ring->ids[step] = at;
    creases |= (uint32_t)(step > 0 && own_classes[found] != last_class) << step;
    last_class = own_classes[found];
    first_class = step == 0 ? last_class : first_class;
    at = to[found];
  }
  if (!is_open) {
    ring->head = count;
    return creases | (first_class != last_class);
  }
  for (uint32_t i = 0; i < count; i++)
    if (from[i] == at)
      return 0;
  ring->ids[count] = at;
  ring->head = (count + 1) | ISOSLAB_RING_IS_OPEN;
  return creases | 1 | 1u << count;
}

ISOSLAB_INLINE void isoslab_order_rings(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  ISOSLAB_GLOBAL isoslab_neighbours *input =
      ISOSLAB_IN_TILE(isoslab_neighbours, INPUT_RINGS) + point;
  ISOSLAB_GLOBAL isoslab_neighbours *ring = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS) + point;
  if (ISOSLAB_IN_TILE(uint8_t, KINDS)[point] == ISOSLAB_POINT_OUTSIDE)
    input->head = 0;
  uint32_t marks = 0;
  uint32_t input_creases =
      isoslab_order_ring(ISOSLAB_IN_TILE(uint32_t, INPUT), ISOSLAB_IN_TILE(uint32_t, INPUT_CLASSES),
                         input, point, &marks);
  input->head |= input_creases << 16;
  if (input->head == 0)
    ring->head = 0;
  bool has_corners = ring->head != 0;
  for (uint32_t creases =
           isoslab_order_ring(ISOSLAB_IN_TILE(uint32_t, TRIANGLES),
                              ISOSLAB_IN_TILE(uint32_t, CLASSES), ring, point, &marks);
       creases; creases &= creases - 1)
    ring->ids[isoslab_lowest_bit(creases)] |= ISOSLAB_CREASE;
  /* Taking a collapse back can overfill a ring. Nothing around such a point may change. */
  if (has_corners && ring->head == 0)
    ISOSLAB_IN_TILE(uint8_t, KINDS)[point] = ISOSLAB_POINT_OUTSIDE;

  isoslab_vector centre = ISOSLAB_POSITION(point), sum = ISOSLAB_VECTOR(0, 0, 0);
  uint32_t count = ISOSLAB_RING_COUNT(input), is_open = (input->head & ISOSLAB_RING_IS_OPEN) != 0;
  for (uint32_t i = is_open; i < count; i++)
    sum = PLUS(sum, CROSS(MINUS(ISOSLAB_POSITION(input->ids[i > 0 ? i - 1 : count - 1]), centre),
                          MINUS(ISOSLAB_POSITION(input->ids[i]), centre)));
  marks |= isoslab_popcount(input_creases) > 2 * is_open ? ISOSLAB_ON_CREASE : 0;
  isoslab_facing facing = {isoslab_direction(sum), count > 0 ? marks : 0};
  ISOSLAB_IN_TILE(isoslab_facing, NORMALS)[point] = facing;
}

/* Two edges that fall together leave one, which is a crease if either was. */
ISOSLAB_INLINE uint32_t isoslab_append_neighbour(uint32_t *ids, uint32_t count, uint32_t entry) {
  if (count > 0 && ISOSLAB_ID(ids[count - 1]) == ISOSLAB_ID(entry)) {
    ids[count - 1] |= entry;
    return count;
  }
  ids[count] = entry;
  return count + 1;
}

/* Takes the latest round's collapses into a ring. The ring of a point that has gone stays as it
 * was, so each point writes only its own. */
ISOSLAB_INLINE void isoslab_renew_ring(ISOSLAB_TILE_PARAMETERS, uint32_t point) {
  ISOSLAB_GLOBAL isoslab_neighbours *rings = ISOSLAB_IN_TILE(isoslab_neighbours, RINGS);
  ISOSLAB_GLOBAL isoslab_neighbours *ring = rings + point;
  ISOSLAB_GLOBAL float *crease_error = ISOSLAB_IN_TILE(float, CREASE_ERRORS) + point;
  uint32_t ids[ISOSLAB_RING_LIMIT + 1], count = 0, old_count = ISOSLAB_RING_COUNT(ring);
  for (uint32_t i = 0; i < old_count; i++) {
    uint32_t entry = ring->ids[i], target = ISOSLAB_IN_TILE(uint32_t, TARGETS)[ISOSLAB_ID(entry)];
    if (entry & ISOSLAB_CREASE && target != ISOSLAB_NO_POINT)
      *crease_error = LARGER(*crease_error, ISOSLAB_IN_TILE(float, ERRORS)[ISOSLAB_ID(entry)]);
    if (target != point) {
      count = isoslab_append_neighbour(
          ids, count, target == ISOSLAB_NO_POINT ? entry : target | (entry & ISOSLAB_CREASE));
      continue;
    }
    isoslab_ring_view gone = rings + ISOSLAB_ID(entry);
    uint32_t gone_count = ISOSLAB_RING_COUNT(gone), own = isoslab_find_in_ring(gone, point);
    for (uint32_t j = 1; j < gone_count; j++)
      count = isoslab_append_neighbour(ids, count, gone->ids[isoslab_wrap(own + j, gone_count)]);
  }
  if (count > 1 && ISOSLAB_ID(ids[0]) == ISOSLAB_ID(ids[count - 1]))
    ids[0] |= ids[--count];
  for (uint32_t i = 0; i < count; i++)
    ring->ids[i] = ids[i];
  ring->head = count | (ring->head & ISOSLAB_RING_IS_OPEN);
}

#endif

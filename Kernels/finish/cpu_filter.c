/* The filter's steps on the cpu. Nearly all rings are short and lie within one patch. The others
 * take the plain way. */
#include "finish/cpu_steps.h"

#include "runtime/system.h"

enum { FANS = ISOSLAB_BATCHED_FANS, LONGEST = ISOSLAB_LONGEST_BATCHED_FAN };

/* ---- Ordering the rings ---- */

/* As isoslab_smoother_order_ring(), for a batch. */
ISOSLAB_INLINE void order_batch(const isoslab_smoother *own, const uint32_t *points,
                                uint32_t length) {
  uint32_t from[LONGEST][FANS], to[LONGEST][FANS], walk[LONGEST + 1][FANS], faults[FANS];
  for (size_t i = 0; i < FANS; i++) {
    const uint32_t *ring = own->rings + (own->ring_ends[points[i]] - length);
    uint32_t patches = 0;
    for (size_t j = 0; j < length; j++) {
      const uint32_t *ids = own->triangles + 3 * (uint64_t)(ring[j] >> 2), corner = ring[j] & 3;
      from[j][i] = ids[(0x21U >> 4 * corner) & 3]; /* corner + 1, modulo 3 */
      to[j][i] = ids[(0x102U >> 4 * corner) & 3];  /* corner + 2 */
      patches |= isoslab_patch_at(own, ring[j] >> 2);
    }
    faults[i] = patches;
    walk[0][i] = ~0U;
  }
  for (size_t j = 0; j < length; j++)
    for (size_t i = 0; i < FANS; i++)
      walk[0][i] = from[j][i] < walk[0][i] ? from[j][i] : walk[0][i];
  for (size_t step = 0; step < length; step++) {
    uint32_t next[FANS];
    memset(next, 0xff, sizeof next);
    for (size_t j = 0; j < length; j++)
      for (size_t i = 0; i < FANS; i++)
        next[i] ^= (next[i] ^ to[j][i]) & -(uint32_t)(from[j][i] == walk[step][i]);
    const uint32_t is_last = step + 1 == length;
    for (size_t i = 0; i < FANS; i++)
      faults[i] |= (uint32_t)(walk[step][i] == points[i]) | ((next[i] == walk[0][i]) ^ is_last);
    memcpy(walk[step + 1], next, sizeof next);
  }
  for (size_t i = 0; i < FANS; i++) {
    const uint32_t point = points[i];
    if (faults[i]) {
      isoslab_smoother_order_ring(own, point);
      continue;
    }
    uint32_t *ring = own->rings + (own->ring_ends[point] - length);
    isoslab_lanes sum = {0};
    for (size_t j = 0; j < length; j++)
      sum += isoslab_way_in_lanes(own, own->points, point, own->points, ring[j] = walk[j][i]);
    sum *= 1 / (float)length;
    own->fans[point] = isoslab_whole_fan(length);
    own->moves[point] = ISOSLAB_VECTOR(0, 0, 0);
    own->drifts[point] = ISOSLAB_VECTOR(sum[0], sum[1], sum[2]);
  }
}

ISOSLAB_DEFINE_FAN_LOOP(order_ring, order_batch, own.fans[point])

/* ---- Relaxing ---- */

enum { PADDED_RING = 8, RUN = 64, AHEAD = 2 * RUN };

typedef int32_t ring_places __attribute__((vector_size(4 * PADDED_RING)));
typedef uint32_t ring_lanes __attribute__((vector_size(4 * PADDED_RING)));

/* Rings are padded to one length with the first of the zero moves. */
ISOSLAB_INLINE void relax_run(const isoslab_smoother *own, uint64_t first) {
  const uint32_t *fans = own->fans + first, *ends = own->ring_ends + first;
  const float *moves = &own->moves->x;
  const uint32_t *ahead = own->rings + ends[RUN - 1] + (size_t)RUN * PADDED_RING;
  _Alignas(64) uint32_t pulls[RUN * PADDED_RING];
  _Alignas(64) float shares[RUN], means[3 * RUN + 1];
  uint8_t is_unusual[RUN + 8] = {0};
  for (size_t i = 0; i < RUN; i++) {
    const uint32_t length = fans[i] & 255;
    ring_lanes ids;
    memcpy(&ids, own->rings + (ends[i] - length), sizeof ids);
    const ring_lanes is_in_ring =
        (ring_lanes)((ring_places){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)length);
    ids = (is_in_ring & ids) | (~is_in_ring & own->set.point_count);
    ids += ids + ids;
    memcpy(pulls + PADDED_RING * i, &ids, sizeof ids);
  }
  for (size_t i = 0; i < RUN; i++) {
    const uint32_t length = fans[i] & 255;
    is_unusual[i] = (fans[i] != isoslab_whole_fan(length)) | (length > PADDED_RING);
    shares[i] = 1 / (float)(int32_t)(length ? length : 1);
  }
  for (size_t i = 0; i < RUN; i++) {
    isoslab_lanes sum = {0};
    __builtin_prefetch(ahead + PADDED_RING * i);
    __builtin_prefetch(own->drifts + first + AHEAD + i);
    __builtin_prefetch(own->next_moves + first + AHEAD + i, 1);
    ISOSLAB_UNROLL
    for (size_t j = 0; j < PADDED_RING; j += 2) {
      uint64_t two; /* loads are what limits this loop */
      memcpy(&two, pulls + PADDED_RING * i + j, sizeof two);
      sum += isoslab_lanes_at(moves + (uint32_t)two);
      sum += isoslab_lanes_at(moves + (two >> 32));
    }
    sum *= shares[i];
    memcpy(means + 3 * i, &sum, sizeof sum);
  }
  const float *drifts = &own->drifts[first].x, weight = own->set.weight;
  float *next = &own->next_moves[first].x;
  moves += 3 * first;
  for (size_t i = 0; i < 3 * (size_t)RUN && !own->set.is_spreading; i++)
    means[i] += drifts[i];
  for (size_t i = 0; i < 3 * (size_t)RUN; i++)
    next[i] = moves[i] + (means[i] - moves[i]) * weight;
  for (size_t i = 0; i < RUN; i += 8) {
    uint64_t flags;
    for (memcpy(&flags, is_unusual + i, sizeof flags); flags; flags &= flags - 1)
      isoslab_smoother_relax(own, (uint32_t)(first + i + isoslab_lowest_bit(flags) / 8));
  }
}

ISOSLAB_INLINE void relax(void *user, uint64_t begin, uint32_t count) {
  const isoslab_smoother own = *(const isoslab_smoother *)user;
  uint32_t done = 0;
  /* A run counts the floats of all moves in 32 bits. */
  for (; done + RUN <= count && own.set.point_count <= UINT32_MAX / 3; done += RUN)
    relax_run(&own, begin + done);
  for (; done < count; done++)
    isoslab_smoother_relax(&own, (uint32_t)begin + done);
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_relax, relax, relax)

/* ---- Sweeping ---- */

ISOSLAB_INLINE void cross_batch(const isoslab_spokes *a, const isoslab_spokes *b,
                                isoslab_batch_vectors products) {
  for (size_t i = 0; i < FANS; i++) {
    const isoslab_vector product = CROSS(ISOSLAB_LANE(a->rows, i), ISOSLAB_LANE(b->rows, i));
    products[0][i] = product.x;
    products[1][i] = product.y;
    products[2][i] = product.z;
  }
}

/* As isoslab_smoother_sweep(), for a batch. */
ISOSLAB_INLINE void sweep_batch(const isoslab_smoother *own, const uint32_t *points,
                                uint32_t length) {
  isoslab_spokes spokes[2][LONGEST];
  isoslab_batch_vectors areas = {{0}};
  for (size_t i = 0; i < FANS; i++) {
    const uint32_t point = points[i], *ring = own->rings + (own->ring_ends[point] - length);
    const isoslab_lanes move = isoslab_lanes_at(own->moves + point);
    for (size_t j = 0; j < length; j++) {
      const uint32_t other = ring[j];
      const isoslab_lanes way = isoslab_way_in_lanes(own, own->points, point, own->points, other);
      isoslab_set_spoke(&spokes[0][j], i, way);
      isoslab_set_spoke(&spokes[1][j], i, way + (isoslab_lanes_at(own->moves + other) - move));
    }
  }
  for (size_t j = 0; j < length; j++) {
    isoslab_turn_spokes(&spokes[0][j]);
    isoslab_turn_spokes(&spokes[1][j]);
  }
  for (size_t j = 0; j < length; j++) {
    const size_t next = j + 1 < length ? j + 1 : 0;
    isoslab_batch_vectors faces[2];
    for (size_t k = 0; k < 2; k++)
      cross_batch(&spokes[k][j], &spokes[k][next], faces[k]);
    for (size_t i = 0; i < FANS; i++)
      isoslab_add_at(areas, i, PLUS(ISOSLAB_LANE(faces[0], i), ISOSLAB_LANE(faces[1], i)));
  }
  for (size_t i = 0; i < FANS; i++)
    isoslab_store_sweep(own, points[i], ISOSLAB_LANE(areas, i));
}

ISOSLAB_INLINE uint32_t whole_length(const isoslab_smoother *own, uint32_t point) {
  const isoslab_fan fan = isoslab_fan_of(own, point);
  return fan.pull_count == fan.length ? fan.length : 0;
}

ISOSLAB_DEFINE_FAN_LOOP(sweep, sweep_batch, whole_length(&own, point))

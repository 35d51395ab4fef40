/* The steps of smoothing that the cpu back end takes in its own way. They give the same bytes as
 * the plain loops, but work in batches, with vectors and with few branches that depend on data. */
#ifndef ISOSLAB_FINISH_CPU_STEPS_H
#define ISOSLAB_FINISH_CPU_STEPS_H

#include "finish/guards.h"
#include "runtime/loops.h"

/* Each gives a loop over an isoslab_smoother. */

/* ---- cpu_filter.c ---- */

/* The arrays of moves end in so many zero vectors. */
#define ISOSLAB_ZERO_MOVES 2

isoslab_range_fn isoslab_tuned_order_ring(isoslab_simd simd);
isoslab_range_fn isoslab_tuned_relax(isoslab_simd simd);
isoslab_range_fn isoslab_tuned_sweep(isoslab_simd simd);

/* ---- cpu_bins.c ---- */

isoslab_range_fn isoslab_tuned_count_boxes(isoslab_simd simd);
isoslab_range_fn isoslab_tuned_list_boxes(isoslab_simd simd);

/* ---- cpu_guards.c ---- */

isoslab_range_fn isoslab_tuned_check_face(isoslab_simd simd);
/* In the first round, and in the later ones. */
isoslab_range_fn isoslab_tuned_check_fan(isoslab_simd simd);
isoslab_range_fn isoslab_tuned_check_changed_fans(isoslab_simd simd);
isoslab_range_fn isoslab_tuned_check_crossings(isoslab_simd simd);

/* ---- cpu_screen.c ---- */

/* Runs over the bins before the first round's search for crossings. It sets this bit in
 * `is_changed` for the few triangles that may find one within their own level. */
#define ISOSLAB_MAY_CROSS 0x80u
isoslab_range_fn isoslab_tuned_screen_bins(isoslab_simd simd);

/* ---- A vector in one register; the last lane means nothing ---- */

typedef float isoslab_lanes __attribute__((vector_size(16)));

/* All but the last of an array's vectors can be read with the float that follows them. */
ISOSLAB_INLINE isoslab_lanes isoslab_lanes_at(const void *floats) {
  isoslab_lanes lanes;
  memcpy(&lanes, floats, sizeof lanes);
  return lanes;
}

ISOSLAB_INLINE isoslab_lanes isoslab_lanes_of(isoslab_vector v) {
  return (isoslab_lanes){v.x, v.y, v.z, 0};
}

ISOSLAB_INLINE isoslab_vector isoslab_vector_of(const float *lanes) {
  return ISOSLAB_VECTOR(lanes[0], lanes[1], lanes[2]);
}

/* As isoslab_way(). */
ISOSLAB_INLINE isoslab_lanes isoslab_way_in_lanes(const isoslab_smoother *own, const void *starts,
                                                  uint32_t from, const void *ends, uint32_t to) {
  const uint32_t last = own->set.point_count - 1;
  if (__builtin_expect(own->set.places.is_double || from == last || to == last, 0))
    return isoslab_lanes_of(isoslab_way(own->set.places, starts, from, ends, to));
  return (isoslab_lanes_at((const isoslab_vector *)ends + to) -
          isoslab_lanes_at((const isoslab_vector *)starts + from)) *
         own->set.places.scale;
}

/* ---- Batches of fans with one length, each in a lane of the processor's vectors ---- */

enum { ISOSLAB_BATCHED_FANS = 32, ISOSLAB_LONGEST_BATCHED_FAN = 10 };

typedef float isoslab_batch_vectors[3][ISOSLAB_BATCHED_FANS];
#define ISOSLAB_LANE(rows, i) ISOSLAB_VECTOR((rows)[0][i], (rows)[1][i], (rows)[2][i])

ISOSLAB_INLINE void isoslab_add_at(isoslab_batch_vectors sums, size_t i, isoslab_vector v) {
  sums[0][i] += v.x;
  sums[1][i] += v.y;
  sums[2][i] += v.z;
}

/* A vector for each of a batch. They are set one by one, and then turned into rows. */
typedef struct isoslab_spokes {
  _Alignas(64) float columns[4 * ISOSLAB_BATCHED_FANS];
  isoslab_batch_vectors rows;
} isoslab_spokes;

ISOSLAB_INLINE void isoslab_set_spoke(isoslab_spokes *spokes, size_t i, isoslab_lanes way) {
  memcpy(spokes->columns + 4 * i, &way, sizeof way);
}

ISOSLAB_INLINE void isoslab_turn_spokes(isoslab_spokes *spokes) {
  for (size_t i = 0; i < ISOSLAB_BATCHED_FANS; i++)
    for (size_t axis = 0; axis < 3; axis++)
      spokes->rows[axis][i] = spokes->columns[4 * i + axis];
}

/* Defines isoslab_tuned_<step>. `length_of` is an expression in `own` and `point`. Points for which
 * it is below 3 or too large take the plain step, as do those that fill no batch. */
#define ISOSLAB_DEFINE_FAN_LOOP(step, take_batch, length_of)                                       \
  ISOSLAB_INLINE void step##_in_batches(void *user, uint64_t begin, uint32_t count) {              \
    const isoslab_smoother own = *(const isoslab_smoother *)user;                                  \
    uint32_t waiting[ISOSLAB_LONGEST_BATCHED_FAN + 1][ISOSLAB_BATCHED_FANS] = {{0}};               \
    uint32_t counts[ISOSLAB_LONGEST_BATCHED_FAN + 1] = {0};                                        \
    for (uint32_t point = (uint32_t)begin; point < begin + count; point++) {                       \
      const uint32_t length = (length_of);                                                         \
      if (length < 3 || length > ISOSLAB_LONGEST_BATCHED_FAN) {                                    \
        isoslab_smoother_##step(user, point);                                                      \
        continue;                                                                                  \
      }                                                                                            \
      waiting[length][counts[length]++] = point;                                                   \
      if (counts[length] == ISOSLAB_BATCHED_FANS) {                                                \
        take_batch(&own, waiting[length], length);                                                 \
        counts[length] = 0;                                                                        \
      }                                                                                            \
    }                                                                                              \
    for (uint32_t length = 3; length <= ISOSLAB_LONGEST_BATCHED_FAN; length++)                     \
      for (uint32_t i = 0; i < counts[length]; i++)                                                \
        isoslab_smoother_##step(user, waiting[length][i]);                                         \
  }                                                                                                \
  ISOSLAB_DEFINE_LOOP(isoslab_tuned_##step, step##_in_batches, step##_in_batches)

#endif

/* The arithmetic of ranges, and the kernels that find those of vectors on a GPU.
 *
 * A list of ends holds the least and the greatest of each component, and then of the tuples'
 * squared lengths. No order of the tuples changes it. */
#ifndef ISOSLAB_MESH_RANGE_KERNELS_H
#define ISOSLAB_MESH_RANGE_KERNELS_H

#include "runtime/dialect.h"

#define ISOSLAB_VECTOR_ENDS 8

#define ISOSLAB_ENDLESS isoslab_float_from_bits(0x7f800000)
/* What an end is before the first value, and after one more. NaN is passed over. */
#define ISOSLAB_NO_END(side) ((side) % 2 ? -ISOSLAB_ENDLESS : ISOSLAB_ENDLESS)
#define ISOSLAB_FARTHER(side, value, end)                                                          \
  (((side) % 2 ? (value) > (end) : (value) < (end)) ? (value) : (end))

#if ISOSLAB_HAS_DOUBLE

/* Makes NaN infinite, so that the greatest length tells whether all values are finite. */
ISOSLAB_INLINE double isoslab_comparable_square(double square) {
  return square < ISOSLAB_ENDLESS ? square : ISOSLAB_ENDLESS;
}

#if ISOSLAB_ON_GPU

/* All of the group must call. Leaves the ends of all its items in `slot`, with those that were
 * there if they are to be kept. */
ISOSLAB_INLINE void store_group_ends(const double ends[ISOSLAB_VECTOR_ENDS],
                                     ISOSLAB_IN_SHARED double *shared, bool keeps_former,
                                     ISOSLAB_GLOBAL double *slot) {
  const uint32_t lane = isoslab_lane();
  ISOSLAB_UNROLL
  for (uint32_t side = 0; side < ISOSLAB_VECTOR_ENDS; side++)
    shared[side * ISOSLAB_GROUP + lane] = ends[side];
  isoslab_barrier();
  if (lane < ISOSLAB_VECTOR_ENDS) {
    double end = keeps_former ? slot[lane] : ISOSLAB_NO_END(lane);
    for (uint32_t i = 0; i < ISOSLAB_GROUP; i++) { /* each starts in a bank of its own */
      double other = shared[lane * ISOSLAB_GROUP + (lane + i) % ISOSLAB_GROUP];
      end = ISOSLAB_FARTHER(lane, other, end);
    }
    slot[lane] = end;
  }
}

/* Each group widens a slot of its own, launch after launch, so that no atomic is needed. The first
 * used_count slots hold ends already. */
#define ISOSLAB_DEFINE_NOTE_RANGES(real)                                                           \
  ISOSLAB_KERNEL void note_ranges_##real(ISOSLAB_GLOBAL const uint8_t *buffer, uint64_t offset,    \
                                         uint64_t count, ISOSLAB_GLOBAL double *slots,             \
                                         uint32_t first_slot, uint32_t used_count,                 \
                                         uint32_t group_count) {                                   \
    ISOSLAB_SHARED double shared[ISOSLAB_VECTOR_ENDS * ISOSLAB_GROUP];                             \
    ISOSLAB_GLOBAL const real *values = (ISOSLAB_GLOBAL const real *)(buffer + offset);            \
    real box[6];                                                                                   \
    double ends[ISOSLAB_VECTOR_ENDS];                                                              \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t side = 0; side < 6; side++)                                                      \
      box[side] = ISOSLAB_NO_END(side);                                                            \
    ends[6] = ISOSLAB_NO_END(0);                                                                   \
    ends[7] = ISOSLAB_NO_END(1);                                                                   \
    for (uint64_t i = isoslab_item(); i < count; i += group_count * ISOSLAB_GROUP) {               \
      double square = 0;                                                                           \
      ISOSLAB_UNROLL                                                                               \
      for (uint32_t axis = 0; axis < 3; axis++) {                                                  \
        real value = values[3 * i + axis];                                                         \
        box[2 * axis] = ISOSLAB_FARTHER(0, value, box[2 * axis]);                                  \
        box[2 * axis + 1] = ISOSLAB_FARTHER(1, value, box[2 * axis + 1]);                          \
        square += (double)value * (double)value;                                                   \
      }                                                                                            \
      square = isoslab_comparable_square(square);                                                  \
      ends[6] = ISOSLAB_FARTHER(0, square, ends[6]);                                               \
      ends[7] = ISOSLAB_FARTHER(1, square, ends[7]);                                               \
    }                                                                                              \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t side = 0; side < 6; side++)                                                      \
      ends[side] = box[side];                                                                      \
    store_group_ends(ends, shared, isoslab_group() < used_count,                                   \
                     slots + ISOSLAB_VECTOR_ENDS * (first_slot + isoslab_group()));                \
  }
ISOSLAB_DEFINE_NOTE_RANGES(float)
ISOSLAB_DEFINE_NOTE_RANGES(double)

/* One group joins a column's used slots into the slot `result`. */
ISOSLAB_KERNEL void join_ranges(ISOSLAB_GLOBAL double *slots, uint32_t first_slot,
                                uint32_t used_count, uint32_t result) {
  ISOSLAB_SHARED double shared[ISOSLAB_VECTOR_ENDS * ISOSLAB_GROUP];
  double ends[ISOSLAB_VECTOR_ENDS];
  ISOSLAB_UNROLL
  for (uint32_t side = 0; side < ISOSLAB_VECTOR_ENDS; side++) {
    ends[side] = ISOSLAB_NO_END(side);
    for (uint32_t i = isoslab_lane(); i < used_count; i += ISOSLAB_GROUP) {
      double other = slots[ISOSLAB_VECTOR_ENDS * (first_slot + i) + side];
      ends[side] = ISOSLAB_FARTHER(side, other, ends[side]);
    }
  }
  store_group_ends(ends, shared, false, slots + ISOSLAB_VECTOR_ENDS * result);
}

#endif
#endif
#endif

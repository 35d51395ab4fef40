/* The GPU kernels for unstructured grids, for CUDA and OpenCL: a work item for each element of each
 * stage. The host has checked every id and offset that they read. */
#ifndef ISOSLAB_CELLS_KERNELS_H
#define ISOSLAB_CELLS_KERNELS_H

#include "cells/other.h"
#include "cells/select.h"
#include "mesh/kernels.h"
#include "runtime/count_kernels.h"
#include "volume/plane.h"

/* A work item of `mark_cells` takes this many cells, so that many loads are under way. */
#define ISOSLAB_MARK_TURNS 8
#define ISOSLAB_MARK_WORDS (ISOSLAB_MARK_TURNS * ISOSLAB_GROUP / ISOSLAB_WORD_CELLS)

/* A longer bucket of the weld is sorted in runs of this length, which are then merged. */
#define ISOSLAB_FIRST_RUN 512

#define ISOSLAB_PIECE_ARRAYS 4

/* A piece of output: which of the surface's elements, and where each array starts in the buffer.
 * For points they are as in isoslab_edge_outputs; for triangles, the ids come first and the cells
 * last. The first starts at 0; for the others, 0 means that it is not wanted. */
typedef struct isoslab_cell_piece {
  uint64_t first, id_base;
  uint32_t count, has_wide_ids;
  uint32_t starts[ISOSLAB_PIECE_ARRAYS];
} isoslab_cell_piece;

#if ISOSLAB_ON_GPU

#define ISOSLAB_ARRAY_PARAMETER(type, name) , ISOSLAB_GLOBAL type *name
#define ISOSLAB_ARRAY_VALUE(type, name) name,
#define ISOSLAB_KERNEL_PARAMETERS                                                                  \
  isoslab_cell_pass pass ISOSLAB_CELL_ARRAYS(ISOSLAB_ARRAY_PARAMETER)
#define ISOSLAB_KERNEL_ARRAYS                                                                      \
  { ISOSLAB_CELL_ARRAYS(ISOSLAB_ARRAY_VALUE) }

#define ISOSLAB_DEFINE_STAGE(name, stage, count)                                                   \
  ISOSLAB_KERNEL void name(ISOSLAB_KERNEL_PARAMETERS) {                                            \
    const isoslab_cell_arrays arrays = ISOSLAB_KERNEL_ARRAYS;                                      \
    if (isoslab_item() < (count))                                                                  \
      stage(&pass, &arrays, isoslab_item());                                                       \
  }

ISOSLAB_INLINE void start_point(ISOSLAB_PASS_PARAMETERS, uint64_t point) {
  uint8_t side = isoslab_point_side(pass, arrays, pass->type, point);
  arrays->sides[point] = isoslab_is_shown(pass, arrays, point) ? side : ISOSLAB_NO_SIDE;
  arrays->first_slots[point] = 0;
}

ISOSLAB_INLINE uint32_t sides_of_four(const isoslab_cell_arrays *arrays, uint64_t index) {
  uint4 ids = ISOSLAB_AT(uint4, arrays->connectivity, index);
  return arrays->sides[ids.x] | arrays->sides[ids.y] | arrays->sides[ids.z] | arrays->sides[ids.w];
}

/* `stride` is a constant: 0 unless all cells have that many corners. */
ISOSLAB_INLINE uint32_t sides_of_cell(ISOSLAB_PASS_PARAMETERS, uint32_t stride, uint64_t index) {
  if (stride == 4)
    return sides_of_four(arrays, index);
  if (stride == 8)
    return sides_of_four(arrays, 2 * index) | sides_of_four(arrays, 2 * index + 1);
  uint32_t sides = 0;
  if (stride == 10) {
    ISOSLAB_UNROLL
    for (uint32_t pair = 0; pair < 5; pair++) {
      uint2 ids = ISOSLAB_AT(uint2, arrays->connectivity, 5 * index + pair);
      sides |= arrays->sides[ids.x] | arrays->sides[ids.y];
    }
    return sides;
  }
  isoslab_cell cell = isoslab_cell_at(pass, arrays, index);
  uint32_t count = isoslab_point_count(pass, arrays, cell, index);
  for (uint32_t corner = 0; corner < count; corner++)
    sides |= arrays->sides[isoslab_corner_id(pass, arrays, cell, corner)];
  return sides;
}

ISOSLAB_INLINE uint64_t cell_of_turn(uint32_t turn) {
  return ((uint64_t)isoslab_group() * ISOSLAB_MARK_TURNS + turn) * ISOSLAB_GROUP + isoslab_lane();
}

/* A bit for each of this work item's turns. Turns past the end read the last cell, as a branch
 * would keep the loads from overlapping. */
ISOSLAB_INLINE uint32_t crossed_turns(ISOSLAB_PASS_PARAMETERS, uint32_t stride) {
  uint32_t turns = 0;
  ISOSLAB_UNROLL
  for (uint32_t turn = 0; turn < ISOSLAB_MARK_TURNS; turn++) {
    bool exists = cell_of_turn(turn) < pass->cell_count;
    uint32_t sides =
        sides_of_cell(pass, arrays, stride, exists ? cell_of_turn(turn) : pass->cell_count - 1);
    turns |= (uint32_t)(sides == ISOSLAB_BOTH_SIDES && exists) << turn;
  }
  return turns;
}

ISOSLAB_KERNEL void mark_cells(ISOSLAB_KERNEL_PARAMETERS) {
  ISOSLAB_SHARED uint32_t words[3 * ISOSLAB_MARK_WORDS];
  const isoslab_cell_arrays arrays = ISOSLAB_KERNEL_ARRAYS;
  uint32_t lane = isoslab_lane(), stride = pass.cell_stride;
  if (offsets || types ||
      (stride != isoslab_corner_count(pass.cell_type) && !isoslab_is_other_type(pass.cell_type)))
    stride = 0;
  if (isoslab_item() == 0)
    first_slots[(uint64_t)pass.point_count + 1] = 0; /* see count_use() */
  if (lane < 3 * ISOSLAB_MARK_WORDS)
    words[lane] = 0;
  isoslab_barrier();
  uint32_t turns = stride == 4    ? crossed_turns(&pass, &arrays, 4)
                   : stride == 8  ? crossed_turns(&pass, &arrays, 8)
                   : stride == 10 ? crossed_turns(&pass, &arrays, 10)
                                  : crossed_turns(&pass, &arrays, 0);
  for (; turns; turns &= turns - 1) {
    uint32_t turn = isoslab_lowest_bit(turns), at = turn * ISOSLAB_GROUP + lane;
    uint32_t mask = isoslab_mask_of(&arrays, cell_of_turn(turn));
    isoslab_atomic_or(words + mask * ISOSLAB_MARK_WORDS + at / ISOSLAB_WORD_CELLS,
                      1u << at % ISOSLAB_WORD_CELLS);
  }
  isoslab_barrier();
  if (lane < 2 * ISOSLAB_MARK_WORDS)
    isoslab_store_mask(&pass, &arrays, lane / ISOSLAB_MARK_WORDS,
                       (uint64_t)isoslab_group() * ISOSLAB_MARK_WORDS + lane % ISOSLAB_MARK_WORDS,
                       words[lane]);
}

/* The last element of first_slots gets the largest power of two that some bucket is longer than,
 * if that is more than one run. */
ISOSLAB_INLINE void count_use(ISOSLAB_PASS_PARAMETERS, uint64_t use) {
  isoslab_count_use(pass, arrays, use);
  uint32_t place = arrays->numbers[use];
  if (place >= ISOSLAB_FIRST_RUN && (place & (place - 1)) == 0)
    isoslab_atomic_max(arrays->first_slots + pass->point_count + 1, place);
}

/* Each key counts the smaller ones in its run, which nearly always is its whole bucket. That is
 * more comparisons than a sort makes, but neighbouring work items read the same keys, and none
 * waits for another. */
ISOSLAB_INLINE void rank_key(ISOSLAB_PASS_PARAMETERS, uint64_t slot) {
  ISOSLAB_GLOBAL const uint64_t *keys = isoslab_slot_keys(arrays);
  uint64_t key = keys[slot];
  uint32_t inside = arrays->edges[(uint32_t)key].inside, first = arrays->first_slots[inside];
  uint32_t end = arrays->first_slots[inside + 1], rank = 0, edge_rank = 0;
  first += ((uint32_t)slot - first) / ISOSLAB_FIRST_RUN * ISOSLAB_FIRST_RUN;
  end = end - first > ISOSLAB_FIRST_RUN ? first + ISOSLAB_FIRST_RUN : end;
  for (uint32_t other = first; other < end; other++) {
    rank += keys[other] < key;
    edge_rank += (uint32_t)(keys[other] >> 32) < (uint32_t)(key >> 32);
  }
  isoslab_place_key(pass, arrays, first + rank, key, rank == edge_rank);
}

ISOSLAB_INLINE uint64_t sorted_key(const isoslab_cell_arrays *arrays, uint64_t slot) {
  uint32_t use = arrays->sorted_uses[slot];
  return (uint64_t)arrays->edges[use].outside << 32 | use;
}

/* Merges the runs of each bucket in pairs: a key looks up its rank in the other run of its pair. */
ISOSLAB_INLINE void merge_key(ISOSLAB_PASS_PARAMETERS, uint64_t slot) {
  uint64_t key = sorted_key(arrays, slot), length = pass->run_length;
  uint32_t inside = arrays->edges[(uint32_t)key].inside;
  uint64_t first = arrays->first_slots[inside], count = arrays->first_slots[inside + 1] - first;
  uint64_t at = slot - first, other = (at & ~(length - 1)) ^ length, low = other;
  for (uint64_t high = other + length < count ? other + length : count; low < high;) {
    uint64_t middle = (low + high) / 2;
    if (sorted_key(arrays, first + middle) < key)
      low = middle + 1;
    else
      high = middle;
  }
  isoslab_slot_keys(arrays)[first + (at & ~length) + (low - other)] = key;
}

ISOSLAB_INLINE void place_merged_key(ISOSLAB_PASS_PARAMETERS, uint64_t slot) {
  ISOSLAB_GLOBAL const uint64_t *keys = isoslab_slot_keys(arrays);
  uint32_t first = arrays->first_slots[arrays->edges[(uint32_t)keys[slot]].inside];
  isoslab_place_key(pass, arrays, (uint32_t)slot, keys[slot],
                    slot == first || (keys[slot] ^ keys[slot - 1]) >> 32);
}

/* False for a linear cell, and for a polyhedron in a batch, which the host cuts. */
ISOSLAB_INLINE bool read_other(ISOSLAB_PASS_PARAMETERS, uint64_t number,
                               isoslab_other_cell *other) {
  uint64_t entry = arrays->crossed[number], index = isoslab_entry_index(entry);
  bool is_polyhedron = isoslab_entry_type(entry) == ISOSLAB_POLYHEDRON;
  if (!isoslab_is_other_type(isoslab_entry_type(entry)) || (is_polyhedron && !arrays->half_edges))
    return false;
  isoslab_cell cell = isoslab_crossed_cell(pass, arrays, (uint32_t)number);
  isoslab_cell_outline faces = {arrays->half_edges, 0};
  uint32_t point_count = 0;
  if (is_polyhedron) {
    faces.half_edges += arrays->first_half_edges[index];
    faces.count = arrays->first_half_edges[index + 1] - arrays->first_half_edges[index];
    point_count = isoslab_point_count(pass, arrays, cell, index);
  }
  *other = isoslab_read_other(pass, arrays, cell, faces, point_count);
  return true;
}

/* Cells that are not linear have kernels of their own, which need many more registers. */
ISOSLAB_INLINE void count_other(ISOSLAB_PASS_PARAMETERS, uint64_t number) {
  isoslab_other_cell other;
  if (read_other(pass, arrays, number, &other))
    arrays->first_triangles[number] = isoslab_count_other(pass, arrays, &other);
}

ISOSLAB_DEFINE_STAGE(classify_points, start_point, pass.point_count)
ISOSLAB_DEFINE_STAGE(list_words, isoslab_list_word, (pass.mask_count * pass.word_count))
ISOSLAB_DEFINE_STAGE(count_crossed, isoslab_count_crossed, pass.crossed_count)
ISOSLAB_DEFINE_STAGE(count_others, count_other, pass.crossed_count)
ISOSLAB_DEFINE_STAGE(count_uses, count_use, pass.use_count)
ISOSLAB_DEFINE_STAGE(file_uses, isoslab_file_use, pass.use_count)
ISOSLAB_DEFINE_STAGE(rank_keys, rank_key, pass.use_count)
ISOSLAB_DEFINE_STAGE(merge_keys, merge_key, pass.use_count)
ISOSLAB_DEFINE_STAGE(place_merged_keys, place_merged_key, pass.use_count)
ISOSLAB_DEFINE_STAGE(number_slots, isoslab_number_slot, pass.use_count)

#define ISOSLAB_PIECE_PARAMETERS                                                                   \
  ISOSLAB_KERNEL_PARAMETERS, isoslab_cell_piece piece, ISOSLAB_GLOBAL uint8_t *output
#define ISOSLAB_PIECE_ARRAY(type, index)                                                           \
  (piece.starts[index] ? (ISOSLAB_GLOBAL type *)(output + piece.starts[index]) : 0)

#define ISOSLAB_DEFINE_REAL_KERNELS(real)                                                          \
  ISOSLAB_DEFINE_STAGE(cut_##real, isoslab_cut_crossed_##real, pass.crossed_count)                 \
  ISOSLAB_INLINE void cut_other_##real(ISOSLAB_PASS_PARAMETERS, uint64_t number) {                 \
    isoslab_other_cell other;                                                                      \
    if (read_other(pass, arrays, number, &other))                                                  \
      isoslab_cut_other_##real(pass, arrays, &other, number);                                      \
  }                                                                                                \
  ISOSLAB_DEFINE_STAGE(cut_others_##real, cut_other_##real, pass.crossed_count)                    \
  ISOSLAB_KERNEL void emit_points_##real(ISOSLAB_PIECE_PARAMETERS) {                               \
    const isoslab_cell_arrays arrays = ISOSLAB_KERNEL_ARRAYS;                                      \
    isoslab_edge_outputs outputs = {output, ISOSLAB_PIECE_ARRAY(float, 1),                         \
                                    ISOSLAB_PIECE_ARRAY(float, 2),                                 \
                                    ISOSLAB_PIECE_ARRAY(isoslab_edge_origin, 3)};                  \
    if (isoslab_item() < piece.count)                                                              \
      isoslab_emit_edge_point_##real(&pass, &arrays, piece.first + isoslab_item(), &outputs,       \
                                     isoslab_item());                                              \
  }
ISOSLAB_DEFINE_REAL_KERNELS(float)
#if ISOSLAB_HAS_DOUBLE
ISOSLAB_DEFINE_REAL_KERNELS(double)

ISOSLAB_KERNEL void find_point_distances(isoslab_plane plane, ISOSLAB_GLOBAL const void *positions,
                                         uint32_t is_double, uint32_t point_count,
                                         ISOSLAB_GLOBAL double *distances) {
  if (isoslab_item() < point_count)
    distances[isoslab_item()] =
        isoslab_plane_distance(&plane, positions, is_double, isoslab_item());
}
#endif

ISOSLAB_KERNEL void emit_triangles(ISOSLAB_PIECE_PARAMETERS) {
  const isoslab_cell_arrays arrays = ISOSLAB_KERNEL_ARRAYS;
  uint64_t index = isoslab_item(), triangle = piece.first + index;
  if (index >= piece.count)
    return;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++)
    isoslab_store_id(output, piece.has_wide_ids, 3 * index + i,
                     piece.id_base + isoslab_use_points(&arrays)[3 * triangle + i]);
  ISOSLAB_GLOBAL uint64_t *cells = ISOSLAB_PIECE_ARRAY(uint64_t, 3);
  if (cells)
    cells[index] = isoslab_entry_index(crossed[isoslab_find_crossed(&pass, &arrays, triangle)]);
}

#endif
#endif

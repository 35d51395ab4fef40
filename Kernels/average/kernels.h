/* How points find their cells' values, and the GPU kernels that average them.
 *
 * A point of a structured grid gathers from the cells around it. A cell of an unstructured grid
 * scatters to the tallies of its points. The host has checked every id and offset. */
#ifndef ISOSLAB_AVERAGE_KERNELS_H
#define ISOSLAB_AVERAGE_KERNELS_H

#include "average/mean.h"

#define ISOSLAB_NO_CELL (~(uint64_t)0)
#define ISOSLAB_HIDDEN_FLAG                                                                        \
  32 /* the part of ISOSLAB_LEAVES_CELL_OUT that is not for refined cells */

/* The points of a structured grid. An axis with one point has one cell. */
typedef struct isoslab_lattice {
  uint32_t nx, ny, nz;
  uint32_t first_layer; /* of cells that the values and flags start with */
} isoslab_lattice;

ISOSLAB_INLINE uint32_t isoslab_cells_along(uint32_t point_count) {
  return point_count > 1 ? point_count - 1 : 1;
}

/* The cell that has point (x, y, z) as this corner, unless there is none or it is left out. */
ISOSLAB_INLINE uint64_t isoslab_cell_around(const isoslab_lattice *lattice,
                                            ISOSLAB_GLOBAL const uint8_t *flags, uint32_t x,
                                            uint32_t y, uint32_t z, uint32_t corner) {
  uint32_t row = isoslab_cells_along(lattice->nx), column = isoslab_cells_along(lattice->ny);
  x -= corner & 1;
  y -= corner >> 1 & 1;
  z -= corner >> 2;
  if (x >= row || y >= column || z >= isoslab_cells_along(lattice->nz))
    return ISOSLAB_NO_CELL;
  uint64_t cell = ((uint64_t)(z - lattice->first_layer) * column + y) * row + x;
  return flags && flags[cell] & ISOSLAB_LEAVES_CELL_OUT ? ISOSLAB_NO_CELL : cell;
}

/* A point whose cells are all left out takes the mean of the refined ones. No surface passes it,
 * but it is in the central differences that give its neighbours' normals. */
ISOSLAB_INLINE isoslab_tally isoslab_tally_around(const isoslab_lattice *lattice, uint32_t type,
                                                  ISOSLAB_GLOBAL const void *values,
                                                  uint32_t stride,
                                                  ISOSLAB_GLOBAL const uint8_t *flags, uint32_t x,
                                                  uint32_t y, uint32_t z) {
  isoslab_tally tally = {0, 0, 0, 0};
  isoslab_term terms[8];
  bool has_cell = !flags;
  for (uint32_t corner = 0; corner < 8 && !has_cell; corner++)
    has_cell = isoslab_cell_around(lattice, flags, x, y, z, corner) != ISOSLAB_NO_CELL;
  uint32_t left_out = has_cell ? ISOSLAB_LEAVES_CELL_OUT : ISOSLAB_HIDDEN_FLAG;
  ISOSLAB_UNROLL
  for (uint32_t corner = 0; corner < 8; corner++) {
    const isoslab_term none = {0, 0, 0, 0};
    uint64_t cell = isoslab_cell_around(lattice, 0, x, y, z, corner);
    if (flags && cell != ISOSLAB_NO_CELL && flags[cell] & left_out)
      cell = ISOSLAB_NO_CELL;
    terms[corner] = cell == ISOSLAB_NO_CELL ? none : isoslab_term_at(type, values, cell * stride);
    isoslab_count_term(&tally, terms[corner], cell != ISOSLAB_NO_CELL);
  }
  ISOSLAB_UNROLL
  for (uint32_t corner = 0; corner < 8; corner++)
    if (terms[corner].digits)
      isoslab_add_term(&tally, terms[corner], 1);
  return tally;
}

/* Some cells of an unstructured grid, and the points whose tallies are at hand. */
typedef struct isoslab_cell_batch {
  uint32_t cell_count, first_point, point_count, type;
} isoslab_cell_batch;

#if ISOSLAB_ON_GPU

/* Each row starts a group. */
ISOSLAB_KERNEL void average_slices(isoslab_lattice lattice, uint32_t type, uint32_t first_slice,
                                   ISOSLAB_GLOBAL const void *values,
                                   ISOSLAB_GLOBAL const uint8_t *flags,
                                   ISOSLAB_GLOBAL void *means) {
  uint32_t row_groups = (lattice.nx + ISOSLAB_GROUP - 1) / ISOSLAB_GROUP;
  uint32_t row = isoslab_group() / row_groups;
  uint32_t x = isoslab_group() % row_groups * ISOSLAB_GROUP + isoslab_lane();
  if (x < lattice.nx)
    isoslab_store_mean(type,
                       isoslab_tally_around(&lattice, type, values, 1, flags, x, row % lattice.ny,
                                            first_slice + row / lattice.ny),
                       means, (uint64_t)row * lattice.nx + x);
}

ISOSLAB_KERNEL void clear_tallies(uint32_t count, ISOSLAB_GLOBAL isoslab_tally *tallies) {
  const isoslab_tally empty = {0, 0, 0, 0};
  if (isoslab_item() < count)
    tallies[isoslab_item()] = empty;
}

ISOSLAB_INLINE void add_atomically(ISOSLAB_GLOBAL isoslab_tally *tally, isoslab_term term) {
  uint64_t addend = isoslab_addend(term, tally->top, tally->count);
  uint32_t low = (uint32_t)addend, high = (uint32_t)(addend >> 32);
  if (tally->top == ISOSLAB_NOT_FINITE) {
    isoslab_atomic_or(&tally->low, low);
    return;
  }
  if (low)
    high += isoslab_atomic_add(&tally->low, low) > ~low; /* the carry */
  isoslab_atomic_add(&tally->high, high);
}

ISOSLAB_KERNEL void
scatter_cells(isoslab_cell_batch batch, uint32_t adds, ISOSLAB_GLOBAL const uint32_t *ids,
              ISOSLAB_GLOBAL const uint32_t *offsets, ISOSLAB_GLOBAL const void *values,
              ISOSLAB_GLOBAL const uint8_t *flags, ISOSLAB_GLOBAL isoslab_tally *tallies) {
  uint64_t cell = isoslab_item();
  if (cell >= batch.cell_count || (flags && flags[cell] & ISOSLAB_LEAVES_CELL_OUT))
    return;
  isoslab_term term = isoslab_term_at(batch.type, values, cell);
  for (uint32_t at = offsets[cell], end = offsets[cell + 1]; at < end; at++) {
    uint32_t point = ids[at] - batch.first_point;
    if (point >= batch.point_count)
      continue;
    if (adds) {
      add_atomically(tallies + point, term);
    } else {
      isoslab_atomic_max(&tallies[point].top, term.top);
      isoslab_atomic_increment(&tallies[point].count);
    }
  }
}

ISOSLAB_KERNEL void finish_tallies(isoslab_cell_batch batch,
                                   ISOSLAB_GLOBAL const isoslab_tally *tallies,
                                   ISOSLAB_GLOBAL void *means) {
  if (isoslab_item() < batch.point_count)
    isoslab_store_mean(batch.type, tallies[isoslab_item()], means, isoslab_item());
}

#endif
#endif

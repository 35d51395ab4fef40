/* What kernels know of a slab, and how they read its samples. Shared by all back ends. */
#ifndef ISOSLAB_GRID_H
#define ISOSLAB_GRID_H

#include "volume/reals.h"

#define ISOSLAB_LAYOUT_IMAGE 0
#define ISOSLAB_LAYOUT_RECTILINEAR 1
#define ISOSLAB_LAYOUT_CURVILINEAR 2

/* A slab holds its own slices and a halo: one slice below and two above. z counts from the first
 * slice held. */
typedef struct isoslab_grid {
  uint64_t slice; /* samples in one */
  uint64_t sample_count;
  /* A sample is inside when it is >= this, which holds a value of the samples' own type: an
   * integer, or the bits of a float or double. That makes the comparison exact. */
  uint64_t threshold;
  uint32_t nx, ny, nz;
  uint32_t first, stop; /* the slab's cell layers */
  uint32_t bottom, top; /* the job's cell layers, as far as they are held */
  uint32_t point_stop;  /* slices from here on have their points emitted by the next slab */
  uint32_t ox, oy, oz;  /* where the slab starts within the whole volume */
  uint32_t wx, wy, wz;  /* the whole volume's size */
  uint32_t row_spans, span_count, group_count; /* see spans.h */
  uint32_t type, layout, position_type;
  uint32_t edge_count; /* edges that start at a sample: 3, or 7 for tetrahedra */
  uint32_t is_mirrored, is_masked, has_flags, has_face_normals, has_double_points;
  uint32_t is_capped, caps_below; /* the second turns every triangle and normal round */
  uint32_t keeps_no_margin, unused;
} isoslab_grid;

/* A slab's memory. Bit planes have a bit for each sample, x fastest and with no padding; a cell
 * goes by its lowest corner. */
typedef struct isoslab_field {
  ISOSLAB_GLOBAL const void *samples;
  ISOSLAB_GLOBAL const void *axes[3];  /* a rectilinear grid's; axes[0] a curvilinear one's */
  ISOSLAB_GLOBAL const uint8_t *shown; /* bit plane of cells that are not hidden, if has_flags */
  ISOSLAB_GLOBAL const uint8_t *table;
} isoslab_field;

/* A case table has 256 triangle counts, then 36 bytes a case with three codes for each triangle.
 * A code is 8 * corner + rank: the edge of that rank among those that start at the corner. Caps
 * follow, for each phase, face and case of that face: 16 bytes, with a count and then the codes. */
#define ISOSLAB_CAP_TABLE_START (256 + 256 * 36)
#define ISOSLAB_TABLE_SIZE (ISOSLAB_CAP_TABLE_START + 2 * 6 * 16 * 16)

/* A cap's point on a sample counts as that sample's last edge, which has no length. */
#define ISOSLAB_CAP_RANK 7u

ISOSLAB_INLINE uint32_t isoslab_case_start(uint32_t inside) {
  return 256 + 36 * inside;
}

/* Where the cap of face 2 axis + side starts, for a cell with these corners inside. */
ISOSLAB_INLINE uint32_t isoslab_cap_start(uint32_t caps_below, uint32_t face, uint32_t inside) {
  uint32_t bits = inside >> ((face & 1) << face / 2);
  if (face < 2)
    bits = (bits & 0x11) | (bits >> 1 & 0x22);
  if (face < 4)
    bits = (bits & 3) | (bits >> 2 & 12);
  return ISOSLAB_CAP_TABLE_START + 16 * (16 * (6 * caps_below + face) + (bits & 15));
}

/* The step along the edge of a rank, with x, y and z as bits: x, y, z, xy, xz, yz, xyz. */
ISOSLAB_INLINE uint32_t isoslab_edge_step(uint32_t rank) {
  return 0x7653421u >> 4 * rank & 7;
}

ISOSLAB_INLINE uint64_t isoslab_sample_index(const isoslab_grid *grid, uint32_t x, uint32_t y,
                                             uint32_t z) {
  return z * grid->slice + (uint64_t)y * grid->nx + x;
}

/* The distance in samples for a step or a corner. */
ISOSLAB_INLINE uint64_t isoslab_step_offset(const isoslab_grid *grid, uint32_t step) {
  return (step & 1) + (step & 2 ? grid->nx : 0) + (step & 4 ? grid->slice : 0);
}

ISOSLAB_INLINE uint64_t isoslab_cell_index(const isoslab_grid *grid, uint32_t x, uint32_t y,
                                           uint32_t z) {
  return ((uint64_t)z * (grid->ny - 1) + y) * (grid->nx - 1) + x;
}

/* 1 inside, 0 outside, -1 for NaN. */
ISOSLAB_INLINE int isoslab_side(const isoslab_grid *grid, const isoslab_field *field, uint64_t at) {
  return isoslab_side_of(grid->type, field->samples, at, grid->threshold);
}

#endif

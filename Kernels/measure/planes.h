/* Bit planes of the pores and of the counted voxels, and what their rows tell by themselves.
 * Shared by the cpu and GPU back ends, which run each step over ranges of rows. */
#ifndef ISOSLAB_MEASURE_PLANES_H
#define ISOSLAB_MEASURE_PLANES_H

#include "prepare/footprint.h"
#include "volume/reals.h"

/* Rows are padded with zeros to whole 64-bit words, so both widths see the same planes. */
#if ISOSLAB_ON_GPU
typedef uint32_t isoslab_bits;
#define ISOSLAB_BITS 32
#else
typedef uint64_t isoslab_bits;
#define ISOSLAB_BITS 64
#endif

/* What is a pore, and what its surface measures. */
typedef struct isoslab_pore_rule {
  isoslab_footprint footprint;
  uint64_t threshold;     /* see isoslab_threshold */
  uint64_t wide_level[2]; /* the bits of an isoslab_level_double, which some GPUs cannot name */
  isoslab_level_float level;
  isoslab_vector_float faces[3]; /* half the area vectors of a cell's faces, in units of area */
  uint32_t nx, ny, nz, type;
  uint32_t
      strides[3]; /* between a cell's corners; 0 across a plane image, which has no faces there */
  uint32_t row_size; /* bytes */
  uint32_t is_below, has_flags, joins_corners, with_area;
  uint32_t unjoined; /* isoslab_step_bit() of the neighbours that joins_corners leaves out */
} isoslab_pore_rule;

/* Rows count through the slices that a slab holds. They are labelled in batches, each of which
 * starts with the last slice of the batch before. */
typedef struct isoslab_rows {
  uint32_t first_slice;     /* of the slab, within the volume */
  uint32_t begin, own, end; /* the batch; rows before `own` were counted by the one before */
} isoslab_rows;

/* Of the cells that the surface crosses. */
typedef struct isoslab_cell_counts {
  uint32_t all, two_valued;
  uint32_t flat[3]; /* those that it crosses straight across an axis */
} isoslab_cell_counts;

typedef struct isoslab_slice_counts {
  uint32_t counted, pores, runs;
  uint32_t euler;                        /* the slice's share, in two's complement */
  uint32_t corner_counted, corner_pores; /* see isoslab_corner_length() */
  isoslab_cell_counts cells;
} isoslab_slice_counts;

/* Of the marching-cubes triangles, and as estimated for a segmented scan. */
typedef struct isoslab_areas {
  uint64_t mesh, estimate;
} isoslab_areas;

/* A component, as far as it lies within a batch. GPUs add to the halves of each word. */
typedef struct isoslab_part {
  uint64_t voxels; /* below ISOSLAB_TOUCH_SHIFT; above it, what the part touches */
  isoslab_areas areas;
} isoslab_part;

#define ISOSLAB_TOUCH_SHIFT 56
/* Bits 2 * axis and 2 * axis + 1 are the faces. This one is any face or uncounted voxel. */
#define ISOSLAB_TOUCHES_OUTSIDE 64u

/* A run is a stretch of pores along x. They are numbered in the order of the voxels. */
typedef struct isoslab_pores {
  isoslab_pore_rule pore_rule;
  isoslab_rows rows;
  ISOSLAB_GLOBAL const void *samples;
  ISOSLAB_GLOBAL isoslab_bits *pores, *counted;
  ISOSLAB_GLOBAL uint64_t *row_runs;  /* each row's number of runs, and then its first run */
  ISOSLAB_GLOBAL uint64_t *row_parts; /* the same of parts, for the rows of the batch */
  ISOSLAB_GLOBAL isoslab_slice_counts *slice_counts;
  ISOSLAB_GLOBAL uint32_t *parents; /* of the batch's runs */
  ISOSLAB_GLOBAL isoslab_part *parts;
  ISOSLAB_GLOBAL const struct isoslab_cell_tables *tables;
} isoslab_pores;

/* A bit for each of a voxel's neighbours. */
ISOSLAB_INLINE uint32_t isoslab_step_bit(int32_t dx, int32_t dy, int32_t dz) {
  return 1u << (13 + dx + 3 * dy + 9 * dz);
}

/* The touch bits of the faces that the image has. */
ISOSLAB_INLINE uint32_t isoslab_face_bits(const isoslab_pore_rule *pore_rule) {
  return (pore_rule->strides[0] ? 3u : 0u) | (pore_rule->strides[1] ? 12u : 0u) |
         (pore_rule->strides[2] ? 48u : 0u);
}

/* Returns the side length of the squares in a slice's corners, which a round plug does not
 * reach. */
ISOSLAB_INLINE uint32_t isoslab_corner_length(uint32_t length) {
  return length / 10;
}

ISOSLAB_INLINE bool isoslab_is_near_end(uint32_t index, uint32_t length) {
  return index < isoslab_corner_length(length) || index >= length - isoslab_corner_length(length);
}

ISOSLAB_INLINE uint32_t isoslab_row_words(const isoslab_pore_rule *pore_rule) {
  return pore_rule->row_size / (ISOSLAB_BITS / 8);
}

ISOSLAB_INLINE ISOSLAB_GLOBAL isoslab_bits *
isoslab_row(const isoslab_pore_rule *pore_rule, ISOSLAB_GLOBAL isoslab_bits *plane, uint32_t row) {
  return plane + (uint64_t)row * isoslab_row_words(pore_rule);
}

/* The lowest `count` bits, for any count. */
ISOSLAB_INLINE isoslab_bits isoslab_low_bits(int32_t count) {
  return count <= 0 ? 0 : count >= ISOSLAB_BITS ? ~(isoslab_bits)0 : ((isoslab_bits)1 << count) - 1;
}

ISOSLAB_INLINE isoslab_bits isoslab_chord_bits(isoslab_chord chord, uint32_t word) {
  int32_t x = (int32_t)(word * ISOSLAB_BITS);
  return isoslab_low_bits((int32_t)chord.end - x) & ~isoslab_low_bits((int32_t)chord.begin - x);
}

/* Shifts a word so that each bit is that of the voxel before. `before` is the row's previous
 * word, or 0. */
ISOSLAB_INLINE isoslab_bits isoslab_behind(isoslab_bits word, isoslab_bits before) {
  return word << 1 | before >> (ISOSLAB_BITS - 1);
}

ISOSLAB_INLINE isoslab_bits isoslab_run_starts(isoslab_bits word, isoslab_bits before) {
  return word & ~isoslab_behind(word, before);
}

ISOSLAB_INLINE uint32_t isoslab_runs_in(isoslab_bits word, isoslab_bits before) {
  return isoslab_popcount(isoslab_run_starts(word, before));
}

/* A word without its lowest stretch of ones. */
ISOSLAB_INLINE isoslab_bits isoslab_after_stretch(isoslab_bits word) {
  return word & (word + (word & -word));
}

ISOSLAB_INLINE uint32_t isoslab_runs_of_row(const isoslab_pore_rule *pore_rule,
                                            ISOSLAB_GLOBAL isoslab_bits *pores, uint32_t row) {
  ISOSLAB_GLOBAL const isoslab_bits *words = isoslab_row(pore_rule, pores, row);
  uint32_t runs = 0;
  for (uint32_t w = 0; w < isoslab_row_words(pore_rule); w++)
    runs += isoslab_runs_in(words[w], w ? words[w - 1] : 0);
  return runs;
}

/* Walks along a row, and knows the number of each pore's run. */
typedef struct isoslab_cursor {
  isoslab_bits word, behind, starts;
  uint32_t runs_before;
} isoslab_cursor;

ISOSLAB_INLINE isoslab_cursor isoslab_cursor_at(uint32_t first_run) {
  isoslab_cursor cursor = {0, 0, 0, first_run};
  return cursor;
}

ISOSLAB_INLINE void isoslab_advance(isoslab_cursor *cursor, isoslab_bits word) {
  cursor->runs_before += isoslab_popcount(cursor->starts);
  cursor->behind = isoslab_behind(word, cursor->word);
  cursor->starts = word & ~cursor->behind;
  cursor->word = word;
}

/* The run of the voxel at `bit`, or if that is no pore, the latest run before it. */
ISOSLAB_INLINE uint32_t isoslab_run_at(const isoslab_cursor *cursor, uint32_t bit) {
  return cursor->runs_before + isoslab_popcount(cursor->starts << (ISOSLAB_BITS - 1 - bit)) - 1;
}

/* ---- Counts by slice ---- */

/* The words of four rows: `own`, the rows before it in y and in z, and the row before it in
 * both. */
typedef struct isoslab_square {
  isoslab_bits own, y, z, both;
} isoslab_square;

/* The Euler number of a set on a line is its number of runs. So that of a cell complex is an
 * alternating sum of runs along x, over the cells of its cross-section. Pores that join by faces
 * are the vertices of the complex. Pores that join by corners are its cubes, which also reach
 * past the last row and slice. */
ISOSLAB_INLINE uint32_t isoslab_euler_share(bool joins_corners, bool is_last_y, bool is_last_z,
                                            isoslab_square now, isoslab_square before) {
  uint32_t own = isoslab_runs_in(now.own, before.own);
  if (!joins_corners)
    return own - isoslab_runs_in(now.own & now.y, before.own & before.y) -
           isoslab_runs_in(now.own & now.z, before.own & before.z) +
           isoslab_runs_in(now.own & now.y & now.z & now.both,
                           before.own & before.y & before.z & before.both);
  return (is_last_y || is_last_z ? 0 : own) -
         (is_last_z ? 0 : isoslab_runs_in(now.own | now.y, before.own | before.y)) -
         (is_last_y ? 0 : isoslab_runs_in(now.own | now.z, before.own | before.z)) +
         isoslab_runs_in(now.own | now.y | now.z | now.both,
                         before.own | before.y | before.z | before.both);
}

ISOSLAB_INLINE void isoslab_count_row(const isoslab_pores *slab, uint32_t row,
                                      isoslab_slice_counts *counts) {
  const isoslab_pore_rule *pore_rule = &slab->pore_rule;
  uint32_t y = row % pore_rule->ny, z = row / pore_rule->ny, words = isoslab_row_words(pore_rule),
           runs = 0;
  ISOSLAB_GLOBAL const isoslab_bits *own = isoslab_row(pore_rule, slab->pores, row);
  ISOSLAB_GLOBAL const isoslab_bits *counted = isoslab_row(pore_rule, slab->counted, row);
  ISOSLAB_GLOBAL const isoslab_bits *below = z ? own - (uint64_t)pore_rule->ny * words : own;
  isoslab_square before = {0, 0, 0, 0};
  for (uint32_t w = 0; w < words; w++) {
    isoslab_square now = {own[w], y ? (own - words)[w] : 0, z ? below[w] : 0,
                          y && z ? (below - words)[w] : 0};
    runs += isoslab_runs_in(now.own, before.own);
    counts->pores += isoslab_popcount(now.own);
    counts->counted += isoslab_popcount(counted[w]);
    counts->euler +=
        isoslab_euler_share(pore_rule->joins_corners, y + 1 == pore_rule->ny,
                            slab->rows.first_slice + z + 1 == pore_rule->nz, now, before);
    before = now;
  }
  isoslab_chord middle = {isoslab_corner_length(pore_rule->nx),
                          pore_rule->nx - isoslab_corner_length(pore_rule->nx)};
  for (uint32_t w = 0; w < (isoslab_is_near_end(y, pore_rule->ny) ? words : 0); w++) {
    counts->corner_counted += isoslab_popcount(counted[w] & ~isoslab_chord_bits(middle, w));
    counts->corner_pores += isoslab_popcount(own[w] & ~isoslab_chord_bits(middle, w));
  }
  counts->runs += runs;
  slab->row_runs[row] = runs;
}

/* Adds to the slice_counts, and leaves row_runs to be scanned. */
ISOSLAB_INLINE void isoslab_count_rows(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  for (uint32_t row = begin, z = begin / slab->pore_rule.ny; row < end; z++) {
    isoslab_slice_counts counts = {0, 0, 0, 0, 0, 0, {0, 0, {0, 0, 0}}};
    for (; row < end && row < (z + 1) * slab->pore_rule.ny; row++)
      isoslab_count_row(slab, row, &counts);
    isoslab_atomic_add(&slab->slice_counts[z].counted, counts.counted);
    isoslab_atomic_add(&slab->slice_counts[z].pores, counts.pores);
    isoslab_atomic_add(&slab->slice_counts[z].runs, counts.runs);
    isoslab_atomic_add(&slab->slice_counts[z].euler, counts.euler);
    if (counts.corner_counted) {
      isoslab_atomic_add(&slab->slice_counts[z].corner_counted, counts.corner_counted);
      isoslab_atomic_add(&slab->slice_counts[z].corner_pores, counts.corner_pores);
    }
  }
}

#endif

/* One pass that finds the components of a phase, in a volume of any length.
 *
 * An engine cuts each slab into batches and labels each batch by itself. The ledger joins a batch's
 * parts to the components that were open at the end of the batch before, and counts those that end.
 * So it holds no more than one slice's components, unless the caller wants them named. */
#ifndef ISOSLAB_CENSUS_H
#define ISOSLAB_CENSUS_H

#include "measure/paged_list.h"
#include "measure/segmenter.h"

/* Host blocks, and as far as ISOSLAB_CENSUS_TABLE also GPU buffers. */
enum {
  ISOSLAB_CENSUS_PORES = ISOSLAB_SLICER_BLOCKS > (int)ISOSLAB_SLICER_BUFFERS
                             ? ISOSLAB_SLICER_BLOCKS
                             : (int)ISOSLAB_SLICER_BUFFERS,
  ISOSLAB_CENSUS_COUNTED,
  ISOSLAB_CENSUS_ROW_RUNS,
  ISOSLAB_CENSUS_ROW_PARTS,
  ISOSLAB_CENSUS_TALLIES,
  ISOSLAB_CENSUS_PARENTS,
  ISOSLAB_CENSUS_PARTS,
  ISOSLAB_CENSUS_TABLE,
  ISOSLAB_CENSUS_LEDGER = ISOSLAB_CENSUS_TABLE
};

/* In host memory. All but the volume's first batch start with the last slice of the one before. */
typedef struct isoslab_batch {
  uint32_t first_slice, slice_count, repeated_slices;
  uint32_t run_count, part_count;
  const isoslab_tally *tallies;
  const uint64_t *pores;   /* only if the census has needs_pores */
  const uint32_t *parents; /* see isoslab_part_of() */
  isoslab_part *parts;     /* in the order of their first voxels */
} isoslab_batch;

/* A name's word on the tape is its component's size, or this bit and an earlier name of it. */
#define ISOSLAB_ALIAS (UINT64_C(1) << 63)

typedef struct isoslab_census {
  isoslab_sifter sifter;
  const struct isoslab_cell_tables *tables; /* if the sieve has with_area */
  uint64_t slice_limit;
  bool is_only_planned; /* to learn whether it fits: it cancels itself if it does */
  double progress_from, progress_to;
  /* May be NULL. */
  uint64_t *slice_counted, *slice_pores, *slice_runs;

  /* If this is set, components get names, in the order of their first voxels, and it is given each
   * part's. Name 0 goes to components that are known at once to fall short of the next two. */
  void (*take_names)(struct isoslab_census *census, const isoslab_batch *batch,
                     const uint32_t *names, isoslab_team *team);
  uint64_t smallest_named;
  bool names_only_largest;
  bool needs_pores;
  uint32_t *labels;
  isoslab_shelf shelf;
  isoslab_tape names;
  isoslab_tape notes; /* for take_names to use as it likes */

  /* Areas are in the sieve's units. */
  struct isoslab_sums {
    uint64_t counted, pores, corner_counted, corner_pores;
    uint64_t cells, two_valued_cells, flat_cells[3];
    isoslab_areas areas, percolating_areas;
    int64_t euler;
    uint64_t components, largest;
    uint64_t connected[3], percolating, isolated;
    uint64_t class_components[ISOSLAB_SIZE_CLASSES], class_voxels[ISOSLAB_SIZE_CLASSES];
  } sums;
  uint32_t open_count;
} isoslab_census;

/* ---- components.c ---- */

/* Stands within a call. Release the census whatever the outcome. */
isoslab_status isoslab_take_census(isoslab_context *context, const isoslab_recipe *recipe,
                                   isoslab_census *census);
void isoslab_release_census(isoslab_census *census);
isoslab_status isoslab_refuse_components(isoslab_context *context, uint64_t needed_bytes);

static inline uint64_t isoslab_most_slice_runs(const isoslab_sieve *sieve) {
  return (uint64_t)sieve->ny * ((sieve->nx + 1) / 2);
}

static inline uint64_t isoslab_held_slices(const isoslab_sieve *sieve, uint64_t slice_count) {
  return isoslab_min(slice_count + 1, sieve->nz);
}

/* The most runs in a batch: enough for any two slices, and for all of a slab of ordinary rock. */
static inline uint64_t isoslab_batch_capacity(const isoslab_sieve *sieve, uint64_t slice_count) {
  uint64_t held = isoslab_held_slices(sieve, slice_count);
  return isoslab_max(isoslab_min(held, 2) * isoslab_most_slice_runs(sieve),
                     held * isoslab_slice_voxels(sieve) / 64);
}

/* ---- joining.c ---- */

uint64_t isoslab_ledger_size(const isoslab_census *census, uint64_t slice_count);
isoslab_status isoslab_enter_batch(isoslab_census *census, const isoslab_stride *stride,
                                   const isoslab_batch *batch);

/* ---- batches.c and reference.c: the engines. Each enters all batches of a slab. ---- */

void isoslab_state_labelling_needs(const isoslab_census *census, bool on_gpu, uint64_t slice_count,
                                   isoslab_needs *needs);
isoslab_status isoslab_label_batches(isoslab_census *census, const isoslab_stride *stride);
void isoslab_state_flood_needs(const isoslab_census *census, uint64_t slice_count,
                               isoslab_needs *needs);
isoslab_status isoslab_flood_slab(isoslab_census *census, const isoslab_stride *stride);

#endif

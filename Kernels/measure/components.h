/* Finds the connected components of a phase in one pass, in a volume of any length.
 *
 * Each slab is cut into batches of slices, and each batch is labelled by itself. A component of one
 * batch is called a part. joining.c joins a batch's parts to the components that were still open at
 * the end of the batch before, and counts the components that end. So the search holds no more than
 * one slice's components, unless the caller wants each to get a number, which is called its name.
 */
#ifndef ISOSLAB_COMPONENTS_H
#define ISOSLAB_COMPONENTS_H

#include "measure/paged_list.h"
#include "measure/segmenter.h"
#include "runtime/ranks.h"

/* The indices of the search's host blocks. Those up to ISOSLAB_SEARCH_TABLE also index GPU buffers.
 */
enum {
  ISOSLAB_SEARCH_PORES = ISOSLAB_SLICER_BLOCKS > (int)ISOSLAB_SLICER_BUFFERS
                             ? ISOSLAB_SLICER_BLOCKS
                             : (int)ISOSLAB_SLICER_BUFFERS,
  ISOSLAB_SEARCH_COUNTED,
  ISOSLAB_SEARCH_ROW_RUNS,
  ISOSLAB_SEARCH_ROW_PARTS,
  ISOSLAB_SEARCH_SLICE_COUNTS,
  ISOSLAB_SEARCH_PARENTS,
  ISOSLAB_SEARCH_PARTS,
  ISOSLAB_SEARCH_TABLE,
  ISOSLAB_SEARCH_JOINER = ISOSLAB_SEARCH_TABLE
};

/* In host memory. All but the volume's first batch start with the last slice of the one before. */
typedef struct isoslab_labelled_batch {
  uint32_t first_slice, slice_count, repeated_slices;
  uint32_t run_count, part_count;
  const isoslab_slice_counts *slice_counts;
  const uint64_t *pores;   /* only if the search has needs_pores */
  const uint32_t *parents; /* see isoslab_part_of() */
  isoslab_part *parts;     /* in the order of their first voxels */
} isoslab_labelled_batch;

/* The list of names holds each component's size. Where two components turned out to be one, the
 * later name holds this bit and the earlier name instead. That is 0 if it is another rank's. */
#define ISOSLAB_ALIAS (UINT64_C(1) << 63)

#define ISOSLAB_NODE_WORDS 4

/* What one rank's search leaves for joining; see seams.c. */
typedef struct isoslab_seams_of_rank {
  uint32_t low_count; /* the nodes on the seam below come first, and have the names from 1 on */
  isoslab_paged_list nodes;
  isoslab_paged_list low_runs, high_runs; /* the node of each run of the two seams */
  uint64_t first_node, node_count;        /* among those of all ranks */
} isoslab_seams_of_rank;

typedef struct isoslab_component_search {
  isoslab_segmenter segmenter;
  const struct isoslab_cell_tables *tables; /* if the pore rule has with_area */
  uint64_t slice_limit;
  double progress_from, progress_to;
  /* May be NULL. They must start as zeros. */
  uint64_t *slice_counted, *slice_pores, *slice_runs;

  /* If this function is set, components get names in the order of their first voxels, and it is
   * called with the name of each part. Name 0 goes to components that are known at once to fail
   * the next two members' tests. */
  void (*take_names)(struct isoslab_component_search *search, const isoslab_labelled_batch *batch,
                     const uint32_t *names, isoslab_team *team);
  uint64_t smallest_named;
  bool names_only_largest;
  bool sizes_by_touch; /* a name's size is 1 if its component touches the outside, and else 0 */
  bool needs_pores;
  uint32_t *labels;
  isoslab_page_budget page_budget;
  isoslab_paged_list names;
  isoslab_paged_list notes; /* for take_names to use as it likes */

  /* Areas are in the pore rule's units. */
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
  bool has_names;          /* for take_names, or else for the seams alone */
  isoslab_slice_range own; /* this rank's slices */
  isoslab_seams_of_rank seams;
} isoslab_component_search;

/* ---- components.c ---- */

/* Must be called between isoslab_begin_call() and isoslab_end_call(). Release the search whatever
 * the outcome. */
isoslab_status isoslab_find_components(isoslab_context *context, const isoslab_recipe *recipe,
                                       isoslab_component_search *search);
void isoslab_release_search(isoslab_component_search *search);
/* After the search, replaces each name's word by its label. Those count from 1, over all ranks, and
 * are 0 for components that fail the search's two tests of size. */
isoslab_status isoslab_label_names(isoslab_context *context, isoslab_component_search *search,
                                   uint64_t *label_count);
isoslab_status isoslab_refuse_components(isoslab_context *context, uint64_t needed_bytes);

static inline uint64_t isoslab_most_slice_runs(const isoslab_pore_rule *pore_rule) {
  return (uint64_t)pore_rule->ny * ((pore_rule->nx + 1) / 2);
}

static inline uint64_t isoslab_held_slices(const isoslab_pore_rule *pore_rule,
                                           uint64_t slice_count) {
  return isoslab_min(slice_count + 1, pore_rule->nz);
}

/* The most runs in a batch: enough for any two slices, and for all of a slab of ordinary rock. */
static inline uint64_t isoslab_batch_capacity(const isoslab_pore_rule *pore_rule,
                                              uint64_t slice_count) {
  uint64_t held = isoslab_held_slices(pore_rule, slice_count);
  return isoslab_max(isoslab_min(held, 2) * isoslab_most_slice_runs(pore_rule),
                     held * isoslab_slice_voxels(pore_rule) / 64);
}

/* ---- selection.c ---- */

/* A take_names that fills the search's notes. A note has a name in its low 32 bits, and in its high
 * bits the number of consecutive runs with that name. */
void isoslab_note_names(isoslab_component_search *search, const isoslab_labelled_batch *batch,
                        const uint32_t *names, isoslab_team *team);

/* ---- seams.c ---- */

static inline bool isoslab_is_on_low_seam(const isoslab_component_search *search, uint32_t name) {
  return name - 1 < search->seams.low_count;
}

/* Notes a component that reaches a seam, and returns its node. */
uint32_t isoslab_note_seam_node(isoslab_component_search *search, uint32_t name, isoslab_part part);
/* Gives all ranks the sums of the whole volume, and the names the sizes of whole components. */
isoslab_status isoslab_join_ranks(isoslab_context *context, isoslab_component_search *search);
/* Once each rank has labelled its own names, labels those that stand for another rank's. */
isoslab_status isoslab_share_labels(isoslab_context *context, isoslab_component_search *search);

/* ---- joining.c ---- */

void isoslab_add_part(isoslab_part *to, isoslab_part from);
void isoslab_count_component(struct isoslab_sums *sums, isoslab_part whole);
/* What the list of names holds for a component. */
uint64_t isoslab_named_size(const isoslab_component_search *search, isoslab_part part);
uint64_t isoslab_joiner_size(const isoslab_component_search *search, uint64_t slice_count);
isoslab_status isoslab_join_batch(isoslab_component_search *search,
                                  const isoslab_slab_visit *visited,
                                  const isoslab_labelled_batch *batch);

/* ---- batches.c and reference.c: each labels and joins all batches of a slab. ---- */

void isoslab_state_labelling_needs(const isoslab_component_search *search, bool on_gpu,
                                   uint64_t slice_count, isoslab_needs *needs);
isoslab_status isoslab_label_batches(isoslab_component_search *search,
                                     const isoslab_slab_visit *visited);
void isoslab_state_flood_needs(const isoslab_component_search *search, uint64_t slice_count,
                               isoslab_needs *needs);
isoslab_status isoslab_flood_slab(isoslab_component_search *search,
                                  const isoslab_slab_visit *visited);

#endif

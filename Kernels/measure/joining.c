/* Joins components across batches, as Hoshen and Kopelman do across rows (Phys. Rev. B 14, 1976).
 */
#include "measure/components.h"
#include "measure/runs.h"

#define NONE UINT32_MAX
/* A component is open if it reaches the batch's last slice. Its root then holds this bit and its
 * index among the open components. */
#define IS_OPEN 0x80000000u
#define VOXEL_BITS ((UINT64_C(1) << ISOSLAB_TOUCH_SHIFT) - 1)

typedef struct joiner {
  isoslab_component_search *search;
  const isoslab_labelled_batch *batch;
  isoslab_part *open;    /* the components that reach the latest slice */
  uint32_t *open_of_run; /* for each run of that slice */
  uint32_t *successors;  /* for each open component, a part of this batch that it joins */
  uint32_t *links;       /* for each part, an earlier one that an open component joins it to */
  uint32_t *open_names, *names; /* empty unless the search has names */
} joiner;

uint64_t isoslab_joiner_size(const isoslab_component_search *search, uint64_t slice_count) {
  uint64_t most_open = isoslab_most_slice_runs(&search->segmenter.pore_rule);
  uint64_t capacity = isoslab_batch_capacity(&search->segmenter.pore_rule, slice_count);
  return most_open * sizeof(isoslab_part) +
         (most_open + (most_open + capacity) * (search->has_names ? 2 : 1)) * sizeof(uint32_t);
}

static joiner joiner_of(isoslab_component_search *search, const isoslab_slab_visit *visited,
                        const isoslab_labelled_batch *batch) {
  uint64_t most_open = isoslab_most_slice_runs(&search->segmenter.pore_rule);
  joiner state = {search, batch, .open = (void *)visited->blocks[ISOSLAB_SEARCH_JOINER]->data};
  state.open_of_run = (uint32_t *)(state.open + most_open);
  state.successors = state.open_of_run + most_open;
  state.links = state.successors + most_open;
  state.open_names =
      state.links + isoslab_batch_capacity(&search->segmenter.pore_rule, visited->plan.unit_count);
  state.names = state.open_names + (search->has_names ? most_open : 0);
  return state;
}

static void add_slice_counts(isoslab_component_search *search,
                             const isoslab_labelled_batch *batch) {
  for (uint32_t i = batch->repeated_slices; i < batch->slice_count; i++) {
    isoslab_slice_counts counts = batch->slice_counts[i];
    search->sums.counted += counts.counted;
    search->sums.pores += counts.pores;
    search->sums.euler += (int32_t)counts.euler;
    search->sums.corner_counted += counts.corner_counted;
    search->sums.corner_pores += counts.corner_pores;
    search->sums.cells += counts.cells.all;
    search->sums.two_valued_cells += counts.cells.two_valued;
    for (int axis = 0; axis < 3; axis++)
      search->sums.flat_cells[axis] += counts.cells.flat[axis];
    if (search->slice_counted) {
      search->slice_counted[batch->first_slice + i] = counts.counted;
      search->slice_pores[batch->first_slice + i] = counts.pores;
    }
    if (search->slice_runs)
      search->slice_runs[batch->first_slice + i] = counts.runs;
  }
}

static void add_areas(isoslab_areas *to, isoslab_areas from) {
  to->mesh += from.mesh;
  to->estimate += from.estimate;
}

void isoslab_add_part(isoslab_part *to, isoslab_part from) {
  to->voxels = (to->voxels + (from.voxels & VOXEL_BITS)) | (from.voxels & ~VOXEL_BITS);
  add_areas(&to->areas, from.areas);
}

static void inherit_name(const joiner *state, uint32_t root, uint32_t name) {
  uint32_t earlier = (uint32_t)isoslab_min(name, state->names[root]);
  uint32_t later = (uint32_t)isoslab_max(name, state->names[root]);
  if (later != NONE)
    *isoslab_paged_list_at(&state->search->names, later) = ISOSLAB_ALIAS | earlier;
  state->names[root] = earlier;
}

/* The parts in the slice of the rank before come first, and each gets a name and a node. */
static void name_low_seam(const joiner *state) {
  isoslab_component_search *search = state->search;
  for (uint32_t run = 0; run < state->batch->slice_counts[0].runs; run++) {
    const uint32_t part = isoslab_part_of(state->batch->parents, run);
    isoslab_paged_list_append(&search->seams.low_runs, part);
    if (state->names[part] != NONE)
      continue;
    state->names[part] = ++search->seams.low_count;
    isoslab_paged_list_append(&search->names, 0);
  }
  /* A node whose name becomes an alias keeps no name and no voxels. */
  for (uint64_t word = 0; word < ISOSLAB_NODE_WORDS * (uint64_t)search->seams.low_count; word++)
    isoslab_paged_list_append(&search->seams.nodes, 0);
}

static void note_high_seam(const joiner *state) {
  isoslab_component_search *search = state->search;
  const isoslab_labelled_batch *batch = state->batch;
  for (uint32_t i = 0; i < search->open_count; i++)
    state->successors[i] = isoslab_note_seam_node(search, state->open_names[i], state->open[i]);
  for (uint32_t run = 0; run < batch->slice_counts[batch->slice_count - 1].runs; run++)
    isoslab_paged_list_append(&search->seams.high_runs, state->successors[state->open_of_run[run]]);
}

/* Leaves each part linked to its root, which holds the sums of the whole component so far. */
static void join_open(const joiner *state) {
  const isoslab_labelled_batch *batch = state->batch;
  uint32_t *links = state->links, open_count = state->search->open_count;
  for (uint32_t part = 0; part < batch->part_count; part++)
    links[part] = part;
  if (state->search->has_names)
    memset(state->names, 0xff, batch->part_count * sizeof *state->names);
  if (batch->first_slice < state->search->own.begin) {
    name_low_seam(state);
    return;
  }
  memset(state->successors, 0xff, open_count * sizeof *state->successors);
  for (uint32_t run = 0; batch->repeated_slices && run < batch->slice_counts[0].runs; run++) {
    uint32_t part = isoslab_part_of(batch->parents, run);
    uint32_t *successor = &state->successors[state->open_of_run[run]];
    if (*successor != NONE && *successor != part)
      isoslab_unite(links, *successor, part);
    *successor = part;
  }
  for (uint32_t part = 0; part < batch->part_count; part++)
    if ((links[part] = links[links[part]]) != part)
      isoslab_add_part(&batch->parts[links[part]], batch->parts[part]);
  for (uint32_t i = 0; i < open_count; i++) {
    uint32_t root = links[state->successors[i]];
    isoslab_add_part(&batch->parts[root], state->open[i]);
    if (state->search->has_names)
      inherit_name(state, root, state->open_names[i]);
  }
}

static void carry_open(const joiner *state) {
  const isoslab_labelled_batch *batch = state->batch;
  isoslab_component_search *search = state->search;
  search->open_count = 0;
  if (batch->first_slice + batch->slice_count == search->segmenter.pore_rule.nz)
    return;
  uint32_t count = batch->slice_counts[batch->slice_count - 1].runs, *links = state->links;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t part = isoslab_part_of(batch->parents, batch->run_count - count + i);
    uint32_t root = links[part] & IS_OPEN ? part : links[part];
    if (!(links[root] & IS_OPEN)) {
      state->open[search->open_count] = batch->parts[root];
      links[root] = IS_OPEN | search->open_count++;
    }
    state->open_of_run[i] = links[root] & ~IS_OPEN;
  }
}

void isoslab_count_component(struct isoslab_sums *sums, isoslab_part whole) {
  uint64_t voxels = whole.voxels & VOXEL_BITS, touches = whole.voxels >> ISOSLAB_TOUCH_SHIFT;
  bool percolates = false;
  for (int axis = 0; axis < 3; axis++) {
    bool spans = (touches >> 2 * axis & 3) == 3;
    sums->connected[axis] += spans ? voxels : 0;
    percolates |= spans;
  }
  sums->percolating += percolates ? voxels : 0;
  if (percolates)
    add_areas(&sums->percolating_areas, whole.areas);
  sums->isolated += touches ? 0 : voxels;
  add_areas(&sums->areas, whole.areas);
  sums->components++;
  sums->largest = isoslab_max(sums->largest, voxels);
  sums->class_components[isoslab_highest_bit(voxels)]++;
  sums->class_voxels[isoslab_highest_bit(voxels)] += voxels;
}

uint64_t isoslab_named_size(const isoslab_component_search *search, isoslab_part part) {
  return search->sizes_by_touch ? part.voxels > VOXEL_BITS : part.voxels & VOXEL_BITS;
}

static void name_root(const joiner *state, uint32_t root) {
  isoslab_component_search *search = state->search;
  const uint64_t voxels = isoslab_named_size(search, state->batch->parts[root]);
  bool is_open = state->links[root] & IS_OPEN;
  if (state->names[root] != NONE) {
    *isoslab_paged_list_at(&search->names, state->names[root]) = voxels;
  } else if (!is_open && (voxels < search->smallest_named ||
                          (search->names_only_largest && voxels < search->sums.largest))) {
    state->names[root] = 0;
  } else if (search->take_names) {
    state->names[root] = (uint32_t)search->names.length;
    isoslab_paged_list_append(&search->names, voxels);
  }
  if (is_open)
    state->open_names[state->links[root] & ~IS_OPEN] = state->names[root];
}

isoslab_status isoslab_join_batch(isoslab_component_search *search,
                                  const isoslab_slab_visit *visited,
                                  const isoslab_labelled_batch *batch) {
  joiner state = joiner_of(search, visited, batch);
  if (search->names.length + batch->part_count >= NONE)
    return ISOSLAB_FAIL(&visited->worker->fault, ISOSLAB_ERROR_LIMIT,
                        "there are too many components to number in 32 bits");
  add_slice_counts(search, batch);
  join_open(&state);
  carry_open(&state);
  for (uint32_t part = 0; part < batch->part_count; part++) {
    uint32_t link = state.links[part];
    if (link < part) {
      if (search->has_names)
        state.names[part] = state.names[link];
      continue;
    }
    search->sums.largest =
        isoslab_max(search->sums.largest, batch->parts[part].voxels & VOXEL_BITS);
    if (link == part && search->has_names && isoslab_is_on_low_seam(search, state.names[part]))
      isoslab_note_seam_node(search, state.names[part], batch->parts[part]);
    else if (link == part)
      isoslab_count_component(&search->sums, batch->parts[part]);
    if (search->has_names)
      name_root(&state, part);
  }
  if (search->open_count > 0 && batch->first_slice + batch->slice_count == search->own.end)
    note_high_seam(&state);
  if (search->take_names)
    search->take_names(search, batch, state.names, visited->worker->team);
  isoslab_end_stage(visited->worker, ISOSLAB_STAGE_FINISH);
  return isoslab_progress(visited->worker, ISOSLAB_POLL);
}

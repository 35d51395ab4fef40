#include "contour/parts.h"

/* Parts grow with the chunks, which the planner keeps to a small share of each budget. */
#define CHUNK_BYTES_A_POINT 16
#define CHUNK_BYTES_A_TRIANGLE 8

void isoslab_part_room(const isoslab_part_sizes *sizes, isoslab_plan plan, uint64_t counts[2]) {
  counts[0] = isoslab_max(sizes->least[0], plan.chunk_size / CHUNK_BYTES_A_POINT);
  counts[1] = isoslab_max(sizes->least[1], plan.chunk_size / CHUNK_BYTES_A_TRIANGLE);
}

void isoslab_densest_possible(const isoslab_job *job, uint64_t counts[2]) {
  const isoslab_grid *grid = &job->grid;
  uint64_t most = 0;
  for (uint32_t inside = 0; inside < 256; inside++) {
    uint64_t count = job->table[inside];
    for (uint32_t face = 0; face < 6 && grid->is_capped; face++)
      count += job->table[isoslab_cap_start(grid->caps_below, face, inside)];
    most = isoslab_max(most, count);
  }
  counts[0] = 2 * grid->slice * (grid->edge_count + grid->is_capped);
  counts[1] = grid->slice * most;
}

/* A part, as a range of its slab's batch. */
typedef struct part_range {
  const isoslab_mesh_batch *whole;
  const uint64_t *first; /* by kind */
} part_range;

static void emit(void *user, int kind, const isoslab_element_range *run) {
  const part_range *range = user;
  isoslab_element_range shifted = *run;
  shifted.first += range->first[kind];
  shifted.id_base -= range->first[0];
  range->whole->emit(range->whole->user, kind, &shifted);
}

/* The points of some layers are those of their slices, including the slice above the last layer. */
static void count_layers(const isoslab_slice_start *starts, uint32_t layer_count,
                         uint64_t counts[2]) {
  counts[0] = starts[layer_count + 1].counts[0] - starts->counts[0];
  counts[1] = starts[layer_count].counts[1] - starts->counts[1];
}

/* Returns how many of the listed layers fit into the next part, and notes the densest. */
static uint32_t take_layers(isoslab_part_sizes *sizes, isoslab_plan plan,
                            const isoslab_slice_start *starts, uint32_t listed_count) {
  uint64_t room[2], counts[2];
  isoslab_part_room(sizes, plan, room);
  for (uint32_t taken = 0; taken < listed_count; taken++) {
    count_layers(starts, taken + 1, counts);
    if (!sizes->is_outgrown && (counts[0] > room[0] || counts[1] > room[1])) {
      if (taken > 0)
        return taken;
      sizes->is_outgrown = true;
    }
    count_layers(starts + taken, 1, counts);
    for (int kind = 0; kind < 2; kind++)
      sizes->densest[kind] = isoslab_max(sizes->densest[kind], counts[kind]);
  }
  return listed_count;
}

/* The batch of layers [first, end) of the slab, whose slices start as listed. */
static isoslab_mesh_batch batch_of(const isoslab_worker_state *state, const isoslab_pass *pass,
                                   const isoslab_mesh_batch *whole,
                                   const isoslab_slice_start *starts, uint32_t first,
                                   uint32_t end) {
  const uint32_t layer_count = pass->grid.stop - pass->grid.first;
  const double step = (whole->progress_to - whole->progress_from) / layer_count;
  isoslab_mesh_batch part = *whole;
  count_layers(starts, end - first, part.counts);
  part.reach = part.counts[0];
  part.counts[0] =
      (end < layer_count ? starts[end - first].counts[0] : whole->counts[0]) - starts->counts[0];
  part.progress_from += step * first;
  part.share_done = part.progress_to -= step * (layer_count - end);
  part.blocks = state->blocks;
  part.is_on_gpu = state->worker->gpu != NULL;
  part.emit = emit;
  return part;
}

isoslab_status isoslab_add_in_parts(isoslab_builder *builder, const isoslab_engine *engine,
                                    isoslab_worker_state *state, const isoslab_pass *pass,
                                    const isoslab_mesh_batch *whole, isoslab_part_sizes *sizes) {
  const uint32_t layer_count = pass->grid.stop - pass->grid.first;
  for (uint32_t first = 0, end; first < layer_count && whole->reach > 0; first = end) {
    isoslab_slice_start starts[ISOSLAB_MOST_LISTED_SLICES + 1];
    uint32_t count = (uint32_t)isoslab_min(ISOSLAB_MOST_LISTED_SLICES, layer_count + 1 - first);
    ISOSLAB_TRY(engine->list_slices(state, pass, first, count, starts));
    if (first + count > layer_count)
      starts[count++] = (isoslab_slice_start){{whole->reach, whole->counts[1]}};
    end = first + take_layers(sizes, state->plan, starts, count - 2);
    if (sizes->is_outgrown)
      continue;
    isoslab_mesh_batch part = batch_of(state, pass, whole, starts, first, end);
    part.user = &(part_range){whole, starts->counts};
    ISOSLAB_TRY(isoslab_builder_add(builder, state->worker, &part));
  }
  return ISOSLAB_OK;
}

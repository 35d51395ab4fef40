/* Has the algorithm emit a batch as a part, marks it, runs the stages, and numbers what they keep.
 */
#include "mesh/device_copy.h"
#include "mesh/ranges.h"
#include "mesh/stage.h"
#include "runtime/system.h"

#include <inttypes.h>

enum { PART_BUFFER = ISOSLAB_MAX_BUFFERS - 1 };
enum { PART_BLOCK = ISOSLAB_MAX_BLOCKS - 2, HOST_BLOCK };

#define ALIGNMENT 64
#define STEP_GRAIN 16384

/* ---- Memory ---- */

/* What the builder's stages need together. They take turns, so they share their working memory. */
typedef struct joint_needs {
  bool has_marks, may_drop;
  isoslab_stage_needs sizes;
} joint_needs;

static joint_needs join_needs(const isoslab_builder *builder, const uint64_t counts[2]) {
  joint_needs all = {0};
  for (size_t i = 0; i < builder->stage_count; i++) {
    const isoslab_mesh_stage *stage = builder->stages[i];
    isoslab_stage_needs own = stage->state_needs(counts);
    all.has_marks |= stage->needs_marks || stage->may_drop;
    all.may_drop |= stage->may_drop;
    all.sizes.work_size = isoslab_max(all.sizes.work_size, own.work_size);
    all.sizes.host_work_size = isoslab_max(all.sizes.host_work_size, own.host_work_size);
  }
  return all;
}

static uint64_t take(uint64_t *end, uint64_t size) {
  uint64_t start = *end;
  *end += isoslab_round_up(size, ALIGNMENT);
  return start;
}

/* Gives the size of the part's own memory. */
static uint64_t lay_out_part(const isoslab_builder *builder, const uint64_t counts[2],
                             uint64_t starts[ISOSLAB_PART_ARRAYS]) {
  joint_needs needs = join_needs(builder, counts);
  uint64_t end = 0, sizes[ISOSLAB_PART_ARRAYS] = {0};
  for (size_t i = ISOSLAB_COLUMN_POINTS; i <= ISOSLAB_COLUMN_GRADIENTS; i++)
    sizes[isoslab_part_array_of(i)] = counts[0] * builder->columns[i].element_size;
  sizes[ISOSLAB_PART_TRIANGLES] = 3 * counts[1] * sizeof(uint32_t);
  sizes[ISOSLAB_PART_MARKS] = needs.has_marks ? counts[0] * sizeof(uint32_t) : 0;
  sizes[ISOSLAB_PART_WORK] = needs.sizes.work_size;
  if (needs.may_drop) {
    sizes[ISOSLAB_PART_NUMBERS] = isoslab_scan_buffer_size(isoslab_max(counts[0], counts[1]) + 1);
    sizes[ISOSLAB_PART_KEPT_POINTS] = counts[0] * sizeof(uint32_t);
    sizes[ISOSLAB_PART_KEPT_TRIANGLES] = counts[1] * sizeof(uint32_t);
  }
  for (size_t i = 0; i < ISOSLAB_PART_ARRAYS; i++)
    starts[i] = take(&end, sizes[i]);
  return end;
}

/* The host block holds the stages' working memory, a copy of a GPU's lists of what is kept, and the
 * input's other arrays. */
typedef struct host_layout {
  uint64_t kept[2], arrays, size;
} host_layout;

static host_layout lay_out_host(const isoslab_builder *builder, const uint64_t counts[2],
                                bool is_on_gpu) {
  joint_needs needs = join_needs(builder, counts);
  bool copies_lists = is_on_gpu && needs.may_drop && builder->column_count > ISOSLAB_COLUMN_ARRAYS;
  host_layout host = {0};
  take(&host.size, needs.sizes.host_work_size);
  for (int kind = 0; kind < 2; kind++)
    host.kept[kind] = take(&host.size, copies_lists ? counts[kind] * sizeof(uint32_t) : 0);
  host.arrays = host.size;
  for (size_t i = ISOSLAB_COLUMN_ARRAYS; i < builder->column_count; i++)
    take(&host.size, counts[builder->columns[i].kind] * builder->columns[i].element_size);
  return host;
}

void isoslab_state_stage_needs(const isoslab_builder *builder, const uint64_t counts[2],
                               bool is_on_gpu, isoslab_needs *needs) {
  if (is_on_gpu)
    isoslab_state_range_needs(builder, needs);
  if (builder->stage_count == 0)
    return;
  uint64_t starts[ISOSLAB_PART_ARRAYS];
  *(is_on_gpu ? &needs->buffers[PART_BUFFER] : &needs->blocks[PART_BLOCK]) =
      lay_out_part(builder, counts, starts);
  needs->blocks[HOST_BLOCK] = lay_out_host(builder, counts, is_on_gpu).size;
  for (size_t i = 0; i < builder->stage_count; i++)
    if (builder->stages[i]->state_lasting_needs)
      builder->stages[i]->state_lasting_needs(builder, is_on_gpu, needs);
}

void isoslab_end_stages(isoslab_builder *builder, isoslab_worker *worker) {
  for (size_t i = 0; i < builder->stage_count; i++)
    if (builder->stages[i]->end)
      builder->stages[i]->end(builder, worker);
}

/* ---- Receiving a part ---- */

/* `arrays` is where the input's other arrays go. Columns that are on a GPU have no address. */
static void set_part_columns(const isoslab_mesh_part *part, const uint64_t counts[2],
                             char *arrays) {
  const isoslab_builder *builder = part->builder;
  uint64_t end = 0;
  for (size_t i = 0; i < builder->column_count; i++) {
    isoslab_column column = {.kind = builder->columns[i].kind};
    if (i >= ISOSLAB_COLUMN_ARRAYS) {
      column.element_size = builder->columns[i].element_size;
      column.data = arrays + take(&end, counts[column.kind] * column.element_size);
    } else if (!isoslab_is_made_on_host(i)) {
      column.element_size = column.kind ? 3 * sizeof(uint32_t) : builder->columns[i].element_size;
      if (!part->gpu)
        column.data = (char *)part->memory + part->layout.starts[isoslab_part_array_of(i)];
    }
    builder->part_columns[i] = column;
  }
}

static isoslab_status emit_all(isoslab_worker *worker, const isoslab_mesh_batch *batch,
                               const uint64_t counts[2]) {
  for (int kind = 0; kind < 2; kind++) {
    for (isoslab_element_range run = {0}; run.first < counts[kind];
         run.at = run.first += run.count) {
      ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL));
      run.count = isoslab_min(ISOSLAB_RUN_ELEMENTS, counts[kind] - run.first);
      batch->emit(batch->user, kind, &run);
    }
  }
  return ISOSLAB_OK;
}

/* Algorithms fill the builder's columns, so while they emit those are the part's. */
static isoslab_status receive(const isoslab_mesh_part *part, const isoslab_mesh_batch *batch,
                              const uint64_t counts[2]) {
  isoslab_builder *builder = part->builder;
  isoslab_column *mesh_columns = builder->columns;
  bool has_wide_ids = builder->has_wide_ids;
  builder->columns = builder->part_columns;
  builder->has_wide_ids = false;
  builder->receiver = part;
  emit_all(part->worker, batch, counts);
  if (part->gpu)
    isoslab_gpu_order(part->gpu, ISOSLAB_DOWNLOADS, ISOSLAB_KERNELS);
  /* The other arrays are filled as the GPU's downloads arrive. */
  if (builder->column_count > ISOSLAB_COLUMN_ARRAYS)
    isoslab_drain(part->worker);
  builder->columns = mesh_columns;
  builder->has_wide_ids = has_wide_ids;
  builder->receiver = NULL;
  return part->worker->fault.status;
}

void isoslab_builder_download(const isoslab_builder *builder, isoslab_gpu *gpu, size_t column,
                              uint64_t at, uint64_t count, void *buffer, uint64_t offset) {
  const isoslab_mesh_part *part = builder->receiver;
  uint64_t size = builder->columns[column].element_size;
  isoslab_note_gpu_ranges(builder, gpu, column, count, buffer, offset);
  if (!part) {
    isoslab_gpu_download(gpu, isoslab_column_at(builder, column, at), buffer, offset, count * size);
    isoslab_add_to_device_copy(builder, column, at, count, buffer, offset);
  } else if (size > 0) {
    gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_DOWNLOADS], part->memory,
                       part->layout.starts[isoslab_part_array_of(column)] + at * size, buffer,
                       offset, count * size);
  }
}

/* ---- The steps of mesh/part.h ---- */

#define DEFINE_STEP(step)                                                                          \
  static void step##_on_host(void *user, uint64_t begin, uint64_t end) {                           \
    const isoslab_mesh_part part = *(const isoslab_mesh_part *)user;                               \
    for (uint64_t i = begin; i < end; i++)                                                         \
      isoslab_##step(&part.layout, part.memory, i);                                                \
  }                                                                                                \
  static void step(isoslab_mesh_part *part, uint64_t count) {                                      \
    if (part->gpu)                                                                                 \
      ISOSLAB_LAUNCH(part->gpu, "part_" #step, count, ISOSLAB_ARGUMENT(part->layout),              \
                     ISOSLAB_ARGUMENT(part->memory), ISOSLAB_ARGUMENT(count));                     \
    else                                                                                           \
      isoslab_parallel_for(part->worker->team, count, STEP_GRAIN, step##_on_host, part);           \
  }
ISOSLAB_PART_STEPS(DEFINE_STEP)

static void mark(isoslab_mesh_part *part) {
  clear_mark(part, part->layout.point_count);
  sum_neighbours(part, part->layout.triangle_count);
  set_mark(part, part->layout.point_count);
}

/* Replaces the counts by those of the points and triangles that are kept. */
static void number_kept(isoslab_mesh_part *part, uint64_t counts[2]) {
  uint64_t length = isoslab_max(counts[0], counts[1]), total = 0;
  count_kept(part, length + 1);
  if (part->gpu) {
    isoslab_gpu_scan(part->gpu, part->memory, length + 1);
    isoslab_gpu_fetch(part->gpu, &total, part->memory, length * sizeof total, sizeof total);
  } else {
    uint64_t *numbers = part->memory;
    for (uint64_t i = 0; i <= length; i++) {
      uint64_t own = numbers[i];
      numbers[i] = total;
      total += own;
    }
  }
  list_kept(part, length);
  counts[0] = (uint32_t)total;
  counts[1] = total >> 32;
}

/* The host needs the lists for the columns that it copies. */
static void find_kept_lists(isoslab_part_output *output, const host_layout *host,
                            const uint64_t counts[2]) {
  const isoslab_mesh_part *part = output->part;
  const uint64_t *starts = part->layout.starts + ISOSLAB_PART_KEPT_POINTS;
  if (!part->gpu) {
    for (int kind = 0; kind < 2; kind++)
      output->kept[kind] = (const uint32_t *)((char *)part->memory + starts[kind]);
  } else if (part->builder->column_count > ISOSLAB_COLUMN_ARRAYS) {
    isoslab_gpu_order(part->gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    for (int kind = 0; kind < 2; kind++) {
      void *list = (char *)part->host_work + host->kept[kind];
      isoslab_gpu_download(part->gpu, list, part->memory, starts[kind],
                           counts[kind] * sizeof(uint32_t));
      output->kept[kind] = list;
    }
    isoslab_drain(part->worker);
  }
}

/* ---- A part's whole way ---- */

static isoslab_mesh_part new_part(isoslab_builder *builder, isoslab_worker *worker,
                                  const isoslab_mesh_batch *batch) {
  return (isoslab_mesh_part){
      .builder = builder,
      .worker = worker,
      .surface = batch->surface,
      .gpu = batch->is_on_gpu ? worker->gpu : NULL,
      .memory = batch->is_on_gpu ? worker->gpu->buffers[PART_BUFFER].handle
                                 : batch->blocks[PART_BLOCK]->data,
      .layout = {.point_count = (uint32_t)batch->reach,
                 .triangle_count = (uint32_t)batch->counts[1],
                 .before_count = (uint32_t)batch->seam_count,
                 .after_count = (uint32_t)(batch->reach - batch->counts[0]),
                 .has_double_points = builder->point_type == ISOSLAB_FLOAT64},
      .host_work = isoslab_block_data(batch->blocks[HOST_BLOCK]),
      .blocks = batch->blocks};
}

isoslab_status isoslab_run_stages(isoslab_builder *builder, isoslab_worker *worker,
                                  const isoslab_mesh_batch *batch) {
  uint64_t counts[2] = {batch->reach, batch->counts[1]};
  if (isoslab_max(counts[0], counts[1]) >= UINT32_MAX)
    return ISOSLAB_FAIL(&worker->fault, ISOSLAB_ERROR_LIMIT,
                        "one layer has %" PRIu64 " points and %" PRIu64
                        " triangles; a mesh stage takes fewer than 2^32 - 1 of each",
                        counts[0], counts[1]);
  isoslab_mesh_part part = new_part(builder, worker, batch);
  lay_out_part(builder, counts, part.layout.starts);
  host_layout host = lay_out_host(builder, counts, batch->is_on_gpu);
  set_part_columns(&part, counts, part.host_work ? (char *)part.host_work + host.arrays : NULL);
  ISOSLAB_TRY(receive(&part, batch, counts));
  if (join_needs(builder, counts).has_marks)
    mark(&part);
  for (size_t i = 0; i < builder->stage_count; i++) {
    ISOSLAB_TRY(builder->stages[i]->run(&part));
    part.layout.may_have_dropped |= builder->stages[i]->may_drop;
  }
  isoslab_part_output output = {.part = &part};
  if (part.layout.may_have_dropped) {
    number_kept(&part, counts);
    find_kept_lists(&output, &host, counts);
  }
  isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
  ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL)); /* It also reports a GPU's failure. */

  /* The next part starts with all points of the seam, so ids that name them are already right. */
  isoslab_mesh_batch kept = *batch;
  kept.counts[0] = counts[0] - part.layout.after_count;
  kept.counts[1] = counts[1];
  kept.reach = counts[0];
  kept.emit = isoslab_emit_part;
  kept.user = &output;
  return isoslab_builder_keep(builder, worker, &kept);
}

/* Has the algorithm emit a batch as a part, runs the stages, and passes the part on. */
#include "mesh/device_copy.h"
#include "mesh/ranges.h"
#include "mesh/stage.h"
#include "runtime/system.h"

#include <inttypes.h>

enum { PART_BUFFER = ISOSLAB_MAX_BUFFERS - 1 };
enum { PART_BLOCK = ISOSLAB_MAX_BLOCKS - 2, HOST_BLOCK };

#define ALIGNMENT 64

/* ---- Memory ---- */

static uint64_t take(uint64_t *end, uint64_t size) {
  uint64_t start = *end;
  *end += isoslab_round_up(size, ALIGNMENT);
  return start;
}

/* Gives the size of the part's own memory. */
static uint64_t lay_out_part(const isoslab_builder *builder, const uint64_t counts[2],
                             uint64_t starts[ISOSLAB_PART_ARRAYS]) {
  uint64_t end = 0, sizes[ISOSLAB_PART_ARRAYS] = {0};
  for (size_t i = ISOSLAB_COLUMN_POINTS; i <= ISOSLAB_COLUMN_GRADIENTS; i++)
    sizes[isoslab_part_array_of(i)] = counts[0] * builder->columns[i].element_size;
  sizes[ISOSLAB_PART_TRIANGLES] = 3 * counts[1] * sizeof(uint32_t);
  for (size_t i = 0; i < ISOSLAB_PART_ARRAYS; i++)
    starts[i] = take(&end, sizes[i]);
  return end;
}

/* The input's other arrays are on the host, wherever the part is. */
static uint64_t other_arrays_size(const isoslab_builder *builder, const uint64_t counts[2]) {
  uint64_t size = 0;
  for (size_t i = ISOSLAB_COLUMN_ARRAYS; i < builder->column_count; i++)
    take(&size, counts[builder->columns[i].kind] * builder->columns[i].element_size);
  return size;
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
  needs->blocks[HOST_BLOCK] = other_arrays_size(builder, counts);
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

/* Columns that are on a GPU have no address. */
static void set_part_columns(const isoslab_mesh_part *part, const uint64_t counts[2]) {
  char *arrays = isoslab_block_data(part->blocks[HOST_BLOCK]);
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

/* ---- A part's whole way ---- */

static isoslab_mesh_part new_part(isoslab_builder *builder, isoslab_worker *worker,
                                  const isoslab_mesh_batch *batch) {
  return (isoslab_mesh_part){.builder = builder,
                             .worker = worker,
                             .surface = batch->surface,
                             .gpu = batch->is_on_gpu ? worker->gpu : NULL,
                             .memory = batch->is_on_gpu ? worker->gpu->buffers[PART_BUFFER].handle
                                                        : batch->blocks[PART_BLOCK]->data,
                             .layout = {.point_count = (uint32_t)batch->reach,
                                        .triangle_count = (uint32_t)batch->counts[1]},
                             .blocks = batch->blocks};
}

isoslab_status isoslab_run_stages(isoslab_builder *builder, isoslab_worker *worker,
                                  const isoslab_mesh_batch *batch) {
  const uint64_t counts[2] = {batch->reach, batch->counts[1]};
  if (isoslab_max(counts[0], counts[1]) >= UINT32_MAX)
    return ISOSLAB_FAIL(&worker->fault, ISOSLAB_ERROR_LIMIT,
                        "one layer has %" PRIu64 " points and %" PRIu64
                        " triangles; a mesh stage takes fewer than 2^32 - 1 of each",
                        counts[0], counts[1]);
  isoslab_mesh_part part = new_part(builder, worker, batch);
  lay_out_part(builder, counts, part.layout.starts);
  set_part_columns(&part, counts);
  ISOSLAB_TRY(receive(&part, batch, counts));
  for (size_t i = 0; i < builder->stage_count; i++)
    ISOSLAB_TRY(builder->stages[i]->run(&part));
  isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
  ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL)); /* It also reports a GPU's failure. */

  isoslab_mesh_batch kept = *batch;
  kept.emit = isoslab_emit_part;
  kept.user = &part;
  return isoslab_builder_keep(builder, worker, &kept);
}

/* Passes batches to the caller's write function, in pieces that fit one block. */
#include "mesh/builder.h"

#include "runtime/system.h"

#define COLUMN_ALIGNMENT 16

uint64_t isoslab_builder_smallest_chunk(const isoslab_builder *builder) {
  uint64_t row_size = 0, chunk = 4 * ISOSLAB_KIB;
  for (size_t i = 0; i < builder->column_count && builder->options->write; i++)
    row_size += 2 * builder->columns[i].element_size + COLUMN_ALIGNMENT; /* ids may widen */
  while (chunk < row_size)
    chunk *= 2;
  return chunk;
}

uint64_t isoslab_builder_piece_size(const isoslab_builder *builder, uint64_t chunk_size) {
  return builder->options->write && !builder->options->count_only ? chunk_size : 0;
}

/* Shares the block out among the columns of one kind. Returns how many elements they hold. */
static uint64_t lay_out_piece(isoslab_builder *builder, int kind, isoslab_mesh *piece) {
  uint64_t row_size = 0;
  for (size_t i = 0; i < builder->column_count; i++)
    row_size += builder->columns[i].kind == kind ? builder->columns[i].element_size : 0;
  uint64_t capacity =
      (builder->piece->size - builder->column_count * COLUMN_ALIGNMENT) / isoslab_max(row_size, 1);
  char *next = builder->piece->data;
  for (size_t i = 0; i < builder->column_count; i++) {
    isoslab_column *column = &builder->columns[i];
    size_t size = column->kind == kind ? capacity * column->element_size : 0;
    *isoslab_mesh_member(piece, i) = column->data = size ? next : NULL;
    next += isoslab_round_up(size, COLUMN_ALIGNMENT);
  }
  return capacity;
}

isoslab_status isoslab_write_batch(isoslab_builder *builder, isoslab_worker *worker,
                                   const isoslab_mesh_batch *batch) {
  const isoslab_contour_options *options = builder->options;
  isoslab_mesh_counts *surface = &builder->surfaces[batch->surface];
  if (worker->gpu && worker->may_pin)
    isoslab_block_pin(builder->piece, worker->device, worker->team);
  for (int kind = 0; kind < 2; kind++) {
    isoslab_mesh piece = isoslab_empty_mesh(builder, builder->piece_arrays);
    uint64_t capacity = lay_out_piece(builder, kind, &piece);
    isoslab_element_range run = {.first = surface->sent[kind] - surface->counts[kind],
                                 .id_base = surface->counts[0]};
    for (; run.first < batch->counts[kind]; run.first += run.count) {
      ISOSLAB_TRY(isoslab_batch_progress(worker, batch, kind, run.first));
      run.count = isoslab_min(capacity, batch->counts[kind] - run.first);
      batch->emit(batch->user, kind, &run);
      if (kind == 0)
        isoslab_fill_scalars(builder, worker->team, batch->surface, 0, run.count);
      else
        isoslab_fill_labels(builder, worker->team, batch->surface, 0, run.count);
      ISOSLAB_TRY(isoslab_drain(worker));
      *(kind == 0 ? &piece.point_count : &piece.triangle_count) = run.count;
      isoslab_status status = options->write(options->write_user, batch->surface, &piece);
      if (status != ISOSLAB_OK)
        return ISOSLAB_FAIL(&worker->fault, status, "the mesh could not be written");
      surface->sent[kind] += run.count;
      isoslab_end_stage(worker, ISOSLAB_STAGE_FINISH);
    }
  }
  return ISOSLAB_OK;
}

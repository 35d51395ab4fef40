/* Several isovalues share one pass over the slabs, so their batches arrive interleaved. This moves
 * each array into the order of the surfaces, and frees the old pages as it goes. */
#include "mesh/builder.h"

#include "runtime/system.h"

#include <stdlib.h>

typedef struct move {
  char *to;
  const char *from;
  size_t id_size;
  uint64_t id_base;
} move;

static void rebase_ids(void *user, uint64_t begin, uint64_t end) {
  move task = *(const move *)user;
  if (task.id_size == sizeof(uint64_t)) {
    for (uint64_t i = begin; i < end; i++)
      ((uint64_t *)task.to)[i] = ((const uint64_t *)task.from)[i] + task.id_base;
  } else {
    for (uint64_t i = begin; i < end; i++)
      ((uint32_t *)task.to)[i] = ((const uint32_t *)task.from)[i] + (uint32_t)task.id_base;
  }
}

typedef struct cursor {
  uint64_t next, id_base;
} cursor;

static void move_column(isoslab_builder *builder, isoslab_team *team, size_t index, char *sorted,
                        cursor *cursors) {
  const isoslab_column *column = &builder->columns[index];
  size_t size = column->element_size;
  cursor start = {0, 0};
  for (size_t i = 0; i < builder->options->isovalue_count; i++) {
    cursors[i] = start;
    start.next += builder->surfaces[i].counts[column->kind];
    start.id_base += builder->surfaces[i].counts[0];
  }
  uint64_t step_size = isoslab_min(builder->context->host_allowance / 2, 32 * ISOSLAB_MIB);
  uint64_t step_limit = isoslab_max(step_size, ISOSLAB_MIB) / size, moved = 0, discarded = 0;
  for (size_t i = 0; i < builder->log_count; i++) {
    cursor *place = &cursors[builder->log[i].surface];
    for (uint64_t left = builder->log[i].counts[column->kind], step; left > 0; left -= step) {
      step = isoslab_min(left, step_limit);
      move task = {sorted + place->next * size, column->data + moved * size, size / 3,
                   place->id_base};
      if (index == ISOSLAB_COLUMN_TRIANGLES)
        isoslab_parallel_for(team, 3 * step, 64 * ISOSLAB_KIB, rebase_ids, &task);
      else
        isoslab_parallel_gather(team, task.to, task.from, step, size, 1);
      place->next += step;
      moved += step;
      if (moved - discarded >= step_limit) {
        isoslab_discard_front(column->block, moved * size);
        discarded = moved;
      }
    }
  }
}

isoslab_status isoslab_sort_surfaces(isoslab_builder *builder, isoslab_team *team) {
  isoslab_context *context = builder->context;
  size_t cursors_size = builder->options->isovalue_count * sizeof(cursor);
  cursor *cursors = calloc(1, cursors_size);
  isoslab_status status =
      cursors ? ISOSLAB_OK : isoslab_out_of_memory(&context->fault, cursors_size);
  for (size_t i = 0; cursors && i < builder->column_count && status == ISOSLAB_OK; i++) {
    isoslab_column *column = &builder->columns[i];
    if (!column->block || i == ISOSLAB_COLUMN_OFFSETS)
      continue;
    isoslab_block *sorted = NULL, *unwanted = NULL;
    status =
        isoslab_grow_array(context->pool, &sorted, (int)i, column->block->size, 0, &context->fault);
    if (status == ISOSLAB_OK) {
      move_column(builder, team, i, sorted->data, cursors);
      unwanted = column->block;
      column->block = sorted;
    }
    isoslab_block_release(unwanted ? unwanted : sorted);
  }
  free(cursors);
  return status;
}

/* Copies a part that has passed the stages into the builder's columns. */
#include "mesh/device_copy.h"
#include "mesh/kernels.h"
#include "mesh/ranges.h"
#include "mesh/stage.h"
#include "runtime/system.h"

#define COPY_GRAIN 16384

typedef struct column_copy {
  const isoslab_mesh_part *part;
  const isoslab_element_range *run;
  size_t column;
  char *to;
} column_copy;

static void copy_elements(void *user, uint64_t begin, uint64_t end) {
  const column_copy *task = user;
  const isoslab_column *from = &task->part->builder->part_columns[task->column];
  const uint64_t size = from->element_size;
  memcpy(task->to + begin * size, from->data + (task->run->first + begin) * size,
         (end - begin) * size);
  isoslab_note_ranges(task->part->builder, task->column, task->run->at + begin, end - begin);
}

static void copy_triangles(void *user, uint64_t begin, uint64_t end) {
  const column_copy task = *(const column_copy *)user;
  const isoslab_builder *builder = task.part->builder;
  const uint32_t *ids =
      (const uint32_t *)builder->part_columns[task.column].data + 3 * task.run->first;
  const uint64_t id_base = task.run->id_base;
  const bool is_wide = builder->has_wide_ids;
  for (uint64_t i = 3 * begin; i < 3 * end; i++)
    isoslab_store_id(task.to, is_wide, i, id_base + ids[i]);
}

/* Straight into a mesh on the device, or else in pieces that are downloaded as they are made. */
static void copy_on_gpu(const column_copy *task) {
  const isoslab_mesh_part *part = task->part;
  const isoslab_builder *builder = part->builder;
  const isoslab_element_range *run = task->run;
  isoslab_gpu *gpu = part->gpu;
  bool is_ids = task->column == ISOSLAB_COLUMN_TRIANGLES;
  uint64_t size = builder->columns[task->column].element_size;
  isoslab_part_copy copy = {.id_base = run->id_base,
                            .start = part->layout.starts[isoslab_part_array_of(task->column)],
                            .word_count = (uint32_t)(size / sizeof(uint32_t)),
                            .has_wide_ids = builder->has_wide_ids};
  for (uint64_t done = 0; done < run->count; done += copy.count) {
    copy.first = run->first + done;
    copy.count =
        builder->device ? run->count : isoslab_min(run->count - done, gpu->chunk_size / size);
    void *piece = builder->device ? task->to : isoslab_gpu_next_piece(gpu);
    ISOSLAB_LAUNCH(gpu, is_ids ? "copy_part_triangles" : "copy_part_points",
                   copy.count * (is_ids ? 3 : copy.word_count), ISOSLAB_ARGUMENT(part->memory),
                   ISOSLAB_ARGUMENT(copy), ISOSLAB_ARGUMENT(piece));
    isoslab_note_gpu_ranges(builder, gpu, task->column, copy.count, piece, 0);
    if (builder->device)
      return;
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, task->to + done * size, piece, 0, copy.count * size);
    isoslab_add_to_device_copy(builder, task->column, run->at + done, copy.count, piece, 0);
    isoslab_gpu_piece_sent(gpu);
  }
}

void isoslab_emit_part(void *user, int kind, const isoslab_element_range *run) {
  const isoslab_mesh_part *part = user;
  const isoslab_builder *builder = part->builder;
  for (size_t i = 0; i < builder->column_count; i++) {
    if (builder->part_columns[i].kind != kind || builder->part_columns[i].element_size == 0)
      continue;
    column_copy task = {part, run, i, isoslab_column_at(builder, i, run->at)};
    if (part->gpu && i < ISOSLAB_COLUMN_ARRAYS)
      copy_on_gpu(&task);
    else
      isoslab_parallel_for(part->worker->team, run->count, COPY_GRAIN,
                           i == ISOSLAB_COLUMN_TRIANGLES ? copy_triangles : copy_elements, &task);
  }
  isoslab_end_stage(part->worker, part->gpu ? ISOSLAB_STAGE_DOWNLOAD : ISOSLAB_STAGE_EMIT);
}

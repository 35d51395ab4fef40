#include "mesh/builder.h"

#include "draw/canvas.h"
#include "mesh/device_copy.h"
#include "mesh/ranges.h"
#include "mesh/stage.h"
#include "mesh/tuples.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdlib.h>

static void set_id_width(isoslab_builder *builder, bool is_wide) {
  size_t size = is_wide ? sizeof(int64_t) : sizeof(int32_t);
  builder->has_wide_ids = is_wide;
  builder->columns[ISOSLAB_COLUMN_TRIANGLES].element_size = 3 * size;
  builder->columns[ISOSLAB_COLUMN_OFFSETS].element_size =
      builder->options->with_offsets && !builder->options->write ? size : 0;
}

static bool has_wide_labels(const isoslab_contour_options *options, isoslab_type type) {
  int64_t lowest = type == ISOSLAB_UINT64 ? 0 : INT32_MIN;
  for (size_t i = 0; i < options->isovalue_count; i++)
    if (options->wide_labels[i] < lowest || options->wide_labels[i] > INT32_MAX)
      return true;
  return false;
}

isoslab_status isoslab_builder_init(isoslab_builder *builder, isoslab_context *context,
                                    const isoslab_contour_options *options, isoslab_type point_type,
                                    isoslab_type scalar_type, const isoslab_array *arrays,
                                    size_t point_array_count, size_t cell_array_count) {
  size_t array_count = point_array_count + cell_array_count;
  *builder = (isoslab_builder){
      .context = context,
      .options = options,
      .point_type = point_type,
      .scalar_type = scalar_type,
      .point_array_count = point_array_count,
      .cell_array_count = cell_array_count,
      .columns = calloc(2 * (ISOSLAB_COLUMN_ARRAYS + array_count), sizeof *builder->columns),
      .surfaces = calloc(options->isovalue_count + 1, sizeof *builder->surfaces),
      .piece_arrays = calloc(array_count + 1, sizeof *builder->piece_arrays),
      .memory_limit = context->free_host_bytes + isoslab_pool_charged(context->pool),
      .state = options->count_only ? ISOSLAB_COUNTING : ISOSLAB_BUILDING};
  isoslab_column *columns = builder->columns;
  if (!columns || !builder->surfaces || !builder->piece_arrays)
    return isoslab_out_of_memory(&context->fault,
                                 options->isovalue_count * sizeof(isoslab_mesh_counts));
  builder->column_count = ISOSLAB_COLUMN_ARRAYS + array_count;
  builder->part_columns = columns + builder->column_count;
  isoslab_choose_stages(builder);
  if (options->view)
    ISOSLAB_TRY(isoslab_start_drawing(builder));
  ISOSLAB_TRY(isoslab_start_device_copy(builder));
  columns[ISOSLAB_COLUMN_POINTS].element_size = 3 * isoslab_type_size(point_type);
  columns[ISOSLAB_COLUMN_NORMALS].element_size =
      options->normals != ISOSLAB_NORMALS_NONE ? 3 * sizeof(float) : 0;
  columns[ISOSLAB_COLUMN_GRADIENTS].element_size = options->with_gradients ? 3 * sizeof(float) : 0;
  columns[ISOSLAB_COLUMN_SCALARS].element_size =
      options->with_scalars ? isoslab_type_size(scalar_type) : 0;
  columns[ISOSLAB_COLUMN_TRIANGLES].kind = columns[ISOSLAB_COLUMN_OFFSETS].kind = 1;
  columns[ISOSLAB_COLUMN_LABELS].kind = columns[ISOSLAB_COLUMN_WIDE_LABELS].kind = 1;
  if (options->wide_labels && has_wide_labels(options, scalar_type))
    columns[ISOSLAB_COLUMN_WIDE_LABELS].element_size = sizeof(int64_t);
  else if (options->wide_labels)
    columns[ISOSLAB_COLUMN_LABELS].element_size = sizeof(int32_t);
  set_id_width(builder, options->wide_indices);
  for (size_t i = 0; i < array_count; i++)
    columns[ISOSLAB_COLUMN_ARRAYS + i] = (isoslab_column){
        .kind = i >= point_array_count, .element_size = isoslab_tuple_size(&arrays[i])};
  return isoslab_start_ranges(builder, arrays);
}

static void release_columns(isoslab_builder *builder) {
  isoslab_drop_device_copy(builder);
  for (size_t i = 0; i < builder->column_count; i++) {
    isoslab_column *column = &builder->columns[i];
    isoslab_block_release(column->block);
    isoslab_release_device_array(column->array);
    column->array = NULL;
    column->block = NULL;
    column->data = NULL;
  }
}

void isoslab_builder_destroy(isoslab_builder *builder) {
  release_columns(builder);
  if (builder->canvas)
    isoslab_canvas_destroy(builder->canvas);
  free(builder->canvas);
  free(builder->device_copy);
  free(builder->columns);
  free(builder->surfaces);
  free(builder->piece_arrays);
  free(builder->log);
  free(builder->ranges);
}

static uint64_t column_size(const isoslab_builder *builder, size_t index,
                            const uint64_t counts[2]) {
  const isoslab_column *column = &builder->columns[index];
  uint64_t count = counts[column->kind], size = 0;
  count += index == ISOSLAB_COLUMN_OFFSETS && count > 0;
  return __builtin_mul_overflow(count, column->element_size, &size) ? UINT64_MAX : size;
}

static double mesh_size(const isoslab_builder *builder, const uint64_t counts[2]) {
  double size = 0;
  for (size_t i = 0; i < builder->column_count; i++)
    size += (double)column_size(builder, i, counts);
  return size;
}

/* CUDA refuses a copy that runs past the end of a pin, and a program may well send its mesh to a
 * GPU itself. So an array is handed out within one pin or with none. Only the meshes of a viewer,
 * whose frames must not wait, are pinned in steps. */
static bool may_have_several_pins(const isoslab_builder *builder) {
  return builder->options->mesh_handle && isoslab_process_draws();
}

static void pin_array(const isoslab_builder *builder, isoslab_worker *worker,
                      isoslab_block *block) {
  if (may_have_several_pins(builder))
    isoslab_pin_output(worker, block);
  else
    isoslab_block_pin(block, worker->device, worker->team);
}

/* Its next use pins it in one piece. */
static void unpin_if_outgrown(isoslab_block *block) {
  size_t pinned =
      block && block->pinned_for ? isoslab_pinned_run(block->data, block->pinned_for) : 0;
  if (pinned > 0 && pinned < block->size)
    isoslab_discard_front(block, 0); /* This gives up the pins, and no page. */
}

/* False if memory ran out. The worker is drained before anything moves under its transfers. */
static bool grow_columns(isoslab_builder *builder, isoslab_worker *worker, const uint64_t counts[2],
                         double share_done) {
  isoslab_context *context = builder->context;
  double room = (double)builder->memory_limit;
  if (!builder->device && mesh_size(builder, counts) > room)
    return false;
  /* Pinning costs more than it saves in one call, so it waits for a second. */
  bool pins =
      worker->gpu && worker->may_pin && context->gpu_call_count > 0 && !builder->interleaves;
  for (size_t i = 0; i < builder->column_count; i++) {
    isoslab_column *column = &builder->columns[i];
    uint64_t size = column_size(builder, i, counts);
    if (builder->device && !isoslab_grow_on_device(builder, worker, column, size, share_done >= 1))
      return false;
    if (size == 0 || builder->device)
      continue;
    double guess = share_done < 1 ? (double)size / share_done : 0;
    if (isoslab_array_would_move(column->block, size))
      isoslab_drain(worker);
    isoslab_fault ignored = {0};
    if (isoslab_grow_array(context->pool, &column->block, (int)i, size,
                           (size_t)(guess < room ? guess : room), &ignored) != ISOSLAB_OK)
      return false;
    column->data = column->block->data;
    isoslab_block_touch(column->block, worker->team);
    if (pins && !isoslab_is_made_on_host(i))
      pin_array(builder, worker, column->block);
  }
  return true;
}

/* From the end, so that no id is overwritten before it is read. */
static void widen_ids(char *ids, uint64_t count) {
  for (uint64_t i = count; i-- > 0;) {
    int32_t narrow;
    memcpy(&narrow, ids + i * sizeof narrow, sizeof narrow);
    int64_t wide = narrow;
    memcpy(ids + i * sizeof wide, &wide, sizeof wide);
  }
}

static bool log_batch(isoslab_builder *builder, const isoslab_mesh_batch *batch) {
  if (builder->log_count == builder->log_capacity) {
    size_t capacity = 2 * builder->log_capacity + 64;
    isoslab_logged_batch *log = realloc(builder->log, capacity * sizeof *log);
    if (!log)
      return false;
    builder->log = log;
    builder->log_capacity = capacity;
  }
  builder->log[builder->log_count++] =
      (isoslab_logged_batch){batch->surface, {batch->counts[0], batch->counts[1]}};
  return true;
}

isoslab_status isoslab_batch_progress(isoslab_worker *worker, const isoslab_mesh_batch *batch,
                                      int kind, uint64_t done) {
  double share = (double)(done + (kind ? batch->counts[0] : 0)) /
                 (double)(batch->counts[0] + batch->counts[1]);
  return isoslab_progress(worker, batch->progress_from +
                                      share * (batch->progress_to - batch->progress_from));
}

static isoslab_status store_batch(isoslab_builder *builder, isoslab_worker *worker,
                                  const isoslab_mesh_batch *batch, bool just_widened) {
  const uint64_t *before = builder->total.counts;
  uint64_t after[2] = {before[0] + batch->counts[0], before[1] + batch->counts[1]};
  if (!grow_columns(builder, worker, after, batch->share_done) ||
      (builder->interleaves && !log_batch(builder, batch))) {
    builder->state = ISOSLAB_OUT_OF_ROOM;
    return ISOSLAB_OK;
  }
  isoslab_grow_device_copy(builder, worker, after, batch->share_done);
  if (just_widened && builder->device && before[1] > 0)
    return ISOSLAB_FAIL(&worker->fault, ISOSLAB_ERROR_LIMIT,
                        "the mesh on the device has outgrown 32-bit ids: ask for wide indices");
  if (just_widened) {
    isoslab_drain(worker);
    widen_ids(builder->columns[ISOSLAB_COLUMN_TRIANGLES].data, 3 * before[1]);
    isoslab_fill_offsets(builder, worker->team, 0, before[1]);
  }
  isoslab_element_range run = {
      .id_base = builder->interleaves ? builder->surfaces[batch->surface].counts[0] : before[0]};
  for (int kind = 0; kind < 2; kind++) {
    for (run.first = 0; run.first < batch->counts[kind]; run.first += run.count) {
      ISOSLAB_TRY(isoslab_batch_progress(worker, batch, kind, run.first));
      run.count = isoslab_min(builder->device ? 16 * ISOSLAB_RUN_ELEMENTS : ISOSLAB_RUN_ELEMENTS,
                              batch->counts[kind] - run.first);
      run.at = before[kind] + run.first;
      batch->emit(batch->user, kind, &run);
    }
  }
  /* These cost nothing while a GPU is still downloading. */
  isoslab_fill_labels(builder, worker->team, batch->surface, before[1], batch->counts[1]);
  isoslab_fill_scalars(builder, worker->team, batch->surface, before[0], batch->counts[0]);
  if (after[1] > 0)
    isoslab_fill_offsets(builder, worker->team, before[1], batch->counts[1] + 1);
  isoslab_end_stage(worker, ISOSLAB_STAGE_FINISH);
  return ISOSLAB_OK;
}

static bool is_over_limit(const isoslab_builder *builder, uint64_t triangle_count) {
  uint64_t limit = builder->options->maximum_triangles;
  return limit > 0 && triangle_count > limit;
}

static bool is_empty(const isoslab_mesh_batch *batch) {
  return batch->counts[0] == 0 && batch->counts[1] == 0;
}

isoslab_status isoslab_builder_add(isoslab_builder *builder, isoslab_worker *worker,
                                   const isoslab_mesh_batch *batch) {
  if (builder->stage_count > 0 && !is_empty(batch))
    return isoslab_run_stages(builder, worker, batch);
  return isoslab_builder_keep(builder, worker, batch);
}

isoslab_status isoslab_builder_keep(isoslab_builder *builder, isoslab_worker *worker,
                                    const isoslab_mesh_batch *batch) {
  if (is_empty(batch))
    return ISOSLAB_OK;
  uint64_t triangle_count = builder->total.counts[1] + batch->counts[1];
  bool must_widen = !builder->has_wide_ids &&
                    (builder->total.counts[0] + batch->reach > builder->context->narrow_limit ||
                     3 * triangle_count > builder->context->narrow_limit);
  if (must_widen)
    set_id_width(builder, true);
  if (builder->state == ISOSLAB_BUILDING && is_over_limit(builder, triangle_count))
    builder->state = ISOSLAB_COUNTING;

  if (builder->state == ISOSLAB_BUILDING)
    ISOSLAB_TRY(builder->options->write ? isoslab_write_batch(builder, worker, batch)
                                        : store_batch(builder, worker, batch, must_widen));
  if (builder->state != ISOSLAB_BUILDING && builder->columns[ISOSLAB_COLUMN_POINTS].data) {
    isoslab_drain(worker);
    release_columns(builder);
  }
  for (int kind = 0; kind < 2; kind++) {
    builder->total.counts[kind] += batch->counts[kind];
    builder->surfaces[batch->surface].counts[kind] += batch->counts[kind];
  }
  builder->changed_begin = isoslab_min(builder->changed_begin, batch->surface);
  builder->changed_end = isoslab_max(builder->changed_end, batch->surface + 1);
  builder->context->report.point_count = builder->total.counts[0];
  builder->context->report.triangle_count = builder->total.counts[1];
  return ISOSLAB_OK;
}

void isoslab_builder_checkpoint(isoslab_builder *builder) {
  isoslab_drop_device_copy(builder);
  memcpy(builder->total.saved, builder->total.counts, sizeof builder->total.saved);
  for (size_t i = builder->changed_begin; i < builder->changed_end; i++)
    memcpy(builder->surfaces[i].saved, builder->surfaces[i].counts, sizeof builder->total.saved);
  builder->changed_begin = SIZE_MAX;
  builder->changed_end = 0;
  builder->saved_log_count = builder->log_count;
  isoslab_checkpoint_ranges(builder);
}

void isoslab_builder_rewind(isoslab_builder *builder) {
  isoslab_drop_device_copy(builder);
  memcpy(builder->total.counts, builder->total.saved, sizeof builder->total.saved);
  for (size_t i = builder->changed_begin; i < builder->changed_end; i++)
    memcpy(builder->surfaces[i].counts, builder->surfaces[i].saved, sizeof builder->total.saved);
  builder->log_count = builder->saved_log_count;
  isoslab_rewind_ranges(builder);
}

static isoslab_status check_outcome(const isoslab_builder *builder) {
  isoslab_fault *fault = &builder->context->fault;
  const uint64_t *counts = builder->total.counts;
  if (is_over_limit(builder, counts[1]))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_TOO_MANY_TRIANGLES,
                        "the surface has %" PRIu64 " triangles, more than the maximum of %" PRIu64,
                        counts[1], builder->options->maximum_triangles);
  if (builder->state == ISOSLAB_OUT_OF_ROOM && builder->device)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_MEMORY,
                        "the mesh of %" PRIu64 " points and %" PRIu64
                        " triangles, %.0f bytes in all, does not fit %s %s",
                        counts[0], counts[1], mesh_size(builder, counts),
                        builder->options->device_buffers ? "the buffers given on"
                                                         : "the free memory of",
                        builder->device->name);
  if (builder->state == ISOSLAB_OUT_OF_ROOM)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_MEMORY,
                        "out of memory: the mesh of %" PRIu64 " points and %" PRIu64
                        " triangles needs %.0f MiB, more than this process can get. Crop the "
                        "volume, use a coarser sample rate, or write the mesh to a file",
                        counts[0], counts[1], mesh_size(builder, counts) / ISOSLAB_MIB + 0.5);
  return ISOSLAB_OK;
}

isoslab_status isoslab_builder_finish(isoslab_builder *builder, isoslab_mesh **mesh) {
  isoslab_context *context = builder->context;
  ISOSLAB_TRY(check_outcome(builder));
  if (builder->state == ISOSLAB_BUILDING && builder->log_count > 0) {
    double start = isoslab_now();
    ISOSLAB_TRY(isoslab_sort_surfaces(builder, context->teams[0]));
    context->report.finish_seconds += context->is_profiling ? isoslab_now() - start : 0;
  }
  const size_t surface_count = builder->options->isovalue_count;
  size_t size = sizeof(isoslab_whole_mesh) + builder->column_count * sizeof(void *) +
                surface_count * sizeof(uint64_t);
  isoslab_whole_mesh *whole = calloc(1, size);
  if (!whole)
    return isoslab_out_of_memory(&context->fault, size);
  whole->surface_count = surface_count;
  whole->surface_sizes = (uint64_t *)(whole->arrays + builder->column_count);
  for (size_t i = 0; i < surface_count; i++)
    whole->surface_sizes[i] = builder->surfaces[i].counts[1];
  whole->mesh = isoslab_empty_mesh(builder, whole->arrays);
  if (builder->canvas && isoslab_finish_drawing(builder, &whole->mesh.images) != ISOSLAB_OK) {
    free(whole);
    return context->fault.status;
  }
  isoslab_keep_device_copy(builder);
  whole->handle = builder->options->mesh_handle;
  *mesh = &whole->mesh;
  (*mesh)->point_count = builder->total.counts[0];
  (*mesh)->triangle_count = builder->total.counts[1];
  for (size_t i = 0; i < builder->column_count; i++) {
    isoslab_column *column = &builder->columns[i];
    if (!may_have_several_pins(builder))
      unpin_if_outgrown(column->block);
    bool is_on_device = builder->device && column_size(builder, i, builder->total.counts) > 0;
    *isoslab_mesh_member(*mesh, i) =
        is_on_device ? column->data : isoslab_lend_array(column->block);
    if (column->array)
      whole->device_arrays[i] = column->array;
    column->array = NULL;
    column->block = NULL;
    column->data = NULL;
  }
  isoslab_finish_ranges(builder, whole);
  return ISOSLAB_OK;
}

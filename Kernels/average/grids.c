/* Averages an unstructured block.
 *
 * The cells are taken in bundles, each with the range of its point ids. A range of points then
 * needs only the bundles that reach into it. That lets threads work without atomics, and lets the
 * tallies of a few points at a time fit any budget. */
#include "average/average_job.h"

#include <inttypes.h>

enum { BUFFER_IDS, BUFFER_OFFSETS, BUFFER_VALUES, BUFFER_FLAGS, BUFFER_TALLIES, BUFFER_MEANS };
enum { BUNDLE_CELLS = 1024, BUNDLE_GRAIN = 16, SMALLEST_RANGE = 4096 };

typedef struct bundle {
  uint32_t lowest, highest;
} bundle;

/* A unit of the plan is one bundle, with an equal share of the points. */
typedef struct averaging {
  isoslab_average_job *job;
  const isoslab_source_block *block;
  isoslab_provision provision;
  bundle *bundles;
  uint64_t bundle_count, unit_count, most_bundle_corners;
  atomic_bool found_flaw;
  uint64_t first_point;  /* of the running range */
  uint64_t first_corner; /* of the batch that is being sent */
} averaging;

static uint64_t first_cell_of(const averaging *task, uint64_t bundle_index) {
  return isoslab_min(bundle_index * BUNDLE_CELLS, task->block->cell_count);
}

static uint64_t first_corner_of(const averaging *task, uint64_t bundle_index) {
  return isoslab_first_corner(&task->block->grid, first_cell_of(task, bundle_index));
}

/* ---- Checks ---- */

static bool has_sound_offsets(const isoslab_unstructured *grid, uint64_t cell) {
  uint64_t end = isoslab_first_corner(grid, cell + 1);
  return isoslab_first_corner(grid, cell) <= end && end <= grid->connectivity_count;
}

static void survey_bundles(void *user, uint64_t begin, uint64_t end) {
  averaging *task = user;
  const isoslab_unstructured grid = task->block->grid;
  for (uint64_t index = begin; index < end; index++) {
    bool is_sound = true;
    for (uint64_t cell = first_cell_of(task, index); cell < first_cell_of(task, index + 1); cell++)
      is_sound &= has_sound_offsets(&grid, cell);
    uint64_t lowest = UINT32_MAX, highest = 0;
    uint64_t stop = is_sound ? first_corner_of(task, index + 1) : 0;
    for (uint64_t at = first_corner_of(task, index); at < stop; at++) {
      uint64_t id = isoslab_grid_index(&grid, grid.connectivity, at);
      lowest = isoslab_min(lowest, id);
      highest = isoslab_max(highest, id);
    }
    if (!is_sound || highest >= grid.point_count)
      task->found_flaw = true;
    task->bundles[index] = (bundle){(uint32_t)lowest, (uint32_t)highest};
  }
}

static isoslab_status describe_flaw(const isoslab_unstructured *grid, isoslab_fault *fault) {
  for (uint64_t cell = 0; cell < grid->cell_count; cell++) {
    uint64_t first = isoslab_first_corner(grid, cell), end = isoslab_first_corner(grid, cell + 1);
    if (!has_sound_offsets(grid, cell))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "the offsets of cell %" PRIu64 " are %" PRId64 " and %" PRId64
                          ", which do not rise within the %" PRIu64 " point ids",
                          cell, (int64_t)first, (int64_t)end, grid->connectivity_count);
    for (uint64_t at = first; at < end; at++) {
      uint64_t id = isoslab_grid_index(grid, grid->connectivity, at);
      if (id >= grid->point_count)
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                            "cell %" PRIu64 " has point id %" PRId64 ", but there are %" PRIu64
                            " points",
                            cell, (int64_t)id, grid->point_count);
    }
  }
  return ISOSLAB_OK;
}

/* ---- The plan ---- */

static uint64_t points_of_units(const averaging *task, uint64_t unit_count) {
  uint64_t point_count = task->block->point_count;
  return isoslab_min(unit_count * isoslab_divide_up(point_count, task->unit_count), point_count);
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const averaging *task = user;
  const isoslab_source_block *block = task->block;
  uint64_t point_count = points_of_units(task, plan.unit_count);
  if (worker && !worker->gpu)
    needs->blocks[0] = point_count * sizeof(isoslab_tally);
  if (!worker || !worker->gpu)
    return;
  uint64_t cell_count = first_cell_of(task, plan.unit_count);
  uint64_t corner_count =
      isoslab_min(plan.unit_count * task->most_bundle_corners, block->grid.connectivity_count);
  size_t size = isoslab_type_size(block->type);
  needs->is_impossible = corner_count > UINT32_MAX || cell_count > UINT32_MAX;
  needs->buffers[BUFFER_IDS] = corner_count * sizeof(uint32_t);
  needs->buffers[BUFFER_OFFSETS] = (cell_count + 1) * sizeof(uint32_t);
  needs->buffers[BUFFER_VALUES] = cell_count * size;
  needs->buffers[BUFFER_FLAGS] = block->flags ? cell_count : 0;
  needs->buffers[BUFFER_TALLIES] = point_count * sizeof(isoslab_tally);
  needs->buffers[BUFFER_MEANS] = point_count * size;
}

static bool reaches(const averaging *task, uint64_t index, uint64_t first, uint64_t count) {
  return task->bundles[index].lowest < first + count && task->bundles[index].highest >= first;
}

/* ---- On the host ---- */

ISOSLAB_INLINE void scatter(const averaging *task, bool adds, uint64_t first, uint64_t count,
                            isoslab_tally *restrict tallies) {
  const isoslab_source_block *block = task->block;
  const isoslab_unstructured grid = block->grid;
  for (uint64_t index = 0; index < task->bundle_count; index++) {
    if (!reaches(task, index, first, count))
      continue;
    uint64_t end = first_corner_of(task, index), stop = first_cell_of(task, index + 1);
    for (uint64_t cell = first_cell_of(task, index); cell < stop; cell++) {
      uint64_t at = end;
      end = isoslab_first_corner(&grid, cell + 1);
      if (block->flags && block->flags[cell] & ISOSLAB_LEAVES_CELL_OUT)
        continue;
      for (isoslab_term term = isoslab_cell_term(block, cell); at < end; at++) {
        uint64_t point = isoslab_grid_index(&grid, grid.connectivity, at) - first;
        if (point < count && adds)
          isoslab_add_term(tallies + point, term, 1);
        else if (point < count)
          isoslab_count_term(tallies + point, term, 1);
      }
    }
  }
}

static void average_range(void *user, uint64_t begin, uint64_t end) {
  const averaging *task = user;
  isoslab_tally *tallies = (isoslab_tally *)task->provision.blocks[0][0]->data + begin;
  uint64_t first = task->first_point + begin, count = end - begin;
  memset(tallies, 0, count * sizeof *tallies);
  scatter(task, false, first, count, tallies);
  scatter(task, true, first, count, tallies);
  for (uint64_t i = 0; i < count; i++)
    isoslab_store_mean(task->block->type, tallies[i], task->block->averages, first + i);
}

/* Each range may have to read all cells, so there is only one for each thread. */
static void average_on_host(averaging *task, isoslab_worker *worker, uint64_t point_count) {
  uint64_t thread_count = worker->device->kind == ISOSLAB_DEVICE_REFERENCE
                              ? 1
                              : (uint64_t)isoslab_thread_count(worker->context);
  isoslab_parallel_for(worker->team, point_count,
                       isoslab_max(isoslab_divide_up(point_count, thread_count), SMALLEST_RANGE),
                       average_range, task);
}

/* ---- On a GPU ---- */

static void pack_ids(void *user, void *elements, uint64_t begin, uint64_t end) {
  const isoslab_unstructured grid = ((const averaging *)user)->block->grid;
  for (uint64_t at = begin; at < end; at++)
    ((uint32_t *)elements)[at - begin] = (uint32_t)isoslab_grid_index(&grid, grid.connectivity, at);
}

static void pack_offsets(void *user, void *elements, uint64_t begin, uint64_t end) {
  const averaging *task = user;
  for (uint64_t cell = begin; cell < end; cell++)
    ((uint32_t *)elements)[cell - begin] =
        (uint32_t)(isoslab_first_corner(&task->block->grid, cell) - task->first_corner);
}

#define BUFFER(name) gpu->buffers[BUFFER_##name].handle

static void send_bundles(averaging *task, isoslab_gpu *gpu, uint64_t begin, uint64_t end) {
  uint64_t first = first_cell_of(task, begin), count = first_cell_of(task, end) - first;
  task->first_corner = first_corner_of(task, begin);
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
  isoslab_gpu_pack(gpu, BUFFER(IDS), 0, task->first_corner,
                   (isoslab_packing){pack_ids, first_corner_of(task, end) - task->first_corner,
                                     sizeof(uint32_t), task});
  isoslab_gpu_pack(gpu, BUFFER(OFFSETS), 0, first,
                   (isoslab_packing){pack_offsets, count + 1, sizeof(uint32_t), task});
  isoslab_upload_cells(gpu, task->block, first, count, BUFFER(VALUES), BUFFER(FLAGS));
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
}

static void average_on_gpu(averaging *task, isoslab_gpu *gpu, uint64_t point_count) {
  const isoslab_source_block *block = task->block;
  isoslab_cell_batch batch = {0, (uint32_t)task->first_point, (uint32_t)point_count, block->type};
  void *flags = block->flags ? BUFFER(FLAGS) : NULL;
  ISOSLAB_LAUNCH(gpu, "clear_tallies", point_count, ISOSLAB_ARGUMENT(batch.point_count),
                 ISOSLAB_ARGUMENT(BUFFER(TALLIES)));
  uint64_t sent = UINT64_MAX;
  for (uint32_t adds = 0; adds < 2; adds++) {
    for (uint64_t begin = 0, end; begin < task->bundle_count; begin = end) {
      end = begin + 1;
      if (!reaches(task, begin, task->first_point, point_count))
        continue;
      end = isoslab_min(begin + task->provision.plan.unit_count, task->bundle_count);
      if (sent != begin)
        send_bundles(task, gpu, begin, end);
      sent = begin;
      batch.cell_count = (uint32_t)(first_cell_of(task, end) - first_cell_of(task, begin));
      ISOSLAB_LAUNCH(gpu, "scatter_cells", batch.cell_count, ISOSLAB_ARGUMENT(batch),
                     ISOSLAB_ARGUMENT(adds), ISOSLAB_ARGUMENT(BUFFER(IDS)),
                     ISOSLAB_ARGUMENT(BUFFER(OFFSETS)), ISOSLAB_ARGUMENT(BUFFER(VALUES)),
                     ISOSLAB_ARGUMENT(flags), ISOSLAB_ARGUMENT(BUFFER(TALLIES)));
    }
  }
  size_t size = isoslab_type_size(block->type);
  isoslab_gpu_order(gpu, ISOSLAB_DOWNLOADS, ISOSLAB_KERNELS);
  ISOSLAB_LAUNCH(gpu, "finish_tallies", point_count, ISOSLAB_ARGUMENT(batch),
                 ISOSLAB_ARGUMENT(BUFFER(TALLIES)), ISOSLAB_ARGUMENT(BUFFER(MEANS)));
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_download(gpu, (char *)block->averages + task->first_point * size, BUFFER(MEANS), 0,
                       point_count * size);
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  averaging *task = user;
  uint64_t total = task->block->point_count;
  uint64_t step = points_of_units(task, task->provision.plan.unit_count);
  for (task->first_point = 0; task->first_point < total; task->first_point += step) {
    ISOSLAB_TRY(
        isoslab_block_progress(task->job, worker, (double)task->first_point / (double)total));
    uint64_t count = isoslab_min(step, total - task->first_point);
    if (worker->gpu)
      average_on_gpu(task, worker->gpu, count);
    else
      average_on_host(task, worker, count);
  }
  return ISOSLAB_OK;
}

static isoslab_status survey_and_run(averaging *task, uint64_t held_bytes) {
  isoslab_context *context = task->job->context;
  isoslab_parallel_for(context->workers->team, task->bundle_count, BUNDLE_GRAIN, survey_bundles,
                       task);
  if (task->found_flaw)
    ISOSLAB_TRY(describe_flaw(&task->block->grid, &context->fault));
  for (uint64_t index = 0; index < task->bundle_count; index++)
    task->most_bundle_corners = isoslab_max(
        task->most_bundle_corners, first_corner_of(task, index + 1) - first_corner_of(task, index));
  isoslab_workload workload = {.unit_count = task->unit_count,
                               .unit_limit = task->unit_count,
                               .state_needs = state_needs,
                               .user = task,
                               .held_host_bytes = held_bytes};
  return isoslab_run_block(task->job, task->block, workload, &task->provision, work);
}

isoslab_status isoslab_average_grid(isoslab_average_job *job, const isoslab_source_block *block) {
  averaging task = {.job = job,
                    .block = block,
                    .bundle_count = isoslab_divide_up(block->cell_count, BUNDLE_CELLS)};
  task.unit_count =
      isoslab_max(task.bundle_count, isoslab_divide_up(block->point_count, BUNDLE_CELLS));
  uint64_t size = task.bundle_count * sizeof *task.bundles;
  isoslab_block *bundles = NULL;
  ISOSLAB_TRY(isoslab_budgeted_block(job->context, size, 0, &bundles));
  task.bundles = isoslab_block_data(bundles);
  isoslab_status status = survey_and_run(&task, isoslab_working_cost(size));
  isoslab_block_release(bundles);
  return status;
}

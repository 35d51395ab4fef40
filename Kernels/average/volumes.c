/* Averages a structured block: in place on the host, and in slabs of slices on a GPU. */
#include "average/average_job.h"

enum { BUFFER_VALUES, BUFFER_FLAGS, BUFFER_MEANS };
enum { GRAIN_POINTS = 1 << 12, ROUND_POINTS = 1 << 26 };

typedef struct averaging {
  isoslab_average_job *job;
  const isoslab_source_block *block;
  isoslab_provision provision;
  uint64_t first_row; /* of the host's round */
} averaging;

static uint64_t slice_points(const isoslab_lattice *lattice) {
  return (uint64_t)lattice->nx * lattice->ny;
}

static uint64_t layer_cells(const isoslab_lattice *lattice) {
  return (uint64_t)isoslab_cells_along(lattice->nx) * isoslab_cells_along(lattice->ny);
}

static uint64_t slice_groups(const isoslab_lattice *lattice) {
  return isoslab_divide_up(lattice->nx, ISOSLAB_GROUP) * lattice->ny;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const isoslab_source_block *block = ((const averaging *)user)->block;
  if (!worker || !worker->gpu)
    return;
  uint64_t cell_count =
      isoslab_min((plan.unit_count + 1) * layer_cells(&block->lattice), block->cell_count);
  size_t size = isoslab_type_size(block->type);
  needs->buffers[BUFFER_VALUES] = cell_count * size;
  needs->buffers[BUFFER_FLAGS] = block->flags ? cell_count : 0;
  needs->buffers[BUFFER_MEANS] = plan.unit_count * slice_points(&block->lattice) * size;
}

/* `type` is the block's; as a constant, it leaves one way to read and to store. */
ISOSLAB_INLINE void average_rows_of(const averaging *task, uint32_t type, uint64_t begin,
                                    uint64_t end) {
  const isoslab_source_block *block = task->block;
  const isoslab_lattice lattice = block->lattice;
  for (uint64_t row = task->first_row + begin; row < task->first_row + end; row++) {
    uint32_t y = (uint32_t)(row % lattice.ny), z = (uint32_t)(row / lattice.ny);
    for (uint32_t x = 0; x < lattice.nx; x++)
      isoslab_store_mean(
          type,
          isoslab_tally_around(&lattice, type, block->values, block->stride, block->flags, x, y, z),
          block->averages, row * lattice.nx + x);
  }
}

static void average_rows(void *user, uint64_t begin, uint64_t end) {
  const averaging *task = user;
  switch (task->block->type) {
  case ISOSLAB_FLOAT32: average_rows_of(task, ISOSLAB_FLOAT32, begin, end); break;
  case ISOSLAB_FLOAT64: average_rows_of(task, ISOSLAB_FLOAT64, begin, end); break;
  default: average_rows_of(task, task->block->type, begin, end);
  }
}

static isoslab_status work_on_host(isoslab_worker *worker, averaging *task) {
  const isoslab_lattice *lattice = &task->block->lattice;
  uint64_t row_count = (uint64_t)lattice->ny * lattice->nz, round = ROUND_POINTS / lattice->nx;
  bool is_sequential = worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
  for (task->first_row = 0; task->first_row < row_count; task->first_row += round) {
    ISOSLAB_TRY(
        isoslab_block_progress(task->job, worker, (double)task->first_row / (double)row_count));
    isoslab_parallel_for(worker->team, isoslab_min(round, row_count - task->first_row),
                         is_sequential ? round : isoslab_divide_up(GRAIN_POINTS, lattice->nx),
                         average_rows, task);
  }
  return ISOSLAB_OK;
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  averaging *task = user;
  isoslab_gpu *gpu = worker->gpu;
  if (!gpu)
    return work_on_host(worker, task);
  const isoslab_source_block *block = task->block;
  isoslab_lattice lattice = block->lattice;
  void *values = gpu->buffers[BUFFER_VALUES].handle, *means = gpu->buffers[BUFFER_MEANS].handle;
  void *flags = block->flags ? gpu->buffers[BUFFER_FLAGS].handle : NULL;
  uint64_t slice_size = slice_points(&lattice) * isoslab_type_size(block->type);
  for (uint32_t first = 0, count; first < lattice.nz; first += count) {
    ISOSLAB_TRY(isoslab_block_progress(task->job, worker, (double)first / lattice.nz));
    count = (uint32_t)isoslab_min(task->provision.plan.unit_count, lattice.nz - first);
    lattice.first_layer = first - (first > 0);
    uint64_t layer_count =
        isoslab_min(first + count, isoslab_cells_along(lattice.nz)) - lattice.first_layer;
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
    isoslab_upload_cells(gpu, block, lattice.first_layer * layer_cells(&lattice),
                         layer_count * layer_cells(&lattice), values, flags);
    isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
    isoslab_gpu_order(gpu, ISOSLAB_DOWNLOADS, ISOSLAB_KERNELS);
    ISOSLAB_LAUNCH(gpu, "average_slices", count * slice_groups(&lattice) * ISOSLAB_GROUP,
                   ISOSLAB_ARGUMENT(lattice), ISOSLAB_ARGUMENT(block->type),
                   ISOSLAB_ARGUMENT(first), ISOSLAB_ARGUMENT(values), ISOSLAB_ARGUMENT(flags),
                   ISOSLAB_ARGUMENT(means));
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, (char *)block->averages + first * slice_size, means, 0,
                         count * slice_size);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_average_volume(isoslab_average_job *job, const isoslab_source_block *block) {
  averaging task = {.job = job, .block = block};
  uint64_t round_groups = ROUND_POINTS / ISOSLAB_GROUP;
  isoslab_workload workload = {.unit_count = block->lattice.nz,
                               .unit_limit =
                                   isoslab_divide_up(round_groups, slice_groups(&block->lattice)),
                               .state_needs = state_needs,
                               .user = &task};
  return isoslab_run_block(job, block, workload, &task.provision, work);
}

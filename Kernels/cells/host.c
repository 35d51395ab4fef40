/* Takes a job through its stages in host memory.
 *
 * Each count gives the size of the next stage's arrays, so they are taken in three blocks: for the
 * grid, for the crossed cells and for the triangles. */
#include "cells/word_bounds.h"
#include "mesh/device_copy.h"

#define ARRAY_ALIGNMENT 64

enum { GRID_BLOCK, CROSSED_BLOCK, TRIANGLE_BLOCK, BLOCK_COUNT };
enum { SHARED_PIECE, SHARED_TRIANGLES };

static const size_t first_arrays[BLOCK_COUNT + 1] = {ISOSLAB_ARRAY_sides, ISOSLAB_ARRAY_crossed,
                                                     ISOSLAB_ARRAY_normals, ISOSLAB_ARRAY_COUNT};

typedef struct host {
  isoslab_cell_job *job;
  const isoslab_cell_engine *engine;
  isoslab_block *blocks[TRIANGLE_BLOCK]; /* the last one is the planner's */
  isoslab_block *distances;              /* a slice's samples */
  uint64_t held_bytes, triangle_block_size;
  uint64_t part_triangles; /* that the plan has room for in the mesh's stages */
  bool is_repeat;          /* the last call left bounds for the same input */
} host;

static uint64_t block_size(const host *run, int block, isoslab_surface_size size) {
  if (block == GRID_BLOCK && run->engine == &isoslab_reference_cell_engine)
    return 0;
  uint64_t sizes[ISOSLAB_ARRAY_COUNT], total = 0;
  isoslab_size_working_arrays(run->job, size, sizes);
  for (size_t i = first_arrays[block]; i < first_arrays[block + 1]; i++)
    total += isoslab_round_up(sizes[i], ARRAY_ALIGNMENT);
  return total;
}

static uint64_t total_cost(const host *run, isoslab_surface_size size) {
  uint64_t total = isoslab_working_cost(isoslab_distances_size(run->job));
  for (int block = 0; block < BLOCK_COUNT; block++)
    total += isoslab_working_cost(block_size(run, block, size));
  isoslab_needs needs = {0};
  isoslab_state_part_needs(run->job, size.triangle_count, false, &needs);
  for (size_t i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
    total += needs.blocks[i] ? isoslab_working_cost(needs.blocks[i]) : 0;
  return total;
}

static uint64_t largest_cost(const host *run) {
  const uint64_t count = run->job->size.crossed_count;
  return total_cost(run,
                    (isoslab_surface_size){count, count * isoslab_most_cell_triangles(run->job)});
}

/* The pool reuses a block only for the same size. So sizes that follow the isovalue are rounded up
 * to two steps an octave, if that cannot be what exhausts the budget. */
static uint64_t reusable_size(const host *run, int block) {
  const isoslab_cell_job *job = run->job;
  uint64_t size = block_size(run, block, job->size);
  if (block == GRID_BLOCK || largest_cost(run) > job->context->host_allowance / 4)
    return size;
  uint64_t step = 1;
  while (4 * step < size)
    step *= 2;
  return isoslab_round_up(size, step);
}

static void lay_out(isoslab_cell_job *job, int block, char *data) {
  uint64_t sizes[ISOSLAB_ARRAY_COUNT];
  void *starts[ISOSLAB_ARRAY_COUNT] = {0};
  isoslab_size_working_arrays(job, job->size, sizes);
  for (size_t i = first_arrays[block]; i < first_arrays[block + 1] && data; i++) {
    starts[i] = sizes[i] ? data : NULL;
    data += isoslab_round_up(sizes[i], ARRAY_ALIGNMENT);
  }
#define ADOPT(type, name)                                                                          \
  if (ISOSLAB_ARRAY_##name - first_arrays[block] < first_arrays[block + 1] - first_arrays[block])  \
    job->arrays.name = starts[ISOSLAB_ARRAY_##name];
  ISOSLAB_CELL_ARRAYS(ADOPT)
}

static void release(host *run, int block) {
  if (run->blocks[block])
    run->held_bytes -= isoslab_working_cost(run->blocks[block]->size);
  isoslab_block_release(run->blocks[block]);
  run->blocks[block] = NULL;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const host *run = user;
  if (!worker) {
    needs->blocks[SHARED_PIECE] = isoslab_builder_piece_size(&run->job->builder, plan.chunk_size);
    needs->blocks[SHARED_TRIANGLES] = run->triangle_block_size;
  } else if (worker->gpu) {
    isoslab_state_batch_needs(run->job, plan.unit_count, needs);
  }
  if (worker && worker->index == 0)
    isoslab_state_part_needs(run->job, run->part_triangles, false, needs);
}

/* The units are the crossed cells. */
static isoslab_status provide(const host *run, uint64_t held_bytes) {
  isoslab_cell_job *job = run->job;
  isoslab_workload workload = isoslab_cell_workload(job);
  uint64_t worker_count = job->context->worker_count;
  workload.unit_count = workload.unit_limit = isoslab_max(job->size.crossed_count, 1);
  if (worker_count > 1) /* several batches each, so that a faster one takes more */
    workload.unit_limit = isoslab_divide_up(workload.unit_count, 4 * worker_count);
  if (job->grid.cells_per_batch)
    workload.unit_limit = isoslab_min(workload.unit_limit, job->grid.cells_per_batch);
  workload.state_needs = state_needs;
  workload.user = run;
  workload.held_host_bytes =
      held_bytes + (job->bounds ? isoslab_working_cost(job->bounds->size) : 0);
  isoslab_drop_device_copy(&job->builder);
  return isoslab_provide(job->context, &workload, &job->provision);
}

/* The smallest budget that works is the one for the largest surface, so all are measured. */
static isoslab_status refuse(host *run) {
  isoslab_cell_job *job = run->job;
  isoslab_clear_fault(&job->context->fault);
  ISOSLAB_TRY(isoslab_check_cells(job, &job->context->fault));
  uint64_t most = 0;
  for (job->surface = 0; isoslab_seek_surface(job); job->surface++)
    most = isoslab_max(most, total_cost(run, isoslab_measure_surface(job)));
  run->triangle_block_size = run->part_triangles = 0;
  isoslab_status status = provide(run, most);
  isoslab_release_provision(job->context, &job->provision);
  return status;
}

static isoslab_status take(host *run, int block) {
  isoslab_context *context = run->job->context;
  uint64_t size = reusable_size(run, block);
  if (run->held_bytes + isoslab_working_cost(size) > context->host_allowance)
    return refuse(run);
  ISOSLAB_TRY(isoslab_working_block(context->pool, size, &run->blocks[block], &context->fault));
  run->held_bytes += isoslab_working_cost(size);
  lay_out(run->job, block, isoslab_block_data(run->blocks[block]));
  return ISOSLAB_OK;
}

static isoslab_status take_distances(host *run) {
  isoslab_context *context = run->job->context;
  uint64_t size = isoslab_distances_size(run->job);
  run->held_bytes = isoslab_working_cost(size);
  if (run->held_bytes > context->host_allowance)
    return refuse(run);
  ISOSLAB_TRY(isoslab_working_block(context->pool, size, &run->distances, &context->fault));
  isoslab_find_distances_on_host(run->job, isoslab_block_data(run->distances));
  return ISOSLAB_OK;
}

/* The first worker runs all stages but the cutting. */
static isoslab_status select_cells(isoslab_worker *worker, void *user) {
  const host *run = user;
  if (worker->index > 0)
    return ISOSLAB_OK;
  const isoslab_word_bounds *bounds = isoslab_filled_word_bounds(run->job);
  if (bounds && bounds->survey.only_type) /* then no offset is read, so none needs a check */
    isoslab_adopt_survey(run->job, bounds->survey);
  ISOSLAB_TRY(isoslab_survey_cells(run->job, worker->team, &worker->fault));
  if (run->is_repeat && run->job->bounds && !bounds)
    ISOSLAB_TRY(isoslab_fill_word_bounds(run->job, worker));
  ISOSLAB_TRY(run->engine->select(run->job, worker));
  isoslab_end_stage(worker, ISOSLAB_STAGE_CLASSIFY);
  return ISOSLAB_OK;
}

static isoslab_status count_triangles(isoslab_worker *worker, void *user) {
  const host *run = user;
  if (worker->index > 0)
    return ISOSLAB_OK;
  ISOSLAB_TRY(run->engine->count(run->job, worker));
  if (run->job->found_bad_faces)
    return isoslab_refuse_changed_faces(run->job, &worker->fault);
  isoslab_end_stage(worker, ISOSLAB_STAGE_COUNT);
  return ISOSLAB_OK;
}

static isoslab_status weld_and_emit(isoslab_worker *worker, void *user) {
  const host *run = user;
  if (worker->index > 0)
    return ISOSLAB_OK;
  uint64_t point_count = 0;
  ISOSLAB_TRY(run->engine->weld(run->job, worker, &point_count));
  isoslab_end_stage(worker, ISOSLAB_STAGE_WELD);
  return isoslab_emit_from_host(run->job, worker, point_count);
}

static isoslab_status make_triangles(host *run) {
  isoslab_cell_job *job = run->job;
  isoslab_block **shared = job->provision.blocks[job->context->worker_count];
  job->builder.piece = shared[SHARED_PIECE];
  lay_out(job, TRIANGLE_BLOCK, shared[SHARED_TRIANGLES]->data);
  ISOSLAB_TRY(isoslab_cut_in_batches(job));
  return isoslab_run_workers(job->context, weld_and_emit, NULL, run);
}

static isoslab_status contour_surface(host *run) {
  isoslab_cell_job *job = run->job;
  isoslab_context *context = job->context;
  ISOSLAB_TRY(isoslab_run_workers(context, select_cells, NULL, run));
  if (job->size.crossed_count == 0)
    return ISOSLAB_OK;
  isoslab_yield_word_bounds(job, largest_cost(run));
  ISOSLAB_TRY(take(run, CROSSED_BLOCK));
  ISOSLAB_TRY(isoslab_run_workers(context, count_triangles, NULL, run));
  if (job->pass.own_use_count == 0)
    return ISOSLAB_OK;
  run->triangle_block_size = reusable_size(run, TRIANGLE_BLOCK);
  run->part_triangles = job->size.triangle_count;
  isoslab_status status = provide(run, run->held_bytes);
  bool lacks_host_memory = status == ISOSLAB_ERROR_BUDGET && context->report.needed_host_bytes > 0;
  if (status == ISOSLAB_OK)
    status = make_triangles(run);
  isoslab_release_provision(context, &job->provision);
  return lacks_host_memory ? refuse(run) : status;
}

isoslab_status isoslab_contour_on_host(isoslab_cell_job *job) {
  bool is_reference = job->context->workers->device->kind == ISOSLAB_DEVICE_REFERENCE;
  host run = {.job = job,
              .engine = is_reference ? &isoslab_reference_cell_engine : &isoslab_cpu_cell_engine};
  run.is_repeat = isoslab_provide_word_bounds(job, total_cost(&run, (isoslab_surface_size){0, 0}));
  isoslab_status status = job->options.by_plane ? take_distances(&run) : ISOSLAB_OK;
  if (status == ISOSLAB_OK)
    status = take(&run, GRID_BLOCK);
  for (; status == ISOSLAB_OK && isoslab_seek_surface(job); job->surface++) {
    status = contour_surface(&run);
    release(&run, CROSSED_BLOCK);
  }
  release(&run, GRID_BLOCK);
  isoslab_block_release(run.distances);
  job->arrays.samples = job->options.by_plane ? NULL : job->arrays.samples;
  return status;
}

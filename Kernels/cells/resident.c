/* Takes a job through all its stages on one GPU, where the grid then stays.
 *
 * The size of a surface is known only after counting. So the buffers have room for a surface of
 * some size, which is kept from call to call; when one outgrows it, the job is planned again with
 * more room and that surface starts over. */
#include "cells/device.h"
#include "runtime/counts.h"

enum { BUFFER_SUMS = ISOSLAB_ARRAY_COUNT };

/* None of these three has padding: they are compared as bytes. */
typedef struct grid_key {
  isoslab_handle handle;
  const void *positions, *connectivity, *offsets, *cell_types, *global_ids, *point_flags,
      *cell_flags;
  uint64_t point_count, cell_count, connectivity_count;
  uint32_t position_type, index_type, cell_type, skips_other_cells;
} grid_key;

typedef struct samples_key {
  isoslab_handle handle;
  const void *samples;
  uint32_t type, stride;
  uint64_t buffer_size; /* it changes if the buffer is replaced */
} samples_key;

/* What the device holds; kept as its resident key. */
typedef struct holdings {
  grid_key grid;
  samples_key samples;
  isoslab_survey survey;
  isoslab_surface_size room;
} holdings;

_Static_assert(sizeof(holdings) <= sizeof((isoslab_gpu *)0)->resident_key, "the key must fit");

typedef struct resident {
  isoslab_cell_job *job;
  isoslab_gpu *gpu;
  holdings held, wanted;
} resident;

/* Input without a handle gets one for this call, so that it stays while the job is planned again.
 */
static holdings wanted_holdings(const isoslab_cell_job *job) {
  const isoslab_unstructured *grid = &job->grid;
  return (holdings){.grid = {grid->handle ? grid->handle : isoslab_new_handle(), grid->positions,
                             grid->connectivity, grid->offsets, grid->cell_types,
                             job->arrays.global_ids, grid->point_flags, grid->cell_flags,
                             grid->point_count, grid->cell_count, grid->connectivity_count,
                             grid->position_type, grid->index_type, (uint32_t)grid->cell_type,
                             grid->skip_other_cells != 0},
                    .samples = {grid->samples_handle ? grid->samples_handle : isoslab_new_handle(),
                                job->arrays.samples, grid->type, job->pass.sample_stride, 0}};
}

static bool holds_grid(const resident *run) {
  return memcmp(&run->held.grid, &run->wanted.grid, sizeof(grid_key)) == 0;
}

static void size_buffers(const resident *run, uint64_t *sizes) {
  isoslab_size_input_arrays(run->job, sizes);
  isoslab_size_working_arrays(run->job, run->wanted.room, sizes);
  uint64_t longest_scan =
      isoslab_max(isoslab_max(sizes[ISOSLAB_ARRAY_first_slots], sizes[ISOSLAB_ARRAY_first_crossed]),
                  isoslab_max(sizes[ISOSLAB_ARRAY_first_triangles], sizes[ISOSLAB_ARRAY_numbers]));
  sizes[BUFFER_SUMS] = isoslab_count_sums_size(longest_scan / sizeof(uint32_t));
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const resident *run = user;
  if (worker)
    size_buffers(run, needs->buffers);
  else
    needs->blocks[0] = isoslab_builder_piece_size(&run->job->builder, plan.chunk_size);
}

static void remember(resident *run, holdings held) {
  run->held = held;
  isoslab_gpu_remember(run->gpu, &held, sizeof held, ISOSLAB_ARRAY_samples);
}

static isoslab_status load(resident *run, const isoslab_cell_device *device) {
  run->wanted.samples.buffer_size = run->gpu->buffers[ISOSLAB_ARRAY_samples].size;
  holdings without_samples = run->wanted;
  without_samples.samples = (samples_key){0};
  if (!isoslab_gpu_recall(run->gpu, &run->held, holds_grid(run) ? sizeof run->held : 0)) {
    ISOSLAB_TRY(isoslab_upload_grid(device));
    remember(run, without_samples);
  }
  if (memcmp(&run->held.samples, &run->wanted.samples, sizeof(samples_key)) != 0) {
    remember(run, without_samples);
    ISOSLAB_TRY(isoslab_upload_samples(device));
  }
  remember(run, run->wanted);
  isoslab_gpu_order(run->gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_UPLOAD);
  return ISOSLAB_OK;
}

static void scan(const isoslab_cell_device *device, void *counts, uint64_t count, uint64_t *total) {
  isoslab_gpu *gpu = device->worker->gpu;
  isoslab_gpu_scan_counts(gpu, counts, count, gpu->buffers[BUFFER_SUMS].handle, total);
}

static isoslab_status look(const isoslab_cell_device *device, isoslab_share share) {
  return isoslab_progress(device->worker, isoslab_job_share(device->job, share, 1));
}

static isoslab_status select_cells(isoslab_cell_device *device) {
  const isoslab_cell_pass *pass = &device->pass;
  isoslab_refresh_pass(device);
  isoslab_launch_stage(device, "classify_points", pass->point_count);
  isoslab_launch_stage(device, "mark_cells",
                       isoslab_divide_up(pass->word_count, ISOSLAB_MARK_WORDS) * ISOSLAB_GROUP);
  uint64_t count;
  scan(device, ISOSLAB_BUFFER(device, first_crossed), pass->mask_count * pass->word_count, &count);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_CLASSIFY);
  ISOSLAB_TRY(look(device, ISOSLAB_SELECT_SHARE));
  return isoslab_set_crossed_count(device->job, device->worker, count);
}

/* 0 if the GPU has failed. */
static uint32_t fetch_element(const isoslab_cell_device *device, void *buffer, uint64_t index) {
  uint32_t value = 0;
  isoslab_gpu_fetch(device->worker->gpu, &value, buffer, index * sizeof value, sizeof value);
  return value;
}

static isoslab_status count_triangles(isoslab_cell_device *device) {
  const isoslab_cell_pass *pass = &device->pass;
  void *first_triangles = ISOSLAB_BUFFER(device, first_triangles);
  isoslab_refresh_pass(device);
  isoslab_launch_stage(device, "list_words", pass->mask_count * pass->word_count);
  isoslab_launch_stage(device, "count_crossed", pass->crossed_count);
  uint64_t count;
  scan(device, first_triangles, pass->crossed_count, &count);
  uint64_t own_count = count;
  if (pass->mask_count > 1)
    own_count = fetch_element(
        device, first_triangles,
        fetch_element(device, ISOSLAB_BUFFER(device, first_crossed), pass->word_count));
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_COUNT);
  ISOSLAB_TRY(look(device, ISOSLAB_COUNT_SHARE));
  return isoslab_set_triangle_counts(device->job, device->worker, own_count, count);
}

static isoslab_status make_triangles(isoslab_cell_device *device) {
  const isoslab_cell_pass *pass = &device->pass;
  isoslab_refresh_pass(device);
  isoslab_launch_cut(device);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_CUT);
  isoslab_launch_stage(device, "tally_uses", pass->use_count);
  scan(device, ISOSLAB_BUFFER(device, first_slots), pass->point_count, NULL);
  isoslab_launch_stage(device, "file_uses", pass->use_count);
  isoslab_launch_stage(device, "rank_keys", pass->use_count);
  uint64_t point_count;
  scan(device, ISOSLAB_BUFFER(device, numbers), pass->use_count, &point_count);
  isoslab_launch_stage(device, "number_slots", pass->use_count);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_WELD);
  ISOSLAB_TRY(look(device, ISOSLAB_WELD_SHARE));
  device->job->context->report.slab_count++;
  return isoslab_emit_from_device(device, point_count);
}

/* Stops at a surface that outgrows the room, and leaves what it knows of it in job->size. */
static isoslab_status work(isoslab_worker *worker, void *user) {
  resident *run = user;
  isoslab_cell_job *job = run->job;
  uint64_t sizes[ISOSLAB_MAX_BUFFERS];
  size_buffers(run, sizes);
  isoslab_cell_device device = isoslab_open_cell_device(job, worker, sizes);
  ISOSLAB_TRY(load(run, &device));
  for (; isoslab_seek_surface(job); job->surface++) {
    ISOSLAB_TRY(select_cells(&device));
    if (job->size.crossed_count > run->wanted.room.crossed_count)
      break;
    ISOSLAB_TRY(count_triangles(&device));
    if (job->size.triangle_count > run->wanted.room.triangle_count)
      break;
    if (job->pass.own_use_count > 0)
      ISOSLAB_TRY(make_triangles(&device));
  }
  return ISOSLAB_OK;
}

/* Sets *fits to false, and does not fail, if the device has too little memory for this room. */
static isoslab_status run_with_room(resident *run, isoslab_surface_size room, bool *fits) {
  isoslab_cell_job *job = run->job;
  isoslab_context *context = job->context;
  isoslab_workload workload = isoslab_cell_workload(job);
  workload.state_needs = state_needs;
  workload.user = run;
  workload.recalls_input = true;
  run->wanted.room = room;
  if (run->gpu->buffers[ISOSLAB_ARRAY_samples].size != run->held.samples.buffer_size)
    run->held.samples = (samples_key){0};
  isoslab_status status = isoslab_provide(context, &workload, &job->provision);
  bool has_outgrown_buffer = status == ISOSLAB_ERROR_DEVICE && run->gpu->fault.status == ISOSLAB_OK;
  *fits = !has_outgrown_buffer && context->report.needed_device_bytes == 0;
  if (status == ISOSLAB_OK) {
    job->builder.piece = job->provision.blocks[context->worker_count][0];
    status = isoslab_run_workers(context, work, NULL, run);
  }
  isoslab_release_provision(context, &job->provision);
  if (*fits)
    return status;
  isoslab_clear_fault(&context->fault);
  context->report.needed_device_bytes = context->report.needed_host_bytes = 0;
  return ISOSLAB_OK;
}

/* Room for the surface and a quarter more, so that nearby isovalues fit too. If its triangles have
 * not been counted, two for each cell is the usual most. */
static isoslab_surface_size ample_room(isoslab_surface_size room, isoslab_surface_size size) {
  uint64_t triangle_count = size.triangle_count ? size.triangle_count : 2 * size.crossed_count;
  return (isoslab_surface_size){
      isoslab_max(room.crossed_count, size.crossed_count + size.crossed_count / 4),
      isoslab_max(room.triangle_count, triangle_count + size.triangle_count / 4)};
}

static isoslab_status survey(isoslab_worker *worker, void *user) {
  isoslab_status status = isoslab_survey_cells(user, worker->team, &worker->fault);
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  return status;
}

isoslab_status isoslab_contour_resident(isoslab_cell_job *job) {
  resident run = {.job = job, .gpu = job->context->workers->gpu, .wanted = wanted_holdings(job)};
  if (run.gpu->resident_count > 0 && run.gpu->resident_key_size == sizeof run.held)
    memcpy(&run.held, run.gpu->resident_key, sizeof run.held);
  if (holds_grid(&run))
    isoslab_adopt_survey(job, run.held.survey);
  else
    ISOSLAB_TRY(isoslab_run_workers(job->context, survey, NULL, job));
  run.wanted.survey = job->survey;
  if (job->survey.linear_count == 0)
    job->surface = job->options.isovalue_count;
  if (job->arrays.offsets && job->grid.connectivity_count > UINT32_MAX)
    return ISOSLAB_OK; /* the offsets cannot be narrowed */

  /* The room that another grid needed is a fair guess, as far as this one could fill it. */
  uint64_t most_crossed = job->survey.linear_count;
  isoslab_surface_size room = {
      isoslab_min(run.held.room.crossed_count, most_crossed),
      isoslab_min(run.held.room.triangle_count, most_crossed * isoslab_most_cell_triangles(job))};
  for (bool fits = true; fits && job->surface < job->options.isovalue_count;
       room = run.wanted.room) {
    isoslab_surface_size size = job->size;
    ISOSLAB_TRY(run_with_room(&run, ample_room(room, size), &fits));
    if (!fits)
      ISOSLAB_TRY(run_with_room(&run, size, &fits));
  }
  return ISOSLAB_OK;
}

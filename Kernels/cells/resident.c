/* Takes a job through all its stages on one GPU, where the grid then stays.
 *
 * The size of a surface is known only after counting. So the buffers have room for a surface of
 * some size, which is kept from call to call; when one outgrows it, the job is planned again with
 * more room and that surface starts over. */
#include "cells/device.h"
#include "mesh/device_copy.h"
#include "mesh/stage.h"
#include "runtime/counts.h"

enum { BUFFER_SUMS = ISOSLAB_ARRAY_COUNT };

/* What a GPU's context knows of its latest grid. */
typedef struct grid_facts {
  isoslab_key key;
  isoslab_survey survey;
  isoslab_surface_size room;
} grid_facts;

_Static_assert(sizeof(grid_facts) <= sizeof((isoslab_gpu *)0)->latest_grid, "the facts must fit");

typedef struct resident {
  isoslab_cell_job *job;
  isoslab_gpu *gpu;
  grid_facts grid;
  isoslab_key samples_key;
} resident;

/* Input without a handle gets one for this call, so that it stays while the job is planned again.
 */
static isoslab_key key_of(isoslab_handle handle, const uint64_t *facts, size_t size) {
  return (isoslab_key){handle ? handle : isoslab_new_handle(),
                       isoslab_digest(ISOSLAB_DIGEST_START, facts, size)};
}

isoslab_key isoslab_grid_key(const isoslab_cell_job *job) {
  const isoslab_unstructured *grid = &job->grid;
  const uint64_t facts[] = {(uintptr_t)grid->positions,
                            (uintptr_t)grid->connectivity,
                            (uintptr_t)grid->offsets,
                            (uintptr_t)grid->cell_types,
                            (uintptr_t)job->arrays.global_ids,
                            (uintptr_t)grid->point_flags,
                            (uintptr_t)grid->cell_flags,
                            (uintptr_t)grid->faces.ids,
                            (uintptr_t)grid->cell_faces.ids,
                            (uintptr_t)grid->face_stream,
                            grid->faces.id_count,
                            grid->cell_faces.id_count,
                            grid->face_stream_count,
                            grid->point_count,
                            grid->cell_count,
                            grid->connectivity_count,
                            grid->position_type,
                            grid->index_type,
                            (uint64_t)grid->cell_type,
                            grid->skip_other_cells != 0};
  return key_of(grid->handle, facts, sizeof facts);
}

isoslab_key isoslab_grid_samples_key(const isoslab_cell_job *job) {
  const uint64_t facts[] = {(uintptr_t)job->arrays.samples, job->grid.type, job->pass.sample_stride,
                            job->grid.point_count};
  return key_of(job->grid.samples_handle, facts, sizeof facts);
}

static void size_buffers(const resident *run, uint64_t *sizes) {
  isoslab_size_input_arrays(run->job, sizes);
  isoslab_size_working_arrays(run->job, run->grid.room, sizes);
  uint64_t longest_scan =
      isoslab_max(isoslab_max(sizes[ISOSLAB_ARRAY_first_slots], sizes[ISOSLAB_ARRAY_first_crossed]),
                  isoslab_max(sizes[ISOSLAB_ARRAY_first_triangles], sizes[ISOSLAB_ARRAY_numbers]));
  sizes[BUFFER_SUMS] = isoslab_count_sums_size(longest_scan / sizeof(uint32_t));
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const resident *run = user;
  if (!worker) {
    needs->blocks[0] = isoslab_builder_piece_size(&run->job->builder, plan.chunk_size);
    return;
  }
  size_buffers(run, needs->buffers);
  for (size_t i = 0; i < ISOSLAB_ARRAY_samples; i++)
    needs->keys[i] = isoslab_derived_key(run->grid.key, i);
  if (!run->job->options.by_plane)
    needs->keys[ISOSLAB_ARRAY_samples] = run->samples_key;
  isoslab_state_part_needs(run->job, run->grid.room.triangle_count, true, needs);
}

static isoslab_status load(const resident *run, const isoslab_cell_device *device) {
  ISOSLAB_TRY(isoslab_upload_grid(device));
  for (size_t i = 0; i < ISOSLAB_ARRAY_samples; i++)
    isoslab_gpu_mark_filled(run->gpu, i);
  if (!run->job->options.by_plane)
    ISOSLAB_TRY(isoslab_upload_samples(device));
  isoslab_gpu_mark_filled(run->gpu, ISOSLAB_ARRAY_samples);
  memcpy(run->gpu->latest_grid, &run->grid, sizeof run->grid);
  isoslab_gpu_order(run->gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  if (run->job->options.by_plane)
    isoslab_find_distances_on_device(device);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_UPLOAD);
  return ISOSLAB_OK;
}

static void scan(const isoslab_cell_device *device, void *counts, uint64_t count, uint64_t *total) {
  isoslab_gpu *gpu = device->worker->gpu;
  isoslab_gpu_scan_counts(gpu, counts, count, gpu->buffers[BUFFER_SUMS].handle, total);
}

static isoslab_status report_progress(const isoslab_cell_device *device, isoslab_share share) {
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
  ISOSLAB_TRY(report_progress(device, ISOSLAB_SELECT_SHARE));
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
  if (isoslab_has_other_cells(device->job))
    isoslab_launch_stage(device, "count_others", pass->crossed_count);
  uint64_t count;
  scan(device, first_triangles, pass->crossed_count, &count);
  uint64_t own_count = count;
  if (pass->mask_count > 1)
    own_count = fetch_element(
        device, first_triangles,
        fetch_element(device, ISOSLAB_BUFFER(device, first_crossed), pass->word_count));
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_COUNT);
  ISOSLAB_TRY(report_progress(device, ISOSLAB_COUNT_SHARE));
  return isoslab_set_triangle_counts(device->job, device->worker, own_count, count);
}

/* Sorts the buckets, and returns the number of mesh points. */
static uint64_t sort_uses(isoslab_cell_device *device) {
  isoslab_cell_pass *pass = &device->pass;
  uint64_t point_count;
  isoslab_launch_stage(device, "rank_keys", pass->use_count);
  scan(device, ISOSLAB_BUFFER(device, numbers), pass->use_count, &point_count);
  uint32_t longest =
      fetch_element(device, ISOSLAB_BUFFER(device, first_slots), (uint64_t)pass->point_count + 1);
  if (longest == 0)
    return point_count;
  for (pass->run_length = ISOSLAB_FIRST_RUN; pass->run_length <= longest; pass->run_length *= 2) {
    isoslab_launch_stage(device, "merge_keys", pass->use_count);
    isoslab_launch_stage(device, "place_merged_keys", pass->use_count);
  }
  scan(device, ISOSLAB_BUFFER(device, numbers), pass->use_count, &point_count);
  return point_count;
}

static isoslab_status make_triangles(isoslab_cell_device *device) {
  const isoslab_cell_pass *pass = &device->pass;
  isoslab_refresh_pass(device);
  isoslab_launch_cut(device);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_CUT);
  isoslab_launch_stage(device, "count_uses", pass->use_count);
  scan(device, ISOSLAB_BUFFER(device, first_slots), pass->point_count, NULL);
  isoslab_launch_stage(device, "file_uses", pass->use_count);
  uint64_t point_count = sort_uses(device);
  isoslab_launch_stage(device, "number_slots", pass->use_count);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_WELD);
  ISOSLAB_TRY(report_progress(device, ISOSLAB_WELD_SHARE));
  device->job->context->report.slab_count++;
  return isoslab_emit_from_device(device, point_count);
}

/* Stops at a surface that outgrows the room, and leaves what it knows of it in job->size. */
static isoslab_status contour_surfaces(isoslab_worker *worker, resident *run) {
  isoslab_cell_job *job = run->job;
  uint64_t sizes[ISOSLAB_MAX_BUFFERS];
  size_buffers(run, sizes);
  isoslab_cell_device device = isoslab_open_cell_device(job, worker, sizes);
  ISOSLAB_TRY(load(run, &device));
  for (; isoslab_seek_surface(job); job->surface++) {
    ISOSLAB_TRY(select_cells(&device));
    if (job->size.crossed_count > run->grid.room.crossed_count)
      break;
    ISOSLAB_TRY(count_triangles(&device));
    if (job->size.triangle_count > run->grid.room.triangle_count)
      break;
    if (job->pass.own_use_count > 0)
      ISOSLAB_TRY(make_triangles(&device));
  }
  return ISOSLAB_OK;
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  resident *run = user;
  isoslab_status status = contour_surfaces(worker, run);
  isoslab_end_stages(&run->job->builder, worker);
  return status;
}

/* Sets *fits to false, and does not fail, if the device has too little memory for this room. */
static isoslab_status run_with_room(resident *run, isoslab_surface_size room, bool *fits) {
  isoslab_cell_job *job = run->job;
  isoslab_context *context = job->context;
  isoslab_workload workload = isoslab_cell_workload(job);
  workload.state_needs = state_needs;
  workload.user = run;
  run->grid.room = room;
  isoslab_drop_device_copy(&job->builder);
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
  resident run = {.job = job,
                  .gpu = job->context->workers->gpu,
                  .grid.key = isoslab_grid_key(job),
                  .samples_key = isoslab_grid_samples_key(job)};
  grid_facts latest;
  memcpy(&latest, run.gpu->latest_grid, sizeof latest);
  if (isoslab_same_key(latest.key, run.grid.key))
    isoslab_adopt_survey(job, latest.survey);
  else
    ISOSLAB_TRY(isoslab_run_workers(job->context, survey, NULL, job));
  run.grid.survey = job->survey;
  if (job->survey.contoured_count == 0)
    job->surface = job->options.isovalue_count;
  if ((job->arrays.offsets && job->grid.connectivity_count > UINT32_MAX) ||
      job->survey.half_edge_count > UINT32_MAX)
    return ISOSLAB_OK; /* the offsets cannot be narrowed */

  /* The room that another grid needed is a fair guess, as far as this one could fill it. */
  uint64_t most_crossed = job->survey.contoured_count;
  isoslab_surface_size room = {
      isoslab_min(latest.room.crossed_count, most_crossed),
      isoslab_min(latest.room.triangle_count, most_crossed * isoslab_most_cell_triangles(job))};
  for (bool fits = true; fits && job->surface < job->options.isovalue_count; room = run.grid.room) {
    isoslab_surface_size size = job->size;
    ISOSLAB_TRY(run_with_room(&run, ample_room(room, size), &fits));
    if (!fits)
      ISOSLAB_TRY(run_with_room(&run, size, &fits));
  }
  return ISOSLAB_OK;
}

/* The uploads and launches of the contour, for CUDA and OpenCL alike.
 *
 * Slabs rotate through three sets of buffers: while one slab is counted the next is uploaded, and
 * the one before may still be emitting. A slab's first slices are the last of the slab before, so
 * they are copied on the device. */
#include "contour/gpu.h"

#include "volume/classify.h"

enum {
  BUFFER_SHOWN = ISOSLAB_SLICER_BUFFERS,
  BUFFER_OWNED,
  BUFFER_RANGES,
  BUFFER_SAMPLES, /* three sets of samples and positions */
  BUFFER_POSITIONS,
  BUFFER_INSIDE = BUFFER_SAMPLES + 6,
  BUFFER_LIVE,
  BUFFER_SOLID,
  BUFFER_PREFIXES,
  BUFFER_TOTALS,
  BUFFER_BUSY,
  BUFFER_TABLE
};

#define TABLE_BUFFER_SIZE (ISOSLAB_COUNTS_OFFSET + 2 * sizeof(isoslab_counts))
/* Bytes between two looks at progress and cancellation. */
#define UPLOAD_ROUND (512 * ISOSLAB_MIB)
/* Nothing can be downloaded before the first piece is made, so pieces start small and grow. */
#define FIRST_PIECE_SIZE (2 * ISOSLAB_MIB)
#define SAMPLE_ALIGNMENT 16

static uint64_t position_count(const isoslab_grid *grid) {
  if (grid->layout == ISOSLAB_LAYOUT_IMAGE)
    return 0;
  return grid->layout == ISOSLAB_LAYOUT_CURVILINEAR ? 3 * grid->sample_count
                                                    : (uint64_t)grid->nx + grid->ny + grid->nz;
}

/* Whether kernels read the samples where the slicer or the caller has them. */
static bool reads_in_place(const isoslab_job *job, uint64_t layer_count) {
  return job->recipe || (job->volume.is_on_device && job->halo_begin == 0 &&
                         layer_count == (uint64_t)(job->end - job->begin) &&
                         (uintptr_t)job->volume.samples % SAMPLE_ALIGNMENT == 0);
}

/* A cylinder alone is cheaper to mask on the device than to upload. */
static bool masks_on_device(const isoslab_job *job) {
  return isoslab_has_footprint(job) && !job->volume.point_flags && !job->volume.cell_flags;
}

/* Counts the blocks that get a range. One-byte samples are read too fast to gain from ranges. */
static uint64_t block_count_of(const isoslab_grid *grid) {
  size_t size = isoslab_type_size(grid->type);
  return size > 1 ? grid->sample_count / ISOSLAB_RUN_LENGTH(size) / ISOSLAB_BLOCK_RUNS : 0;
}

static uint64_t total_count_of(const isoslab_grid *grid) {
  return (ISOSLAB_BUSY_SPANS + 1) * (grid->group_count + UINT64_C(1));
}

/* Gives keys to the buffers that stay on the device after a job of one slab. */
static void name_input(const isoslab_job *job, const isoslab_slab *slab, isoslab_needs *needs) {
  const isoslab_volume *volume = &job->volume;
  const isoslab_grid *grid = &slab->grid;
  if (job->recipe && grid->nz == job->recipe->result.dims[2])
    isoslab_name_slicer_result(job->recipe, needs);
  if (!volume->handle || !(volume->samples || job->options->by_plane))
    return;
  isoslab_key key =
      isoslab_samples_key(volume, volume->handle, (const int64_t[]){0, 0, slab->held_begin},
                          (const int64_t[]){grid->nx, grid->ny, grid->nz});
  if (needs->buffers[BUFFER_SAMPLES])
    needs->buffers[BUFFER_SAMPLES] = isoslab_padded_samples_size(needs->buffers[BUFFER_SAMPLES]);
  if (volume->samples) {
    needs->keys[BUFFER_SAMPLES] = key;
    needs->buffers[BUFFER_RANGES] = 2 * block_count_of(grid) * isoslab_type_size(grid->type);
    needs->keys[BUFFER_RANGES] = isoslab_derived_key(key, BUFFER_RANGES);
  }

  const uintptr_t facts[] = {(uintptr_t)volume->point_flags,
                             (uintptr_t)volume->cell_flags,
                             (uintptr_t)volume->positions,
                             (uintptr_t)volume->coordinates[0],
                             (uintptr_t)volume->coordinates[1],
                             (uintptr_t)volume->coordinates[2],
                             grid->position_type};
  key.digest = isoslab_digest(key.digest, facts, sizeof facts);
  needs->keys[BUFFER_POSITIONS] = isoslab_derived_key(key, BUFFER_POSITIONS);
  needs->keys[BUFFER_SHOWN] = isoslab_derived_key(key, BUFFER_SHOWN);
  needs->keys[BUFFER_OWNED] = isoslab_derived_key(key, BUFFER_OWNED);
}

static void state_needs(const isoslab_job *job, uint64_t layer_count, isoslab_needs *needs) {
  isoslab_grid grid = isoslab_largest_grid(job, layer_count);
  needs->is_impossible = !isoslab_set_spans(&grid, ISOSLAB_GPU_SPAN, ISOSLAB_GROUP);
  if (!masks_on_device(job))
    isoslab_state_flag_needs(&grid, needs);
  uint64_t *sizes = needs->buffers;
  for (int set = 0; set < (layer_count < (uint64_t)(job->end - job->begin) ? 3 : 1); set++) {
    sizes[BUFFER_SAMPLES + 2 * set] = reads_in_place(job, layer_count)
                                          ? 0
                                          : grid.sample_count * isoslab_type_size(job->volume.type);
    sizes[BUFFER_POSITIONS + 2 * set] =
        position_count(&grid) * isoslab_type_size(job->volume.position_type);
  }
  sizes[BUFFER_INSIDE] = ISOSLAB_PLANE_SIZE(grid.sample_count);
  sizes[BUFFER_SHOWN] = sizes[BUFFER_OWNED] = grid.has_flags ? sizes[BUFFER_INSIDE] : 0;
  sizes[BUFFER_LIVE] = grid.type >= ISOSLAB_FLOAT32 ? sizes[BUFFER_INSIDE] : 0;
  sizes[BUFFER_SOLID] = isoslab_tells_solid_from_live(&grid) ? sizes[BUFFER_LIVE] : 0;
  sizes[BUFFER_PREFIXES] = (uint64_t)grid.group_count * ISOSLAB_GROUP * sizeof(uint32_t);
  sizes[BUFFER_TOTALS] = isoslab_scan_buffer_size(total_count_of(&grid));
  sizes[BUFFER_BUSY] =
      (uint64_t)grid.group_count * (ISOSLAB_GROUP_WORDS + ISOSLAB_GROUP) * sizeof(uint32_t);
  sizes[BUFFER_TABLE] = TABLE_BUFFER_SIZE;
  if (layer_count == (uint64_t)(job->end - job->begin)) {
    isoslab_slab slab = isoslab_cut_slab(job, layer_count, 0);
    name_input(job, &slab, needs);
  }
}

static bool is_filled(const isoslab_worker_state *state, size_t buffer) {
  return state->worker->gpu->buffers[buffer].is_filled;
}

static void **handle(const isoslab_worker_state *state, size_t buffer) {
  return &state->worker->gpu->buffers[buffer].handle;
}

#define BUFFER(index) ISOSLAB_ARGUMENT(*handle(state, index))

/* The set of buffers that holds a slab: the latest loaded, or the one before. */
static size_t set_of(const isoslab_worker_state *state, const isoslab_slab *slab) {
  return (state->load_count - (state->loaded == slab->index + 1 ? 1 : 2)) % 3;
}

static isoslab_argument samples_of(const isoslab_worker_state *state, const isoslab_slab *slab) {
  if (reads_in_place(state->job, state->plan.unit_count))
    return (isoslab_argument)ISOSLAB_ARGUMENT(slab->samples);
  return (isoslab_argument)BUFFER(BUFFER_SAMPLES + 2 * set_of(state, slab));
}

/* The slices that a slab takes from the one before, if this worker had that one. */
static uint64_t carried_slices(const isoslab_worker_state *state, const isoslab_slab *slab) {
  if (state->carrying != slab->index + 1)
    return 0;
  isoslab_slab before = isoslab_cut_slab(state->job, state->plan.unit_count, slab->index - 1);
  return (uint64_t)(before.held_begin + before.grid.nz - slab->held_begin);
}

/* Copies the shared slices on the kernels' queue, since OpenCL would hold up the uploads behind
 * such a copy. */
static void carry_slices(isoslab_worker_state *state, const isoslab_slab *slab) {
  const isoslab_grid *grid = &slab->grid;
  isoslab_gpu *gpu = state->worker->gpu;
  uint64_t count = carried_slices(state, slab);
  if (count == 0)
    return;
  uint64_t skipped =
      isoslab_cut_slab(state->job, state->plan.unit_count, slab->index - 1).grid.nz - count;
  size_t set = set_of(state, slab), previous = (set + 2) % 3;
  for (size_t buffer = BUFFER_SAMPLES;
       buffer <= (grid->layout == ISOSLAB_LAYOUT_CURVILINEAR ? BUFFER_POSITIONS : BUFFER_SAMPLES);
       buffer++) {
    uint64_t size =
        grid->slice * (buffer == BUFFER_SAMPLES ? isoslab_type_size(grid->type)
                                                : 3 * isoslab_type_size(grid->position_type));
    gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], *handle(state, buffer + 2 * set), 0,
                       *handle(state, buffer + 2 * previous), skipped * size, count * size);
  }
  state->carrying = 0;
}

/* Fills one buffer of the next set with `slice` elements for each slice that is not carried. */
static isoslab_status load_slices(isoslab_worker_state *state, const isoslab_slab *slab,
                                  size_t buffer, const char *host, uint64_t slice, size_t size,
                                  size_t stride) {
  isoslab_gpu *gpu = state->worker->gpu;
  void *target = *handle(state, buffer + 2 * (state->load_count % 3));
  uint64_t done = carried_slices(state, slab) * slice, count = slab->grid.nz * slice;
  if (buffer == BUFFER_SAMPLES && state->job->volume.is_on_device) {
    if (done < count)
      gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_UPLOADS], target, done * size, (void *)host,
                         done * size, (count - done) * size);
    return ISOSLAB_OK;
  }
  for (uint64_t step; done < count; done += step) {
    ISOSLAB_TRY(isoslab_count_progress(state, (double)done / (double)count));
    step = isoslab_min(count - done, UPLOAD_ROUND / size);
    isoslab_gpu_upload(gpu, target, done * size, host + done * size * stride, step, size, stride);
  }
  return ISOSLAB_OK;
}

static isoslab_status load_positions(isoslab_worker_state *state, const isoslab_slab *slab) {
  const isoslab_job *job = state->job;
  const isoslab_grid *grid = &slab->grid;
  size_t size = isoslab_type_size(job->volume.position_type);
  if (grid->layout == ISOSLAB_LAYOUT_CURVILINEAR)
    return load_slices(state, slab, BUFFER_POSITIONS, isoslab_slab_positions(job, slab, 0),
                       3 * grid->slice, size, 1);
  const uint64_t lengths[3] = {grid->nx, grid->ny, grid->nz};
  uint64_t done = 0;
  for (int axis = 0; axis < 3 && grid->layout == ISOSLAB_LAYOUT_RECTILINEAR;
       done += lengths[axis++])
    isoslab_gpu_upload(state->worker->gpu,
                       *handle(state, BUFFER_POSITIONS + 2 * (state->load_count % 3)), done * size,
                       isoslab_slab_positions(job, slab, axis), lengths[axis], size, 1);
  return ISOSLAB_OK;
}

static isoslab_status load(isoslab_worker_state *state, const isoslab_slab *slab) {
  const isoslab_job *job = state->job;
  isoslab_gpu *gpu = state->worker->gpu;
  bool is_in_place = reads_in_place(job, state->plan.unit_count);
  bool follows = !is_in_place && slab->index > 0 && state->loaded == slab->index;
  state->carrying = follows ? slab->index + 1 : 0;
  if (!is_in_place && !is_filled(state, BUFFER_SAMPLES) && !job->options->by_plane)
    ISOSLAB_TRY(load_slices(state, slab, BUFFER_SAMPLES, slab->samples, slab->grid.slice,
                            isoslab_type_size(job->volume.type), slab->stride));
  isoslab_gpu_mark_filled(gpu, BUFFER_SAMPLES);
  if (!is_filled(state, BUFFER_POSITIONS))
    ISOSLAB_TRY(load_positions(state, slab));
  isoslab_gpu_mark_filled(gpu, BUFFER_POSITIONS);
  state->load_count++;
  state->loaded = slab->index + 1;
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_UPLOAD);
  return ISOSLAB_OK;
}

/* The ranges of blocks are found only when a context contours the same volume a second time. */
static void find_ranges(isoslab_worker_state *state, const isoslab_slab *slab) {
  isoslab_gpu *gpu = state->worker->gpu;
  const isoslab_job *job = state->job;
  bool is_in_place = reads_in_place(job, state->plan.unit_count);
  if (gpu->buffers[BUFFER_RANGES].key.handle && !is_filled(state, BUFFER_RANGES) &&
      gpu->latest_volume == job->volume.handle &&
      (is_in_place || is_filled(state, BUFFER_SAMPLES))) {
    const void *samples = is_in_place ? slab->samples : *handle(state, BUFFER_SAMPLES);
    uint64_t block_count = block_count_of(&slab->grid);
    ISOSLAB_LAUNCH(gpu, "find_ranges", block_count, ISOSLAB_ARGUMENT(samples),
                   ISOSLAB_ARGUMENT(slab->grid.type), BUFFER(BUFFER_RANGES),
                   ISOSLAB_ARGUMENT(block_count));
    isoslab_gpu_mark_filled(gpu, BUFFER_RANGES);
  }
  gpu->latest_volume = job->volume.handle;
  state->has_ranges = is_filled(state, BUFFER_RANGES);
}

/* Runs before the worker's first slab. */
static void start(isoslab_worker_state *state, const isoslab_slab *slab) {
  isoslab_gpu *gpu = state->worker->gpu;
  const isoslab_job *job = state->job;
  uint8_t table[TABLE_BUFFER_SIZE] = {0};
  if (job->volume.is_on_device || job->builder->device)
    isoslab_wait_for_application(gpu->link);
  memcpy(table, job->table, ISOSLAB_TABLE_SIZE);
  isoslab_gpu_upload(gpu, *handle(state, BUFFER_TABLE), 0, table, sizeof table, 1, 1);
  gpu->uploaded_bytes -= sizeof table; /* the report counts input only */
  find_ranges(state, slab);
}

static void upload_plane(isoslab_worker_state *state, const isoslab_slab *slab, size_t buffer,
                         size_t block) {
  isoslab_gpu *gpu = state->worker->gpu;
  if (!is_filled(state, buffer))
    isoslab_gpu_upload(gpu, *handle(state, buffer), 0, state->blocks[block]->data,
                       ISOSLAB_PLANE_SIZE(slab->grid.sample_count), 1, 1);
  isoslab_gpu_mark_filled(gpu, buffer);
}

static void load_flags(isoslab_worker_state *state, const isoslab_slab *slab) {
  isoslab_gpu *gpu = state->worker->gpu;
  if (masks_on_device(state->job) && state->flagged != slab->index + 1) {
    ISOSLAB_LAUNCH(gpu, "mask_cylinder",
                   ISOSLAB_PLANE_SIZE(slab->grid.sample_count) / sizeof(uint32_t),
                   ISOSLAB_ARGUMENT(slab->grid), ISOSLAB_ARGUMENT(state->job->recipe->footprint),
                   BUFFER(BUFFER_SHOWN), BUFFER(BUFFER_OWNED));
    state->flagged = slab->index + 1;
  }
  if ((is_filled(state, BUFFER_SHOWN) && is_filled(state, BUFFER_OWNED)) ||
      !isoslab_load_flags(state, slab))
    return;
  /* The slab before may still read the planes. */
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
  upload_plane(state, slab, BUFFER_SHOWN, ISOSLAB_BLOCK_SHOWN);
  upload_plane(state, slab, BUFFER_OWNED, ISOSLAB_BLOCK_OWNED);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_UPLOAD);
}

static void classify(isoslab_worker_state *state, const isoslab_pass *pass, uint64_t threshold) {
  const isoslab_grid *grid = &pass->grid;
  uint64_t item_length = ISOSLAB_CLASSIFY_RUNS * ISOSLAB_RUN_LENGTH(isoslab_type_size(grid->type));
  uint64_t block_count = state->has_ranges ? block_count_of(grid) : 0;
  ISOSLAB_LAUNCH(state->worker->gpu, "classify",
                 isoslab_divide_up(8 * ISOSLAB_PLANE_SIZE(grid->sample_count), item_length),
                 samples_of(state, pass->slab), ISOSLAB_ARGUMENT(grid->sample_count),
                 ISOSLAB_ARGUMENT(grid->type), ISOSLAB_ARGUMENT(threshold), BUFFER(BUFFER_RANGES),
                 ISOSLAB_ARGUMENT(block_count), BUFFER(BUFFER_INSIDE), BUFFER(BUFFER_TABLE));
}

static size_t solid_buffer(const isoslab_worker_state *state, const isoslab_grid *grid) {
  if (!state->found_nan)
    return BUFFER_SHOWN;
  return isoslab_tells_solid_from_live(grid) ? BUFFER_SOLID : BUFFER_LIVE;
}

static void drop_nan_cells(isoslab_worker_state *state, const isoslab_grid *grid, size_t from,
                           size_t to) {
  ISOSLAB_LAUNCH(state->worker->gpu, "find_live_cells",
                 ISOSLAB_PLANE_SIZE(grid->sample_count) / sizeof(uint32_t), ISOSLAB_ARGUMENT(*grid),
                 BUFFER(BUFFER_INSIDE), BUFFER(from), BUFFER(to));
}

#define PLANE_ARGUMENTS                                                                            \
  ISOSLAB_ARGUMENT(pass->grid), BUFFER(BUFFER_INSIDE),                                             \
      BUFFER(state->found_nan ? BUFFER_LIVE : BUFFER_OWNED),                                       \
      BUFFER(solid_buffer(state, &pass->grid)), BUFFER(BUFFER_PREFIXES), BUFFER(BUFFER_TOTALS),    \
      BUFFER(BUFFER_BUSY), BUFFER(BUFFER_TABLE)

static void queue_count(isoslab_worker_state *state, isoslab_pass *pass) {
  isoslab_gpu *gpu = state->worker->gpu;
  isoslab_grid *grid = &pass->grid;
  if (state->found_nan && state->masked != pass->slab->index + 1) {
    classify(state, pass, isoslab_number_threshold(grid->type));
    drop_nan_cells(state, grid, BUFFER_OWNED, BUFFER_LIVE);
    if (isoslab_tells_solid_from_live(grid))
      drop_nan_cells(state, grid, BUFFER_SHOWN, BUFFER_SOLID);
    state->masked = pass->slab->index + 1;
  }
  grid->is_masked |= state->found_nan;
  classify(state, pass, grid->threshold);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_CLASSIFY);
  ISOSLAB_LAUNCH(gpu, grid->is_capped ? "count_capped_spans" : "count_spans",
                 (uint64_t)grid->group_count * ISOSLAB_GROUP, PLANE_ARGUMENTS);
  isoslab_gpu_scan(gpu, *handle(state, BUFFER_TOTALS), total_count_of(grid));
  ISOSLAB_LAUNCH(gpu, "list_busy_spans", (uint64_t)grid->group_count * ISOSLAB_GROUP_WORDS,
                 PLANE_ARGUMENTS);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_COUNT);
}

static isoslab_status fetch_counts(isoslab_worker_state *state, isoslab_counts *counts) {
  isoslab_gpu *gpu = state->worker->gpu;
  isoslab_gpu_fetch(gpu, counts, *handle(state, BUFFER_TABLE), ISOSLAB_COUNTS_OFFSET,
                    sizeof *counts);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_COUNT);
  return isoslab_forward_fault(&state->worker->fault, &gpu->fault);
}

static void find_distances(isoslab_worker_state *state, const isoslab_slab *slab) {
  const isoslab_grid_plane cut = isoslab_plane_of(state->job);
  ISOSLAB_LAUNCH(state->worker->gpu, "find_grid_distances",
                 (uint64_t)slab->grid.ny * slab->grid.nz * ISOSLAB_GROUP,
                 ISOSLAB_ARGUMENT(slab->grid), ISOSLAB_ARGUMENT(cut),
                 BUFFER(BUFFER_POSITIONS + 2 * set_of(state, slab)), samples_of(state, slab));
  state->measured = slab->index + 1;
}

static isoslab_status count(isoslab_worker_state *state, isoslab_pass *pass,
                            const isoslab_slab *next, isoslab_counts *counts) {
  isoslab_gpu *gpu = state->worker->gpu;
  const isoslab_slab *slab = pass->slab;
  isoslab_set_spans(&pass->grid, ISOSLAB_GPU_SPAN, ISOSLAB_GROUP);
  if (state->load_count == 0)
    start(state, slab);
  if (state->loaded <= slab->index)
    ISOSLAB_TRY(load(state, slab));
  load_flags(state, slab);
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  carry_slices(state, slab);
  if (state->job->options->by_plane && state->measured != slab->index + 1)
    find_distances(state, slab);
  queue_count(state, pass);
  if (next && state->loaded <= next->index)
    ISOSLAB_TRY(load(state, next));
  ISOSLAB_TRY(fetch_counts(state, counts));
  /* NaN is rare, so only a job that has met some pays for finding the cells that it spoils. */
  if (counts->found_nan && !state->found_nan) {
    state->found_nan = true;
    queue_count(state, pass);
    ISOSLAB_TRY(fetch_counts(state, counts));
  }
  state->piece_size = FIRST_PIECE_SIZE;
  return ISOSLAB_OK;
}

void isoslab_launch_emit(isoslab_worker_state *state, const isoslab_pass *pass, const char *kernel,
                         const isoslab_piece *piece, isoslab_argument frame, void *output) {
  isoslab_gpu *gpu = state->worker->gpu;
  size_t set = set_of(state, pass->slab);
  const isoslab_argument arguments[] = {PLANE_ARGUMENTS,
                                        samples_of(state, pass->slab),
                                        BUFFER(BUFFER_POSITIONS + 2 * set),
                                        BUFFER(BUFFER_SHOWN),
                                        ISOSLAB_ARGUMENT(*piece),
                                        ISOSLAB_ARGUMENT(output),
                                        frame};
  uint64_t portion = frame.value ? ISOSLAB_POINT_PORTION : ISOSLAB_TRIANGLE_PORTION;
  isoslab_gpu_launch(gpu, kernel, isoslab_divide_up(piece->count, portion) * ISOSLAB_GROUP,
                     arguments, sizeof arguments / sizeof *arguments - (frame.value ? 0 : 1));
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_EMIT);
}

const isoslab_engine isoslab_gpu_engine = {state_needs, count, isoslab_emit_gpu_points,
                                           isoslab_emit_gpu_triangles, isoslab_list_gpu_slices};

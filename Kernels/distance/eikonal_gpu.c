/* Sweeps on a GPU. If the rank's slices fit, they stay on the device. Otherwise they pass
 * through in slabs, upwards and downwards, until no slab changes a node next to another. */
#include "distance/eikonal.h"
#include "distance/kernels.h"

enum { FIELD = ISOSLAB_FIELD_BUFFER, SPEEDS = ISOSLAB_SPEEDS_BUFFER, FLAGS = ISOSLAB_WORK_BUFFER };

/* A slab's flags say why it must be visited. Bits 0 and 1 mean that a node beyond its lower or
 * upper end has changed. */
enum { NEVER_VISITED = 4 };

/* The slices that are on the device. */
typedef struct slab {
  isoslab_solver *solver;
  isoslab_gpu *gpu;
  isoslab_box box;
  uint64_t first_node, node_count;
} slab;

static slab slab_at(isoslab_solver *solver, int64_t first, int64_t count) {
  const isoslab_distance_job *job = solver->job;
  isoslab_box box = isoslab_sweep_box(job, count);
  box.has_below |= first > 0;
  box.has_above |= first + count < job->slice_count;
  return (slab){solver, job->worker->gpu, box, (uint64_t)first * job->slice,
                (uint64_t)count * job->slice};
}

static slab whole_part(isoslab_solver *solver) {
  return slab_at(solver, 0, solver->job->slice_count);
}

/* Returns the offset in bytes of the slab's first node in the device's field. */
static uint64_t lead_of(const slab *own) {
  return own->box.has_below ? own->solver->job->slice * sizeof(float) : 0;
}

static void set_flags(const slab *own, uint64_t first, uint64_t count, uint32_t value) {
  void *flags = own->gpu->buffers[FLAGS].handle;
  ISOSLAB_LAUNCH(own->gpu, "set_flags", count, ISOSLAB_ARGUMENT(flags), ISOSLAB_ARGUMENT(first),
                 ISOSLAB_ARGUMENT(count), ISOSLAB_ARGUMENT(value));
}

static void dirty_end(const slab *own, int end) {
  uint64_t layer = isoslab_layer_tiles(&own->box);
  set_flags(own,
            ISOSLAB_FIRST_FLAG +
                (end == ISOSLAB_BELOW ? 0 : (uint64_t)(own->box.tiles[2] - 1) * layer),
            layer, 1);
}

static void upload_ghosts(const slab *own, int end) {
  const isoslab_distance_job *job = own->solver->job;
  if (!(end == ISOSLAB_BELOW ? own->box.has_below : own->box.has_above))
    return;
  uint64_t last = own->first_node + own->node_count;
  const uint32_t *ghosts = own->solver->ghosts[end];
  if (end == ISOSLAB_BELOW ? own->first_node > 0 : last < job->node_count)
    ghosts = job->field + (end == ISOSLAB_BELOW ? own->first_node - job->slice : last);
  isoslab_gpu_upload(own->gpu, own->gpu->buffers[FIELD].handle,
                     end == ISOSLAB_BELOW ? 0 : lead_of(own) + own->node_count * sizeof(float),
                     ghosts, job->slice, sizeof(float), 1);
}

static void upload(const slab *own, bool is_dirty) {
  isoslab_distance_job *job = own->solver->job;
  isoslab_gpu *gpu = own->gpu;
  isoslab_gpu_upload(gpu, gpu->buffers[FIELD].handle, lead_of(own), job->field + own->first_node,
                     own->node_count, sizeof(float), 1);
  upload_ghosts(own, ISOSLAB_BELOW);
  upload_ghosts(own, ISOSLAB_ABOVE);
  if (job->speeds)
    isoslab_gpu_upload(gpu, gpu->buffers[SPEEDS].handle, 0, job->speeds + own->first_node,
                       own->node_count, sizeof(float), 1);
  set_flags(own, ISOSLAB_FIRST_FLAG, isoslab_layer_tiles(&own->box) * (uint64_t)own->box.tiles[2],
            is_dirty);
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  isoslab_end_distance_stage(job, &job->report.upload_seconds);
}

/* `first` counts from the slab's first node. */
static void download(const slab *own, uint64_t first, uint64_t count) {
  isoslab_gpu_download(own->gpu, own->solver->job->field + own->first_node + first,
                       own->gpu->buffers[FIELD].handle, lead_of(own) + first * sizeof(float),
                       count * sizeof(float));
}

/* The kernels have ended when this returns. */
static isoslab_status sweep(const slab *own, uint32_t *news) {
  isoslab_gpu *gpu = own->gpu;
  const isoslab_box box = own->box;
  const isoslab_distance_job *job = own->solver->job;
  void *field = isoslab_device_field(job), *flags = gpu->buffers[FLAGS].handle;
  const void *speeds = !box.has_speeds               ? field
                       : job->options.keep_on_device ? job->speeds
                                                     : gpu->buffers[SPEEDS].handle;
  isoslab_level level = {.backwards = isoslab_begin_sweep(own->solver)};
  set_flags(own, 0, ISOSLAB_FIRST_FLAG, 0);
  for (; level.sum < box.tiles[0] + box.tiles[1] + box.tiles[2] - 2; level.sum++) {
    isoslab_index_range ys =
        isoslab_diagonal_range(level.sum, box.tiles[1], box.tiles[0] + box.tiles[2] - 2);
    isoslab_index_range zs =
        isoslab_diagonal_range(level.sum, box.tiles[2], box.tiles[0] + box.tiles[1] - 2);
    level.first_y = ys.first;
    level.first_z = zs.first;
    level.y_count = ys.count;
    ISOSLAB_LAUNCH(gpu, "sweep_level", (uint64_t)ys.count * (uint64_t)zs.count * ISOSLAB_GROUP,
                   ISOSLAB_ARGUMENT(box), ISOSLAB_ARGUMENT(level), ISOSLAB_ARGUMENT(field),
                   ISOSLAB_ARGUMENT(speeds), ISOSLAB_ARGUMENT(flags));
  }
  uint32_t words[ISOSLAB_FIRST_FLAG] = {0};
  isoslab_gpu_fetch(gpu, words, flags, 0, sizeof words);
  *news = words[ISOSLAB_NEWS_WORD];
  own->solver->job->report.tile_visit_count += words[ISOSLAB_VISITS_WORD];
  return isoslab_sweep_progress(own->solver);
}

/* ---- A part that stays on the device ---- */

static isoslab_status start_resident(isoslab_solver *solver) {
  slab own = whole_part(solver);
  upload(&own, true);
  return ISOSLAB_OK;
}

static isoslab_status relax_resident(isoslab_solver *solver) {
  slab own = whole_part(solver);
  uint32_t news;
  ISOSLAB_TRY(sweep(&own, &news));
  solver->is_dirty = news & ISOSLAB_LEFT_DIRTY;
  return ISOSLAB_OK;
}

static isoslab_status fetch_faces(isoslab_solver *solver) {
  slab own = whole_part(solver);
  uint64_t slice = solver->job->slice;
  if (own.box.has_below)
    download(&own, 0, slice);
  if (own.box.has_above)
    download(&own, own.node_count - slice, slice);
  return isoslab_drain(solver->job->worker);
}

static void wake_resident(isoslab_solver *solver, int end, const uint8_t *news) {
  (void)news; /* On a GPU, visiting a clean tile beside a dirty one costs no time. */
  slab own = whole_part(solver);
  upload_ghosts(&own, end);
  isoslab_gpu_order(own.gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  dirty_end(&own, end);
}

static void finish_arrived(const isoslab_unpacking *self, const void *values, uint64_t begin,
                           uint64_t end) {
  isoslab_finish_nodes(self->user, (const uint32_t *)values + begin, self->destination + begin,
                       end - begin);
}

static void finish_resident(isoslab_solver *solver) {
  isoslab_distance_job *job = solver->job;
  slab own = whole_part(solver);
  uint64_t step = own.gpu->chunk_size / sizeof(float);
  for (uint64_t first = 0; first < own.node_count; first += step)
    isoslab_gpu_unpack(own.gpu, own.gpu->buffers[FIELD].handle,
                       lead_of(&own) + first * sizeof(float),
                       (isoslab_unpacking){.unpack = finish_arrived,
                                           .count = isoslab_min(step, own.node_count - first),
                                           .element_size = sizeof(float),
                                           .user = job,
                                           .destination = first});
  isoslab_end_distance_stage(job, &job->report.download_seconds);
}

const isoslab_sweeper isoslab_resident_sweeper = {start_resident, relax_resident, fetch_faces,
                                                  wake_resident, finish_resident};

/* ---- The caller's own memory on the device ---- */

static isoslab_status start_in_place(isoslab_solver *solver) {
  slab own = whole_part(solver);
  set_flags(&own, ISOSLAB_FIRST_FLAG, isoslab_layer_tiles(&own.box) * (uint64_t)own.box.tiles[2],
            1);
  return ISOSLAB_OK;
}

static void finish_in_place(isoslab_solver *solver) {
  isoslab_finish_in_place(solver->job);
}

const isoslab_sweeper isoslab_in_place_sweeper = {
    .start = start_in_place, .relax = relax_resident, .finish = finish_in_place};

/* ---- Slabs ---- */

/* The thickness is rounded down to whole tiles, unless it is less than one. */
static int64_t slab_thickness(const isoslab_distance_job *job) {
  int64_t most = (int64_t)job->provision.plan.unit_count;
  return most > ISOSLAB_TILE_Z ? most - most % ISOSLAB_TILE_Z : most;
}

static isoslab_status start_slabs(isoslab_solver *solver) {
  isoslab_distance_job *job = solver->job;
  uint64_t count = isoslab_divide_up((uint64_t)job->slice_count, (uint64_t)slab_thickness(job));
  job->context->report.slab_count = count;
  memset(isoslab_distance_block(job, ISOSLAB_DISTANCE_FLAGS), NEVER_VISITED, count);
  return ISOSLAB_OK;
}

static isoslab_status visit_slab(isoslab_solver *solver, int64_t index) {
  isoslab_distance_job *job = solver->job;
  uint8_t *reasons = isoslab_distance_block(job, ISOSLAB_DISTANCE_FLAGS);
  int64_t thickness = slab_thickness(job), first = index * thickness;
  bool is_last = first + thickness >= job->slice_count;
  slab own = slab_at(solver, first, is_last ? job->slice_count - first : thickness);
  upload(&own, reasons[index] & NEVER_VISITED);
  for (int end = ISOSLAB_BELOW; end <= ISOSLAB_ABOVE; end++)
    if (reasons[index] >> end & 1) {
      dirty_end(&own, end);
      isoslab_sweep_from(solver, end);
    }
  uint32_t news, all_news = 0;
  do {
    ISOSLAB_TRY(sweep(&own, &news));
    all_news |= news;
  } while (news & ISOSLAB_LEFT_DIRTY);
  isoslab_end_distance_stage(job, &job->report.solve_seconds);
  reasons[index] = 0;
  if (index > 0 && all_news & ISOSLAB_WOKE_BELOW)
    reasons[index - 1] |= 1 << ISOSLAB_ABOVE;
  if (!is_last && all_news & ISOSLAB_WOKE_ABOVE)
    reasons[index + 1] |= 1 << ISOSLAB_BELOW;
  if (all_news & ISOSLAB_BOX_CHANGED)
    download(&own, 0, own.node_count);
  ISOSLAB_TRY(isoslab_drain(job->worker));
  isoslab_end_distance_stage(job, &job->report.download_seconds);
  return ISOSLAB_OK;
}

/* One pass up and one down. */
static isoslab_status relax_slabs(isoslab_solver *solver) {
  const uint8_t *reasons = isoslab_distance_block(solver->job, ISOSLAB_DISTANCE_FLAGS);
  int64_t count = (int64_t)solver->job->context->report.slab_count;
  for (int64_t step = 0; step < 2 * count; step++) {
    int64_t index = step < count ? step : 2 * count - 1 - step;
    if (reasons[index])
      ISOSLAB_TRY(visit_slab(solver, index));
  }
  solver->is_dirty = false;
  for (int64_t index = 0; index < count; index++)
    solver->is_dirty |= reasons[index] != 0;
  return ISOSLAB_OK;
}

static void wake_slab(isoslab_solver *solver, int end, const uint8_t *news) {
  (void)news;
  uint8_t *reasons = isoslab_distance_block(solver->job, ISOSLAB_DISTANCE_FLAGS);
  reasons[end == ISOSLAB_BELOW ? 0 : solver->job->context->report.slab_count - 1] |= 1 << end;
}

const isoslab_sweeper isoslab_slab_sweeper = {start_slabs, relax_slabs, NULL, wake_slab,
                                              isoslab_finish_on_host};

void isoslab_state_gpu_eikonal_needs(const isoslab_distance_job *job, isoslab_plan plan,
                                     isoslab_needs *needs) {
  isoslab_box box = isoslab_sweep_box(job, (int64_t)plan.unit_count);
  bool is_whole = plan.unit_count == (uint64_t)job->slice_count;
  uint64_t slice_size = job->slice * sizeof(float);
  uint64_t ghost_count = is_whole ? (uint64_t)(box.has_below + box.has_above) : 2;
  needs->buffers[FIELD] = (plan.unit_count + ghost_count) * slice_size;
  needs->buffers[SPEEDS] = box.has_speeds ? plan.unit_count * slice_size : 0;
  needs->buffers[FLAGS] =
      (ISOSLAB_FIRST_FLAG + isoslab_layer_tiles(&box) * (uint64_t)box.tiles[2]) * sizeof(uint32_t);
  needs->blocks[ISOSLAB_DISTANCE_FLAGS] = is_whole ? 0 : (uint64_t)job->slice_count;
}

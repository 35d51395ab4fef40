/* Takes one job through its slabs: plans it, and has each worker count and emit in turn. */
#include "contour/feed.h"
#include "contour/parts.h"
#include "mesh/stage.h"
#include "runtime/ranks.h"

/* Slabs of a volume that is being read: small enough that reading and contouring overlap well. */
#define READ_SLAB_SIZE (64 * ISOSLAB_MIB)
/* Slabs of a slice, whose samples exist only in working memory. The host pays for each page that it
 * first touches, and a GPU for each slab that it waits for. */
#define SLICE_SLAB_SIZE(on_gpu) (((on_gpu) ? 512 : 32) * ISOSLAB_MIB)
/* The part of a pass's progress that goes to counting. */
#define COUNT_SHARE 0.4

enum { SHARED_PIECE, SHARED_FEED };

typedef struct slab_loop {
  isoslab_job *job;
  isoslab_builder *builder;
  isoslab_context *context;
  isoslab_provision provision;
  isoslab_feed feed;
  isoslab_part_sizes parts; /* if the mesh has stages */
} slab_loop;

typedef struct emission {
  isoslab_worker_state *state;
  const isoslab_pass *pass;
} emission;

static const isoslab_engine *engine_of(const isoslab_worker *worker) {
  if (worker->gpu)
    return &isoslab_gpu_engine;
  return worker->device->kind == ISOSLAB_DEVICE_CPU ? &isoslab_cpu_engine
                                                    : &isoslab_reference_engine;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const slab_loop *loop = user;
  if (worker) {
    if (loop->job->recipe)
      isoslab_state_slicer_needs(loop->job->recipe, worker,
                                 isoslab_largest_grid(loop->job, plan.unit_count).nz, needs);
    engine_of(worker)->state_needs(loop->job, plan.unit_count, needs);
    uint64_t room[2];
    isoslab_part_room(&loop->parts, plan, room);
    isoslab_state_stage_needs(loop->builder, room, worker->gpu != NULL, needs);
    return;
  }
  needs->blocks[SHARED_PIECE] = isoslab_builder_piece_size(loop->builder, plan.chunk_size);
  isoslab_state_feed_needs(loop->job, plan.unit_count, loop->context->worker_count,
                           needs->blocks + SHARED_FEED);
}

static isoslab_workload workload_of(const slab_loop *loop) {
  const isoslab_job *job = loop->job;
  uint64_t layer_count = (uint64_t)(job->end - job->begin), limit = layer_count;
  if (job->options->slices_per_slab)
    limit = isoslab_min(limit, job->options->slices_per_slab);
  if (job->volume.read)
    limit = isoslab_min(
        limit,
        isoslab_max(READ_SLAB_SIZE / job->grid.slice / isoslab_type_size(job->volume.type), 16));
  /* A GPU keeps a curvilinear grid's positions only if they are one slab. */
  bool on_gpu = loop->context->workers->gpu;
  if (job->options->by_plane && !(job->volume.positions && on_gpu))
    limit = isoslab_min(
        limit, isoslab_max(SLICE_SLAB_SIZE(on_gpu) / job->grid.slice / sizeof(double), 16));
  if (job->recipe)
    limit = isoslab_min(limit, isoslab_slicer_limit(job->recipe, loop->context->workers));
  if (loop->context->worker_count > 1) /* several slabs each, so that a faster one takes more */
    limit = isoslab_min(limit, isoslab_divide_up(layer_count, 4 * loop->context->worker_count));
  uint64_t smallest = isoslab_builder_smallest_chunk(loop->builder), largest = smallest;
  while (largest < 16 * ISOSLAB_MIB && largest < 8 * job->grid.slice * layer_count)
    largest *= 2;
  return (isoslab_workload){.unit_count = layer_count,
                            .unit_limit = limit,
                            .smallest_chunk = smallest,
                            .largest_chunk = largest,
                            .state_needs = state_needs,
                            .user = loop,
                            .held_host_bytes = job->held_host_bytes};
}

static void emit(void *user, int kind, const isoslab_element_range *run) {
  const emission *task = user;
  const isoslab_engine *engine = engine_of(task->state->worker);
  (kind == ISOSLAB_POINTS ? engine->emit_points : engine->emit_triangles)(task->state, task->pass,
                                                                          run);
}

/* The share of the call that is done after `passes` isovalues of a slab. */
static double share_after(const isoslab_job *job, const isoslab_slab *slab, double passes) {
  const isoslab_grid *grid = &slab->grid;
  double layers = (double)(slab->held_begin + grid->first - job->bottom) +
                  (grid->stop - grid->first) * passes / (double)job->surface_count;
  double left = 1 - layers / (double)(job->top - job->bottom);
  return job->share_to - left * (job->share_to - job->share_from);
}

static isoslab_status contour_slab(slab_loop *loop, isoslab_worker_state *state, isoslab_slab *slab,
                                   const isoslab_slab *next) {
  const isoslab_job *job = loop->job;
  isoslab_worker *worker = state->worker;
  if (state->slicer) {
    const void *slices;
    ISOSLAB_TRY(isoslab_slicer_make(state->slicer, slab->held_begin, slab->grid.nz, &slices));
    slab->samples = slices;
  }
  for (size_t surface = 0; surface < job->surface_count; surface++) {
    isoslab_pass pass;
    isoslab_counts counts;
    if (!isoslab_set_pass(&pass, job, slab, job->isovalues[surface]))
      continue;
    state->progress_from = share_after(job, slab, (double)surface);
    state->progress_to = share_after(job, slab, (double)surface + COUNT_SHARE);
    ISOSLAB_TRY(isoslab_count_progress(state, 0));
    ISOSLAB_TRY(engine_of(worker)->count(state, &pass, next, &counts));
    ISOSLAB_TRY(isoslab_feed_await_turn(&loop->feed, worker, slab));
    double done = share_after(job, slab, (double)surface + 1);
    isoslab_mesh_batch batch = {.surface = job->first_surface + surface,
                                .counts = {counts.points, counts.triangles},
                                .reach = counts.reach,
                                .share_done = done,
                                .progress_from = state->progress_to,
                                .progress_to = done,
                                .emit = emit,
                                .user = &(emission){state, &pass}};
    if (loop->builder->stage_count == 0)
      ISOSLAB_TRY(isoslab_builder_add(loop->builder, worker, &batch));
    else
      ISOSLAB_TRY(isoslab_add_in_parts(loop->builder, engine_of(worker), state, &pass, &batch,
                                       &loop->parts));
  }
  ISOSLAB_TRY(isoslab_feed_await_turn(&loop->feed, worker, slab));
  if (loop->context->worker_count > 1)
    ISOSLAB_TRY(isoslab_drain(worker));
  isoslab_feed_done(&loop->feed);
  return isoslab_progress(worker, ISOSLAB_POLL);
}

static isoslab_status contour_slabs(slab_loop *loop, isoslab_worker_state *state) {
  isoslab_worker *worker = state->worker;
  /* With several workers, the others provide the overlap; a slicer has its own. */
  bool looks_ahead = isoslab_has_lone_gpu(loop->context) && !state->slicer, found = false;
  isoslab_slab slab, next;
  ISOSLAB_TRY(isoslab_feed_take(&loop->feed, worker, &next, &found));
  while (found) {
    slab = next;
    if (looks_ahead)
      ISOSLAB_TRY(isoslab_feed_take(&loop->feed, worker, &next, &found));
    ISOSLAB_TRY(contour_slab(loop, state, &slab, looks_ahead && found ? &next : NULL));
    if (!looks_ahead)
      ISOSLAB_TRY(isoslab_feed_take(&loop->feed, worker, &next, &found));
  }
  return isoslab_collect_ranges(loop->builder, worker);
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  slab_loop *loop = user;
  const isoslab_job *job = loop->job;
  isoslab_worker_state state = {.job = job,
                                .worker = worker,
                                .blocks = loop->provision.blocks[worker->index],
                                .plan = loop->provision.plan,
                                .simd = isoslab_simd_level()};
  isoslab_status status = ISOSLAB_OK;
  if (job->recipe)
    status =
        isoslab_slicer_open(job->recipe, worker, state.blocks,
                            isoslab_largest_grid(job, state.plan.unit_count).nz, &state.slicer);
  if (status == ISOSLAB_OK && state.slicer)
    isoslab_slicer_end_at(state.slicer, job->end + 2);
  if (status == ISOSLAB_OK)
    status = contour_slabs(loop, &state);
  isoslab_end_stages(loop->builder, worker);
  isoslab_slicer_close(state.slicer);
  return status;
}

static void stop(void *user) {
  isoslab_feed_stop(&((slab_loop *)user)->feed);
}

static isoslab_status run_slabs(slab_loop *loop) {
  const isoslab_job *job = loop->job;
  isoslab_context *context = loop->context;
  isoslab_worker *first = context->workers;
  isoslab_block **shared = loop->provision.blocks[context->worker_count];
  uint64_t layer_count = loop->provision.plan.unit_count;
  loop->builder->piece = shared[SHARED_PIECE];
  loop->builder->interleaves =
      job->surface_count > 1 && layer_count < (uint64_t)(job->top - job->bottom);
  for (size_t i = SHARED_FEED; i < ISOSLAB_MAX_BLOCKS && first->gpu && first->may_pin; i++)
    isoslab_block_pin(shared[i], first->device, first->team);
  isoslab_status status =
      isoslab_feed_open(&loop->feed, job, layer_count, context, shared + SHARED_FEED);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, work, stop, loop);
  isoslab_feed_close(&loop->feed);
  if (status == ISOSLAB_OK && !loop->parts.is_outgrown)
    context->report.slab_count += loop->feed.slab_count;
  return status;
}

static isoslab_status plan_and_run(slab_loop *loop) {
  isoslab_workload workload = workload_of(loop);
  isoslab_status status = isoslab_provide(loop->context, &workload, &loop->provision);
  if (status == ISOSLAB_OK)
    status = run_slabs(loop);
  isoslab_release_provision(loop->context, &loop->provision);
  return status;
}

static void rewind_job(void *user) {
  isoslab_builder_rewind(((slab_loop *)user)->builder);
}

/* Stages need room for the mesh of the densest layer, which is known only after counting. So the
 * job is run again if a layer did not fit. */
static isoslab_status run_again_with_room(slab_loop *loop) {
  rewind_job(loop);
  memcpy(loop->parts.least, loop->parts.densest, sizeof loop->parts.least);
  loop->parts.is_outgrown = false;
  ISOSLAB_TRY(plan_and_run(loop));
  if (loop->parts.is_outgrown)
    return ISOSLAB_FAIL(&loop->context->fault, ISOSLAB_ERROR_IO,
                        "the samples changed while they were being contoured");
  return ISOSLAB_OK;
}

/* If the budgets are refused before anything is counted, the error states budgets that suffice
 * for any samples. */
static isoslab_status run_with_stages(slab_loop *loop) {
  loop->parts = (isoslab_part_sizes){0};
  if (!loop->context->is_planning) {
    isoslab_status status = plan_and_run(loop);
    if (status == ISOSLAB_OK && loop->parts.is_outgrown)
      return run_again_with_room(loop);
    bool has_plan = loop->provision.plan.unit_count > 0;
    if (status != ISOSLAB_ERROR_BUDGET || has_plan)
      return status;
    isoslab_clear_fault(&loop->context->fault);
  }
  isoslab_densest_possible(loop->job, loop->parts.least);
  return plan_and_run(loop);
}

static isoslab_status attempt(void *user) {
  slab_loop *loop = user;
  isoslab_survey_positions(loop->context, loop->job);
  return loop->builder->stage_count > 0 ? run_with_stages(loop) : plan_and_run(loop);
}

static isoslab_status do_nothing(void *user) {
  (void)user;
  return ISOSLAB_OK;
}

static isoslab_status run_surfaces(isoslab_context *context, isoslab_job *job,
                                   isoslab_builder *builder) {
  bool has_work =
      job->grid.nx > 1 && job->grid.ny > 1 && job->end > job->begin && job->surface_count > 0;
  slab_loop loop = {.job = job, .builder = builder, .context = context};
  /* An empty job still opens its devices, so that a missing one is not passed over in silence. */
  isoslab_task task = {.program = &isoslab_contour_program,
                       .element_count =
                           has_work ? job->grid.slice * (uint64_t)(job->top - job->bottom + 1) : 0,
                       .needs_float64 = job->uses_double ||
                                        (job->recipe && isoslab_recipe_needs_float64(job->recipe)),
                       .is_for_one_device = job->recipe || builder->canvas,
                       .attempt = has_work ? attempt : do_nothing,
                       .rewind = rewind_job,
                       .user = &loop,
                       .is_comparable = !job->recipe,
                       .variant = (uint64_t)job->surface_count << 1 | (job->recipe != NULL),
                       .input = job->volume.read ? 0 : job->volume.handle};
  isoslab_builder_checkpoint(builder);
  return isoslab_dispatch(context, &task);
}

/* The last triangles then name points of the next rank's, as those of any slab but the last do. */
static void take_own_layers(const isoslab_context *context, isoslab_job *job) {
  const int64_t count = job->top - job->bottom;
  const isoslab_slice_range own = isoslab_own_range(context, count);
  job->begin = job->bottom + own.begin;
  job->end = job->bottom + own.end;
  if (own.end == own.begin)
    return;
  const double per_layer = (job->share_to - job->share_from) / (double)(own.end - own.begin);
  job->share_from -= per_layer * (double)own.begin;
  job->share_to += per_layer * (double)(count - own.end);
}

isoslab_status isoslab_run_job(isoslab_context *context, isoslab_job *job,
                               isoslab_builder *builder) {
  if (context->ranks && job->top > job->bottom)
    take_own_layers(context, job);
  if (!builder->device || job->surface_count < 2)
    return run_surfaces(context, job, builder);
  /* Only the host can sort the output of interleaved surfaces. So for a mesh that stays on a
   * device, they are made one after another. */
  if (!job->volume.handle)
    job->volume.handle = isoslab_new_handle();
  for (size_t surface = 0; surface < job->options->isovalue_count; surface++) {
    isoslab_choose_surface(job, surface);
    ISOSLAB_TRY(run_surfaces(context, job, builder));
  }
  return ISOSLAB_OK;
}

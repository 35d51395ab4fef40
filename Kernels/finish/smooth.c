/* Plans the smoothing of a mesh, and takes its steps on any worker. */
#include "finish/smooth.h"

#include "finish/cpu_steps.h"
#include "runtime/planner.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Each step pulls points this share of the way to their neighbours, and one last pass pushes them
 * back by as much as all steps together. The second share spreads the volume that is still lost. */
#define PULL 0.6f
#define SPREAD 0.75f

#define MOST_TRIANGLES (UINT32_C(1) << 29) /* their entries in the bins are counted in 32 bits */
#define BIN_WIDTH 3.5                      /* in typical triangles */
#define SAMPLED_TRIANGLES 509
#define STEP_GRAIN UINT64_C(4096)
#define CORE_SECONDS_A_TRIANGLE 5e-7

typedef struct smoothing_run {
  const isoslab_smoothing *job;
  isoslab_context *context;
  isoslab_worker *worker;
  isoslab_smoother own; /* on a GPU, only its settings count */
  uint64_t sizes[ISOSLAB_SMOOTHER_ARRAY_COUNT];
  void *memory;
} smoothing_run;

/* ---- Memory ---- */

static uint64_t entry_room(uint64_t triangle_count) {
  return triangle_count * 5 / 2 + 64;
}

static uint32_t bins_for(uint64_t triangle_count) {
  return UINT32_C(2) << isoslab_highest_bit(triangle_count / 16 + 1);
}

static void size_arrays(const isoslab_smoothing *job, uint64_t points, uint64_t triangles,
                        uint64_t *sizes) {
  const uint64_t place_size = 3 * (job->has_double_points ? sizeof(double) : sizeof(float));
  const uint64_t word = sizeof(uint32_t),
                 move_size = (points + ISOSLAB_ZERO_MOVES) * sizeof(isoslab_vector);
  const uint64_t all[] = {[ISOSLAB_SMOOTHER_points] = points * place_size,
                          [ISOSLAB_SMOOTHER_start] = job->start ? points * place_size : 0,
                          [ISOSLAB_SMOOTHER_triangles] = 3 * word * triangles,
                          [ISOSLAB_SMOOTHER_patches] = job->patches ? triangles : 0,
                          [ISOSLAB_SMOOTHER_groups] = job->groups ? word * triangles : 0,
                          [ISOSLAB_SMOOTHER_locks] = job->locks ? points : 0,
                          [ISOSLAB_SMOOTHER_result] = points * place_size,
                          [ISOSLAB_SMOOTHER_tallies] = word * ISOSLAB_TALLIES,
                          [ISOSLAB_SMOOTHER_blamed] = word * (points / 32 + 1),
                          [ISOSLAB_SMOOTHER_fans] = word * points,
                          [ISOSLAB_SMOOTHER_ring_ends] = word * points,
                          [ISOSLAB_SMOOTHER_rings] = 3 * word * triangles,
                          [ISOSLAB_SMOOTHER_states] = points,
                          [ISOSLAB_SMOOTHER_is_plain] = points,
                          [ISOSLAB_SMOOTHER_is_changed] = triangles,
                          [ISOSLAB_SMOOTHER_drifts] = move_size,
                          [ISOSLAB_SMOOTHER_moves] = move_size,
                          [ISOSLAB_SMOOTHER_next_moves] = move_size,
                          [ISOSLAB_SMOOTHER_sweeps] = move_size,
                          [ISOSLAB_SMOOTHER_bin_sizes] = word * bins_for(triangles),
                          [ISOSLAB_SMOOTHER_bin_ends] = word * bins_for(triangles),
                          [ISOSLAB_SMOOTHER_boxes] = sizeof(uint64_t) * entry_room(triangles),
                          [ISOSLAB_SMOOTHER_boxed] = word * entry_room(triangles)};
  memcpy(sizes, all, sizeof all);
}

/* Gives the size of the working memory. The host works on the caller's arrays where they are. */
static uint64_t lay_out(const uint64_t *sizes, bool is_on_gpu, uint64_t *starts) {
  uint64_t end = 0, filter_end = 0;
  for (size_t i = 0; i < ISOSLAB_SMOOTHER_ARRAY_COUNT; i++) {
    if (i == ISOSLAB_SMOOTHER_bin_sizes) {
      filter_end = end;
      end = starts[ISOSLAB_SMOOTHER_drifts];
    }
    starts[i] = end;
    end += is_on_gpu || i > ISOSLAB_SMOOTHER_result ? isoslab_round_up(sizes[i], 128) : 0;
  }
  return isoslab_max(end, filter_end);
}

uint64_t isoslab_smoothing_bytes(const uint32_t counts[2], bool has_double_points, bool is_on_gpu) {
  const void *any = counts;
  uint64_t sizes[ISOSLAB_SMOOTHER_ARRAY_COUNT], starts[ISOSLAB_SMOOTHER_ARRAY_COUNT];
  size_arrays(&(isoslab_smoothing){.has_double_points = has_double_points,
                                   .patches = any,
                                   .groups = any,
                                   .start = any,
                                   .locks = any},
              counts[0], counts[1], sizes);
  return lay_out(sizes, is_on_gpu, starts);
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  (void)plan;
  const isoslab_smoothing *job = user;
  if (!worker)
    return;
  uint64_t sizes[ISOSLAB_SMOOTHER_ARRAY_COUNT], starts[ISOSLAB_SMOOTHER_ARRAY_COUNT];
  size_arrays(job, isoslab_max(job->point_count, job->room[0]),
              isoslab_max(job->triangle_count, job->room[1]), sizes);
  *(worker->gpu ? needs->buffers : needs->blocks) = lay_out(sizes, worker->gpu != NULL, starts);
}

/* Call when the settings' starts have changed. */
static void find_arrays(smoothing_run *run) {
  const isoslab_smoothing *job = run->job;
  isoslab_smoother *own = &run->own;
  if (run->worker->gpu)
    return;
  *own = isoslab_smoother_in(&own->set, run->memory);
  own->points = job->points;
  own->start = job->start ? job->start : job->points;
  own->triangles = job->triangles;
  own->patches = job->patches;
  own->groups = job->groups;
  own->locks = job->locks;
  own->result = job->result;
}

static void upload(smoothing_run *run) {
  const isoslab_smoothing *job = run->job;
  isoslab_gpu *gpu = run->worker->gpu;
  uint64_t *starts = run->own.set.starts;
  const void *const inputs[] = {job->points,  job->start,  job->triangles,
                                job->patches, job->groups, job->locks};
  for (size_t i = 0; i < ISOSLAB_SMOOTHER_result; i++)
    isoslab_gpu_upload(gpu, run->memory, starts[i], inputs[i], run->sizes[i], 1, 1);
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  if (!job->start)
    starts[ISOSLAB_SMOOTHER_start] = starts[ISOSLAB_SMOOTHER_points];
}

/* ---- The steps ---- */

/* A copy of the smoother lets the compiler keep it in registers. */
#define DEFINE_LOOP(step)                                                                          \
  ISOSLAB_INLINE void step##_loop(void *user, uint64_t begin, uint32_t count) {                    \
    const isoslab_smoother own = *(const isoslab_smoother *)user;                                  \
    for (uint32_t i = 0; i < count; i++)                                                           \
      isoslab_smoother_##step(&own, (uint32_t)begin + i);                                          \
  }                                                                                                \
  ISOSLAB_LOOP_VARIANT(step##_on_host, , step##_loop)
ISOSLAB_SMOOTHER_STEPS(DEFINE_LOOP)

static bool is_on_cpu(const smoothing_run *run) {
  return run->worker->device->kind == ISOSLAB_DEVICE_CPU;
}

/* Threads that work far apart share few cache lines. */
static uint64_t grain_for(uint32_t count) {
  return isoslab_min(isoslab_round_up(count / 256 + 1, STEP_GRAIN), 8 * STEP_GRAIN);
}

static void take_step(smoothing_run *run, const char *kernel, isoslab_range_fn loop, uint32_t count,
                      uint64_t grain) {
  isoslab_worker *worker = run->worker;
  if (worker->gpu)
    ISOSLAB_LAUNCH(worker->gpu, kernel, count, ISOSLAB_ARGUMENT(run->own.set),
                   ISOSLAB_ARGUMENT(run->memory), ISOSLAB_ARGUMENT(count));
  else if (worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    loop(&run->own, 0, count);
  else
    isoslab_parallel_for(worker->team, count, grain, loop, &run->own);
}

#define TAKE(step, count) take_step(run, "smooth_" #step, step##_on_host, count, grain_for(count))
/* For the steps of cpu_steps.h. */
#define TAKE_TUNED(step, count)                                                                    \
  take_step(run, "smooth_" #step,                                                                  \
            is_on_cpu(run) ? isoslab_tuned_##step(isoslab_simd_level()) : step##_on_host, count,   \
            grain_for(count))

static void clear(smoothing_run *run, size_t array, uint32_t first, uint32_t count) {
  const uint64_t *starts = run->own.set.starts;
  run->own.set.first_cleared =
      (starts[array] - starts[ISOSLAB_SMOOTHER_tallies]) / sizeof(uint32_t) + first;
  take_step(run, "smooth_clear", clear_on_host, count, 64 * ISOSLAB_KIB);
}

static void place_lists(smoothing_run *run, const char *kernel, isoslab_range_fn loop,
                        uint32_t count) {
  clear(run, ISOSLAB_SMOOTHER_tallies, 0, ISOSLAB_TALLIES);
  take_step(
      run, kernel, loop,
      (uint32_t)isoslab_divide_up(count, run->worker->gpu ? ISOSLAB_GPU_LISTS : ISOSLAB_HOST_LISTS),
      32);
}

static isoslab_status report(const smoothing_run *run, double share) {
  const isoslab_smoothing *job = run->job;
  return isoslab_progress(run->worker,
                          job->progress_from + share * (job->progress_to - job->progress_from));
}

static isoslab_status read_tally(const smoothing_run *run, size_t index, uint32_t *tally) {
  isoslab_gpu *gpu = run->worker->gpu;
  *tally = gpu ? 0 : run->own.tallies[index];
  if (gpu)
    isoslab_gpu_fetch(gpu, tally, run->memory,
                      run->own.set.starts[ISOSLAB_SMOOTHER_tallies] + index * sizeof *tally,
                      sizeof *tally);
  return isoslab_progress(run->worker, ISOSLAB_POLL);
}

static void swap_with_moves(smoothing_run *run, size_t array) {
  uint64_t *starts = run->own.set.starts;
  const uint64_t other = starts[array];
  starts[array] = starts[ISOSLAB_SMOOTHER_moves];
  starts[ISOSLAB_SMOOTHER_moves] = other;
  find_arrays(run);
}

static isoslab_status relax(smoothing_run *run, int pass_count, float weight, double share_done) {
  run->own.set.weight = weight;
  for (int pass = 0; pass < pass_count; pass++) {
    TAKE_TUNED(relax, run->own.set.point_count);
    swap_with_moves(run, ISOSLAB_SMOOTHER_next_moves);
    ISOSLAB_TRY(isoslab_progress(run->worker, ISOSLAB_POLL));
  }
  return report(run, share_done);
}

static isoslab_status filter(smoothing_run *run) {
  isoslab_smoother_settings *set = &run->own.set;
  const int step_count = run->job->step_count;
  isoslab_vector *const padded[] = {run->own.moves, run->own.next_moves, run->own.sweeps};
  for (size_t i = 0; i < 3 && is_on_cpu(run); i++)
    memset(padded[i] + set->point_count, 0, ISOSLAB_ZERO_MOVES * sizeof(isoslab_vector));
  clear(run, ISOSLAB_SMOOTHER_fans, 0, set->point_count);
  TAKE(count_corners, set->triangle_count);
  place_lists(run, "smooth_place_rings", place_rings_on_host, set->point_count);
  TAKE(list_corners, set->triangle_count);
  TAKE_TUNED(order_ring, set->point_count);
  ISOSLAB_TRY(relax(run, step_count, PULL, 0.2));
  ISOSLAB_TRY(relax(run, 1, -PULL * (float)step_count, 0.3));
  TAKE_TUNED(sweep, set->point_count);
  swap_with_moves(run, ISOSLAB_SMOOTHER_sweeps);
  set->is_spreading = true;
  ISOSLAB_TRY(relax(run, 2 + step_count / 4, SPREAD, 0.4));
  swap_with_moves(run, ISOSLAB_SMOOTHER_sweeps);
  TAKE(aim, set->point_count);
  return ISOSLAB_OK;
}

/* Wider bins have fewer entries, down to one for each triangle. */
static isoslab_status fill_bins(smoothing_run *run) {
  isoslab_smoother_settings *set = &run->own.set;
  for (uint32_t entry_count;; set->ticks *= 0.7f) {
    clear(run, ISOSLAB_SMOOTHER_bin_sizes, 0, set->bin_count);
    TAKE_TUNED(count_boxes, set->triangle_count);
    place_lists(run, "smooth_place_bins", place_bins_on_host, set->bin_count);
    ISOSLAB_TRY(read_tally(run, ISOSLAB_TALLY_PLACED, &entry_count));
    if (entry_count + (uint64_t)ISOSLAB_ENTRY_CHUNK <= entry_room(set->triangle_count))
      break;
  }
  TAKE_TUNED(list_boxes, set->triangle_count);
  return report(run, 0.5);
}

static isoslab_status guard(smoothing_run *run) {
  isoslab_smoother_settings *set = &run->own.set;
  set->is_first_round = true;
  for (uint32_t retreats = 1; retreats > 0; set->is_first_round = false) {
    clear(run, ISOSLAB_SMOOTHER_tallies, 0, ISOSLAB_TALLY_LEVELS);
    clear(run, ISOSLAB_SMOOTHER_blamed, 0, set->point_count / 32 + 1);
    TAKE_TUNED(check_face, set->triangle_count);
    if (!set->is_first_round && is_on_cpu(run))
      take_step(run, NULL, isoslab_tuned_check_changed_fans(isoslab_simd_level()), set->point_count,
                grain_for(set->point_count));
    else
      TAKE_TUNED(check_fan, set->point_count);
    if (set->is_first_round && is_on_cpu(run))
      isoslab_parallel_for(run->worker->team, set->bin_count, ISOSLAB_HOST_LISTS,
                           isoslab_tuned_screen_bins(isoslab_simd_level()), &run->own);
    TAKE_TUNED(check_crossings, set->triangle_count);
    TAKE(retreat, set->point_count);
    ISOSLAB_TRY(read_tally(run, ISOSLAB_TALLY_RETREATS, &retreats));
    ISOSLAB_TRY(report(run, 0.9));
  }
  return ISOSLAB_OK;
}

/* ---- The call ---- */

static int compare_widths(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median width of some of the triangles, or the limit if those have none. */
static double typical_width(const isoslab_smoothing *job) {
  double widths[SAMPLED_TRIANGLES];
  size_t count = 0;
  for (uint64_t i = 0; i < SAMPLED_TRIANGLES; i++) {
    const uint32_t *ids = job->triangles + 3 * (i * job->triangle_count / SAMPLED_TRIANGLES);
    widths[count] = 0;
    for (uint64_t j = 0; j < 9 && ids[0] < job->point_count; j++) {
      const uint64_t from = 3 * (uint64_t)ids[j / 3] + j % 3,
                     to = 3 * (uint64_t)ids[(j / 3 + 1) % 3] + j % 3;
      widths[count] =
          fmax(widths[count],
               job->has_double_points
                   ? ISOSLAB_AT(double, job->points, to) - ISOSLAB_AT(double, job->points, from)
                   : ISOSLAB_AT(float, job->points, to) - ISOSLAB_AT(float, job->points, from));
    }
    count += widths[count] > 0;
  }
  qsort(widths, count, sizeof *widths, compare_widths);
  return count > 0 ? widths[count / 2] : job->limit;
}

static isoslab_smoother_settings settings_for(const isoslab_smoothing *job) {
  const double width = fmin(fmax(typical_width(job), 1e-36), 1e36);
  const double scale = ldexp(1, -ilogb(width));
  return (isoslab_smoother_settings){
      .places = {job->has_double_points, (float)scale},
      .confines = isoslab_confines_of(
          &job->box, isoslab_place_of(job->points, job->has_double_points, 0), scale),
      .point_count = job->point_count,
      .triangle_count = job->triangle_count,
      .bin_count = bins_for(job->triangle_count),
      .has_patches = job->patches != NULL,
      .has_groups = job->groups != NULL,
      .has_locks = job->locks != NULL,
      .groups_may_cross = job->groups_may_cross,
      .last_flat_patch = job->has_curved_caps ? 0 : 6,
      .limit = (float)fmin(job->limit * scale, 1e15),
      .ticks = (float)((1 << ISOSLAB_BIN_BITS) / (BIN_WIDTH * width * scale))};
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  smoothing_run *run = user;
  isoslab_gpu *gpu = worker->gpu;
  run->worker = worker;
  run->own.set = settings_for(run->job);
  lay_out(run->sizes, gpu != NULL, run->own.set.starts);
  find_arrays(run);
  if (gpu)
    upload(run);
  ISOSLAB_TRY(filter(run));
  ISOSLAB_TRY(fill_bins(run));
  ISOSLAB_TRY(guard(run));
  if (gpu)
    isoslab_gpu_download(gpu, run->job->result, run->memory,
                         run->own.set.starts[ISOSLAB_SMOOTHER_result],
                         run->sizes[ISOSLAB_SMOOTHER_result]);
  return ISOSLAB_OK;
}

static isoslab_status attempt(void *user) {
  smoothing_run *run = user;
  isoslab_context *context = run->context;
  const isoslab_workload workload = {.unit_count = 1,
                                     .unit_limit = 1,
                                     .smallest_chunk = 4 * ISOSLAB_KIB,
                                     .largest_chunk = run->job->triangle_count < 1 << 16
                                                          ? 256 * ISOSLAB_KIB
                                                          : ISOSLAB_WINDOW_CHUNK,
                                     .state_needs = state_needs,
                                     .user = run->job,
                                     .held_host_bytes = run->job->held_host_bytes};
  isoslab_provision provision;
  isoslab_status status = isoslab_provide(context, &workload, &provision);
  if (status == ISOSLAB_OK) {
    const isoslab_gpu *gpu = context->workers->gpu;
    run->memory = gpu ? gpu->buffers[0].handle : provision.blocks[0][0]->data;
    status = isoslab_run_workers(context, work, NULL, run);
  }
  isoslab_release_provision(context, &provision);
  return status;
}

isoslab_status isoslab_smooth(isoslab_context *context, const isoslab_smoothing *job) {
  if (job->triangle_count > MOST_TRIANGLES)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                        "there are %" PRIu32 " triangles to smooth at once; the limit is 2^29",
                        job->triangle_count);
  smoothing_run run = {.job = job, .context = context};
  size_arrays(job, job->point_count, job->triangle_count, run.sizes);
  if (job->triangle_count == 0 && !context->is_planning) {
    if (job->point_count > 0)
      memcpy(job->result, job->start ? job->start : job->points,
             run.sizes[ISOSLAB_SMOOTHER_result]);
    return ISOSLAB_OK;
  }
  /* A triangle takes about as long as this many samples of a contour. */
  const isoslab_task task = {.program = &isoslab_smooth_program,
                             .element_count = 256 * (uint64_t)job->triangle_count,
                             .needs_float64 = job->has_double_points,
                             .is_for_one_device = true,
                             .attempt = attempt,
                             .user = &run,
                             .core_seconds = CORE_SECONDS_A_TRIANGLE * job->triangle_count};
  return isoslab_dispatch(context, &task);
}

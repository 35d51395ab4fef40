/* Runs the rounds of balls.h on threads or on a GPU. Both run the same steps over the same arrays.
 */
#include "thickness/thickness_job.h"

#include "platform/memory.h"
#include "runtime/loops.h"

#include <math.h>

extern const isoslab_program isoslab_thickness_program;

/* The rough time of one core for each voxel. */
#define VOXEL_SECONDS 3e-8
enum {
  WORD_GRAIN = 2048,
  MOST_SHARES = 16,
  LEVEL_WORDS = ISOSLAB_LEVEL_COUNTS * ISOSLAB_COUNT_WORDS
};

static uint64_t counts_size(void) {
  return (uint64_t)LEVEL_SLOTS * LEVEL_WORDS * sizeof(uint32_t);
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  (void)plan;
  const thickness_job *job = user;
  if (!worker)
    return;
  const uint64_t voxels = isoslab_padded_voxels(job);
  const bool is_reference = worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
  uint64_t *sizes = worker->gpu ? needs->buffers : needs->blocks;
  sizes[THICKNESS_LEVELS] = voxels;
  sizes[THICKNESS_IMAGE] = job->options.thickness || is_reference ? voxels : sizeof(uint64_t);
  sizes[THICKNESS_PLANES] =
      is_reference ? voxels : voxels / 8 * ISOSLAB_FILLINGS * ISOSLAB_FILLING_PLANES;
  sizes[THICKNESS_COUNTS] = needs->blocks[THICKNESS_COUNTS] = counts_size();
  needs->buffers[THICKNESS_PARENTS] = (job->scan->voxel_count + 1) * sizeof(uint32_t);
}

ISOSLAB_INLINE void isoslab_fill_balls(const isoslab_balls *balls, uint32_t begin, uint32_t end) {
  isoslab_fill_share(balls, begin, end, 0);
}

#define DEFINE_LOOP(name)                                                                          \
  ISOSLAB_INLINE void name(const isoslab_balls *shared, uint64_t begin, uint32_t count) {          \
    const isoslab_balls balls = *shared;                                                           \
    isoslab_##name(&balls, (uint32_t)begin, (uint32_t)begin + count);                              \
  }                                                                                                \
  static isoslab_range_fn name##_loop(isoslab_simd simd);                                          \
  ISOSLAB_DEFINE_LOOP(name##_loop, name, name)
ISOSLAB_BALL_STEPS(DEFINE_LOOP)
DEFINE_LOOP(fill_balls)

/* On a GPU, the arrays of `balls` are buffers. */
static void run_step(const isoslab_worker *worker, isoslab_balls *balls, const char *kernel,
                     isoslab_range_fn loop, uint64_t shares) {
  if (!worker->gpu) {
    isoslab_parallel_for(worker->team, balls->ball.word_count, WORD_GRAIN, loop, balls);
    return;
  }
  ISOSLAB_LAUNCH(worker->gpu, kernel, balls->ball.word_count * shares,
                 ISOSLAB_ARGUMENT(balls->ball), ISOSLAB_ARGUMENT(balls->levels),
                 ISOSLAB_ARGUMENT(balls->image), ISOSLAB_ARGUMENT(balls->planes),
                 ISOSLAB_ARGUMENT(balls->parents), ISOSLAB_ARGUMENT(balls->counts));
}
#define RUN_STEP(name, shares)                                                                     \
  run_step(worker, balls, #name, name##_loop(isoslab_simd_level()), shares)

static void set_level(const thickness_job *job, bool on_gpu, uint32_t level,
                      isoslab_ball_round *ball) {
  const double radius = sqrt((double)job->limits[level]);
  ball->level = level;
  ball->limit = job->limits[level];
  ball->reach = (uint32_t)fmin(radius / sqrt((double)ball->weights[0]) + 1, ball->dims[0]);
  ball->nested_axes = 0;
  for (int axis = 0; axis < 3 && level < job->level_count; ++axis)
    if (radius + sqrt((double)ball->weights[axis]) <= sqrt((double)job->limits[level + 1]))
      ball->nested_axes |= 1U << axis;
  const double depth = fmin(radius / sqrt((double)ball->weights[2]), ball->dims[2]);
  for (ball->shares = 1; on_gpu && ball->shares < MOST_SHARES && 2 * ball->shares < depth;)
    ball->shares *= 2;
}

static isoslab_status run_rounds(const thickness_job *job, isoslab_worker *worker,
                                 isoslab_balls *balls) {
  for (uint32_t level = job->level_count; level > 0; --level) {
    ISOSLAB_TRY(isoslab_progress(worker, 1 - (double)level / job->level_count));
    set_level(job, worker->gpu != NULL, level, &balls->ball);
    if (level == job->level_count)
      RUN_STEP(clear_balls, 1);
    RUN_STEP(find_centres, 1);
    isoslab_end_stage(worker, ISOSLAB_STAGE_CLASSIFY);
    RUN_STEP(join_centres, 1);
    RUN_STEP(reach_centres, 1);
    isoslab_end_stage(worker, ISOSLAB_STAGE_WELD);
    RUN_STEP(fill_balls, balls->ball.shares);
    isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
    if (level % 8 == 0) /* so that the progress is real, and a cancel is seen */
      ISOSLAB_TRY(isoslab_drain(worker));
  }
  return ISOSLAB_OK;
}

static void unpack_image(const isoslab_unpacking *self, const void *levels, uint64_t begin,
                         uint64_t end) {
  isoslab_store_thickness(self->user, (const uint8_t *)levels + 32 * begin,
                          self->destination + begin, self->destination + end);
}

static isoslab_status open_on_gpu(thickness_job *job, isoslab_worker *worker, uint32_t *counts) {
  isoslab_gpu *gpu = worker->gpu;
  const isoslab_buffer *buffers = gpu->buffers;
  const uint64_t word_count = job->ball.word_count, step = gpu->chunk_size / 32;
  isoslab_balls balls = {job->ball,
                         buffers[THICKNESS_LEVELS].handle,
                         buffers[THICKNESS_IMAGE].handle,
                         buffers[THICKNESS_PLANES].handle,
                         buffers[THICKNESS_PARENTS].handle,
                         buffers[THICKNESS_COUNTS].handle};
  isoslab_gpu_pack(gpu, buffers[THICKNESS_LEVELS].handle, 0, 0,
                   (isoslab_packing){isoslab_find_levels, word_count, 32, job});
  isoslab_gpu_send_table(gpu, balls.counts, counts, counts_size());
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  ISOSLAB_TRY(run_rounds(job, worker, &balls));
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_download(gpu, counts, balls.counts, 0, counts_size());
  for (uint64_t first = 0; first < word_count && job->options.thickness; first += step)
    isoslab_gpu_unpack(gpu, balls.image, 32 * first,
                       (isoslab_unpacking){.unpack = unpack_image,
                                           .count = isoslab_min(step, word_count - first),
                                           .element_size = 32,
                                           .user = job,
                                           .destination = first});
  return isoslab_drain(worker);
}

static void find_host_levels(void *job, uint64_t begin, uint64_t end) {
  uint8_t *levels = isoslab_thickness_block(job, THICKNESS_LEVELS);
  isoslab_find_levels(job, levels + 32 * begin, begin, end);
}

static void store_host_image(void *job, uint64_t begin, uint64_t end) {
  const uint8_t *image = isoslab_thickness_block(job, THICKNESS_IMAGE);
  isoslab_store_thickness(job, image + 32 * begin, begin, end);
}

static isoslab_status open_on_host(thickness_job *job, isoslab_worker *worker, uint32_t *counts) {
  isoslab_parallel_for(worker->team, job->ball.word_count, ISOSLAB_HUGE_PAGE / 32, find_host_levels,
                       job);
  isoslab_balls balls = {job->ball,
                         isoslab_thickness_block(job, THICKNESS_LEVELS),
                         isoslab_thickness_block(job, THICKNESS_IMAGE),
                         isoslab_thickness_block(job, THICKNESS_PLANES),
                         (uint32_t *)job->scan->field,
                         counts};
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  ISOSLAB_TRY(worker->device->kind == ISOSLAB_DEVICE_REFERENCE ? isoslab_open_plainly(job, worker)
                                                               : run_rounds(job, worker, &balls));
  if (job->options.thickness)
    isoslab_parallel_for(worker->team, job->ball.word_count, ISOSLAB_HUGE_PAGE / 128,
                         store_host_image, job);
  return ISOSLAB_OK;
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  thickness_job *job = user;
  uint32_t *counts = memset(isoslab_thickness_block(job, THICKNESS_COUNTS), 0, counts_size());
  ISOSLAB_TRY((worker->gpu ? open_on_gpu : open_on_host)(job, worker, counts));
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  for (uint32_t i = 0; i < LEVEL_SLOTS * LEVEL_WORDS; ++i)
    job->counts[i / LEVEL_WORDS][i % LEVEL_WORDS / ISOSLAB_COUNT_WORDS] += counts[i];
  return ISOSLAB_OK;
}

static isoslab_status attempt(void *user) {
  thickness_job *job = user;
  isoslab_context *context = job->scan->calls.context;
  const isoslab_workload workload = {.unit_count = 1,
                                     .unit_limit = 1,
                                     .smallest_chunk = 4 * ISOSLAB_KIB,
                                     .largest_chunk = 8 * ISOSLAB_MIB,
                                     .state_needs = state_needs,
                                     .user = job};
  memset(job->counts, 0, sizeof job->counts);
  isoslab_status status = isoslab_provide(context, &workload, &job->provision);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, work, NULL, job);
  isoslab_release_provision(context, &job->provision);
  return status;
}

isoslab_status isoslab_open_pores(isoslab_context *context, void *user) {
  thickness_job *job = user;
  ISOSLAB_TRY(isoslab_begin_call(context));
  const uint64_t voxels = job->scan->voxel_count;
  isoslab_dispatch(context, &(isoslab_task){.program = &isoslab_thickness_program,
                                            .element_count = voxels,
                                            .core_seconds = (double)voxels * VOXEL_SECONDS,
                                            .is_for_one_device = true,
                                            .attempt = attempt,
                                            .user = job});
  return isoslab_end_call(context);
}

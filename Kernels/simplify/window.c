/* Takes a window through its tiles, within the budgets. */
#include "simplify/pass.h"

#include <math.h>
#include <stdlib.h>

extern const isoslab_program isoslab_simplify_program;

enum { BLOCK_TILE, BLOCK_POINT_IDS };
/* Of 12 degrees. */
#define LEAST_SINE 0.2079F
#define SECONDS_FOR_TRIANGLE 2.5e-6

typedef struct tile_sizes {
  uint64_t whole, sent, point_ids; /* in bytes; `sent` is what goes to a GPU */
} tile_sizes;

typedef struct window_run {
  isoslab_pass pass;
  char *lists;
  isoslab_provision provision;
  tile_sizes provided;
  bool is_provided;
} window_run;

/* Sizes come in a few steps, so that the next tile or window finds its memory in the pool. */
static uint64_t coarse_size(uint64_t size) {
  return isoslab_round_up(size, UINT64_C(1) << isoslab_highest_bit(size / 8 | 1));
}

static tile_sizes lay_out(isoslab_tile *tile) {
  uint64_t points = tile->point_count, triangles = tile->triangle_count;
  tile->bucket_count = 2U << isoslab_highest_bit(triangles / 4 | 1);
  const uint64_t sizes[ISOSLAB_TILE_ARRAYS] = {
      [ISOSLAB_TILE_TRIANGLES] = triangles * 3 * sizeof(uint32_t),
      [ISOSLAB_TILE_CLASSES] = triangles * sizeof(uint32_t),
      [ISOSLAB_TILE_PLACES] = points * sizeof(isoslab_place),
      [ISOSLAB_TILE_KINDS] = points,
      [ISOSLAB_TILE_INPUT] = (uint64_t)tile->input_count * 3 * sizeof(uint32_t),
      [ISOSLAB_TILE_INPUT_CLASSES] = tile->input_count * sizeof(uint32_t),
      [ISOSLAB_TILE_INPUT_RINGS] = points * sizeof(isoslab_neighbours),
      [ISOSLAB_TILE_NORMALS] = points * sizeof(isoslab_facing),
      [ISOSLAB_TILE_RINGS] = points * sizeof(isoslab_neighbours),
      [ISOSLAB_TILE_RANKS] = points * sizeof(uint32_t),
      [ISOSLAB_TILE_PROPOSALS] = points * sizeof(uint32_t),
      [ISOSLAB_TILE_TARGETS] = points * sizeof(uint32_t),
      [ISOSLAB_TILE_ERRORS] = points * sizeof(float),
      [ISOSLAB_TILE_CREASE_ERRORS] = points * sizeof(float),
      [ISOSLAB_TILE_ROUNDS] = points,
      [ISOSLAB_TILE_STATES] = points,
      [ISOSLAB_TILE_CALLS] = points,
      [ISOSLAB_TILE_TALLIES] = sizeof(isoslab_tallies),
      [ISOSLAB_TILE_RESULTS] = triangles * sizeof(isoslab_result),
      [ISOSLAB_TILE_ENTRIES] = triangles * sizeof(isoslab_entry),
      [ISOSLAB_TILE_FATES] = triangles,
      [ISOSLAB_TILE_BUCKETS] = tile->bucket_count * sizeof(uint32_t)};
  uint64_t end = 0, search_end = 0, scratch_end = 0;
  for (int array = 0; array < ISOSLAB_TILE_RESULTS; array++) {
    if (array == ISOSLAB_TILE_INPUT) {
      search_end = end;
      for (int other = ISOSLAB_TILE_RESULTS; other < ISOSLAB_TILE_ARRAYS; other++) {
        tile->starts[other] = search_end;
        search_end += isoslab_round_up(sizes[other], 64);
      }
      scratch_end =
          tile->starts[ISOSLAB_TILE_ENTRIES] + isoslab_round_up(isoslab_nesting_size(points), 64);
      search_end = isoslab_max(search_end, scratch_end);
    }
    tile->starts[array] = array == ISOSLAB_TILE_RINGS ? isoslab_max(end, search_end) : end;
    end = tile->starts[array] + isoslab_round_up(sizes[array], 64);
  }
  return (tile_sizes){coarse_size(end),
                      coarse_size(isoslab_max(tile->starts[ISOSLAB_TILE_INPUT_RINGS], scratch_end)),
                      coarse_size(points * sizeof(uint32_t))};
}

static tile_sizes sizes_for(uint64_t point_count, uint64_t triangle_count) {
  return lay_out(&(isoslab_tile){.point_count = (uint32_t)point_count,
                                 .triangle_count = (uint32_t)triangle_count,
                                 .input_count = (uint32_t)triangle_count});
}

static tile_sizes larger_sizes(tile_sizes a, tile_sizes b) {
  return (tile_sizes){isoslab_max(a.whole, b.whole), isoslab_max(a.sent, b.sent),
                      isoslab_max(a.point_ids, b.point_ids)};
}

static uint64_t bundle_bytes(uint32_t triangle_count) {
  return isoslab_divide_up(triangle_count, ISOSLAB_BUNDLE_LENGTH) * sizeof(isoslab_bundle);
}

static uint64_t word_bytes(const isoslab_simplification *job) {
  return isoslab_divide_up(job->point_count, 64) * sizeof(isoslab_point_word);
}

static uint64_t lists_size(const isoslab_simplification *job) {
  return bundle_bytes(job->input_count) + bundle_bytes(job->triangle_count) + word_bytes(job) +
         isoslab_boxes_size(job);
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const tile_sizes *sizes = user;
  (void)plan;
  if (!worker)
    return;
  needs->blocks[BLOCK_TILE] = worker->gpu ? sizes->sent : sizes->whole;
  needs->blocks[BLOCK_POINT_IDS] = sizes->point_ids;
  needs->buffers[0] = worker->gpu ? sizes->whole : 0;
}

static void release(window_run *run) {
  if (run->is_provided)
    isoslab_release_provision(run->pass.context, &run->provision);
  run->is_provided = false;
}

static isoslab_status provide(window_run *run, tile_sizes sizes) {
  release(run);
  run->provided = sizes;
  run->is_provided = true;
  isoslab_workload workload = {.unit_count = 1,
                               .unit_limit = 1,
                               .smallest_chunk = 64 * ISOSLAB_KIB,
                               .largest_chunk = 4 * ISOSLAB_MIB,
                               .state_needs = state_needs,
                               .user = &sizes,
                               .held_host_bytes =
                                   run->pass.job->held_host_bytes + lists_size(run->pass.job)};
  return isoslab_provide(run->pass.context, &workload, &run->provision);
}

static void forget_refusal(isoslab_context *context) {
  isoslab_clear_fault(&context->fault);
  context->report.needed_host_bytes = context->report.needed_device_bytes = 0;
}

/* States the budgets that all tiles need, not just the one that was too large. */
static isoslab_status refuse(window_run *run) {
  isoslab_pass *pass = &run->pass;
  tile_sizes sizes = run->provided;
  for (uint32_t i = pass->done_count + 1; i < pass->box_count; i++) {
    isoslab_select_tile(pass, &pass->boxes[i]);
    sizes = larger_sizes(sizes, lay_out(&pass->tile));
  }
  forget_refusal(pass->context);
  return provide(run, sizes);
}

/* A large tile takes the memory of the usual largest if it can, which then serves all others. */
static isoslab_status make_room(window_run *run, tile_sizes sizes) {
  uint64_t points = isoslab_tile_points(run->pass.job), usual = points + points / 4;
  isoslab_status status = ISOSLAB_ERROR_BUDGET;
  if (run->pass.tile.point_count > points / 4)
    status = provide(run, larger_sizes(sizes, sizes_for(usual, 2 * usual)));
  if (status == ISOSLAB_ERROR_BUDGET) {
    forget_refusal(run->pass.context);
    status = provide(run, sizes);
  }
  return status == ISOSLAB_ERROR_BUDGET ? refuse(run) : status;
}

static isoslab_status work_on_tile(isoslab_worker *worker, void *user) {
  window_run *run = user;
  isoslab_pass *pass = &run->pass;
  const isoslab_simplification *job = pass->job;
  pass->memory = isoslab_block_data(run->provision.blocks[0][BLOCK_TILE]);
  pass->point_ids = isoslab_block_data(run->provision.blocks[0][BLOCK_POINT_IDS]);
  isoslab_fill_tile(pass);
  double share = (job->progress_to - job->progress_from) / pass->box_count;
  double from = job->progress_from + share * pass->done_count;
  ISOSLAB_TRY(isoslab_run_tile(pass, worker, from, from + share));
  isoslab_take_results(pass);
  pass->done_count++;
  return ISOSLAB_OK;
}

/* The widest float that is within the tolerance. Beyond the box's size, all are the same. */
static float scaled_tolerance(const isoslab_pass *pass) {
  double exact = fmin(pass->job->tolerance * pass->scale, 1e9);
  return (float)exact > exact ? nextafterf((float)exact, 0) : (float)exact;
}

static isoslab_status simplify_tile(window_run *run) {
  isoslab_pass *pass = &run->pass;
  const isoslab_worker *worker = pass->context->workers;
  pass->tile =
      (isoslab_tile){.tolerance = scaled_tolerance(pass),
                     .rounding = pass->rounding,
                     .groups_may_cross = pass->job->groups_may_cross,
                     .least_sine = pass->job->allows_slivers ? LEAST_SINE / 64 : LEAST_SINE};
  isoslab_select_tile(pass, &pass->boxes[pass->done_count]);
  if (pass->tile.triangle_count == 0) {
    pass->done_count++;
    return ISOSLAB_OK;
  }
  tile_sizes sizes = larger_sizes(lay_out(&pass->tile), run->provided);
  if (!run->is_provided || memcmp(&sizes, &run->provided, sizeof sizes) != 0) {
    ISOSLAB_TRY(make_room(run, sizes));
    isoslab_block *block = run->provision.blocks[0][BLOCK_TILE];
    if (worker->gpu && worker->may_pin)
      isoslab_block_pin(block, worker->device, worker->team);
    else
      isoslab_block_touch(block, worker->team);
  }
  return isoslab_run_workers(pass->context, work_on_tile, NULL, run);
}

static isoslab_status start(window_run *run) {
  isoslab_pass *pass = &run->pass;
  const isoslab_simplification *job = pass->job;
  uint64_t input_size = bundle_bytes(job->input_count);
  uint64_t bundles_size = input_size + bundle_bytes(job->triangle_count);
  /* These are a hundredth of the mesh. They are checked with the tiles, so one refusal covers both.
   * They stay out of the pool, where each new size would cost the idle blocks. */
  if (!(run->lists = malloc(lists_size(job))))
    return isoslab_out_of_memory(&pass->context->fault, lists_size(job));
  char *data = run->lists;
  pass->input = (isoslab_triangle_list){job->input, job->input_count, (isoslab_bundle *)data};
  pass->current = (isoslab_triangle_list){job->triangles, job->triangle_count,
                                          (isoslab_bundle *)(data + input_size)};
  pass->words = (isoslab_point_word *)(data + bundles_size);
  isoslab_cut_boxes(pass, data + bundles_size + word_bytes(job));
  isoslab_bound_bundles(pass);
  return ISOSLAB_OK;
}

/* A tile changes the mesh only once it is done, so another device may go on after a failure. */
static isoslab_status attempt(void *user) {
  window_run *run = user;
  isoslab_pass *pass = &run->pass;
  pass->team = pass->context->workers->team;
  isoslab_status status = run->lists ? ISOSLAB_OK : start(run);
  while (status == ISOSLAB_OK && pass->done_count < pass->box_count)
    status = simplify_tile(run);
  release(run);
  return status;
}

isoslab_status isoslab_choose_simplifier(isoslab_context *context) {
  return isoslab_select_workers(
      context, &(isoslab_task){.program = &isoslab_simplify_program, .is_for_one_device = true},
      false);
}

uint64_t isoslab_ample_pass_bytes(uint64_t point_count, uint64_t triangle_count) {
  isoslab_simplification job = {.point_count = (uint32_t)point_count,
                                .triangle_count = (uint32_t)triangle_count};
  job.input_count = job.triangle_count;
  uint64_t share = isoslab_divide_up(point_count + 1, 3 * (uint64_t)isoslab_tile_points(&job) / 2);
  tile_sizes sizes =
      sizes_for(share > 1 ? 3 * (uint64_t)isoslab_tile_points(&job) / 2 : point_count,
                triangle_count / (share > 1 ? share - 1 : 1));
  return sizes.whole + sizes.point_ids + lists_size(&job) + ISOSLAB_MIB;
}

isoslab_status isoslab_simplify_window(isoslab_context *context, isoslab_simplification *job) {
  if (job->point_count == 0 || job->triangle_count == 0 || !(job->tolerance > 0))
    return ISOSLAB_OK;
  window_run run = {
      .pass = {.context = context,
               .job = job,
               .has_slab = job->axis[0] != 0 || job->axis[1] != 0 || job->axis[2] != 0}};
  /* "auto" judges a job by its elements, and a triangle is as much work as hundreds of samples. */
  isoslab_status status = isoslab_dispatch(
      context, &(isoslab_task){.program = &isoslab_simplify_program,
                               .element_count = (uint64_t)job->input_count * 8,
                               .core_seconds = job->input_count * SECONDS_FOR_TRIANGLE,
                               .is_for_one_device = true,
                               .attempt = attempt,
                               .user = &run});
  free(run.lists);
  return status;
}

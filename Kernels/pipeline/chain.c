/* The public calls: they check a chain, and run it or plan it. */
#include "picture/picture.h"
#include "pipeline/steps.h"
#include "runtime/planner.h"
#include "runtime/system.h"

#include <stdlib.h>

/* Replaces the caller's struct, if there is one, by a copy that has all of today's members. */
#define ADOPT(pointer, own, type, last_of_first_release, name)                                     \
  do {                                                                                             \
    if (pointer) {                                                                                 \
      ISOSLAB_TRY(isoslab_adopt_struct(&(own), sizeof(own), pointer,                               \
                                       ISOSLAB_SIZE_THROUGH(type, last_of_first_release), name,    \
                                       &run->calls.fault));                                        \
      (pointer) = &(own);                                                                          \
    }                                                                                              \
  } while (0)

static const char *find_conflict_of_ranks(const isoslab_chain_run *run) {
  const isoslab_chain *chain = &run->chain;
  const isoslab_ranks *ranks = &run->ranks;
  if (ranks->rank < 0 || ranks->rank >= ranks->rank_count || !ranks->minimum || !ranks->sum ||
      !ranks->exchange)
    return "a chain's ranks need a rank below their count, and all three functions";
  if (chain->parts || chain->distance || chain->flow || chain->prepared_samples ||
      chain->layer_count || run->measure.labels ||
      (chain->contour && !chain->writer && !run->contour.count_only))
    return "a chain's ranks share only a whole volume's measures, its image, and a contour that is "
           "written or counted";
  return NULL;
}

static const char *find_conflict(const isoslab_chain_run *run) {
  const isoslab_chain *chain = &run->chain;
  int goal_count = !!chain->contour + !!chain->measure + !!chain->distance +
                   !!chain->prepared_samples + !!chain->image + !!chain->phases + !!chain->flow;
  if (goal_count > 1)
    return "a chain ends in a contour, measures, distances or prepared samples, not in several";
  if (chain->pore_sizes && !chain->measure)
    return "a chain's pore sizes need measures";
  if (!chain->volume && (goal_count > 0 || !chain->parts))
    return "the chain has no volume";
  if (chain->writer && (!chain->contour || !run->writer.write))
    return "a chain's writer needs a contour and a write function";
  if (chain->image && !run->image_writer.write)
    return "a chain's image needs a writer with a write function";
  if ((unsigned)run->image.content > ISOSLAB_IMAGE_COMPONENTS)
    return "an image's content is 0 (prepared), 1 (segmented) or 2 (components)";
  if (chain->picture &&
      (run->contour.view || !(chain->writer || run->contour.write || run->contour.count_only)))
    return "a chain's picture needs a contour that is written or only counted, and has no view";
  if ((run->contour.by_label || chain->phases) && chain->threshold_rule != ISOSLAB_THRESHOLD_GIVEN)
    return "labels have no threshold to find";
  if (run->contour.by_label && run->result->preparation.beam_hardening)
    return "labels cannot be corrected for beam hardening";
  return chain->ranks ? find_conflict_of_ranks(run) : NULL;
}

static isoslab_status adopt(isoslab_chain_run *run, const isoslab_chain *given) {
  isoslab_chain *chain = &run->chain;
  if (!(run->result = calloc(1, sizeof *run->result)))
    return isoslab_out_of_memory(&run->calls.fault, sizeof *run->result);
  run->result->public.threshold = NAN;
  run->result->preparation = isoslab_preparation_defaults();
  run->volume = isoslab_volume_defaults();
  run->measure = isoslab_measure_defaults();
  run->distance = isoslab_distance_defaults();
  ADOPT(given, *chain, isoslab_chain, distances, "chain");
  ADOPT(chain->volume, run->volume, isoslab_volume, is_on_device, "volume");
  ADOPT(run->volume.preparation, run->result->preparation, isoslab_preparation, smooth_sigma,
        "preparation");
  ADOPT(chain->reader, run->reader, isoslab_reader, user, "reader");
  ADOPT(chain->writer, run->writer, isoslab_writer, user, "writer");
  ADOPT(chain->contour, run->contour, isoslab_contour_options, device_buffers, "options");
  ADOPT(chain->measure, run->measure, isoslab_measure_options, slices_per_slab, "options");
  ADOPT(chain->pore_sizes, run->pore_sizes, isoslab_pore_size_options, thickness, "options");
  ADOPT(chain->distance, run->distance, isoslab_distance_options, report, "options");
  ADOPT(chain->flow, run->flow, isoslab_flow_options, ranks, "options");
  ADOPT(chain->image, run->image, isoslab_image_options, component_count, "options");
  ADOPT(run->image.writer, run->image_writer, isoslab_image_writer, user, "writer");
  ADOPT(chain->ranks, run->ranks, isoslab_ranks, sum, "ranks struct");
  if (run->ranks.rank_count == 1)
    chain->ranks = NULL;
  if (chain->picture)
    ISOSLAB_TRY(isoslab_adopt_picture_options(&run->picture, chain->picture, &run->calls.fault));
  const char *conflict = find_conflict(run);
  if (conflict)
    return ISOSLAB_FAIL(&run->calls.fault, ISOSLAB_ERROR_ARGUMENT, "%s", conflict);
  run->result->public.preparation = run->volume.preparation;
  if (chain->threshold_rule != ISOSLAB_THRESHOLD_GIVEN)
    run->contour.isovalue_count = 0;
  if (chain->writer) {
    run->contour.write = run->writer.write;
    run->contour.write_user = run->writer.user;
  }
  return ISOSLAB_OK;
}

/* The smallest budget that leaves the calls what they need. The ends' shares grow with it. */
static uint64_t smallest_host_budget(const isoslab_chain_run *run) {
  uint64_t low = 0, high = UINT64_C(1) << 60;
  while (high - low > 1) {
    uint64_t middle = low + (high - low) / 2;
    if (middle >= run->needed_host_bytes + isoslab_ends_bytes(run, middle))
      high = middle;
    else
      low = middle;
  }
  return high;
}

/* Restates the first refusal, if the later steps, the reader or the writer need more. */
static void refuse_budgets(isoslab_chain_run *run) {
  isoslab_calls *calls = &run->calls;
  const uint64_t host_bytes = run->needed_host_bytes ? smallest_host_budget(run) : 0;
  if (host_bytes == calls->report.needed_host_bytes &&
      run->needed_device_bytes == calls->report.needed_device_bytes)
    return;
  isoslab_clear_fault(&calls->context->fault);
  isoslab_refuse_budgets(calls->context, host_bytes, run->needed_device_bytes);
  calls->fault = calls->context->fault;
  calls->report.needed_host_bytes = host_bytes;
  calls->report.needed_device_bytes = run->needed_device_bytes;
}

static isoslab_status end_run(isoslab_chain_run *run) {
  run->calls.context->ranks = NULL;
  free(run->depth_offsets);
  free(run->labels);
  free(run->regions.slots);
  isoslab_result_destroy((isoslab_result *)run->result);
  return isoslab_end_calls(&run->calls);
}

isoslab_status isoslab_run(isoslab_context *context, const isoslab_chain *chain,
                           isoslab_result **result) {
  if (result)
    *result = NULL;
  if (!chain || !result)
    return isoslab_refuse_call(context, "the chain or the place for its result is NULL");
  isoslab_chain_run run = {0};
  ISOSLAB_TRY(isoslab_begin_calls(&run.calls, context));
  if (adopt(&run, chain) == ISOSLAB_OK)
    isoslab_take_steps(&run);
  const isoslab_status status = run.calls.fault.status;
  if (status == ISOSLAB_ERROR_BUDGET && (run.needed_host_bytes || run.needed_device_bytes))
    refuse_budgets(&run);
  if (status == ISOSLAB_OK) {
    *result = &run.result->public;
    run.result = NULL;
  }
  return end_run(&run);
}

isoslab_status isoslab_chain_needs(isoslab_context *context, const isoslab_chain *chain,
                                   uint64_t *host_bytes, uint64_t *device_bytes) {
  if (!chain || !host_bytes || !device_bytes)
    return isoslab_refuse_call(context, "the chain or a place for its needs is NULL");
  *host_bytes = *device_bytes = 0;
  isoslab_chain_run run = {0};
  ISOSLAB_TRY(isoslab_begin_calls(&run.calls, context));
  /* A planned step states the budgets that it lacks, so with one byte each it states both. */
  const uint64_t device_budget = context->device_budget;
  run.calls.host_bytes = context->device_budget = 1;
  run.calls.is_planning = true;
  isoslab_set_progress(context, NULL, NULL);
  if (adopt(&run, chain) == ISOSLAB_OK && isoslab_take_steps(&run) == ISOSLAB_OK) {
    *host_bytes = smallest_host_budget(&run);
    *device_bytes = run.needed_device_bytes;
  }
  context->device_budget = device_budget;
  return end_run(&run);
}

void isoslab_result_destroy(isoslab_result *result) {
  if (!result)
    return;
  isoslab_mesh_destroy(result->mesh);
  isoslab_measures_destroy(result->measures);
  isoslab_paths_destroy(result->paths);
  isoslab_pore_sizes_destroy(result->pore_sizes);
  isoslab_phases_destroy(result->phases);
  isoslab_picture_destroy(result->picture);
  isoslab_flow_result_destroy(result->flow);
  free(result);
}

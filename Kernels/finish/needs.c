/* States budgets for a whole job, after one window has not fitted them. What the others need
 * depends on the surfaces, so the input is passed over once more to count their points by band. */
#include "finish/finisher.h"

#include "finish/smooth.h"

#include <math.h>
#include <stdlib.h>

/* A window may have more triangles for each point than the mean, and a store has room to spare. */
#define MARGIN 1.125
/* The queues, the staging ring and the inner context's pieces get small under a small budget. */
#define SMALL_THINGS ISOSLAB_MIB

typedef struct census {
  const isoslab_finisher *own;
  uint64_t *bands; /* the points in each */
  size_t band_count;
  uint64_t counts[2];
  bool is_taken;
} census;

static isoslab_status count_piece(void *user, size_t surface, const isoslab_mesh *piece) {
  census *found = user;
  const isoslab_finisher *own = found->own;
  (void)surface;
  found->counts[0] += piece->point_count;
  found->counts[1] += piece->triangle_count;
  for (uint64_t point = 0; point < piece->point_count && found->band_count > 1; point++) {
    const double band =
        (isoslab_height_of(own, piece->points, point) - own->bottom) / ISOSLAB_BAND_LAYERS;
    found->bands[(size_t)fmin(fmax(band, 0), (double)found->band_count - 1)]++;
  }
  return ISOSLAB_OK;
}

/* The most points in a run of bands that goes on until it has `least` points, if that is not 0, and
 * so many layers, together with those of some layers before it. */
static uint64_t fullest_run(const census *found, double layers_before, double layers,
                            uint64_t least) {
  const size_t before = (size_t)ceil(layers_before / ISOSLAB_BAND_LAYERS),
               length = (size_t)ceil(layers / ISOSLAB_BAND_LAYERS);
  uint64_t most = found->band_count > 1 ? 0 : found->counts[0], old = 0, fresh = 0;
  for (size_t first = 0, end = 0; first < found->band_count && found->band_count > 1; first++) {
    for (; end < found->band_count && (end < first + length || fresh < least); end++)
      fresh += found->bands[end];
    most = isoslab_max(most, old + fresh + (end < found->band_count ? found->bands[end] : 0));
    old += found->bands[first] - (first >= before ? found->bands[first - before] : 0);
    fresh -= found->bands[first];
  }
  return most;
}

static void scale_counts(const census *found, uint64_t point_count, uint64_t counts[2]) {
  const double share = fmin(MARGIN * (double)point_count / fmax((double)found->counts[0], 1), 1.07);
  for (int kind = 0; kind < 2; kind++)
    counts[kind] = isoslab_min((uint64_t)(share * (double)found->counts[kind]) + 1, UINT32_MAX / 4);
}

/* Gives the host and the device bytes of the steps on a window, which take turns. */
static void find_step_needs(const isoslab_finisher *own, const uint64_t counts[2],
                            uint64_t needs[2]) {
  const bool is_on_gpu =
      own->context->choice.mode != ISOSLAB_CHOICE_AUTO && own->context->workers->gpu;
  const uint32_t room[2] = {(uint32_t)counts[0], (uint32_t)counts[1]};
  const uint64_t sieve_bytes = isoslab_sieve_bytes(own, room);
  const bool is_several = own->options.isovalue_count > 1;
  needs[0] =
      sieve_bytes * (own->sides > 1 ? 4 : 1 + is_several) + own->drops_cavities * sieve_bytes;
  needs[1] = 0;
  if (own->options.smooth_steps > 0) {
    const uint64_t bytes = isoslab_smoothing_bytes(room, own->has_double_points, is_on_gpu);
    needs[0] = isoslab_max(
        needs[0], counts[0] * (own->store.columns[ISOSLAB_STORED_PLACES].element_size + 1) +
                      (is_on_gpu ? 0 : bytes));
    needs[1] = is_on_gpu ? bytes : 0;
  }
  if (isoslab_simplifies(own)) {
    const uint64_t bytes = isoslab_ample_pass_bytes(counts[0], counts[1]);
    needs[0] = isoslab_max(needs[0],
                           bytes / (1 + is_on_gpu) + 2 * sizeof(uint32_t) * counts[0] + counts[1]);
    needs[1] = isoslab_max(needs[1], is_on_gpu ? bytes : 0);
  }
}

static void find_needs(const isoslab_finisher *own, const census *found, uint64_t needs[2]) {
  uint64_t window[2], queued[2], held[2];
  scale_counts(
      found,
      fullest_run(found, isoslab_window_overlap(own), ISOSLAB_WINDOW_LAYERS, isoslab_window_points),
      window);
  const double waiting_layers =
      2 * (double)own->inner_options.slices_per_slab + 2 * ISOSLAB_BAND_LAYERS;
  scale_counts(
      found, fullest_run(found, 0, own->takes_turns ? waiting_layers : 4 * ISOSLAB_BAND_LAYERS, 0),
      queued);
  /* Without a target, triangles are held only while few are left of many. */
  const bool holds = isoslab_simplifies(own) && window[0] < found->counts[0];
  held[1] = holds ? isoslab_min(isoslab_most_held(own),
                                found->counts[1] / (own->options.target_triangles ? 1 : 8)) +
                        window[1] / 8
                  : 0;
  held[0] = held[1] / 2;
  find_step_needs(own, window[1] > held[1] ? window : held, needs);
  needs[0] += isoslab_store_bytes(own, &own->store, window) +
              isoslab_store_bytes(own, &own->held, held) + isoslab_queued_bytes(own, queued) +
              sizeof(uint32_t) * window[0] + SMALL_THINGS +
              (own->drawing_work ? own->drawing_work->size : 0);
  /* The inner context and the output's pieces take their shares of any budget, as may the queues.
   */
  const double share = 1 - 1.0 / ISOSLAB_INNER_SHARE - 1.0 / 64 -
                       (own->has_windows && !own->takes_turns ? 1.0 / ISOSLAB_QUEUE_SHARE : 0);
  needs[0] = (uint64_t)((double)needs[0] / share);
  needs[1] += needs[1] ? needs[1] / (ISOSLAB_INNER_SHARE - 1) + SMALL_THINGS : 0;
}

/* The inner context gets the whole budget for it. */
static isoslab_status take_census(isoslab_finisher *own, census *found) {
  isoslab_contour_options options = own->inner_options;
  options.write = count_piece;
  options.write_user = found;
  isoslab_empty_stores(own);
  isoslab_pool_set_budget(own->context->pool, 0);
  own->inner->host_budget = own->held_bytes = own->context->host_allowance;
  own->inner->device_budget = own->device_budget;
  isoslab_mesh *counts = NULL;
  const isoslab_status status = own->contour(own->user, own->inner, &options, &counts);
  found->is_taken = status == ISOSLAB_OK;
  isoslab_mesh_destroy(counts);
  return status == ISOSLAB_ERROR_BUDGET
             ? ISOSLAB_OK
             : isoslab_forward_fault(&own->context->fault, &own->inner->fault);
}

/* Where the points cannot be counted, a small input is taken to have the most that it can, and a
 * large one as many as a fine-grained scan. */
static void guess_census(const isoslab_finisher *own, census *found) {
  const double most =
      own->most_points * (double)(own->options.by_label ? 2 : own->options.isovalue_count);
  const double count = fmin(most, fmax(most / 12, isoslab_window_points));
  found->counts[0] = (uint64_t)count;
  found->counts[1] = 2 * found->counts[0];
  for (size_t i = 0; i < found->band_count; i++)
    found->bands[i] = 1 + found->counts[0] / isoslab_max(found->band_count - 1, 1);
}

/* The inner context states what it lacks only for the budgets that it has. */
static isoslab_status plan_inner(isoslab_finisher *own) {
  own->inner->is_planning = true;
  isoslab_mesh *counts = NULL;
  const isoslab_status status = own->contour(own->user, own->inner, &own->inner_options, &counts);
  isoslab_mesh_destroy(counts);
  own->inner_needs[0] =
      isoslab_max(own->inner_needs[0], ISOSLAB_INNER_SHARE * own->inner->report.needed_host_bytes);
  own->inner_needs[1] = isoslab_max(own->inner_needs[1],
                                    ISOSLAB_INNER_SHARE * own->inner->report.needed_device_bytes);
  return status == ISOSLAB_ERROR_BUDGET
             ? ISOSLAB_OK
             : isoslab_forward_fault(&own->context->fault, &own->inner->fault);
}

isoslab_status isoslab_restate_budgets(isoslab_finisher *own) {
  isoslab_context *context = own->context;
  const uint64_t refused[2] = {context->report.needed_host_bytes,
                               context->report.needed_device_bytes};
  if (!refused[0] && !refused[1] && !context->is_planning)
    return ISOSLAB_ERROR_BUDGET; /* A read or write function has failed with this status. */
  isoslab_clear_fault(&context->fault);
  if (!own->store.columns) {
    isoslab_take_precision(own, own->options.precision == ISOSLAB_PRECISION_DOUBLE
                                    ? ISOSLAB_FLOAT64
                                    : ISOSLAB_FLOAT32);
    ISOSLAB_TRY(isoslab_open_stores(own));
  }
  const bool counts = own->contour && !context->is_planning;
  census found = {.own = own,
                  .band_count = counts && own->has_windows
                                    ? 1 + (size_t)(own->top - own->bottom) / ISOSLAB_BAND_LAYERS
                                    : 1};
  if (!(found.bands = calloc(found.band_count, sizeof *found.bands)))
    return isoslab_out_of_memory(&context->fault, found.band_count * sizeof *found.bands);
  isoslab_status status = own->contour ? plan_inner(own) : ISOSLAB_OK;
  if (status == ISOSLAB_OK && counts)
    status = take_census(own, &found);
  if (!found.is_taken && !context->is_planning)
    guess_census(own, &found);
  uint64_t needs[2];
  find_needs(own, &found, needs);
  free(found.bands);
  ISOSLAB_TRY(status);
  const uint64_t budgets[2] = {context->host_allowance,
                               own->device_budget ? own->device_budget : UINT64_MAX};
  for (int i = 0; i < 2; i++) {
    needs[i] = isoslab_max(isoslab_max(needs[i], own->inner_needs[i]),
                           context->is_planning ? 0 : refused[i] + refused[i] / 4);
    needs[i] = needs[i] > budgets[i] || (refused[i] && !context->is_planning) ? needs[i] : 0;
  }
  return isoslab_refuse_budgets(context, needs[0], needs[1]);
}

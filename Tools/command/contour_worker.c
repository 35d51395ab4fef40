#include "contour_worker.h"

#include "indices.h"
#include "ranks.h"
#include "sharing.h"

#include <isoslab_relay.h>

/* A series keeps this part of the host budget for the steps that are read before their turn. */
enum { AHEAD_SHARE = 4 };

static bool is_series(const contour_plan *plan) {
  return plan->inputs.step_count > 1;
}

static bool shares_contour(const contour_plan *plan) {
  return isoslab_ranks_share_contour(&plan->surface.options, plan->pictures.steps != NULL);
}

static uint64_t reader_count(const contour_plan *plan) {
  return is_series(plan) ? QUEUE_SLOTS : 1;
}

void contour_worker_open(contour_worker *worker, const contour_plan *plan, size_t index) {
  const worker_share *share = &plan->shares.of[index];
  *worker = (contour_worker){.plan = plan, .share = share};
  const uint64_t ahead_bytes = is_series(plan) ? share->host_bytes / AHEAD_SHARE : 0;
  const uint64_t chain_bytes = share->host_bytes - ahead_bytes;
  isoslab_set_host_budget(share->context, chain_bytes);
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    worker->readers[slot] =
        (step_reader){.inputs = &plan->inputs,
                      .preparation = &plan->preparation,
                      .thread_count = share->thread_count,
                      .decoding_bytes = decoding_budget(chain_bytes, reader_count(plan)),
                      .ahead_bytes = ahead_bytes / QUEUE_SLOTS};
}

void contour_worker_close(contour_worker *worker) {
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    step_reader_close(&worker->readers[slot]);
}

void contour_worker_load(void *worker, int slot, size_t step, int is_early) {
  step_reader_load(&((contour_worker *)worker)->readers[slot], step, is_early);
}

static step_reader *reader_of(contour_worker *worker) {
  return &worker->readers[worker->task->slot];
}

/* An index goes before any of its steps is replaced, so that it never lists a mix of two runs. */
static isoslab_status prepare_to_keep(void *user) {
  contour_worker *worker = user;
  step_reader *reader = reader_of(worker);
  reader->status = isoslab_source_check_unchanged(reader->source);
  if (reader->status == ISOSLAB_OK && worker->plan->outputs.steps)
    indices_remove(&worker->plan->outputs);
  return reader->status;
}

static outcome explain(contour_worker *worker, isoslab_status status) {
  const contour_plan *plan = worker->plan;
  const isoslab_context *context = worker->share->context;
  uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  if (status == ISOSLAB_CANCELLED)
    return FAILED;
  if (reader_of(worker)->status != ISOSLAB_OK)
    return step_reader_complain(reader_of(worker));
  if (is_series(plan))
    need = isoslab_divide_up(need * AHEAD_SHARE, AHEAD_SHARE - 1);
  if (status == ISOSLAB_ERROR_BUDGET && need > 0 && plan->picture.path)
    warn("the picture is part of the host budget, so a smaller --size needs less");
  if (status == ISOSLAB_ERROR_BUDGET && need > 0)
    return complain_of_host_memory(need, plan->shares.count);
  return is_series(plan)
             ? complain(FAILED, "step %zu: %s", worker->task->step, isoslab_error(context))
             : complain(FAILED, "%s", isoslab_error(context));
}

static void record_step(contour_worker *worker, const isoslab_result *result) {
  const isoslab_report *report = isoslab_last_report(worker->share->context);
  step_record *record = &worker->task->record;
  snprintf(record->device, sizeof record->device, "%s", report->device);
  record->results[RESULT_POINTS] = report->point_count;
  record->results[RESULT_TRIANGLES] = report->triangle_count;
  record->results[RESULT_SLABS] = report->slab_count;
  record->results[RESULT_POINTS_BEFORE] = report->point_count_before;
  record->results[RESULT_TRIANGLES_BEFORE] = report->triangle_count_before;
  memcpy(&record->results[RESULT_ERROR_BOUND], &report->error_bound, sizeof(double));
  if (worker->plan->surface.options.by_label)
    record->results[RESULT_FOUND] = result->surface_count;
  else if (worker->plan->surface.rule != ISOSLAB_THRESHOLD_GIVEN)
    memcpy(&record->results[RESULT_FOUND], &result->threshold, sizeof(double));
  if (worker->plan->preparation.cylinder == ISOSLAB_CYLINDER_AUTO) {
    memcpy(worker->circle, result->preparation->cylinder_centre, 2 * sizeof(double));
    worker->circle[2] = result->preparation->cylinder_radius;
  }
}

/* Either of the sink and the picture's file may be NULL. */
static outcome contour_step(contour_worker *worker, isoslab_sink *sink, isoslab_output *png) {
  const contour_plan *plan = worker->plan;
  isoslab_source *source = reader_of(worker)->source;
  isoslab_reader reader = isoslab_reader_defaults();
  reader.least_bytes = reader_count(plan) * isoslab_source_working_bytes(source);
  reader.check = prepare_to_keep;
  reader.user = worker;
  isoslab_writer writer = isoslab_writer_defaults();
  const isoslab_source_info *info = isoslab_source_describe(source);
  if (sink)
    isoslab_sink_writer(sink, plan->outputs.steps[worker->task->step], info->space, info->unit,
                        worker->share->thread_count, &writer);
  isoslab_contour_options options = plan->surface.options;
  options.count_only = !sink;

  isoslab_chain chain = isoslab_chain_defaults();
  if (!is_series(plan))
    sharing_attach(&chain);
  isoslab_relay *relay = NULL;
  if (sink && chain.ranks && shares_contour(plan) &&
      !(relay = isoslab_relay_create(&writer, plan->outputs.steps[0], chain.ranks,
                                     worker->share->thread_count)))
    return out_of_memory();
  chain.volume = &reader_of(worker)->volume;
  chain.reader = &reader;
  chain.threshold_rule = plan->surface.rule;
  chain.contour = &options;
  chain.writer = sink ? &writer : NULL;
  chain.picture = plan->pictures.steps ? &plan->picture.options : NULL;
  isoslab_context *context = worker->share->context;
  isoslab_set_progress(context, queue_task_progress, worker->task);
  isoslab_result *result = NULL;
  const isoslab_status status = isoslab_run(context, &chain, &result);
  isoslab_relay_destroy(relay);
  show_warning(context);
  if (status != ISOSLAB_OK)
    return explain(worker, status);
  record_step(worker, result);
  const int is_written = !png || isoslab_write_png(png, result->picture) == ISOSLAB_OK;
  isoslab_result_destroy(result);
  return is_written ? SUCCEEDED : complain(FAILED, "%s", isoslab_output_error(png));
}

outcome contour_worker_run(void *worker, queue_task *task) {
  contour_worker *self = worker;
  self->task = task;
  const step_reader *reader = reader_of(self);
  if (reader->status != ISOSLAB_OK)
    return step_reader_complain(reader);
  const surface_choice *surface = &self->plan->surface;
  const isoslab_type type = reader->volume.type;
  if (type == ISOSLAB_UINT64 ? surface->has_negative_label : surface->has_huge_label)
    return complain(MISUSED, "--labels names a label that samples of type %s cannot hold",
                    isoslab_type_name(type));
  const int64_t *dims = reader->volume.dims;
  self->is_flat = dims[0] < 2 || dims[1] < 2 || dims[2] < 2;
  isoslab_sink *sink = NULL;
  const bool writes = is_series(self->plan) || rank_index() == 0 || shares_contour(self->plan);
  if (writes && self->plan->outputs.steps && !(sink = isoslab_sink_create()))
    return out_of_memory();
  isoslab_output *png = NULL;
  char *const *pictures = self->plan->pictures.steps;
  outcome result = writes && pictures ? outputs_open(pictures[task->step], &png) : SUCCEEDED;
  if (result == SUCCEEDED)
    result = contour_step(self, sink, png);
  isoslab_output_destroy(png);
  isoslab_sink_destroy(sink);
  return result;
}

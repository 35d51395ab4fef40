#include "contour_worker.h"

#include "contour_survey.h"
#include "indices.h"
#include "terminal.h"

#include <isoslab_sink.h>

/* The part of a step's progress that lies before the mesh file's last sections. */
static const double contouring_weight = 0.7;
/* The part that each pass before contouring takes. */
static const double survey_weight = 0.2;

/* How a worker's host budget is spent. */
typedef struct host_split {
  uint64_t decoding; /* for each reader */
  uint64_t ahead;    /* for each reader */
  uint64_t sink;
  uint64_t core; /* the rest */
} host_split;

static uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

/* What a step's reader and sink take, even if they are offered less. */
typedef struct step_needs {
  uint64_t decoding;
  size_t surface_count;
} step_needs;

static host_split split_budget(const contour_plan *plan, uint64_t bytes, step_needs needs) {
  const uint64_t readers = plan->inputs.step_count > 1 ? QUEUE_SLOTS : 1;
  host_split split = {.decoding = larger(bytes / 8 / readers, larger(needs.decoding, 1)),
                      .ahead = readers > 1 ? bytes / 4 / readers : 0};
  if (plan->outputs.steps)
    split.sink = larger(bytes / 4, isoslab_sink_minimum_bytes(needs.surface_count));
  const uint64_t taken = readers * (split.decoding + split.ahead) + split.sink;
  split.core = budget_left(bytes, taken);
  return split;
}

void contour_worker_open(contour_worker *worker, const contour_plan *plan, size_t index) {
  *worker = (contour_worker){.plan = plan, .share = &plan->shares.of[index]};
  const host_split split = split_budget(plan, worker->share->host_bytes, (step_needs){0, 1});
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    worker->readers[slot] = (step_reader){.inputs = &plan->inputs,
                                          .preparation = &plan->preparation,
                                          .thread_count = worker->share->thread_count,
                                          .decoding_bytes = split.decoding,
                                          .ahead_bytes = split.ahead};
}

void contour_worker_close(contour_worker *worker) {
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    step_reader_close(&worker->readers[slot]);
}

void contour_worker_load(void *worker, int slot, size_t step, int is_early) {
  step_reader_load(&((contour_worker *)worker)->readers[slot], step, is_early);
}

static int show_call(void *user, double fraction) {
  const contour_worker *worker = user;
  return queue_task_progress(worker->task,
                             worker->progress_from +
                                 fraction * (worker->progress_to - worker->progress_from));
}

static int show_finishing(void *task, double fraction) {
  return queue_task_progress(task, contouring_weight + fraction * (1.0 - contouring_weight));
}

static outcome check_sink(const isoslab_sink *sink, isoslab_status status) {
  if (status == ISOSLAB_OK)
    return SUCCEEDED;
  return status == ISOSLAB_CANCELLED ? FAILED : complain(FAILED, "%s", isoslab_sink_error(sink));
}

/* One step under way. */
typedef struct step_work {
  contour_worker *worker;
  const step_reader *reader;
  isoslab_sink *sink; /* NULL when it only counts */
  contour_survey survey;
  int is_too_fine_for_stl;
} step_work;

static step_needs needs_of(const step_work *work) {
  return (step_needs){isoslab_source_working_bytes(work->reader->source),
                      larger(work->survey.options.isovalue_count, 1)};
}

static host_split split_for(const step_work *work) {
  return split_budget(work->worker->plan, work->worker->share->host_bytes, needs_of(work));
}

static const char *path_of(const step_work *work) {
  return work->worker->plan->outputs.steps[work->worker->task->step];
}

static outcome open_sink(const step_work *work) {
  static const int64_t no_label =
      0; /* of a mesh that is empty, or whose labels are not yet known */
  const isoslab_contour_options *contour = &work->survey.options;
  const isoslab_source_info *info = isoslab_source_describe(work->reader->source);
  isoslab_sink_options options = isoslab_sink_defaults();
  options.surface_count = larger(contour->isovalue_count, 1);
  options.with_normals = contour->normals != ISOSLAB_NORMALS_NONE;
  options.thread_count = work->worker->share->thread_count;
  options.memory_bytes = split_for(work).sink;
  options.progress = show_finishing;
  options.progress_user = work->worker->task;
  options.space = info->space;
  options.unit = info->unit;
  options.has_unsigned_labels = info->type == ISOSLAB_UINT64;
  if (contour->by_label)
    options.wide_labels = contour->isovalue_count > 0 ? contour->wide_labels : &no_label;
  else if (contour->isovalue_count > 1)
    options.isovalues = contour->isovalues;
  return check_sink(work->sink, isoslab_sink_open(work->sink, path_of(work), &options));
}

/* The core gives float64 points only where float32 ones would run together. */
static isoslab_status write_piece(void *user, size_t surface, const isoslab_mesh *piece) {
  step_work *work = user;
  work->is_too_fine_for_stl |= piece->point_count > 0 && piece->point_type == ISOSLAB_FLOAT64 &&
                               isoslab_mesh_format_of(path_of(work)) == ISOSLAB_MESH_STL;
  return work->is_too_fine_for_stl ? ISOSLAB_ERROR_LIMIT
                                   : isoslab_sink_write(work->sink, surface, piece);
}

static uint64_t core_bytes(const void *user, uint64_t host_bytes) {
  const step_work *work = user;
  return split_budget(work->worker->plan, host_bytes, needs_of(work)).core;
}

/* The context, for a call that takes the task's progress up to `progress`. */
static isoslab_context *next_call(const step_work *work, double progress) {
  contour_worker *worker = work->worker;
  isoslab_context *context = worker->share->context;
  worker->progress_from = worker->progress_to;
  worker->progress_to = progress;
  isoslab_set_host_budget(context, split_for(work).core);
  isoslab_set_progress(context, show_call, worker);
  return context;
}

static outcome check_call(step_work *work, isoslab_status status) {
  const contour_plan *plan = work->worker->plan;
  isoslab_context *context = work->worker->share->context;
  if (*isoslab_warning(context))
    warn("%s", isoslab_warning(context));
  if (status == ISOSLAB_CANCELLED)
    return FAILED;
  if (work->reader->status != ISOSLAB_OK)
    return step_reader_complain(work->reader);
  if (work->is_too_fine_for_stl)
    return complain(FAILED,
                    "cannot write %s: STL holds float32, in which points this far from the origin "
                    "would run together; write .ply, .obj or .vtp, which keep float64",
                    path_of(work));
  if (work->sink && *isoslab_sink_error(work->sink))
    return check_sink(work->sink, ISOSLAB_ERROR_IO);
  if (status == ISOSLAB_ERROR_BUDGET && isoslab_last_report(context)->needed_host_bytes > 0)
    return complain_of_host_memory(contour_survey_host_need(&work->survey, context), core_bytes,
                                   work, plan->shares.count);
  if (status != ISOSLAB_OK && plan->inputs.step_count > 1)
    return complain(FAILED, "step %zu: %s", work->worker->task->step, isoslab_error(context));
  return status == ISOSLAB_OK ? SUCCEEDED : complain(FAILED, "%s", isoslab_error(context));
}

static outcome survey_step(step_work *work) {
  contour_worker *worker = work->worker;
  contour_survey *survey = &work->survey;
  if (contour_survey_needs_fit(survey)) {
    if (check_call(work, contour_survey_fit(survey, next_call(work, survey_weight))) != SUCCEEDED)
      return FAILED;
    if (worker->plan->preparation.cylinder == ISOSLAB_CYLINDER_AUTO) {
      memcpy(worker->circle, survey->fitted.cylinder_centre, sizeof survey->fitted.cylinder_centre);
      worker->circle[2] = survey->fitted.cylinder_radius;
    }
  }
  if (!contour_survey_needs_values(survey))
    return SUCCEEDED;
  isoslab_context *context = next_call(work, worker->progress_to + survey_weight);
  return check_call(work, contour_survey_find_values(survey, context));
}

static void record_step(const step_work *work) {
  const isoslab_report *report = isoslab_last_report(work->worker->share->context);
  step_record *record = &work->worker->task->record;
  snprintf(record->device, sizeof record->device, "%s", report->device);
  record->tallies[TALLY_POINTS] = report->point_count;
  record->tallies[TALLY_TRIANGLES] = report->triangle_count;
  record->tallies[TALLY_SLABS] = report->slab_count;
  if (work->survey.options.by_label)
    record->tallies[TALLY_FOUND] = work->survey.options.isovalue_count;
  else
    memcpy(&record->tallies[TALLY_FOUND], &work->survey.threshold, sizeof(double));
}

static outcome check_labels(const step_work *work) {
  const surface_choice *surface = &work->worker->plan->surface;
  const isoslab_type type = work->reader->volume.type;
  if (type == ISOSLAB_UINT64 ? surface->has_negative_label : surface->has_huge_label)
    return complain(MISUSED, "--labels names a label that samples of type %s cannot hold",
                    isoslab_type_name(type));
  return SUCCEEDED;
}

static outcome contour_step(step_work *work) {
  contour_worker *worker = work->worker;
  isoslab_sink *sink = work->sink;
  isoslab_contour_options *options = &work->survey.options;
  options->count_only = !sink;
  options->write = sink ? write_piece : NULL;
  options->write_user = work;
  outcome result = check_labels(work);
  /* Also before the survey, so that an output that cannot be written shows at once. */
  if (result == SUCCEEDED && sink)
    result = open_sink(work);
  if (result == SUCCEEDED)
    result = survey_step(work);
  if (result == SUCCEEDED && sink && work->survey.found_labels)
    result = open_sink(work);
  if (result != SUCCEEDED)
    return result;

  isoslab_mesh *mesh = NULL;
  const isoslab_status status = isoslab_contour(next_call(work, sink ? contouring_weight : 1.0),
                                                &work->survey.volume, options, &mesh);
  isoslab_mesh_destroy(mesh);
  result = check_call(work, status);
  if (result == SUCCEEDED)
    result = step_reader_check_unchanged(work->reader);
  if (result != SUCCEEDED)
    return result;
  record_step(work);
  if (!sink)
    return SUCCEEDED;
  indices_remove(&worker->plan->outputs);
  return check_sink(sink, isoslab_sink_finish(sink));
}

outcome contour_worker_run(void *worker, queue_task *task) {
  contour_worker *self = worker;
  const step_reader *reader = &self->readers[task->slot];
  if (reader->status != ISOSLAB_OK)
    return step_reader_complain(reader);
  self->task = task;
  self->progress_to = 0.0;
  step_work work = {.worker = self, .reader = reader};
  if (self->plan->outputs.steps) {
    work.sink = isoslab_sink_create();
    if (!work.sink)
      return out_of_memory();
  }
  contour_survey_open(&work.survey, &self->plan->surface, &reader->volume);
  const outcome result = contour_step(&work);
  contour_survey_close(&work.survey);
  isoslab_sink_destroy(work.sink);
  return result;
}

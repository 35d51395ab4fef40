#include "contour_worker.h"

#include "terminal.h"

#include <isoslab_sink.h>

#include <inttypes.h>

/* The part of a step's progress that lies before the mesh file's last sections. */
static const double contouring_weight = 0.7;

/* How a worker's host budget is spent. */
typedef struct host_split {
  uint64_t decoding; /* for each reader */
  uint64_t ahead;    /* for each reader */
  uint64_t sink;
  uint64_t core; /* the rest; 0 if there is none */
} host_split;

static uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

/* `decoding_need` is what the open source takes, which may be more than it was offered. */
static host_split split_budget(const contour_plan *plan, uint64_t bytes, uint64_t decoding_need) {
  const uint64_t readers = plan->inputs.step_count > 1 ? QUEUE_SLOTS : 1;
  host_split split = {.decoding = larger(bytes / 8 / readers, larger(decoding_need, 1)),
                      .ahead = readers > 1 ? bytes / 4 / readers : 0};
  if (plan->outputs.steps)
    split.sink = larger(bytes / 4, isoslab_sink_minimum_bytes(plan->options.isovalue_count));
  const uint64_t taken = readers * (split.decoding + split.ahead) + split.sink;
  split.core = bytes > taken ? bytes - taken : 0;
  return split;
}

/* The core knows only its own part, but the user needs a figure for --host-memory. */
static outcome complain_of_budget(const contour_plan *plan, uint64_t core_need,
                                  uint64_t decoding_need) {
  uint64_t low = 0;
  uint64_t high = UINT64_C(1) << 48;
  while (high - low > 1) {
    const uint64_t kibibytes = low + (high - low) / 2;
    if (split_budget(plan, kibibytes << 10, decoding_need).core >= core_need)
      high = kibibytes;
    else
      low = kibibytes;
  }
  const uint64_t smallest = high * plan->shares.count;
  return complain(FAILED,
                  "the host memory budget is too small; the smallest that works is "
                  "--host-memory %" PRIu64 "K (%s)",
                  smallest, size_for_people(1024.0 * (double)smallest).text);
}

void contour_worker_open(contour_worker *worker, const contour_plan *plan, size_t index) {
  *worker = (contour_worker){.plan = plan, .share = &plan->shares.of[index]};
  const host_split split = split_budget(plan, worker->share->host_bytes, 0);
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    worker->readers[slot] = (step_reader){.inputs = &plan->inputs,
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

static int show_contouring(void *user, double fraction) {
  const contour_worker *worker = user;
  return queue_task_progress(worker->task,
                             fraction * (worker->plan->outputs.steps ? contouring_weight : 1.0));
}

static int show_finishing(void *task, double fraction) {
  return queue_task_progress(task, contouring_weight + fraction * (1.0 - contouring_weight));
}

static outcome check_sink(const isoslab_sink *sink, isoslab_status status) {
  if (status == ISOSLAB_OK)
    return SUCCEEDED;
  return status == ISOSLAB_CANCELLED ? FAILED : complain(FAILED, "%s", isoslab_sink_error(sink));
}

static outcome open_sink(const contour_worker *worker, isoslab_sink *sink, uint64_t bytes) {
  const isoslab_contour_options *contour = &worker->plan->options;
  isoslab_sink_options options = isoslab_sink_defaults();
  options.surface_count = contour->isovalue_count;
  options.isovalues = contour->isovalue_count > 1 ? contour->isovalues : NULL;
  options.with_normals = contour->normals != ISOSLAB_NORMALS_NONE;
  options.thread_count = worker->share->thread_count;
  options.memory_bytes = bytes;
  options.progress = show_finishing;
  options.progress_user = worker->task;
  const char *path = worker->plan->outputs.steps[worker->task->step];
  return check_sink(sink, isoslab_sink_open(sink, path, &options));
}

static void warn_of_rounding(contour_worker *worker, const isoslab_mesh *mesh) {
  const char *path = worker->plan->outputs.steps[worker->task->step];
  if (worker->has_warned_of_rounding || mesh->point_type != ISOSLAB_FLOAT64 ||
      isoslab_mesh_format_of(path) != ISOSLAB_MESH_STL)
    return;
  worker->has_warned_of_rounding = 1;
  warn("%s: STL holds float32, which is too coarse this far from the origin; "
       "the other formats keep float64",
       path);
}

/* `sink` is NULL when it only counts. */
static outcome contour_step(contour_worker *worker, const step_reader *reader, isoslab_sink *sink) {
  const contour_plan *plan = worker->plan;
  isoslab_context *context = worker->share->context;
  const uint64_t decoding_need = isoslab_source_working_bytes(reader->source);
  const host_split split = split_budget(plan, worker->share->host_bytes, decoding_need);
  if (sink && open_sink(worker, sink, split.sink) != SUCCEEDED)
    return FAILED;

  isoslab_contour_options options = plan->options;
  options.count_only = !sink;
  options.write = sink ? isoslab_sink_write : NULL;
  options.write_user = sink;
  isoslab_set_host_budget(context, larger(split.core, 1)); /* 0 would mean automatic */
  isoslab_set_progress(context, show_contouring, worker);
  isoslab_mesh *mesh = NULL;
  const isoslab_status status = isoslab_contour(context, &reader->volume, &options, &mesh);
  if (mesh && sink)
    warn_of_rounding(worker, mesh);
  isoslab_mesh_destroy(mesh);
  if (*isoslab_warning(context))
    warn("%s", isoslab_warning(context));

  const isoslab_report *report = isoslab_last_report(context);
  if (status == ISOSLAB_CANCELLED)
    return FAILED;
  if (reader->status != ISOSLAB_OK)
    return step_reader_complain(reader);
  if (sink && *isoslab_sink_error(sink))
    return check_sink(sink, ISOSLAB_ERROR_IO);
  if (status == ISOSLAB_ERROR_BUDGET && report->needed_host_bytes > 0)
    return complain_of_budget(plan, report->needed_host_bytes, decoding_need);
  if (status != ISOSLAB_OK)
    return complain(FAILED, "%s", isoslab_error(context));

  step_record *record = &worker->task->record;
  snprintf(record->device, sizeof record->device, "%s", report->device);
  record->tallies[TALLY_POINTS] = report->point_count;
  record->tallies[TALLY_TRIANGLES] = report->triangle_count;
  record->tallies[TALLY_SLABS] = report->slab_count;
  if (!sink)
    return SUCCEEDED;
  outputs_remove_indices(&plan->outputs);
  return check_sink(sink, isoslab_sink_finish(sink));
}

outcome contour_worker_run(void *worker, queue_task *task) {
  contour_worker *self = worker;
  const step_reader *reader = &self->readers[task->slot];
  if (reader->status != ISOSLAB_OK)
    return step_reader_complain(reader);
  self->task = task;
  if (!self->plan->outputs.steps)
    return contour_step(self, reader, NULL);
  isoslab_sink *sink = isoslab_sink_create();
  const outcome result = sink ? contour_step(self, reader, sink) : out_of_memory();
  isoslab_sink_destroy(sink);
  return result;
}

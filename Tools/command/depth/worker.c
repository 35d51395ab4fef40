#include "depth/worker.h"

#include "terminal.h"

#include <inttypes.h>
#include <stdlib.h>

/* Compressed images may take this part of the host budget for decoding. */
enum { DECODING_PARTS = 4 };

static void open_scan(const depth_worker *self, isoslab_wire_source *source, size_t step,
                      uint64_t decoding_bytes) {
  const depth_settings *settings = self->batch->settings;
  isoslab_wire_options options = settings->reading;
  options.thread_count = self->share->thread_count;
  options.memory_bytes = decoding_bytes + 1; /* 0 would mean no limit */
  isoslab_wire_open(source, settings->scans[step], settings->geometry, &options);
}

void depth_worker_load(void *worker, int slot, size_t step, int is_early) {
  (void)is_early;
  depth_worker *self = worker;
  self->sources[slot] = isoslab_wire_create();
  open_scan(self, self->sources[slot], step, self->share->host_bytes / DECODING_PARTS);
}

void depth_worker_close(depth_worker *worker) {
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    isoslab_wire_destroy(worker->sources[slot]);
}

/* What the host budget covers beside the core. The source is open. */
static uint64_t bytes_for_files(const depth_batch *batch, const isoslab_wire_source *source,
                                size_t step) {
  return isoslab_depth_output_bytes(batch->outputs[step], batch->depth_count) +
         isoslab_wire_describe(source)->decoding_bytes;
}

static isoslab_status write_depths(const depth_worker *self, isoslab_wire_source *source,
                                   size_t step, double *profile, isoslab_depth_summary *summary) {
  const depth_batch *batch = self->batch;
  const isoslab_wire_info *info = isoslab_wire_describe(source);
  if (!info)
    return ISOSLAB_ERROR_IO;
  const uint64_t taken = bytes_for_files(batch, source, step);
  isoslab_set_host_budget(self->share->context, budget_left(self->share->host_bytes, taken));
  isoslab_depth_options options = depth_options_for(batch->settings, info->scan);
  options.profile = profile;
  return isoslab_write_depths(source, self->share->context, &options, batch->outputs[step],
                              summary);
}

static void tell_details(const char *scan, const isoslab_report *report,
                         const isoslab_depth_summary *summary) {
  say("note",
      "%s: %s pixels of at least %g, in %" PRIu64 " chunks of %" PRIu64
      " rows on %s; %.3f s, of which %.3f opening devices, beside %.3f reading and %.3f writing",
      scan, count_for_people(summary->kept_pixel_count).text, summary->cutoff, report->slab_count,
      summary->rows_per_chunk, report->device, report->total_seconds, report->open_seconds,
      summary->read_seconds, summary->write_seconds);
}

static outcome resolve(const depth_worker *self, isoslab_wire_source *source, queue_task *task,
                       double *profile) {
  const depth_batch *batch = self->batch;
  const char *scan = batch->settings->scans[task->step];
  isoslab_context *context = self->share->context;
  isoslab_set_progress(context, queue_task_progress, task);
  isoslab_depth_summary summary = isoslab_depth_summary_defaults();
  isoslab_status status = write_depths(self, source, task->step, profile, &summary);
  if (status == ISOSLAB_ERROR_BUDGET && isoslab_wire_describe(source)->decoding_bytes > 0) {
    open_scan(self, source, task->step, 0); /* decoding can do with less, only more slowly */
    status = write_depths(self, source, task->step, profile, &summary);
  }

  const isoslab_report *report = isoslab_last_report(context);
  if (status == ISOSLAB_CANCELLED)
    return FAILED;
  if (status == ISOSLAB_ERROR_BUDGET && report->needed_host_bytes > 0) {
    const uint64_t taken = bytes_for_files(batch, source, task->step);
    return complain_of_host_memory(report->needed_host_bytes + taken, self->worker_count);
  }
  if (status != ISOSLAB_OK)
    return complain(FAILED, "%s", isoslab_wire_error(source));
  if (*isoslab_warning(context))
    warn("%s: %s", scan, isoslab_warning(context));
  if (batch->settings->verbosity > 0)
    tell_details(scan, report, &summary);

  uint64_t *results = task->record.results;
  snprintf(task->record.device, sizeof task->record.device, "%s", report->device);
  results[RESULT_PIXELS] = summary.kept_pixel_count;
  results[RESULT_CHUNKS] = report->slab_count;
  for (uint64_t index = 0; index < (uint64_t)batch->depth_count; ++index)
    if (profile[index] > profile[results[RESULT_PEAK]])
      results[RESULT_PEAK] = index;
  return SUCCEEDED;
}

outcome depth_worker_run(void *worker, queue_task *task) {
  depth_worker *self = worker;
  isoslab_wire_source **source = &self->sources[task->slot];
  double *profile = calloc((size_t)self->batch->depth_count, sizeof *profile);
  const outcome result =
      *source && profile ? resolve(self, *source, task, profile) : out_of_memory();
  free(profile);
  isoslab_wire_destroy(*source); /* its decoder's memory goes to the next scan's */
  *source = NULL;
  return result;
}

#include "depth/worker.h"

#include "terminal.h"

#include <inttypes.h>
#include <stdlib.h>

/* Compressed images may take this part of the host budget for decoding. */
enum { DECODING_PARTS = 4 };

static uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

void depth_worker_load(void *worker, int slot, size_t step, int is_early) {
  (void)is_early;
  depth_worker *self = worker;
  const depth_settings *settings = self->batch->settings;
  isoslab_wire_options options = settings->reading;
  options.thread_count = self->share->thread_count;
  options.memory_bytes = larger(self->share->host_bytes / DECODING_PARTS, 1);
  self->sources[slot] = isoslab_wire_create();
  isoslab_wire_open(self->sources[slot], settings->scans[step], settings->geometry, &options);
}

void depth_worker_close(depth_worker *worker) {
  for (int slot = 0; slot < QUEUE_SLOTS; ++slot)
    isoslab_wire_destroy(worker->sources[slot]);
}

static int show_progress(void *task, double fraction) {
  return queue_task_progress(task, fraction);
}

/* The core knows only its own part, but the user needs a figure for --host-memory. */
static outcome complain_of_budget(const depth_worker *self, uint64_t need, uint64_t decoding_need) {
  if (decoding_need > 0)
    need += larger(decoding_need, need / (DECODING_PARTS - 1) + 1);
  return complain_of_host_memory((need + 1023) / 1024 * self->worker_count);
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
  const char *scan = batch->settings->scans[task->step], *output = batch->outputs[task->step];
  const isoslab_wire_info *info = isoslab_wire_describe(source);
  if (!info)
    return complain(FAILED, "%s", isoslab_wire_error(source));
  isoslab_context *context = self->share->context;
  const uint64_t writing = isoslab_depth_output_bytes(output, batch->depth_count);
  const uint64_t taken = writing + info->decoding_bytes, budget = self->share->host_bytes;
  isoslab_set_host_budget(context, budget > taken ? budget - taken : 1); /* 0 is automatic */
  isoslab_set_progress(context, show_progress, task);
  isoslab_depth_options options = depth_options_for(batch->settings, info->scan);
  options.profile = profile;
  isoslab_depth_summary summary = isoslab_depth_summary_defaults();
  const isoslab_status status = isoslab_write_depths(source, context, &options, output, &summary);

  const isoslab_report *report = isoslab_last_report(context);
  if (status == ISOSLAB_CANCELLED)
    return FAILED;
  if (status == ISOSLAB_ERROR_BUDGET && report->needed_host_bytes > 0)
    return complain_of_budget(self, report->needed_host_bytes + writing, info->decoding_bytes);
  if (status != ISOSLAB_OK)
    return complain(FAILED, "%s", isoslab_wire_error(source));
  if (*isoslab_warning(context))
    warn("%s: %s", scan, isoslab_warning(context));
  if (batch->settings->verbosity > 0)
    tell_details(scan, report, &summary);

  uint64_t *tallies = task->record.tallies;
  snprintf(task->record.device, sizeof task->record.device, "%s", report->device);
  tallies[TALLY_PIXELS] = summary.kept_pixel_count;
  tallies[TALLY_CHUNKS] = report->slab_count;
  for (uint64_t index = 0; index < (uint64_t)batch->depth_count; ++index)
    if (profile[index] > profile[tallies[TALLY_PEAK]])
      tallies[TALLY_PEAK] = index;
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

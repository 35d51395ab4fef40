#include "measurement.h"

#include "outputs.h"
#include "ranks.h"
#include "sharing.h"

#include <isoslab_units.h>

#include <stdlib.h>

/* What writing the thickness may take, and the voxels between two looks at Ctrl-C. */
#define SINK_BYTES (16 * ISOSLAB_MIB)
enum { WRITTEN_VOXELS = 16 << 20, REPORT_CALLS = 4 };

static outcome check_call(measurement *job, isoslab_status status) {
  const isoslab_context *context = job->share->context;
  show_warning(context);
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED)
    return status == ISOSLAB_OK ? SUCCEEDED : FAILED;
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  const uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  if (status == ISOSLAB_ERROR_BUDGET && need > 0)
    return complain_of_host_memory(need + job->held_bytes, 1);
  const int asks_for_side = strstr(isoslab_error(context), "side the pores are on") != NULL;
  return complain(FAILED, "%s%s", isoslab_error(context), asks_for_side ? ", with --pore" : "");
}

static outcome open_volume(measurement *job) {
  job->reader = (step_reader){.inputs = job->inputs,
                              .preparation = &job->preparation,
                              .thread_count = job->share->thread_count,
                              .decoding_bytes = decoding_budget(job->share->host_bytes, 1)};
  step_reader_load(&job->reader, job->inputs->step, 0);
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  job->found.public = step_reader_findings(&job->reader);
  job->found.image = isoslab_volume_defaults();
  return check_call(
      job, isoslab_describe_prepared(job->share->context, &job->reader.volume, &job->found.image));
}

static outcome open_report(measurement *job) {
  if (inputs_check_output(job->inputs, job->report_path) != SUCCEEDED)
    return MISUSED;
  job->held_bytes += isoslab_report_bytes(&job->found.image);
  return outputs_open(job->report_path, &job->report);
}

static outcome check_thickness(const measurement *job, isoslab_status status) {
  return status == ISOSLAB_OK ? SUCCEEDED
                              : complain(FAILED, "%s", isoslab_volume_sink_error(job->thickness));
}

static uint64_t thickness_size(const measurement *job) {
  const int64_t *dims = job->found.image.dims;
  return (uint64_t)(dims[0] * dims[1] * dims[2]) * sizeof(float);
}

/* An image beyond the budget gets no memory. The chain then refuses the budget before it needs any.
 */
static outcome open_thickness(measurement *job) {
  if (inputs_check_output(job->inputs, job->thickness_path) != SUCCEEDED)
    return MISUSED;
  job->held_bytes += thickness_size(job) + SINK_BYTES;
  const uint64_t size =
      job->held_bytes < job->share->host_bytes ? thickness_size(job) : sizeof(float);
  if (!(job->sizes.thickness = malloc(size)) || !(job->thickness = isoslab_volume_sink_create()))
    return out_of_memory();
  isoslab_volume image = job->found.image;
  image.type = ISOSLAB_FLOAT32;
  isoslab_volume_sink_options options = isoslab_volume_sink_defaults();
  options.name = "PoreRadius";
  options.unit = job->found.public.unit;
  options.space = isoslab_source_describe(job->reader.source)->space;
  options.thread_count = job->share->thread_count;
  return check_thickness(job, isoslab_volume_sink_open(job->thickness, job->thickness_path, &image,
                                                       &options, SINK_BYTES));
}

static outcome write_thickness(measurement *job) {
  const int64_t *dims = job->found.image.dims;
  const int64_t slice = dims[0] * dims[1], most = WRITTEN_VOXELS / slice + 1;
  for (int64_t first = 0; first < dims[2]; first += most) {
    const int64_t count = (int64_t)isoslab_min(most, dims[2] - first);
    if (isoslab_is_interrupted() ||
        check_thickness(job, isoslab_volume_sink_write(job->thickness, count,
                                                       job->sizes.thickness + first * slice)))
      return FAILED;
  }
  free(job->sizes.thickness);
  job->sizes.thickness = NULL;
  return check_thickness(job, isoslab_volume_sink_finish(job->thickness));
}

static void describe_chain(measurement *job) {
  isoslab_chain *chain = &job->chain;
  job->decoding = isoslab_reader_defaults();
  isoslab_source_reader(job->reader.source, &job->decoding);
  *chain = isoslab_chain_defaults();
  chain->volume = &job->reader.volume;
  chain->reader = &job->decoding;
  sharing_attach(chain);
  if (job->by_label) {
    job->phases = isoslab_phase_defaults();
    job->phases.connectivity = job->options.connectivity;
    chain->phases = &job->phases;
    return;
  }
  job->options.with_histogram = job->report_path != NULL;
  job->sizes.metres_per_unit = isoslab_unit_in_metres(job->found.public.unit);
  chain->measure = &job->options;
  chain->with_paths = !job->skips_paths;
  chain->pore_sizes = job->with_sizes ? &job->sizes : NULL;
}

static outcome measure(measurement *job) {
  findings *found = &job->found;
  describe_chain(job);
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, budget_left(job->share->host_bytes, job->held_bytes));
  isoslab_set_progress(context, progress_follow_calls, &job->progress);
  progress_start(1);
  if (check_call(job, isoslab_run(context, &job->chain, &job->result)) != SUCCEEDED)
    return FAILED;
  if (rank_index() > 0)
    return SUCCEEDED;
  sharing_read_for_rank_0(&job->reader);
  found->public.chain = &job->chain;
  found->public.result = job->result;
  found->public.why_no_paths = job->skips_paths ? "--no-distances was given" : NULL;
  const isoslab_report *report = isoslab_last_report(context);
  snprintf(found->device, sizeof found->device, "%s", report->device);
  found->slab_count = report->slab_count;
  if (job->with_sizes && job->sizes.metres_per_unit == 0 &&
      job->result->pore_sizes->radius_count > 0)
    warn("the drainage curve has no pressures, since the unit of length is not known; name it with "
         "--unit, such as --spacing 5.3 --unit um");
  return SUCCEEDED;
}

static outcome write_report(measurement *job) {
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, job->share->host_bytes);
  progress_start(REPORT_CALLS);
  char warning[512];
  const isoslab_status status =
      isoslab_write_report(context, &job->found.public, job->report, warning, sizeof warning);
  if (*warning)
    warn("%s", warning);
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED)
    return status == ISOSLAB_OK ? SUCCEEDED : FAILED;
  return complain(FAILED, "%s", isoslab_output_error(job->report));
}

outcome measurement_run(measurement *job) {
  isoslab_catch_interrupts();
  outcome result = open_volume(job);
  if (result == SUCCEEDED && rank_index() == 0 && job->report_path)
    result = open_report(job);
  if (result == SUCCEEDED && rank_index() == 0 && job->thickness_path)
    result = open_thickness(job);
  if (result == SUCCEEDED)
    result = measure(job);
  if (result == SUCCEEDED && job->thickness)
    result = write_thickness(job);
  if (result == SUCCEEDED && job->report)
    result = write_report(job);
  progress_stop();
  if (result != SUCCEEDED && isoslab_is_interrupted())
    say("error", "interrupted");
  return result;
}

void measurement_close(measurement *job) {
  isoslab_output_destroy(job->report);
  isoslab_volume_sink_destroy(job->thickness);
  free(job->sizes.thickness);
  isoslab_result_destroy(job->result);
  step_reader_close(&job->reader);
}

#include "measurement.h"

#include "lengths.h"
#include "outputs.h"
#include "report.h"

#include <stdlib.h>

static outcome check_call(measurement *job, isoslab_status status) {
  const isoslab_context *context = job->share->context;
  show_warning(context);
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED)
    return status == ISOSLAB_OK ? SUCCEEDED : FAILED;
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  const uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  if (status == ISOSLAB_ERROR_BUDGET && need > 0)
    return complain_of_host_memory(need + job->scratch_bytes, 1);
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
  findings *found = &job->found;
  found->input = job->inputs->paths[0];
  found->unit = isoslab_source_describe(job->reader.source)->unit;
  found->unit += strspn(found->unit, " \t"); /* a blank one is none */
  found->image = isoslab_volume_defaults();
  const isoslab_status status =
      isoslab_describe_prepared(job->share->context, &job->reader.volume, &found->image);
  if (status == ISOSLAB_OK && job->report_path)
    job->scratch_bytes = section_scratch_size(&found->image);
  return check_call(job, status);
}

static outcome measure(measurement *job) {
  findings *found = &job->found;
  found->options.with_histogram = job->report_path != NULL;
  isoslab_reader reader = isoslab_reader_defaults();
  isoslab_source_reader(job->reader.source, &reader);
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &job->reader.volume;
  chain.reader = &reader;
  chain.measure = &found->options;
  chain.with_paths = !job->skips_paths;
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, budget_left(job->share->host_bytes, job->scratch_bytes));
  isoslab_set_progress(context, progress_follow, &job->progress);
  progress_start(1);
  if (check_call(job, isoslab_run(context, &chain, &job->result)) != SUCCEEDED)
    return FAILED;

  const isoslab_result *result = job->result;
  job->reader.volume.preparation = result->preparation;
  found->preparation = result->preparation ? result->preparation : &job->preparation;
  found->measures = result->measures;
  found->paths = result->paths;
  found->why_no_paths = job->skips_paths ? "--no-distances was given" : result->why_no_paths;
  const isoslab_report *report = isoslab_last_report(context);
  snprintf(found->device, sizeof found->device, "%s", report->device);
  found->slab_count = report->slab_count;
  findings_add_measures(found);
  lengths_add(found);
  return SUCCEEDED;
}

static int section_count(const measurement *job) {
  return thin_axis(&job->found) < 0 ? 3 : 1;
}

/* The rest of the report stands without it, if the budget has no room. */
static outcome draw_pores(measurement *job, pore_picture *drawn) {
  if (thin_axis(&job->found) >= 0 || job->found.measures->pore_voxels == 0)
    return SUCCEEDED;
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, job->share->host_bytes);
  job->progress = 0;
  const isoslab_status status = pore_picture_draw(drawn, context, &job->reader, &job->found);
  if (status != ISOSLAB_ERROR_BUDGET)
    return check_call(job, status);
  snprintf(drawn->why_missing, sizeof drawn->why_missing, "%s", isoslab_error(context));
  warn("the report has no picture of the pore space: %s", drawn->why_missing);
  return SUCCEEDED;
}

static outcome write_report(measurement *job, isoslab_output *output) {
  const int count = section_count(job), first_axis = count == 1 ? thin_axis(&job->found) : 2;
  section *cuts = malloc(count * sizeof *cuts);
  void *scratch = malloc(section_scratch_size(&job->found.image));
  outcome result = cuts && scratch ? SUCCEEDED : out_of_memory();
  isoslab_context *context = job->share->context;
  const uint64_t decoding_bytes = isoslab_source_working_bytes(job->reader.source);
  isoslab_set_host_budget(context,
                          budget_left(job->share->host_bytes, job->scratch_bytes + decoding_bytes));
  progress_start(count + 1);
  for (int i = 0; i < count && result == SUCCEEDED; ++i) {
    job->progress = 0;
    result = check_call(job, section_cut(&cuts[i], first_axis - i, context, &job->reader.volume,
                                         &job->found, scratch));
  }
  free(scratch);
  pore_picture drawn = {0};
  if (result == SUCCEEDED)
    result = draw_pores(job, &drawn);
  if (result == SUCCEEDED)
    result = inputs_check_unchanged(job->reader.source);
  if (result == SUCCEEDED)
    result = report_write(output, &job->found, &drawn, cuts, count);
  isoslab_picture_destroy(drawn.picture);
  free(cuts);
  return result;
}

static outcome open_report(const measurement *job, isoslab_output **output) {
  if (inputs_check_output(job->inputs, job->report_path) != SUCCEEDED)
    return MISUSED;
  return outputs_open(job->report_path, output);
}

outcome measurement_run(measurement *job) {
  isoslab_output *report = NULL;
  isoslab_catch_interrupts();
  outcome result = open_volume(job);
  if (result == SUCCEEDED && job->report_path)
    result = open_report(job, &report);
  if (result == SUCCEEDED)
    result = measure(job);
  if (result == SUCCEEDED && report)
    result = write_report(job, report);
  progress_stop();
  isoslab_output_destroy(report);
  if (result != SUCCEEDED && isoslab_is_interrupted())
    say("error", "interrupted");
  return result;
}

void measurement_close(measurement *job) {
  isoslab_result_destroy(job->result);
  step_reader_close(&job->reader);
}

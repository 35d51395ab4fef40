#include "job.h"

#include "interrupt.h"
#include "lengths.h"
#include "preparation.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

/* Decoding gets this part of the host budget, or what one thread takes if that is more. */
enum { DECODING_SHARE = 8 };

static uint64_t core_bytes(const void *user, uint64_t host_bytes) {
  const measure_job *job = user;
  const uint64_t decoding = isoslab_source_working_bytes(job->reader.source);
  const uint64_t share = host_bytes / DECODING_SHARE;
  return budget_left(host_bytes, (decoding > share ? decoding : share) + job->scratch_bytes);
}

static int show_progress(void *user, double fraction) {
  measure_job *job = user;
  progress_advance(fraction - job->progress);
  job->progress = fraction;
  return !interrupt_is_pending();
}

static isoslab_context *next_call(measure_job *job) {
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, core_bytes(job, job->share->host_bytes));
  isoslab_set_progress(context, show_progress, job);
  job->progress = 0;
  return context;
}

/* With a budget of one byte, measuring states its need before it reads anything. */
static outcome complain_of_budget(measure_job *job) {
  isoslab_context *context = job->share->context;
  const isoslab_report *report = isoslab_last_report(context);
  uint64_t need = report->needed_host_bytes;
  if (job->volume.preparation)
    preparation_pretend_fit(&job->preparation, &job->volume);
  isoslab_set_host_budget(context, 1);
  isoslab_measures *none = NULL;
  isoslab_measure(context, &job->volume, &job->found.options, &none);
  isoslab_measures_destroy(none);
  if (report->needed_host_bytes > need)
    need = report->needed_host_bytes;
  return complain_of_host_memory(need, core_bytes, job, 1);
}

static outcome check_call(measure_job *job, isoslab_status status) {
  isoslab_context *context = job->share->context;
  if (*isoslab_warning(context))
    warn("%s", isoslab_warning(context));
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED)
    return status == ISOSLAB_OK ? SUCCEEDED : FAILED;
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  if (status == ISOSLAB_ERROR_BUDGET && isoslab_last_report(context)->needed_host_bytes > 0)
    return complain_of_budget(job);
  const int asks_for_side = strstr(isoslab_error(context), "side the pores are on") != NULL;
  return complain(FAILED, "%s%s", isoslab_error(context), asks_for_side ? ", with --pore" : "");
}

static outcome open_volume(measure_job *job) {
  job->reader = (step_reader){.inputs = job->inputs,
                              .preparation = &job->preparation,
                              .thread_count = job->share->thread_count,
                              .decoding_bytes = job->share->host_bytes / DECODING_SHARE + 1};
  step_reader_load(&job->reader, job->inputs->step, 0);
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  job->volume = job->reader.volume;
  if (job->volume.preparation) {
    job->preparation = *job->volume.preparation;
    job->volume.preparation = &job->preparation;
  }
  findings *found = &job->found;
  found->input = job->inputs->paths[0];
  found->unit = isoslab_source_describe(job->reader.source)->unit;
  found->unit += strspn(found->unit, " \t"); /* a blank one is none */
  found->preparation = &job->preparation;
  found->image = isoslab_volume_defaults();
  isoslab_context *context = job->share->context;
  if (check_call(job, isoslab_describe_prepared(context, &job->volume, &found->image)) != SUCCEEDED)
    return FAILED;
  job->scratch_bytes = job->report_path ? section_scratch_size(&found->image) : 0;
  return SUCCEEDED;
}

/* Once, since each later call would do it again. */
static outcome fit(measure_job *job) {
  isoslab_preparation fitted = isoslab_preparation_defaults();
  const outcome result =
      check_call(job, isoslab_fit_preparation(next_call(job), &job->volume, &fitted));
  if (result == SUCCEEDED)
    job->preparation = fitted;
  return result;
}

static outcome measure(measure_job *job) {
  findings *found = &job->found;
  found->options.with_histogram = job->report_path != NULL;
  const isoslab_status status =
      isoslab_measure(next_call(job), &job->volume, &found->options, &found->measures);
  if (check_call(job, status) != SUCCEEDED)
    return FAILED;
  const isoslab_report *report = isoslab_last_report(job->share->context);
  snprintf(found->device, sizeof found->device, "%s", report->device);
  found->slab_count = report->slab_count;
  findings_add_measures(found);
  return SUCCEEDED;
}

/* These need the whole image in memory, and a grid that the solver takes. The rest stands alone. */
static outcome measure_paths(measure_job *job) {
  findings *found = &job->found;
  char *reason = found->why_no_paths;
  if (job->skips_paths) {
    snprintf(reason, sizeof found->why_no_paths, "--no-distances was given");
    return SUCCEEDED;
  }
  const isoslab_path_options options = lengths_options(found);
  isoslab_context *context = next_call(job);
  const isoslab_status status =
      isoslab_measure_paths(context, &job->volume, &options, &found->paths);
  lengths_add(found);
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED || status == ISOSLAB_ERROR_DEVICE ||
      job->reader.status != ISOSLAB_OK)
    return check_call(job, status);
  snprintf(reason, sizeof found->why_no_paths, "%s", isoslab_error(context));
  warn("the wall distances and the tortuosity are left out: %s", reason);
  return SUCCEEDED;
}

static int section_count(const measure_job *job) {
  return thin_axis(&job->found) < 0 ? 3 : 1;
}

static outcome write_report(measure_job *job, isoslab_output *output) {
  const int count = section_count(job), first_axis = count == 1 ? thin_axis(&job->found) : 2;
  section *cuts = malloc(count * sizeof *cuts);
  void *scratch = malloc(section_scratch_size(&job->found.image));
  outcome result = cuts && scratch ? SUCCEEDED : out_of_memory();
  for (int i = 0; i < count && result == SUCCEEDED; ++i)
    result = check_call(job, section_cut(&cuts[i], first_axis - i, next_call(job), &job->volume,
                                         &job->found, scratch));
  free(scratch);
  if (result == SUCCEEDED)
    result = step_reader_check_unchanged(&job->reader);
  if (result == SUCCEEDED)
    result = report_write(output, &job->found, cuts, count);
  free(cuts);
  return result;
}

/* Before the work, so that a report that cannot be written shows at once. */
static outcome open_report(const measure_job *job, isoslab_output **output) {
  if (inputs_check_output(job->inputs, job->report_path) != SUCCEEDED)
    return MISUSED;
  if (!(*output = isoslab_output_create()))
    return out_of_memory();
  return isoslab_output_open(*output, job->report_path) == ISOSLAB_OK
             ? SUCCEEDED
             : complain(FAILED, "%s", isoslab_output_error(*output));
}

outcome measure_job_run(measure_job *job) {
  const int needs_fit =
      job->preparation.cylinder == ISOSLAB_CYLINDER_AUTO || job->preparation.beam_hardening;
  isoslab_output *report = NULL;
  interrupt_catch();
  outcome result = open_volume(job);
  if (result == SUCCEEDED && job->report_path)
    result = open_report(job, &report);
  if (result == SUCCEEDED) /* with the number of calls */
    progress_start(needs_fit + 1 + !job->skips_paths + (report ? section_count(job) : 0));
  if (result == SUCCEEDED && needs_fit)
    result = fit(job);
  if (result == SUCCEEDED)
    result = measure(job);
  if (result == SUCCEEDED)
    result = measure_paths(job);
  if (result == SUCCEEDED)
    result = report ? write_report(job, report) : step_reader_check_unchanged(&job->reader);
  progress_stop();
  isoslab_output_destroy(report);
  if (result != SUCCEEDED && interrupt_is_pending())
    say("error", "interrupted");
  return result;
}

void measure_job_close(measure_job *job) {
  isoslab_measures_destroy(job->found.measures);
  isoslab_paths_destroy(job->found.paths);
  step_reader_close(&job->reader);
}

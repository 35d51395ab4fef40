/* isoslab flow: the order of its steps, on all ranks. */
#include "job.h"

#include "outputs.h"
#include "ranks.h"
#include "sharing.h"

#include <inttypes.h>

enum { REPORT_CALLS = 4 };

static outcome explain(const flow_run *run, isoslab_status status) {
  const isoslab_context *context = run->share->context;
  const char *error = isoslab_error(context);
  const uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  if (status == ISOSLAB_CANCELLED)
    return isoslab_is_interrupted() ? complain(FAILED, "interrupted") : FAILED;
  if (run->reader.status != ISOSLAB_OK)
    return step_reader_complain(&run->reader);
  if (status == ISOSLAB_ERROR_BUDGET && need > 0)
    return complain(FAILED,
                    "the host memory budget is too small for the pores; give --host-memory %" PRIu64
                    "K (%s), crop the scan, or share it among more machines with mpirun",
                    isoslab_divide_up(need, ISOSLAB_KIB), size_for_people((double)need).text);
  return complain(FAILED, "%s%s", error,
                  strstr(error, "side the pores are on") ? ", with --pore" : "");
}

static isoslab_status run_chain(flow_run *run, double share_of_bar, isoslab_result **result) {
  isoslab_context *context = run->share->context;
  isoslab_set_host_budget(context, run->share->host_bytes);
  isoslab_set_progress(context, progress_follow, &run->progress);
  run->progress = 0;
  progress_start(rank_index() == 0 ? 1 / share_of_bar : 0);
  const isoslab_status status = isoslab_run(context, &run->chain, result);
  progress_stop();
  return status;
}

static outcome open_volume(flow_run *run) {
  const flow_settings *settings = run->settings;
  run->reader = (step_reader){.inputs = &settings->inputs,
                              .preparation = &settings->preparation,
                              .thread_count = run->share->thread_count,
                              .decoding_bytes = decoding_budget(run->share->host_bytes, 1)};
  step_reader_load(&run->reader, settings->inputs.step, 0);
  if (run->reader.status != ISOSLAB_OK)
    return step_reader_complain(&run->reader);
  run->decoding = isoslab_reader_defaults();
  isoslab_source_reader(run->reader.source, &run->decoding);
  run->chain = isoslab_chain_defaults();
  run->chain.volume = &run->reader.volume;
  run->chain.reader = &run->decoding;
  run->chain.threshold_rule = settings->threshold.rule;
  run->image = isoslab_volume_defaults();
  const isoslab_status status =
      isoslab_describe_prepared(run->share->context, &run->reader.volume, &run->image);
  return status == ISOSLAB_OK ? SUCCEEDED : explain(run, status);
}

/* Ranks find the threshold in a chain of its own, since the solver divides the slices its own way.
 */
static outcome share_threshold(flow_run *run) {
  if (rank_count() == 1 || run->chain.threshold_rule == ISOSLAB_THRESHOLD_GIVEN)
    return SUCCEEDED;
  const isoslab_chain plain = run->chain;
  sharing_attach(&run->chain);
  const isoslab_status status = run_chain(run, 0.05, &run->first_result);
  show_warning(run->share->context);
  if (status != ISOSLAB_OK)
    return explain(run, status);
  run->chain = plain;
  run->chain.threshold_rule = ISOSLAB_THRESHOLD_GIVEN;
  run->options.threshold = run->first_result->threshold;
  run->reader.volume.preparation = run->first_result->preparation;
  return SUCCEEDED;
}

static outcome check_files(flow_run *run) {
  const flow_settings *settings = run->settings;
  const input_set *inputs = &settings->inputs;
  if (inputs->step >= inputs->step_count || (inputs->step_count > 1 && !inputs->has_step))
    return complain(MISUSED, "one time step is solved, and --step takes a number from 0 to %zu",
                    inputs->step_count - 1);
  if ((settings->output && inputs_check_output(inputs, settings->output) != SUCCEEDED) ||
      (settings->report && inputs_check_output(inputs, settings->report) != SUCCEEDED))
    return MISUSED;
  return settings->report ? outputs_open(settings->report, &run->report) : SUCCEEDED;
}

/* All ranks end with the same failure, but only one whose file has failed can name that. */
static outcome solve(flow_run *run) {
  run->chain.flow = &run->options;
  const isoslab_status status = run_chain(run, 1, &run->result);
  if (rank_index() == 0)
    show_warning(run->share->context);
  const bool knows_cause = status != ISOSLAB_OK && *isoslab_source_error(run->reader.source);
  const int64_t speaker = ranks_minimum(knows_cause ? rank_index() : rank_count()) % rank_count();
  return ranks_agree(status == ISOSLAB_OK      ? SUCCEEDED
                     : rank_index() == speaker ? explain(run, status)
                                               : FAILED);
}

static outcome write_report(flow_run *run, const isoslab_findings *findings) {
  char warning[512];
  isoslab_set_progress(run->share->context, progress_follow_calls, &run->progress);
  progress_start(REPORT_CALLS);
  const isoslab_status status =
      isoslab_write_report(run->share->context, findings, run->report, warning, sizeof warning);
  progress_stop();
  if (*warning)
    warn("%s", warning);
  if (status == ISOSLAB_CANCELLED)
    return explain(run, status);
  return status == ISOSLAB_OK ? SUCCEEDED
                              : complain(FAILED, "%s", isoslab_output_error(run->report));
}

static outcome tell(flow_run *run, double start) {
  isoslab_findings findings = step_reader_findings(&run->reader);
  findings.chain = &run->chain;
  findings.result = run->result;
  char device[64];
  snprintf(device, sizeof device, "%s", isoslab_last_report(run->share->context)->device);
  if (run->report && write_report(run, &findings) != SUCCEEDED)
    return FAILED;
  flow_print_summary(run, &findings, device, isoslab_now() - start);
  return SUCCEEDED;
}

static outcome carry_out(const flow_settings *settings) {
  const double start = isoslab_now();
  worker_shares shares = {.count = 0};
  flow_run run = {settings, &shares.of[0], .options = settings->options, .ranks = *ranks_world()};
  run.options.ranks = &run.ranks;
  isoslab_catch_interrupts();
  outcome result = ranks_agree(rank_index() == 0 ? check_files(&run) : SUCCEEDED);
  if (result == SUCCEEDED) {
    sharing_begin();
    result = resources_divide(&settings->resources, 1, &shares);
    result = result == SUCCEEDED ? open_volume(&run) : result;
    result = sharing_end(result == SUCCEEDED ? share_threshold(&run) : result, &run.reader);
  }
  if (result == SUCCEEDED && settings->output)
    result = flow_open_fields(&run);
  if (result == SUCCEEDED)
    result = solve(&run);
  if (result == SUCCEEDED && settings->output)
    result = flow_write_fields(&run);
  if (result == SUCCEEDED)
    result = ranks_agree(rank_index() == 0 ? tell(&run, start) : SUCCEEDED);
  flow_close_fields(&run);
  isoslab_output_destroy(run.report);
  isoslab_result_destroy(run.result);
  isoslab_result_destroy(run.first_result);
  step_reader_close(&run.reader);
  resources_free(&shares);
  return result;
}

static outcome run_flow(int count, char **arguments) {
  flow_settings settings = {0};
  outcome result = ranks_start();
  sharing_begin();
  result = sharing_agree(result == SUCCEEDED ? flow_parse(&settings, count, arguments) : result);
  if (result == SUCCEEDED)
    result = ranks_check_match(flow_hash(&settings), "inputs, flags and outputs");
  if (result == SUCCEEDED)
    result = inputs_survey(&settings.inputs);
  if (result == SUCCEEDED)
    result = carry_out(&settings);
  inputs_free(&settings.inputs);
  return result;
}

const subcommand flow_command = {
    .name = "flow",
    .summary = "find the permeability and the formation factor of a scan",
    .usage = " INPUT [FLAGS]",
    .description =
        "Solves Stokes flow and conduction through a scan's pores, along each axis. The other\n"
        "sides are sealed. It holds about 100 bytes for each pore voxel, and MPI ranks share "
        "them.\n"
        "Throats that are few voxels wide let too much through; --refine lowers that bias.\n",
    .examples = "  isoslab flow rock.tif --spacing 5.3 --unit um --report flow.html\n"
                "  isoslab flow plug/ --cylinder auto --iso 90 --pore below --refine 2 --json\n"
                "  isoslab flow rock.tif --axes z -o fields.vti\n",
    .run = run_flow};

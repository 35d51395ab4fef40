/* isoslab measure: its flags, and the ranks that share the work. */
#include "measurement.h"
#include "preparation.h"
#include "ranks.h"
#include "sharing.h"

#include "platform/text.h"
#include <inttypes.h>

typedef struct measure_settings {
  input_set inputs;
  resource_settings resources;
  threshold_choice threshold;
  int json;
  measurement job;
} measure_settings;

extern const subcommand measure_command;

static const char *take_iso(void *settings, const char *value) {
  return take_threshold(&((measure_settings *)settings)->threshold, value);
}

static const char *take_report(void *settings, const char *value) {
  ((measure_settings *)settings)->job.report_path = value;
  const char *ending = strrchr(value, '.');
  return ending && (strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0)
             ? NULL
             : "a file name that ends in .html or .htm";
}

TAKE_AS(take_no_distances, measure_settings, job.skips_paths, 1)
TAKE_AS(take_pore_sizes, measure_settings, job.with_sizes, 1)
TAKE_AS(take_phases, measure_settings, job.by_label, 1)

static const char *take_thickness(void *settings, const char *value) {
  ((measure_settings *)settings)->job.thickness_path = value;
  take_pore_sizes(settings, value);
  return isoslab_path_names_volume_output(value)
             ? NULL
             : "the name of a volume, such as one that ends in .tif, .nrrd or .vti";
}

static outcome parse(measure_settings *settings, int count, char **arguments) {
  static const flag flags[] = {MEASURE_FLAGS(measure_settings, job.options.), {0}};
  static const flag size_flags[] = {PORE_SIZES_FLAGS(measure_settings, job.sizes.), {0}};
  settings->job.sizes = isoslab_pore_size_defaults();
  isoslab_measure_options *options = &settings->job.options;
  *options = isoslab_measure_defaults();
  options->pore = ISOSLAB_PHASE_DEFAULT;
  const flag_group groups[] = {{"Pores", flags, settings},
                               {"Pore sizes", size_flags, settings},
                               preparation_flag_group(&settings->job.preparation),
                               input_flag_group(&settings->inputs),
                               step_flag_group(&settings->inputs),
                               resource_flag_group(&settings->resources),
                               json_flag_group(&settings->json)};
  outcome result = flags_parse(&measure_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED)
    result = inputs_accept(&settings->inputs, arguments, count);
  if (result != SUCCEEDED)
    return result;
  if (inputs_count(&settings->inputs) > 1)
    return complain(MISUSED, "'isoslab measure' takes one volume, but got %d", count);
  if (settings->job.by_label && (settings->threshold.is_given || settings->job.with_sizes ||
                                 options->pore != ISOSLAB_PHASE_DEFAULT))
    return complain(MISUSED, "--labels takes each value as a phase, so it cannot go with --iso, "
                             "--pore or the flags of pore sizes");
  options->threshold_rule =
      settings->threshold.is_given ? settings->threshold.rule : ISOSLAB_THRESHOLD_AUTO;
  options->threshold = settings->threshold.value;
  return SUCCEEDED;
}

static uint64_t hash_job(const measure_settings *settings) {
  const measurement *job = &settings->job;
  const int choices[] = {job->options.pore, job->options.connectivity, job->by_label};
  const uint64_t hash = sharing_hash(&settings->inputs, &job->preparation, settings->threshold);
  return hash_text(hash_bytes(hash, choices, sizeof choices), job->report_path);
}

static outcome check_step(const input_set *inputs) {
  if (inputs->step >= inputs->step_count)
    return complain(MISUSED,
                    "there is no time step %" PRIu64 "; --step takes a number from 0 to %zu",
                    inputs->step, inputs->step_count - 1);
  if (inputs->step_count > 1 && !inputs->has_step)
    warn("the input has %zu time steps, and the first is measured; choose one with --step",
         inputs->step_count);
  return SUCCEEDED;
}

static outcome measure(measure_settings *settings) {
  const double start = isoslab_now();
  const input_set *inputs = &settings->inputs;
  if (ranks_agree(rank_index() == 0 ? check_step(inputs) : SUCCEEDED) != SUCCEEDED)
    return MISUSED;
  worker_shares shares;
  measurement *job = &settings->job;
  job->inputs = inputs;
  job->share = &shares.of[0];
  sharing_begin();
  outcome result = resources_divide(&settings->resources, 1, &shares);
  if (result == SUCCEEDED)
    result = measurement_run(job);
  result = sharing_end(result, &job->reader);
  job->found.seconds = isoslab_now() - start;
  if (result == SUCCEEDED && rank_index() == 0 && settings->json)
    result = findings_print_json(&job->found);
  else if (result == SUCCEEDED && rank_index() == 0)
    findings_print_text(&job->found);
  measurement_close(job);
  resources_free(&shares);
  job->share = NULL;
  return result;
}

static outcome run(int count, char **arguments) {
  measure_settings settings = {0};
  outcome result = ranks_start();
  sharing_begin();
  result = sharing_agree(result == SUCCEEDED ? parse(&settings, count, arguments) : result);
  if (result == SUCCEEDED)
    result = ranks_check_match(hash_job(&settings), "inputs, preparation, pores and report");
  if (result == SUCCEEDED)
    result = inputs_survey(&settings.inputs);
  if (result == SUCCEEDED)
    result = measure(&settings);
  inputs_free(&settings.inputs);
  return result;
}

const subcommand measure_command = {
    .name = "measure",
    .summary = "measure the porosity, surface, connectivity and pore sizes of a scan",
    .usage = " INPUT [FLAGS]",
    .description =
        "Streams a scan from disk, splits it into pores and solid, and measures the pores. It\n"
        "need not fit in memory. Lengths are in the units of the spacing. One slice is measured\n"
        "in 2D. The wall distances and the tortuosity hold about 9 bytes a voxel, and are left\n"
        "out if that exceeds the budget. Pore sizes hold about 7.\n",
    .examples =
        "  isoslab measure slices/ --report rock.html\n"
        "  isoslab measure rock.tif --spacing 5.3 --unit um --pore-sizes --thickness radii.tif\n"
        "  isoslab measure phases.nrrd --labels\n"
        "  isoslab measure plug.tif --cylinder auto --median --iso 90 --pore below --json\n",
    .run = run};

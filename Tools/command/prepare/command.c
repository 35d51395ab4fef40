/* isoslab prepare: the chain from a file to a file, and the summary. */
#include "settings.h"

#include "json_output.h"
#include "outputs.h"
#include "ranks.h"
#include "sharing.h"

#include <isoslab_volume_sink.h>

#include <inttypes.h>

typedef struct prepare_job {
  const prepare_settings *settings;
  const worker_share *share;
  step_reader reader;
  isoslab_volume_sink *sink;
  isoslab_volume image; /* as prepared */
  isoslab_result *result;
  uint64_t component_count;
} prepare_job;

static const struct {
  const char *array_name, *word;
} contents[] = {[ISOSLAB_IMAGE_PREPARED] = {"Scalars", "prepared"},
                [ISOSLAB_IMAGE_SEGMENTED] = {"Segmentation", "segmentation"},
                [ISOSLAB_IMAGE_COMPONENTS] = {"Labels", "components"}};

static outcome check_call(const prepare_job *job, isoslab_status status) {
  const isoslab_context *context = job->share->context;
  show_warning(context);
  if (status == ISOSLAB_OK)
    return SUCCEEDED;
  if (status == ISOSLAB_CANCELLED)
    return isoslab_is_interrupted() ? complain(FAILED, "interrupted") : FAILED;
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  const uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  return status == ISOSLAB_ERROR_BUDGET && need > 0
             ? complain_of_host_memory(need, 1)
             : complain(FAILED, "%s", isoslab_error(context));
}

static outcome open_volume(prepare_job *job) {
  job->reader = (step_reader){.inputs = &job->settings->inputs,
                              .preparation = &job->settings->preparation,
                              .thread_count = job->share->thread_count,
                              .decoding_bytes = decoding_budget(job->share->host_bytes, 1)};
  step_reader_load(&job->reader, job->settings->inputs.step, 0);
  if (job->reader.status != ISOSLAB_OK)
    return step_reader_complain(&job->reader);
  job->image = isoslab_volume_defaults();
  return check_call(
      job, isoslab_describe_prepared(job->share->context, &job->reader.volume, &job->image));
}

static outcome save(prepare_job *job) {
  const prepare_settings *settings = job->settings;
  const isoslab_source_info *info = isoslab_source_describe(job->reader.source);
  isoslab_volume_sink_options file = isoslab_volume_sink_defaults();
  file.name = contents[settings->options.content].array_name;
  file.unit = info->unit;
  file.space = info->space;
  file.thread_count = job->share->thread_count;
  isoslab_ranks ranks = *ranks_watched();
  isoslab_divide_slices(&ranks, job->image.start[2], job->image.dims[2]);
  file.ranks = &ranks;
  isoslab_image_writer writer = isoslab_image_writer_defaults();
  isoslab_volume_sink_writer(job->sink, settings->output, &file, &writer);
  isoslab_image_options options = settings->options;
  options.writer = &writer;
  options.component_count = &job->component_count;
  isoslab_reader reader = isoslab_reader_defaults();
  isoslab_source_reader(job->reader.source, &reader);
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &job->reader.volume;
  chain.reader = &reader;
  chain.threshold_rule = settings->threshold.rule;
  chain.image = &options;
  sharing_attach(&chain);

  isoslab_context *context = job->share->context;
  double shown = 0;
  isoslab_set_host_budget(context, job->share->host_bytes);
  isoslab_set_progress(context, progress_follow, &shown);
  progress_start(1);
  const isoslab_status status = isoslab_run(context, &chain, &job->result);
  progress_stop();
  isoslab_set_progress(context, NULL, NULL);
  return check_call(job, status);
}

static const isoslab_preparation *fitted_cylinder(const prepare_job *job) {
  const isoslab_preparation *fitted = job->result->preparation;
  return fitted && fitted->cylinder != ISOSLAB_CYLINDER_NONE ? fitted : NULL;
}

static isoslab_type written_type(const prepare_job *job) {
  return isoslab_image_type(job->settings->options.content, job->image.type);
}

/* Integers have no NaN, so the file cannot say where the plug ends. */
static void warn_of_cylinder(const prepare_job *job) {
  const isoslab_preparation *fitted = fitted_cylinder(job);
  if (!fitted || written_type(job) >= ISOSLAB_FLOAT32)
    return;
  const double side = fitted->downsample;
  double centre[2];
  for (int axis = 0; axis < 2; ++axis) {
    const double first = (double)job->reader.volume.start[axis];
    centre[axis] = (fitted->cylinder_centre[axis] - first - (side - 1) / 2) / side;
  }
  warn("what lies outside the cylinder is saved as 0; to leave it out when this file is read, give "
       "--cylinder %.17g,%.17g,%.17g",
       centre[0], centre[1], fitted->cylinder_radius / side);
}

static double threshold_of(const prepare_job *job) {
  const threshold_choice *threshold = &job->settings->threshold;
  return threshold->rule == ISOSLAB_THRESHOLD_GIVEN ? threshold->value : job->result->threshold;
}

static void print_text(const prepare_job *job, double seconds) {
  const isoslab_image_options *options = &job->settings->options;
  const int64_t *dims = job->image.dims;
  printf("%s: %" PRId64 " x %" PRId64 " x %" PRId64 " %s", job->settings->output, dims[0], dims[1],
         dims[2], isoslab_type_name(written_type(job)));
  if (options->content == ISOSLAB_IMAGE_COMPONENTS)
    printf(", %s component%s", count_for_people(job->component_count).text,
           job->component_count == 1 ? "" : "s");
  if (options->content != ISOSLAB_IMAGE_PREPARED)
    printf("%s %s %g", options->content == ISOSLAB_IMAGE_SEGMENTED ? ", 255" : "",
           options->phase == ISOSLAB_PHASE_ABOVE ? "at or above" : "below", threshold_of(job));
  printf(" (%s, %.2f s)\n", isoslab_last_report(job->share->context)->device, seconds);
}

static void print_json(const prepare_job *job, double seconds) {
  const isoslab_image_content content = job->settings->options.content;
  const isoslab_report *report = isoslab_last_report(job->share->context);
  json_object *map = json_map();
  json_add(map, "content", json_text(contents[content].word));
  json_add(map, "type", json_text(isoslab_type_name(written_type(job))));
  json_add(map, "dims", json_dims(job->image.dims));
  json_add(map, "spacing", json_numbers(job->image.spacing, 3));
  if (content != ISOSLAB_IMAGE_PREPARED)
    json_add(map, "threshold", json_number(threshold_of(job)));
  if (content == ISOSLAB_IMAGE_COMPONENTS)
    json_add(map, "components", json_count(job->component_count));
  json_add(map, "device", json_text(report->device));
  json_add(map, "slabs", json_count(report->slab_count));
  json_add(map, "seconds", json_rounded(seconds, 6));
  json_print(map);
}

static outcome check_inputs(const prepare_settings *settings) {
  const input_set *inputs = &settings->inputs;
  if (inputs->step >= inputs->step_count || (inputs->step_count > 1 && !inputs->has_step))
    return complain(MISUSED, "one time step is saved, and --step takes a number from 0 to %zu",
                    inputs->step_count - 1);
  return outputs_check_volume(inputs, settings->output);
}

static outcome prepare(const prepare_settings *settings) {
  const double start = isoslab_now();
  if (ranks_agree(rank_index() == 0 ? check_inputs(settings) : SUCCEEDED) != SUCCEEDED)
    return MISUSED;
  worker_shares shares;
  prepare_job job = {.settings = settings, .share = &shares.of[0]};
  isoslab_catch_interrupts();
  sharing_begin();
  outcome result = resources_divide(&settings->resources, 1, &shares);
  if (result == SUCCEEDED)
    result = (job.sink = isoslab_volume_sink_create()) ? open_volume(&job) : out_of_memory();
  if (result == SUCCEEDED)
    result = save(&job);
  result = sharing_end(result, &job.reader);
  if (result == SUCCEEDED && rank_index() == 0) {
    warn_of_cylinder(&job);
    (settings->json ? print_json : print_text)(&job, isoslab_now() - start);
  }
  isoslab_result_destroy(job.result);
  isoslab_volume_sink_destroy(job.sink);
  step_reader_close(&job.reader);
  resources_free(&shares);
  return result;
}

static uint64_t hash_job(const prepare_settings *settings) {
  const isoslab_image_options *options = &settings->options;
  char choices[80];
  snprintf(choices, sizeof choices, "%d %d %d %d %" PRIu64, options->content, options->phase,
           options->connectivity, options->largest_component, options->smallest_component_size);
  const uint64_t hash =
      sharing_hash(&settings->inputs, &settings->preparation, settings->threshold);
  return hash_text(hash_text(hash, choices), settings->output);
}

static outcome run(int count, char **arguments) {
  prepare_settings settings = {0};
  outcome result = ranks_start();
  sharing_begin();
  result = sharing_agree(result == SUCCEEDED ? prepare_parse(&settings, count, arguments) : result);
  if (result == SUCCEEDED)
    result = ranks_check_match(hash_job(&settings), "inputs, preparation, phase and output");
  if (result == SUCCEEDED)
    result = inputs_survey(&settings.inputs);
  if (result == SUCCEEDED)
    result = prepare(&settings);
  inputs_free(&settings.inputs);
  return result;
}

const subcommand prepare_command = {
    .name = "prepare",
    .summary = "save a prepared scan, its segmentation or its components' labels",
    .usage = " INPUT -o OUT.{tif,nrrd,nii.gz,zarr,vti,raw} [FLAGS]",
    .description =
        "Streams a scan from disk, through the steps of its preparation, to a file that keeps its\n"
        "geometry. It need not fit in memory. With no step, this converts it to another format.\n",
    .examples = "  isoslab prepare slices/ --crop 20 --median -o clean.tif\n"
                "  isoslab prepare scan.nrrd --smooth 1 --iso auto -o solid.nii.gz\n"
                "  isoslab prepare scan.nrrd --components --phase below -o pores.zarr\n",
    .run = run};

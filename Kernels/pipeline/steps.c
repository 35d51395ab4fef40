/* The order of a chain's steps, and what each hands to the next. */
#include "pipeline/steps.h"

#include "isoslab_patches.h"
#include "measure/image.h"
#include "runtime/ranks.h"
#include "runtime/system.h"

#include <stdio.h>

/* The parts of the progress that the steps around the main one take. */
#define FIT_PROGRESS 0.1
#define SEARCH_PROGRESS 0.2
#define FINISH_PROGRESS 0.3
#define PATHS_PROGRESS 0.6
#define SIZES_PROGRESS 0.3

static bool is_planning(const isoslab_chain_run *run) {
  return run->calls.is_planning;
}

/* This share rounds up and the reader's down, so that a larger budget never leaves less. */
static uint64_t writer_bytes(const isoslab_chain_run *run, uint64_t host_bytes) {
  const isoslab_writer *writer = run->chain.writer;
  /* A simplified mesh is small, and the windows that make it need the room. */
  const bool simplifies = run->contour.simplify > 0 || run->contour.target_triangles > 0;
  const uint64_t share =
      isoslab_divide_up(host_bytes, simplifies ? 4 * ISOSLAB_WRITER_SHARE : ISOSLAB_WRITER_SHARE);
  if (run->image_writer.least_bytes)
    return isoslab_max(share, run->image_writer_bytes);
  if (!writer || !writer->least_bytes)
    return 0;
  const size_t patch_count = run->contour.with_patches ? ISOSLAB_PATCH_COUNT : 1;
  return isoslab_max(
      share, writer->least_bytes(isoslab_max(run->contour.isovalue_count, 1) * patch_count));
}

uint64_t isoslab_ends_bytes(const isoslab_chain_run *run, uint64_t host_bytes) {
  uint64_t reader_bytes = isoslab_max(host_bytes / ISOSLAB_READER_SHARE, run->reader.least_bytes);
  return (run->chain.reader ? reader_bytes : 0) + writer_bytes(run, host_bytes) +
         isoslab_chain_picture_bytes(run);
}

isoslab_context *isoslab_next_step(isoslab_chain_run *run, double progress_to) {
  run->calls.context->ranks = run->is_shared ? run->chain.ranks : NULL;
  return isoslab_next_call(&run->calls, progress_to,
                           isoslab_ends_bytes(run, run->calls.host_bytes));
}

static isoslab_context *next_short_call(isoslab_chain_run *run, double progress) {
  return isoslab_next_step(run, run->calls.progress_to + progress);
}

/* Ends the steps that the ranks share. Returns whether this one takes the rest. */
static bool goes_on_alone(isoslab_chain_run *run) {
  run->is_shared = false;
  if (run->chain.ranks && run->chain.read_alone && run->volume.read)
    run->volume.read = run->chain.read_alone;
  return run->ranks.rank == 0;
}

static const char *reader_error(const isoslab_chain_run *run) {
  return run->reader.error ? run->reader.error(run->reader.user) : "";
}

/* A failure of the reader or the writer is told in their words, which name the file. */
static isoslab_status note_ends(isoslab_chain_run *run, isoslab_status status) {
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED)
    return status;
  const char *cause = reader_error(run);
  if (!*cause && run->writer.error)
    cause = run->writer.error(run->writer.user);
  if (!*cause && run->image_writer.error)
    cause = run->image_writer.error(run->image_writer.user);
  if (*cause)
    isoslab_record_fault(&run->calls.fault, status, "%s", cause);
  return status;
}

static isoslab_status note_end_call(isoslab_chain_run *run, isoslab_status status) {
  /* A writer that ranks share has its cause only on the rank where it failed. */
  if (note_ends(run, status) != ISOSLAB_OK && run->chain.ranks &&
      run->calls.fault.status == ISOSLAB_OK)
    status = ISOSLAB_CANCELLED;
  if (status != ISOSLAB_OK)
    isoslab_record_fault(&run->calls.fault, status,
                         status == ISOSLAB_CANCELLED ? "cancelled"
                                                     : "the chain's reader or writer failed");
  return status;
}

static isoslab_status note_call(isoslab_chain_run *run, isoslab_status status) {
  const isoslab_report *report = isoslab_last_report(run->calls.context);
  run->needed_host_bytes = isoslab_max(run->needed_host_bytes, report->needed_host_bytes);
  run->needed_device_bytes = isoslab_max(run->needed_device_bytes, report->needed_device_bytes);
  if (is_planning(run))
    return status == ISOSLAB_OK || status == ISOSLAB_ERROR_BUDGET
               ? ISOSLAB_OK
               : isoslab_note_call(&run->calls, status);
  isoslab_note_call(&run->calls, note_ends(run, status));
  /* Other ranks may take part in the later calls, and would not join in planning them. */
  if (status != ISOSLAB_ERROR_BUDGET || !(run->needed_host_bytes || run->needed_device_bytes) ||
      run->chain.parts || run->distance.ranks || run->flow.ranks)
    return status;
  run->calls.is_planning = true;
  isoslab_set_progress(run->calls.context, NULL, NULL);
  return ISOSLAB_OK;
}

/* What a later step needs does not depend on what is fitted, so any circle serves for a plan. */
static void assume_fit(isoslab_preparation *steps, const isoslab_volume *volume) {
  steps->cupping.radius = (double)(volume->dims[0] + volume->dims[1]);
  for (int axis = 0; axis < 2; axis++)
    steps->cupping.axis[axis] = (double)volume->start[axis] + 0.5 * (double)volume->dims[axis];
  if (steps->cylinder == ISOSLAB_CYLINDER_AUTO) {
    steps->cylinder = ISOSLAB_CYLINDER_GIVEN;
    memcpy(steps->cylinder_centre, steps->cupping.axis, sizeof steps->cylinder_centre);
    steps->cylinder_radius = steps->cupping.radius;
  }
}

static isoslab_status fit(isoslab_chain_run *run) {
  isoslab_preparation *steps = &run->result->preparation;
  bool needs_fit = steps->cylinder == ISOSLAB_CYLINDER_AUTO ||
                   (steps->beam_hardening && steps->cupping.radius == 0);
  if (!run->volume.preparation || !needs_fit)
    return ISOSLAB_OK;
  isoslab_preparation fitted = isoslab_preparation_defaults();
  isoslab_status status =
      isoslab_fit_preparation(next_short_call(run, FIT_PROGRESS), &run->volume, &fitted);
  ISOSLAB_TRY(note_call(run, status));
  if (status == ISOSLAB_OK)
    *steps = fitted;
  else
    assume_fit(steps, &run->volume);
  return ISOSLAB_OK;
}

static isoslab_status find_threshold(isoslab_chain_run *run) {
  const isoslab_chain *chain = &run->chain;
  isoslab_threshold_rule rule = chain->threshold_rule;
  if (rule == ISOSLAB_THRESHOLD_GIVEN)
    return ISOSLAB_OK;
  if (chain->measure && !chain->parts) {
    /* Measuring finds it in the histogram that it may need anyway. */
    run->measure.threshold_rule = rule;
    return ISOSLAB_OK;
  }
  isoslab_context *context = next_short_call(run, SEARCH_PROGRESS);
  double *threshold = &run->result->public.threshold;
  isoslab_status status =
      chain->parts ? isoslab_find_threshold_of_parts(context, chain->parts, rule, threshold)
                   : isoslab_find_threshold(context, &run->volume, rule, threshold);
  ISOSLAB_TRY(note_call(run, status));
  if (status != ISOSLAB_OK)
    *threshold = 1;
  run->chain.threshold_rule = ISOSLAB_THRESHOLD_GIVEN;
  run->contour.isovalues = threshold;
  run->contour.isovalue_count = 1;
  run->measure.threshold = run->distance.isovalue = run->image.threshold = *threshold;
  run->flow.threshold = *threshold;
  return ISOSLAB_OK;
}

/* A mesh that stays in memory tells its labels itself, which saves this pass. */
static bool must_list_labels(const isoslab_chain_run *run) {
  return run->contour.by_label && run->contour.isovalue_count == 0 &&
         (run->chain.writer || run->contour.count_only);
}

static isoslab_status list_labels(isoslab_chain_run *run) {
  if (!must_list_labels(run))
    return ISOSLAB_OK;
  isoslab_status status = isoslab_list_regions(next_short_call(run, SEARCH_PROGRESS), &run->volume,
                                               &run->regions, &run->labels);
  ISOSLAB_TRY(note_call(run, status));
  run->contour.wide_labels = run->labels;
  run->contour.isovalue_count = status == ISOSLAB_OK ? run->regions.count : 0;
  return ISOSLAB_OK;
}

static isoslab_status open_writer(isoslab_chain_run *run) {
  if (!run->writer.open || is_planning(run))
    return ISOSLAB_OK;
  return note_end_call(run, run->writer.open(run->writer.user, &run->contour, run->volume.type,
                                             writer_bytes(run, run->calls.host_bytes)));
}

static isoslab_status contour_layers(isoslab_context *context, const isoslab_chain_run *run,
                                     const isoslab_contour_options *options, isoslab_mesh **mesh) {
  const isoslab_chain *chain = &run->chain;
  isoslab_contour_stream *stream;
  ISOSLAB_TRY(
      isoslab_contour_begin(context, options, chain->first_layer, chain->layer_count, &stream));
  isoslab_contour_add(stream, &run->volume, chain->layer_count);
  return isoslab_contour_end(stream, mesh);
}

isoslab_status isoslab_contour_step(isoslab_chain_run *run, const isoslab_contour_options *options,
                                    double progress_to) {
  isoslab_mesh **mesh = &run->result->public.mesh;
  run->calls.report.slab_count = 0; /* The contour's slabs are the ones to report. */
  isoslab_context *context = isoslab_next_step(run, progress_to);
  return note_call(
      run, run->chain.layer_count
               ? contour_layers(context, run, options, mesh)
               : isoslab_contour_regions(context, &run->volume, options, &run->regions, mesh));
}

static isoslab_status sum_counts(isoslab_chain_run *run) {
  isoslab_context *context = run->calls.context;
  isoslab_report *report = &run->calls.report;
  uint64_t counts[] = {report->point_count, report->triangle_count, report->slab_count};
  const isoslab_status status = isoslab_sum_over_ranks(context, counts, 3);
  if (status != ISOSLAB_OK)
    return ISOSLAB_FAIL(&run->calls.fault, status, "%s", context->fault.message);
  run->result->public.mesh->point_count = report->point_count = counts[0];
  run->result->public.mesh->triangle_count = report->triangle_count = counts[1];
  report->slab_count = counts[2];
  return ISOSLAB_OK;
}

static isoslab_status contour(isoslab_chain_run *run) {
  if (!isoslab_ranks_share_contour(&run->contour, run->chain.picture != NULL) &&
      !goes_on_alone(run)) {
    run->writer.finish = NULL;
    return ISOSLAB_OK;
  }
  ISOSLAB_TRY(list_labels(run));
  ISOSLAB_TRY(open_writer(run));
  run->result->public.surface_count = run->contour.isovalue_count;
  const double progress_to = run->writer.finish ? 1 - FINISH_PROGRESS : 1;
  ISOSLAB_TRY(run->chain.picture ? isoslab_picture_step(run, progress_to)
                                 : isoslab_contour_step(run, &run->contour, progress_to));
  return run->is_shared && !is_planning(run) ? sum_counts(run) : ISOSLAB_OK;
}

/* Measuring has checked a side that the user did not choose. */
static isoslab_phase measured_side(const isoslab_chain_run *run) {
  return run->measure.pore == ISOSLAB_PHASE_ABOVE ? ISOSLAB_PHASE_ABOVE : ISOSLAB_PHASE_BELOW;
}

static isoslab_status measure_sizes(isoslab_chain_run *run, double progress_to) {
  isoslab_result *result = &run->result->public;
  run->pore_sizes.threshold = result->measures ? result->measures->threshold : 0;
  run->pore_sizes.pore = measured_side(run);
  return note_call(run,
                   isoslab_measure_pore_sizes(isoslab_next_step(run, progress_to), &run->volume,
                                              &run->pore_sizes, &result->pore_sizes));
}

static isoslab_status measure_paths(isoslab_chain_run *run) {
  isoslab_owned_result *own = run->result;
  isoslab_path_options options = isoslab_path_defaults();
  options.threshold = own->public.measures->threshold;
  options.pore = measured_side(run);
  for (int axis = 0; axis < 3; axis++)
    options.skip_axis[axis] = own->public.measures->connected_porosity[axis] == 0;
  isoslab_context *context = isoslab_next_step(run, 1);
  isoslab_status status =
      isoslab_measure_paths(context, &run->volume, &options, &own->public.paths);
  if (status == ISOSLAB_OK || status == ISOSLAB_CANCELLED || status == ISOSLAB_ERROR_DEVICE ||
      status == ISOSLAB_ERROR_IO || *reader_error(run)) {
    /* The device and the slabs to report are those of the measures. */
    context->report.device = "";
    context->report.slab_count = 0;
    return note_call(run, status);
  }
  snprintf(own->why_no_paths, sizeof own->why_no_paths, "%s", isoslab_error(context));
  own->public.why_no_paths = own->why_no_paths;
  isoslab_extend_fault(&run->calls.warning, status,
                       "the wall distances and the tortuosity are left out: %s", own->why_no_paths);
  return ISOSLAB_OK;
}

static isoslab_status measure(isoslab_chain_run *run) {
  isoslab_result *result = &run->result->public;
  bool with_paths = run->chain.with_paths && !is_planning(run);
  const double sized = with_paths ? 1 - PATHS_PROGRESS : 1;
  const double measured = run->chain.pore_sizes ? sized - SIZES_PROGRESS : sized;
  ISOSLAB_TRY(note_call(run, isoslab_measure(isoslab_next_step(run, measured), &run->volume,
                                             &run->measure, &result->measures)));
  if (result->measures &&
      (run->measure.threshold_rule != ISOSLAB_THRESHOLD_GIVEN || run->measure.use_otsu))
    result->threshold = result->measures->threshold;
  if (!goes_on_alone(run))
    return ISOSLAB_OK;
  if (run->chain.pore_sizes)
    ISOSLAB_TRY(measure_sizes(run, sized));
  return with_paths && !is_planning(run) ? measure_paths(run) : ISOSLAB_OK;
}

static isoslab_status measure_phases(isoslab_chain_run *run) {
  return note_call(run, isoslab_measure_phases(isoslab_next_step(run, 1), &run->volume,
                                               run->chain.phases, &run->result->public.phases));
}

static isoslab_status distance(isoslab_chain_run *run) {
  if (is_planning(run))
    run->distance.report = NULL;
  return note_call(run, isoslab_distance(isoslab_next_step(run, 1), &run->volume, &run->distance,
                                         run->chain.distances));
}

static isoslab_status flow(isoslab_chain_run *run) {
  return note_call(run, isoslab_flow(isoslab_next_step(run, 1), &run->volume, &run->flow,
                                     &run->result->public.flow));
}

static isoslab_status prepare(isoslab_chain_run *run) {
  const isoslab_chain *chain = &run->chain;
  return note_call(run, isoslab_prepare(isoslab_next_step(run, 1), &run->volume,
                                        chain->prepared_start, chain->prepared_dims,
                                        chain->prepared_samples, chain->prepared_flags));
}

/* Comes before all other steps, which leave the writer its share. */
static isoslab_status open_image_writer(isoslab_chain_run *run) {
  const isoslab_image_writer *writer = &run->image_writer;
  isoslab_volume image = isoslab_volume_defaults();
  ISOSLAB_TRY(
      note_call(run, isoslab_describe_prepared(next_short_call(run, 0), &run->volume, &image)));
  image.type = isoslab_image_type(run->image.content, image.type);
  if (writer->least_bytes)
    run->image_writer_bytes = writer->least_bytes(writer->user, &image);
  if (!writer->open || is_planning(run))
    return ISOSLAB_OK;
  return note_end_call(
      run, writer->open(writer->user, &image, writer_bytes(run, run->calls.host_bytes)));
}

static isoslab_status stream_image(isoslab_chain_run *run) {
  run->calls.report.slab_count = 0;
  return note_call(run, isoslab_stream_image(isoslab_next_step(run, 1), &run->volume, &run->image,
                                             writer_bytes(run, run->calls.host_bytes)));
}

static isoslab_status finish(isoslab_chain_run *run) {
  if (run->reader.check)
    ISOSLAB_TRY(note_end_call(run, run->reader.check(run->reader.user)));
  if (run->image_writer.finish)
    return note_end_call(run, run->image_writer.finish(run->image_writer.user));
  if (!run->writer.finish)
    return ISOSLAB_OK;
  isoslab_next_step(run, 1);
  return note_end_call(run,
                       run->writer.finish(run->writer.user, isoslab_relay_progress, &run->calls));
}

isoslab_status isoslab_take_steps(isoslab_chain_run *run) {
  const isoslab_chain *chain = &run->chain;
  if (chain->threshold_rule != ISOSLAB_THRESHOLD_GIVEN || must_list_labels(run))
    ISOSLAB_TRY(open_writer(run));
  if (chain->image)
    ISOSLAB_TRY(open_image_writer(run));
  ISOSLAB_TRY(fit(run));
  run->is_shared = chain->ranks != NULL; /* Each rank makes the fit, from a few slices. */
  ISOSLAB_TRY(find_threshold(run));
  if (chain->contour)
    ISOSLAB_TRY(contour(run));
  if (chain->measure)
    ISOSLAB_TRY(measure(run));
  if (chain->phases && goes_on_alone(run))
    ISOSLAB_TRY(measure_phases(run));
  if (chain->distance)
    ISOSLAB_TRY(distance(run));
  if (chain->flow)
    ISOSLAB_TRY(flow(run));
  if (chain->prepared_samples)
    ISOSLAB_TRY(prepare(run));
  if (chain->image)
    ISOSLAB_TRY(stream_image(run));
  return is_planning(run) ? ISOSLAB_OK : finish(run);
}

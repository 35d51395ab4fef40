/* Calls that contour what a recipe makes: a prepared image, some of its components, or each of its
 * labels. A label's image is 255 on the label and 0 elsewhere, within a box around it. */
#include "contour/job.h"
#include "contour/labels.h"
#include "measure/selection.h"
#include "mesh/inputs.h"

#include <math.h>
#include <stdlib.h>

static const double label_isovalue = 127.5;

typedef struct call {
  isoslab_context *context;
  isoslab_contour_options options;
  isoslab_recipe recipe;
  isoslab_builder builder;
  isoslab_job whole; /* all surfaces of the recipe as it was given */
  isoslab_label_boxes boxes;
  double *found_labels;
  /* Once a budget has proved too small, the passes that are left are only planned. */
  bool is_short;
  uint64_t needed_host_bytes, needed_device_bytes;
} call;

/* Puts off a budget's refusal, so that it can state what all passes need. */
static isoslab_status note_needs(call *own, isoslab_status status) {
  const isoslab_report *report = &own->context->report;
  if (status != ISOSLAB_ERROR_BUDGET)
    return status;
  own->is_short = true;
  own->needed_host_bytes = isoslab_max(own->needed_host_bytes, report->needed_host_bytes);
  own->needed_device_bytes = isoslab_max(own->needed_device_bytes, report->needed_device_bytes);
  isoslab_clear_fault(&own->context->fault);
  return ISOSLAB_OK;
}

static isoslab_status require_whole(const isoslab_volume *volume, isoslab_fault *fault) {
  if (memcmp(volume->dims, volume->whole_dims, sizeof volume->dims) != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "components and labels need the whole image, and this is a piece of it");
  return ISOSLAB_OK;
}

static isoslab_status make_label_recipe(isoslab_context *context, const isoslab_volume *volume,
                                        isoslab_recipe *recipe) {
  ISOSLAB_TRY(isoslab_make_recipe(context, volume, recipe));
  if (recipe->source.is_on_device)
    return ISOSLAB_FAIL(
        &context->fault, ISOSLAB_ERROR_ARGUMENT,
        "labels are looked for on the host, so their samples cannot be on a device");
  if (recipe->steps.has_label || recipe->steps.beam_hardening)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "labels cannot be corrected for beam hardening, or be chosen by the "
                        "preparation too");
  return require_whole(&recipe->source, &context->fault);
}

/* Makes the recipe that of one label, over all that the label's surface and normals depend on.
 * With no box it stands for the largest label that there could be. */
static isoslab_status single_out(isoslab_context *context, isoslab_recipe *recipe,
                                 const isoslab_label_box *box) {
  isoslab_preparation steps = recipe->steps;
  steps.has_label = true;
  steps.label = box ? box->label : 1;
  isoslab_volume source = recipe->source;
  source.preparation = &steps;
  ISOSLAB_TRY(isoslab_make_recipe(context, &source, recipe));
  if (!box)
    return ISOSLAB_OK;
  const isoslab_volume *result = &recipe->result;
  int64_t margin = (int64_t)ceil(4 * steps.smooth_sigma) + (steps.median != 0) + 2;
  int64_t start[3], dims[3];
  for (int axis = 0; axis < 3; axis++) {
    int64_t cropped = steps.crop_start[axis] - source.start[axis];
    int64_t begin = (box->begin[axis] - cropped) / steps.downsample - margin;
    int64_t end = (box->end[axis] - 1 - cropped) / steps.downsample + 1 + margin;
    bool must_be_whole = axis < 2 && isoslab_has_attributes(&source);
    begin = begin < 0 || must_be_whole ? 0 : begin;
    end = end > result->dims[axis] || must_be_whole ? result->dims[axis] : end;
    start[axis] = result->start[axis] + begin;
    dims[axis] = end - begin;
  }
  return isoslab_narrow_recipe(context, recipe, start, dims);
}

static isoslab_status select_components(call *own, isoslab_job *job, isoslab_recipe *recipe,
                                        isoslab_selection **selection) {
  const isoslab_contour_options *options = &own->options;
  isoslab_selection_rule rule = {.threshold = *job->isovalues,
                                 .phase = options->cap == ISOSLAB_CAP_BELOW ? ISOSLAB_PHASE_BELOW
                                                                            : ISOSLAB_PHASE_ABOVE,
                                 .connectivity = options->connectivity ? options->connectivity : 6,
                                 .only_largest = options->largest_component,
                                 .minimum_voxels = options->smallest_component_size,
                                 .progress_from = job->share_from,
                                 .progress_to = (job->share_from + job->share_to) / 2,
                                 .is_only_planned = own->is_short};
  job->share_from = rule.progress_to;
  ISOSLAB_TRY(note_needs(own, isoslab_select_components(own->context, recipe, &rule, selection)));
  if (own->is_short && !rule.is_only_planned) {
    isoslab_selection_destroy(*selection);
    return select_components(own, job, recipe, selection);
  }
  job->held_host_bytes = isoslab_selection_bytes(*selection);
  return ISOSLAB_OK;
}

static isoslab_status contour_surface(call *own, size_t surface, const isoslab_label_box *box) {
  isoslab_context *context = own->context;
  isoslab_recipe recipe = own->recipe;
  isoslab_job job = isoslab_new_job(&own->options, &own->builder);
  isoslab_choose_surface(&job, surface);
  if (own->options.by_label) {
    ISOSLAB_TRY(single_out(context, &recipe, box));
    job.isovalues = &label_isovalue;
  }
  isoslab_selection *selection = NULL;
  isoslab_status status = isoslab_adopt_recipe(&job, &recipe, &context->fault);
  if (status == ISOSLAB_OK && isoslab_selects_components(&own->options))
    status = select_components(own, &job, &recipe, &selection);
  job.is_only_planned = own->is_short;
  if (status == ISOSLAB_OK)
    status = note_needs(own, isoslab_run_job(context, &job, &own->builder));
  isoslab_selection_destroy(selection);
  free(job.arrays);
  return status;
}

static isoslab_status contour_one_by_one(call *own) {
  const isoslab_contour_options *options = &own->options;
  bool lacks_boxes = own->is_short;
  for (size_t surface = 0; surface < options->isovalue_count; surface++) {
    const isoslab_label_box *box =
        options->by_label && !lacks_boxes
            ? isoslab_box_of(&own->boxes, (int32_t)options->isovalues[surface])
            : NULL;
    if (box || lacks_boxes || !options->by_label)
      ISOSLAB_TRY(contour_surface(own, surface, box));
  }
  return own->is_short ? isoslab_refuse_budgets(own->context, own->needed_host_bytes,
                                                own->needed_device_bytes)
                       : ISOSLAB_OK;
}

static isoslab_status find_labels(call *own) {
  isoslab_contour_options *options = &own->options;
  ISOSLAB_TRY(note_needs(own, isoslab_find_labels(own->context, &own->recipe, options->isovalues,
                                                  options->isovalue_count, &own->boxes)));
  if (own->is_short) { /* one surface is planned, whatever the labels are */
    options->isovalues = &label_isovalue;
    options->isovalue_count = 1;
  }
  if (options->isovalue_count > 0)
    return ISOSLAB_OK;
  ISOSLAB_TRY(isoslab_sorted_labels(&own->boxes, &own->found_labels, &own->context->fault));
  options->isovalues = own->found_labels;
  options->isovalue_count = own->boxes.count;
  return ISOSLAB_OK;
}

static isoslab_status run_call(call *own, const isoslab_volume *volume, isoslab_mesh **mesh) {
  isoslab_context *context = own->context;
  const isoslab_contour_options *options = &own->options;
  const isoslab_recipe *recipe = &own->recipe;
  bool by_label = options->by_label, one_by_one = by_label || isoslab_selects_components(options);
  ISOSLAB_TRY((by_label ? make_label_recipe : isoslab_make_recipe)(context, volume, &own->recipe));
  if (one_by_one)
    ISOSLAB_TRY(require_whole(&recipe->source, &context->fault));
  own->whole = isoslab_new_job(options, &own->builder);
  ISOSLAB_TRY(isoslab_adopt_recipe(&own->whole, recipe, &context->fault));
  if (by_label)
    ISOSLAB_TRY(find_labels(own));
  ISOSLAB_TRY(isoslab_start_mesh(&own->builder, context, &own->whole,
                                 by_label ? recipe->source.type : recipe->result.type));
  ISOSLAB_TRY(one_by_one ? contour_one_by_one(own)
                         : isoslab_run_job(context, &own->whole, &own->builder));
  return isoslab_builder_finish(&own->builder, mesh);
}

isoslab_status isoslab_contour_prepared(isoslab_context *context, const isoslab_volume *volume,
                                        const isoslab_contour_options *options,
                                        isoslab_mesh **mesh) {
  call own = {.context = context, .options = *options};
  isoslab_status status = run_call(&own, volume, mesh);
  isoslab_builder_destroy(&own.builder);
  free(own.whole.arrays);
  free(own.boxes.slots);
  free(own.found_labels);
  return status;
}

isoslab_status isoslab_list_labels(isoslab_context *context, const isoslab_volume *volume,
                                   double **labels, size_t *label_count) {
  if (!labels || !label_count)
    return isoslab_refuse_call(context, "the place for the labels or their count is NULL");
  *labels = NULL;
  *label_count = 0;
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_recipe recipe;
  isoslab_label_boxes boxes = {0};
  if (make_label_recipe(context, volume, &recipe) == ISOSLAB_OK &&
      isoslab_find_labels(context, &recipe, NULL, 0, &boxes) == ISOSLAB_OK &&
      isoslab_sorted_labels(&boxes, labels, &context->fault) == ISOSLAB_OK)
    *label_count = boxes.count;
  free(boxes.slots);
  return isoslab_end_call(context);
}

/* Calls that contour what a recipe makes: a prepared image, or some of its components. */
#include "contour/contour.h"
#include "contour/passes.h"
#include "measure/selection.h"
#include "volume/inputs.h"

#include <stdlib.h>

isoslab_status isoslab_require_whole(const isoslab_volume *volume, isoslab_fault *fault) {
  if (memcmp(volume->dims, volume->whole_dims, sizeof volume->dims) != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "components and labels need the whole image, and this is a piece of it");
  return ISOSLAB_OK;
}

static isoslab_selection_rule size_rule(const isoslab_contour_options *options) {
  return (isoslab_selection_rule){.phase = options->cap == ISOSLAB_CAP_BELOW ? ISOSLAB_PHASE_BELOW
                                                                             : ISOSLAB_PHASE_ABOVE,
                                  .connectivity = options->connectivity ? options->connectivity : 6,
                                  .only_largest = options->largest_component,
                                  .minimum_voxels = options->smallest_component_size};
}

/* A cavity is a component of the other phase, joined as the contour's case table joins it. */
static isoslab_selection_rule cavity_rule(const isoslab_contour_options *options) {
  const int connectivity = options->method == ISOSLAB_MARCHING_TETRAHEDRA ? 14
                           : options->cap == ISOSLAB_CAP_NONE             ? 18
                           : options->connectivity == 26                  ? 6
                                                                          : 26;
  return (isoslab_selection_rule){.phase = options->cap == ISOSLAB_CAP_BELOW ? ISOSLAB_PHASE_ABOVE
                                                                             : ISOSLAB_PHASE_BELOW,
                                  .connectivity = connectivity,
                                  .drops_enclosed = true};
}

/* The selection plans with the context's whole host budget, so the memory that the job's caller
 * holds is subtracted while it runs. */
static isoslab_status select_components(isoslab_passes *own, isoslab_job *job,
                                        isoslab_recipe *recipe, isoslab_selection_rule rule,
                                        isoslab_selection **selection) {
  rule.threshold = *job->isovalues;
  rule.progress_from = job->share_from;
  job->share_from = rule.progress_to = (job->share_from + job->share_to) / 2;
  own->context->host_allowance -= job->held_host_bytes;
  isoslab_status status = isoslab_select_components(own->context, recipe, &rule, selection);
  own->context->host_allowance += job->held_host_bytes;
  ISOSLAB_TRY(own->context->is_planning ? isoslab_defer_refusal(own->context, status) : status);
  job->held_host_bytes += isoslab_selection_bytes(*selection);
  return ISOSLAB_OK;
}

isoslab_status isoslab_contour_pass(isoslab_passes *own, isoslab_job *job, isoslab_recipe *recipe) {
  isoslab_selection *by_size = NULL, *cavities = NULL;
  isoslab_status status = isoslab_adopt_recipe(job, recipe, &own->context->fault);
  if (status == ISOSLAB_OK && isoslab_selects_by_size(&own->options))
    status = select_components(own, job, recipe, size_rule(&own->options), &by_size);
  if (status == ISOSLAB_OK && own->options.fill_cavities)
    status = select_components(own, job, recipe, cavity_rule(&own->options), &cavities);
  if (status == ISOSLAB_OK)
    status = isoslab_run_job(own->context, job, &own->builder);
  if (status == ISOSLAB_OK && own->context->is_planning) /* The job was empty. */
    status = isoslab_refuse_budgets(own->context, 0, 0);
  isoslab_selection_destroy(cavities);
  isoslab_selection_destroy(by_size);
  free(job->arrays);
  return status;
}

isoslab_status isoslab_adopt_whole(isoslab_passes *own) {
  own->whole = isoslab_new_job(&own->options, &own->builder);
  return isoslab_adopt_recipe(&own->whole, &own->recipe, &own->context->fault);
}

void isoslab_release_passes(isoslab_passes *own) {
  isoslab_builder_destroy(&own->builder);
  free(own->whole.arrays);
}

static isoslab_status contour_surface(isoslab_passes *own, size_t surface) {
  isoslab_recipe recipe = own->recipe;
  isoslab_job job = isoslab_new_job(&own->options, &own->builder);
  isoslab_choose_surface(&job, surface);
  return isoslab_contour_pass(own, &job, &recipe);
}

static isoslab_status contour_one_by_one(isoslab_passes *own) {
  isoslab_context *context = own->context;
  size_t count = own->options.isovalue_count;
  for (size_t surface = 0; surface < count && !context->is_planning; surface++)
    ISOSLAB_TRY(isoslab_defer_refusal(context, contour_surface(own, surface)));
  /* A plan is the same for every surface. */
  return context->is_planning && count > 0 ? contour_surface(own, 0) : ISOSLAB_OK;
}

static isoslab_status run_call(isoslab_passes *own, const isoslab_volume *volume,
                               isoslab_mesh **mesh) {
  isoslab_context *context = own->context;
  bool one_by_one = isoslab_selects_components(&own->options);
  ISOSLAB_TRY(isoslab_make_recipe(context, volume, &own->recipe));
  if (one_by_one)
    ISOSLAB_TRY(isoslab_require_whole(&own->recipe.source, &context->fault));
  ISOSLAB_TRY(isoslab_adopt_whole(own));
  ISOSLAB_TRY(isoslab_start_mesh(&own->builder, context, &own->whole, own->recipe.result.type));
  ISOSLAB_TRY(one_by_one ? contour_one_by_one(own)
                         : isoslab_run_job(context, &own->whole, &own->builder));
  return isoslab_builder_finish(&own->builder, mesh);
}

isoslab_status isoslab_contour_prepared(isoslab_context *context, const isoslab_volume *volume,
                                        const isoslab_contour_options *options,
                                        isoslab_mesh **mesh) {
  isoslab_passes own = {.context = context, .options = *options};
  isoslab_status status = run_call(&own, volume, mesh);
  isoslab_release_passes(&own);
  return status;
}

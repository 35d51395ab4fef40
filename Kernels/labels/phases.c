/* The public call for a labelled scan: its labels, their contacts, and each one's components. */
#include "labels/contact_search.h"
#include "labels/image.h"
#include "labels/regions.h"
#include "prepare/boxes.h"

#include <math.h>
#include <stdlib.h>

#define LARGEST_LABEL (INT64_C(1) << 53)
#define CONTACT_PROGRESS 0.4

typedef struct phase_job {
  isoslab_context *context;
  isoslab_phase_options options;
  isoslab_recipe recipe;
  isoslab_regions regions;
  int64_t *labels;
  isoslab_contact_search search;
  isoslab_labelled_phase *phases;
  size_t phase_count;
} phase_job;

static isoslab_status adopt(phase_job *job, const isoslab_volume *volume,
                            const isoslab_phase_options *options) {
  isoslab_fault *fault = &job->context->fault;
  ISOSLAB_TRY(isoslab_adopt_struct(&job->options, sizeof job->options, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_phase_options, connectivity),
                                   "options", fault));
  ISOSLAB_TRY(isoslab_check_pores(0, ISOSLAB_PHASE_ABOVE, job->options.connectivity, fault));
  ISOSLAB_TRY(isoslab_make_label_recipe(job->context, volume, &job->recipe));
  if (isoslab_makes_floats(&job->recipe.steps))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the labels of phases cannot be downsampled or filtered, which would blend "
                        "them");
  return ISOSLAB_OK;
}

/* The search leaves out 0, so that is given the whole image as its box. */
static isoslab_status list_labels(phase_job *job) {
  isoslab_fault *fault = &job->context->fault;
  const isoslab_recipe *recipe = &job->recipe;
  ISOSLAB_TRY(isoslab_defer_refusal(
      job->context, isoslab_measure_regions(job->context, recipe, true, &job->regions)));
  const size_t found = job->regions.count;
  if (found > ISOSLAB_MAX_PHASES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "the scan has %zu labels besides 0, and at most %d are measured as phases",
                        found, ISOSLAB_MAX_PHASES);
  ISOSLAB_TRY(isoslab_add_region(&job->regions, 0, fault));
  isoslab_region *zeros = isoslab_region_of(&job->regions, 0);
  for (int axis = 0; axis < 3; axis++) {
    zeros->begin[axis] = isoslab_crop_begin(recipe, axis);
    zeros->end[axis] = zeros->begin[axis] + (int32_t)recipe->steps.crop_dims[axis];
  }
  ISOSLAB_TRY(isoslab_sort_labels(&job->regions, recipe->source.type, &job->labels, fault));
  const int64_t least = recipe->source.type == ISOSLAB_UINT64 ? 0 : -LARGEST_LABEL;
  for (size_t i = 0; i < job->regions.count; i++)
    if (job->labels[i] < least || job->labels[i] > LARGEST_LABEL)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "the label of a phase exceeds 2^53");
  return ISOSLAB_OK;
}

/* Until finish(), the connected fractions are numbers of voxels. */
static isoslab_status add_phase(phase_job *job, int64_t label, double progress_from,
                                double progress_to) {
  isoslab_context *context = job->context;
  const isoslab_region *region = isoslab_region_of(&job->regions, label);
  isoslab_preparation steps = job->recipe.steps;
  steps.has_label = steps.has_crop = 1;
  steps.label = (double)label;
  memset(steps.border, 0, sizeof steps.border);
  isoslab_volume volume = job->recipe.source;
  volume.preparation = &steps;
  int64_t start[3], dims[3];
  for (int axis = 0; axis < 3; axis++) {
    start[axis] = volume.start[axis] + region->begin[axis];
    dims[axis] = region->end[axis] - region->begin[axis];
  }
  isoslab_recipe recipe;
  isoslab_component_search search = {.progress_from = progress_from, .progress_to = progress_to};
  ISOSLAB_TRY(isoslab_make_recipe(context, &volume, &recipe));
  ISOSLAB_TRY(isoslab_narrow_recipe(context, &recipe, start, dims));
  ISOSLAB_TRY(isoslab_make_segmenter(&search.segmenter, &recipe, &context->fault));
  isoslab_set_pores(&search.segmenter, ISOSLAB_LABEL_ISOVALUE, ISOSLAB_PHASE_ABOVE,
                    job->options.connectivity);
  const isoslab_status status = isoslab_find_components(context, &recipe, &search);
  isoslab_release_search(&search);
  if (status != ISOSLAB_OK || search.sums.pores == 0)
    return isoslab_defer_refusal(context, status);
  isoslab_labelled_phase *phase = &job->phases[job->phase_count++];
  *phase = (isoslab_labelled_phase){.label = label,
                                    .voxels = search.sums.pores,
                                    .component_count = search.sums.components,
                                    .largest_component_voxels = search.sums.largest,
                                    .euler_number = search.sums.euler};
  for (int axis = 0; axis < 3; axis++)
    if (dims[axis] > 1 && dims[axis] == job->recipe.result.dims[axis])
      phase->connected_fraction[axis] = (double)search.sums.connected[axis];
  return ISOSLAB_OK;
}

static int compare_labels(const void *label, const void *phase) {
  const int64_t a = *(const int64_t *)label, b = ((const isoslab_labelled_phase *)phase)->label;
  return (a > b) - (a < b);
}

static isoslab_status finish(phase_job *job, isoslab_phases **result) {
  isoslab_phases all = {.dimension = job->search.geometry.dimension,
                        .phase_count = job->phase_count,
                        .contact_count = job->search.contact_count,
                        .phases = job->phases,
                        .contacts = job->search.contacts};
  for (size_t i = 0; i < all.phase_count; i++)
    all.counted_voxels += all.phases[i].voxels;
  if (all.counted_voxels == 0)
    return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is nothing to measure: every voxel is NaN, hidden or outside the "
                        "cylinder");
  const double counted = (double)all.counted_voxels, voxel = job->search.geometry.voxel_volume;
  all.bulk_volume = counted * voxel;
  for (size_t i = 0; i < 2 * all.contact_count; i++) {
    isoslab_labelled_phase *phase = bsearch(&all.contacts[i / 2].labels[i % 2], job->phases,
                                            all.phase_count, sizeof *phase, compare_labels);
    if (!phase)
      return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_IO,
                          "the volume changed while its phases were measured");
    phase->surface_area += all.contacts[i / 2].area;
  }
  for (isoslab_labelled_phase *phase = job->phases; phase < job->phases + all.phase_count;
       phase++) {
    phase->fraction = (double)phase->voxels / counted;
    phase->volume = (double)phase->voxels * voxel;
    phase->specific_surface = phase->surface_area / all.bulk_volume;
    for (int axis = 0; axis < 3; axis++)
      phase->connected_fraction[axis] /= counted;
  }
  if (!(*result = malloc(sizeof all)))
    return isoslab_out_of_memory(&job->context->fault, sizeof all);
  **result = all;
  job->phases = NULL;
  job->search.contacts = NULL;
  return ISOSLAB_OK;
}

static isoslab_status measure(phase_job *job, isoslab_phases **result) {
  isoslab_context *context = job->context;
  ISOSLAB_TRY(list_labels(job));
  const size_t count = job->regions.count;
  if (!(job->phases = malloc(count * sizeof *job->phases)))
    return isoslab_out_of_memory(&context->fault, count * sizeof *job->phases);
  job->search.labels = job->labels;
  job->search.label_count = (uint32_t)count;
  job->search.progress_to = CONTACT_PROGRESS;
  ISOSLAB_TRY(
      isoslab_defer_refusal(context, isoslab_find_contacts(context, &job->recipe, &job->search)));
  const double step = (1 - CONTACT_PROGRESS) / (double)count;
  for (size_t i = 0; i < count; i++)
    ISOSLAB_TRY(add_phase(job, job->labels[i], CONTACT_PROGRESS + step * (double)i,
                          fmin(CONTACT_PROGRESS + step * (double)(i + 1), 1)));
  return context->is_planning ? isoslab_refuse_budgets(context, 0, 0) : finish(job, result);
}

isoslab_status isoslab_measure_phases(isoslab_context *context, const isoslab_volume *volume,
                                      const isoslab_phase_options *options,
                                      isoslab_phases **phases) {
  if (!phases)
    return isoslab_refuse_call(context, "the place for the phases is NULL");
  *phases = NULL;
  ISOSLAB_TRY(isoslab_begin_call(context));
  phase_job job = {context, .options = isoslab_phase_defaults()};
  if (adopt(&job, volume, options) == ISOSLAB_OK)
    measure(&job, phases);
  free(job.regions.slots);
  free(job.labels);
  free(job.search.contacts);
  free(job.phases);
  return isoslab_end_call(context);
}

void isoslab_phases_destroy(isoslab_phases *phases) {
  if (phases) {
    free((void *)phases->phases);
    free((void *)phases->contacts);
  }
  free(phases);
}

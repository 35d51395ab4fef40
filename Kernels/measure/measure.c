/* The public call: a threshold, a search, and its sums in the units of the spacing. */
#include "measure/geometry.h"
#include "measure/histogram.h"
#include "measure/labels.h"
#include "measure/plug.h"
#include "measure/side.h"

#include <math.h>
#include <stdlib.h>

typedef struct owned_measures {
  isoslab_measures public;
  isoslab_histogram *histogram;
  isoslab_geometry geometry;
  uint64_t slices[]; /* counted voxels, then pores */
} owned_measures;

static void convert_sums(const struct isoslab_sums *sums, const isoslab_geometry *geometry,
                         isoslab_measures *measures) {
  double counted = (double)sums->counted;
  measures->counted_voxels = sums->counted;
  measures->pore_voxels = sums->pores;
  measures->dimension = geometry->dimension;
  measures->voxel_volume = geometry->voxel_volume;
  measures->bulk_volume = counted * measures->voxel_volume;
  measures->porosity = (double)sums->pores / counted;
  isoslab_convert_areas(geometry, sums, measures);
  measures->specific_surface = measures->surface_area / measures->bulk_volume;
  measures->euler_number = sums->euler;
  measures->component_count = sums->components;
  measures->largest_component_voxels = sums->largest;
  for (int axis = 0; axis < 3; axis++)
    measures->connected_porosity[axis] = (double)sums->connected[axis] / counted;
  measures->isolated_porosity = (double)sums->isolated / counted;
  measures->percolating_porosity = (double)sums->percolating / counted;
  measures->reserved = NAN;
  measures->size_class_count = sums->largest ? isoslab_highest_bit(sums->largest) + 1 : 0;
  memcpy(measures->size_class_components, sums->class_components, sizeof sums->class_components);
  memcpy(measures->size_class_voxels, sums->class_voxels, sizeof sums->class_voxels);
}

static isoslab_phase side_of(const isoslab_measure_options *options) {
  return options->pore == ISOSLAB_PHASE_DEFAULT ? ISOSLAB_PHASE_BELOW : options->pore;
}

static isoslab_status check_default_side(isoslab_context *context, const isoslab_recipe *recipe,
                                         const struct isoslab_sums *sums, owned_measures *own) {
  if (!isoslab_is_mostly_pore(sums->pores, sums->counted) || !isoslab_is_segmented(sums))
    return ISOSLAB_OK;
  if (!own->histogram)
    ISOSLAB_TRY(isoslab_histogram_of_recipe(context, recipe, ISOSLAB_THRESHOLD_GIVEN, 1,
                                            &own->histogram, NULL));
  return isoslab_check_default_side(own->histogram, sums->pores, sums->counted, &context->fault);
}

static isoslab_status fill_measures(isoslab_context *context, const isoslab_recipe *recipe,
                                    const isoslab_measure_options *options,
                                    isoslab_component_search *search, owned_measures *own) {
  isoslab_measures *measures = &own->public;
  ISOSLAB_TRY(isoslab_ask_for_areas(&own->geometry, &recipe->result, search, &context->fault));
  measures->threshold = options->threshold;
  measures->first_slice = recipe->result.start[2];
  measures->slice_count = search->segmenter.pore_rule.nz;
  measures->slice_counted_voxels = search->slice_counted = own->slices;
  measures->slice_pore_voxels = search->slice_pores = own->slices + measures->slice_count;
  if (options->labels)
    isoslab_ask_for_labels(search, options->labels);
  if (options->threshold_rule != ISOSLAB_THRESHOLD_GIVEN || options->with_histogram) {
    search->progress_from = 0.5;
    isoslab_status status = isoslab_histogram_of_recipe(context, recipe, options->threshold_rule,
                                                        0.5, &own->histogram, &measures->threshold);
    ISOSLAB_TRY(isoslab_defer_refusal(context, status));
    measures->histogram = own->histogram;
  }
  isoslab_set_pores(&search->segmenter, measures->threshold, side_of(options),
                    options->connectivity);
  ISOSLAB_TRY(isoslab_find_components(context, recipe, search));
  if (search->sums.counted == 0)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is nothing to measure: every voxel is NaN, hidden or outside the "
                        "cylinder");
  if (options->pore == ISOSLAB_PHASE_DEFAULT)
    ISOSLAB_TRY(check_default_side(context, recipe, &search->sums, own));
  if (options->labels)
    ISOSLAB_TRY(isoslab_finish_labels(context, search));
  convert_sums(&search->sums, &own->geometry, measures);
  return ISOSLAB_OK;
}

static isoslab_status measure(isoslab_context *context, const isoslab_volume *volume,
                              const isoslab_measure_options *given, isoslab_measures **measures) {
  isoslab_fault *fault = &context->fault;
  isoslab_measure_options options = isoslab_measure_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&options, sizeof options, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_measure_options, slices_per_slab),
                                   "options", fault));
  if ((unsigned)options.threshold_rule > ISOSLAB_THRESHOLD_AUTO)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the threshold rule is %d; it must be 0 (given), 1 (Otsu) or 2 (automatic)",
                        (int)options.threshold_rule);
  if (options.use_otsu && options.threshold_rule == ISOSLAB_THRESHOLD_GIVEN)
    options.threshold_rule = ISOSLAB_THRESHOLD_OTSU;
  bool is_given = options.threshold_rule == ISOSLAB_THRESHOLD_GIVEN;
  ISOSLAB_TRY(isoslab_check_pores(is_given ? options.threshold : 0, side_of(&options),
                                  options.connectivity, fault));
  isoslab_recipe recipe;
  ISOSLAB_TRY(isoslab_make_recipe(context, volume, &recipe));
  isoslab_component_search search = {.slice_limit = options.slices_per_slab, .progress_to = 1};
  ISOSLAB_TRY(isoslab_make_segmenter(&search.segmenter, &recipe, fault));
  if (isoslab_is_empty(&search.segmenter.pore_rule))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is nothing to measure: the volume has no voxels");
  size_t size = sizeof(owned_measures) + 2 * sizeof(uint64_t) * search.segmenter.pore_rule.nz;
  owned_measures *own = calloc(1, size);
  if (!own)
    return isoslab_out_of_memory(fault, size);
  isoslab_status status = fill_measures(context, &recipe, &options, &search, own);
  isoslab_release_search(&search);
  if (status == ISOSLAB_OK && (!context->ranks || context->ranks->rank == 0))
    status = isoslab_warn_of_plug(context, &recipe, &search.sums);
  if (status == ISOSLAB_OK)
    *measures = &own->public;
  else
    isoslab_measures_destroy(&own->public);
  return status;
}

isoslab_status isoslab_measure(isoslab_context *context, const isoslab_volume *volume,
                               const isoslab_measure_options *options,
                               isoslab_measures **measures) {
  if (!measures)
    return isoslab_refuse_call(context, "the place for the measures is NULL");
  *measures = NULL;
  ISOSLAB_TRY(isoslab_begin_call(context));
  measure(context, volume, options, measures);
  return isoslab_end_call(context);
}

void isoslab_measures_destroy(isoslab_measures *measures) {
  if (measures)
    isoslab_histogram_destroy(((owned_measures *)measures)->histogram);
  free(measures);
}

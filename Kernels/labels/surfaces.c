/* A label that fills enough of its box is contoured as an image of that box, and any other is
 * traced from its runs. The image comes from the store if the volume is not in memory. What does
 * not fit the host budget is made straight from the volume. All ways give the same bytes. */
#include "labels/surfaces.h"

#include "contour/passes.h"
#include "labels/image.h"
#include "labels/trace.h"
#include "volume/inputs.h"

#include <stdlib.h>

/* What takes as long as this many samples of a box. */
#define TRACED_RUN_COST 1024
#define TRACED_SAMPLE_COST 64
#define FILTERED_SAMPLE_COST 32 /* at the least */
#define JOB_COST 32768

static const double label_isovalue = ISOSLAB_LABEL_ISOVALUE;

typedef struct call {
  isoslab_passes passes;
  int64_t *labels;
  isoslab_regions *regions;
  isoslab_region **surfaces; /* NULL where no sample has the label */

  uint64_t room; /* the part of the host budget that the next two may draw on */
  isoslab_block *store, *scratch;
  size_t store_begin, store_end; /* the surfaces that it was filled for */
} call;

/* ---- The labels ---- */

static isoslab_status choose_labels(call *own) {
  const isoslab_contour_options *options = &own->passes.options;
  isoslab_fault *fault = &own->passes.context->fault;
  size_t size = options->isovalue_count * sizeof *own->labels;
  if (!(own->labels = calloc(1, size)))
    return isoslab_out_of_memory(fault, size);
  for (size_t i = 0; i < options->isovalue_count; i++) {
    if (options->wide_labels)
      own->labels[i] = options->wide_labels[i];
    else if (!isoslab_label_of(own->passes.recipe.source.type, options->isovalues[i],
                               &own->labels[i]))
      continue;
    ISOSLAB_TRY(isoslab_add_region(own->regions, own->labels[i], fault));
  }
  return ISOSLAB_OK;
}

static isoslab_status find_labels(call *own) {
  isoslab_passes *passes = &own->passes;
  isoslab_contour_options *options = &passes->options;
  isoslab_fault *fault = &passes->context->fault;
  isoslab_type type = passes->recipe.source.type;
  bool takes_all = options->isovalue_count == 0, is_measured = own->regions->count > 0;
  if (!takes_all)
    ISOSLAB_TRY(choose_labels(own));
  if (!is_measured)
    ISOSLAB_TRY(isoslab_defer_refusal(
        passes->context,
        isoslab_measure_regions(passes->context, &passes->recipe, takes_all, own->regions)));
  if (takes_all) {
    ISOSLAB_TRY(isoslab_sort_labels(own->regions, type, &own->labels, fault));
    options->isovalue_count = own->regions->count;
  }
  size_t size = (options->isovalue_count + 1) * sizeof(isoslab_region *);
  if (!(own->surfaces = calloc(1, size)))
    return isoslab_out_of_memory(fault, size);
  for (size_t i = 0; i < options->isovalue_count; i++) {
    isoslab_region *region = isoslab_region_of(own->regions, own->labels[i]);
    bool is_possible = takes_all || options->wide_labels ||
                       isoslab_label_of(type, options->isovalues[i], &(int64_t){0});
    own->surfaces[i] = is_possible && region && region->run_count > 0 ? region : NULL;
  }
  options->wide_labels = own->labels;
  return ISOSLAB_OK;
}

/* ---- The store ---- */

static uint64_t whole_slice(const call *own) {
  const int64_t *dims = own->passes.recipe.result.dims;
  return (uint64_t)(dims[0] * dims[1]);
}

static uint64_t scratch_cost(const call *own) {
  return isoslab_working_cost(isoslab_trace_size(whole_slice(own)));
}

/* Under a filter, trace_filtered() may still decide against it. Tracing gives no parts that stand
 * by themselves, which mesh stages need, and it finds no cavities. */
static bool is_traced(const call *own, const isoslab_region *region) {
  const isoslab_recipe *recipe = &own->passes.recipe;
  bool is_filtered = isoslab_filters_labels(recipe);
  bool hides_samples = recipe->source.point_flags || recipe->footprint.radius > 0;
  if (own->passes.builder.stage_count > 0 || own->passes.options.fill_cavities ||
      ((is_filtered || hides_samples) && isoslab_selects_components(&own->passes.options)) ||
      scratch_cost(own) > own->room / 4 * 3)
    return false;
  uint64_t box = (uint64_t)region->end[2] - region->begin[2] + 4;
  for (int axis = 0; axis < 2; axis++)
    box *= isoslab_has_attributes(&recipe->source) ? recipe->result.dims[axis]
                                                   : region->end[axis] - region->begin[axis] + 4;
  if (is_filtered)
    return FILTERED_SAMPLE_COST * region->sample_count + JOB_COST < box;
  return TRACED_RUN_COST * region->run_count + TRACED_SAMPLE_COST * region->sample_count <
         box + JOB_COST;
}

static bool wants_store(const call *own, const isoslab_region *region) {
  const isoslab_volume *source = &own->passes.recipe.source;
  double value;
  bool is_read = source->read || !isoslab_value_of_label(source->type, region->label, &value);
  return is_traced(own, region) || (is_read && !isoslab_has_attributes(source));
}

static uint64_t held_bytes(const call *own) {
  return (own->store ? isoslab_working_cost(own->store->size) : 0) +
         (own->scratch ? scratch_cost(own) : 0);
}

static void clear_store(call *own) {
  for (; own->store_begin < own->store_end; own->store_begin++)
    if (own->surfaces[own->store_begin])
      own->surfaces[own->store_begin]->runs = NULL;
  own->store_begin = own->store_end = 0;
  isoslab_block_release(own->store);
  own->store = NULL;
}

static void release_room(call *own) {
  clear_store(own);
  isoslab_block_release(own->scratch);
  own->scratch = NULL;
}

/* The bytes that a surface is to take on a store of this size. */
static uint64_t place_for(const call *own, size_t surface, uint64_t limit) {
  const isoslab_region *region = own->surfaces[surface];
  uint64_t size = region && wants_store(own, region) ? isoslab_stored_size(region) : 0;
  return size <= limit ? size : 0;
}

/* For as many surfaces from `first` on as fit. */
static isoslab_status fill_store(call *own, size_t first) {
  isoslab_context *context = own->passes.context;
  clear_store(own);
  uint64_t traced = scratch_cost(own) <= own->room / 4 * 3 ? scratch_cost(own) : 0;
  uint64_t limit = (own->room - traced) / 2, size = 0;
  size_t end = first;
  while (end < own->passes.options.isovalue_count && size + place_for(own, end, limit) <= limit)
    size += place_for(own, end++, limit);
  own->store_begin = first;
  own->store_end = end;
  if (size == 0)
    return ISOSLAB_OK;
  ISOSLAB_TRY(isoslab_budgeted_block(context, size, held_bytes(own), &own->store));
  isoslab_label_pass pass = {
      .recipe = &own->passes.recipe, .first_slice = INT32_MAX, .held_host_bytes = held_bytes(own)};
  uint8_t *place = (uint8_t *)own->store->data;
  for (size_t surface = first; surface < end; surface++) {
    isoslab_region *region = own->surfaces[surface];
    if (!(size = place_for(own, surface, limit)))
      continue;
    region->runs = place;
    region->stored_count = 0;
    place += size;
    pass.first_slice = (int32_t)isoslab_min(pass.first_slice, region->begin[2]);
    pass.end_slice = (int32_t)isoslab_max(pass.end_slice, region->end[2]);
  }
  return isoslab_store_runs(context, pass, own->regions);
}

/* ---- The surfaces ---- */

static isoslab_status trace(call *own, isoslab_job *job, const isoslab_recipe *recipe,
                            const isoslab_region *region, isoslab_band *band) {
  isoslab_context *context = own->passes.context;
  uint64_t band_bytes = band ? band->held_bytes : 0;
  if (!own->scratch) {
    ISOSLAB_TRY(isoslab_budgeted_block(context, isoslab_trace_size(whole_slice(own)),
                                       held_bytes(own) + band_bytes, &own->scratch));
    memset(own->scratch->data, 0, own->scratch->size);
  }
  job->held_host_bytes = held_bytes(own) + band_bytes;
  isoslab_status status = isoslab_adopt_recipe(job, recipe, &context->fault);
  if (status == ISOSLAB_OK)
    status = isoslab_trace_label(context, job, &own->passes.builder, region, band,
                                 own->scratch->data, whole_slice(own));
  free(job->arrays);
  return status;
}

/* *is_done is false if the label is better made as a whole image. */
static isoslab_status trace_filtered(call *own, isoslab_job *job, const isoslab_label_image *image,
                                     const isoslab_region *region, bool *is_done) {
  if (isoslab_band_cost(image) > (own->room - scratch_cost(own)) / 2)
    return ISOSLAB_OK;
  isoslab_band band;
  isoslab_status status =
      isoslab_band_open(own->passes.context, image, region, held_bytes(own), &band);
  *is_done = status == ISOSLAB_OK && isoslab_band_saves_work(&band);
  if (*is_done)
    status = trace(own, job, &image->recipe, region, &band);
  isoslab_band_close(&band);
  return status;
}

static isoslab_status contour_label(call *own, size_t surface, const isoslab_region *region) {
  isoslab_passes *passes = &own->passes;
  isoslab_label_image image;
  ISOSLAB_TRY(isoslab_single_out(passes->context, &passes->recipe, region,
                                 isoslab_has_attributes(&passes->recipe.source), &image));
  isoslab_job job = isoslab_new_job(&passes->options, &passes->builder);
  double count = (double)isoslab_max(passes->options.isovalue_count, 1);
  job.first_surface = surface;
  job.surface_count = 1;
  job.isovalues = &label_isovalue;
  job.share_from = (double)surface / count;
  job.share_to = (double)(surface + 1) / count;
  job.held_host_bytes = held_bytes(own);
  bool is_stored = region && region->runs, is_done = false;
  if (is_stored && is_traced(own, region) && !isoslab_filters_labels(&passes->recipe))
    return trace(own, &job, &image.recipe, region, NULL);
  if (is_stored && is_traced(own, region))
    ISOSLAB_TRY(trace_filtered(own, &job, &image, region, &is_done));
  if (is_done)
    return ISOSLAB_OK;
  if (is_stored && !isoslab_has_attributes(image.volume))
    isoslab_take_from_store(&image, region);
  return isoslab_contour_pass(passes, &job, &image.recipe);
}

/* A refusal comes before any output, so the label can be tried again with more memory left free. */
static isoslab_status contour_within_budget(call *own, size_t surface) {
  isoslab_context *context = own->passes.context;
  for (; own->room > 0; own->room /= 2) {
    isoslab_status status = surface < own->store_end ? ISOSLAB_OK : fill_store(own, surface);
    if (status == ISOSLAB_OK && held_bytes(own) == 0)
      break;
    if (status == ISOSLAB_OK)
      status = contour_label(own, surface, own->surfaces[surface]);
    if (status != ISOSLAB_ERROR_BUDGET)
      return status;
    if (context->report.needed_device_bytes > 0)
      own->room = 0;
    isoslab_clear_fault(&context->fault);
    context->report.needed_host_bytes = context->report.needed_device_bytes = 0;
    release_room(own);
  }
  return contour_label(own, surface, own->surfaces[surface]);
}

static isoslab_status contour_all(call *own) {
  isoslab_context *context = own->passes.context;
  size_t count = own->passes.options.isovalue_count;
  if (context->is_planning) /* No box is known, so a label may fill the whole volume. */
    return contour_label(own, 0, NULL);
  for (size_t surface = 0; surface < count && !context->is_planning; surface++)
    if (own->surfaces[surface])
      ISOSLAB_TRY(isoslab_defer_refusal(context, contour_within_budget(own, surface)));
  /* The budgets to state are those with which every label can be made straight from the volume. */
  release_room(own);
  for (size_t surface = 0; surface < count && context->is_planning; surface++)
    if (own->surfaces[surface])
      ISOSLAB_TRY(
          isoslab_defer_refusal(context, contour_label(own, surface, own->surfaces[surface])));
  return context->is_planning ? isoslab_refuse_budgets(context, 0, 0) : ISOSLAB_OK;
}

static isoslab_status run_call(call *own, const isoslab_volume *volume, isoslab_mesh **mesh) {
  isoslab_passes *passes = &own->passes;
  ISOSLAB_TRY(isoslab_make_label_recipe(passes->context, volume, &passes->recipe));
  ISOSLAB_TRY(isoslab_adopt_whole(passes));
  ISOSLAB_TRY(find_labels(own));
  ISOSLAB_TRY(isoslab_start_mesh(&passes->builder, passes->context, &passes->whole,
                                 passes->recipe.source.type));
  ISOSLAB_TRY(contour_all(own));
  return isoslab_builder_finish(&passes->builder, mesh);
}

isoslab_status isoslab_contour_labels(isoslab_context *context, const isoslab_volume *volume,
                                      const isoslab_contour_options *options,
                                      isoslab_regions *regions, isoslab_mesh **mesh) {
  call own = {.passes = {.context = context, .options = *options},
              .regions = regions,
              .room = context->host_allowance};
  isoslab_status status = run_call(&own, volume, mesh);
  release_room(&own);
  isoslab_release_passes(&own.passes);
  free(own.labels);
  free(own.surfaces);
  return status;
}

isoslab_status isoslab_name_labels(isoslab_context *context, const isoslab_volume *volume,
                                   isoslab_contour_options *options, isoslab_regions *regions,
                                   int64_t **labels) {
  call own = {.passes = {.context = context, .options = *options}, .regions = regions};
  isoslab_status status = isoslab_make_label_recipe(context, volume, &own.passes.recipe);
  if (status == ISOSLAB_OK)
    status = find_labels(&own);
  free(own.surfaces);
  if (options->isovalue_count == 0 || options->wide_labels)
    options->isovalues = (const void *)own.labels;
  options->isovalue_count = own.passes.options.isovalue_count;
  options->wide_labels = *labels = own.labels;
  return status;
}

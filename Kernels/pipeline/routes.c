/* isoslab_contour() chooses among the ways to contour a whole volume. */
#include "contour/contour.h"
#include "finish/finish.h"
#include "labels/surfaces.h"
#include "pipeline/steps.h"

#include <stdlib.h>

typedef struct finished_input {
  const isoslab_volume *volume;
  isoslab_regions *regions;
} finished_input;

static isoslab_status contour_plainly(const void *user, isoslab_context *inner,
                                      const isoslab_contour_options *options,
                                      isoslab_mesh **counts) {
  const finished_input *input = user;
  return isoslab_contour_regions(inner, input->volume, options, input->regions, counts);
}

static isoslab_status finish(isoslab_context *context, const finished_input *input,
                             isoslab_contour_options *options, isoslab_mesh **mesh) {
  int64_t *labels = NULL;
  isoslab_finisher *finisher = NULL;
  isoslab_status status = options->by_label ? isoslab_name_labels(context, input->volume, options,
                                                                  input->regions, &labels)
                                            : ISOSLAB_OK;
  if (status == ISOSLAB_OK &&
      (status = isoslab_finisher_open(context, options, &finisher)) == ISOSLAB_OK)
    status = isoslab_finish_volume(finisher, input->volume, contour_plainly, input, mesh);
  isoslab_finisher_close(finisher);
  free(labels);
  return status;
}

static isoslab_status take_route(isoslab_context *context, const isoslab_volume *volume,
                                 const isoslab_contour_options *given, isoslab_regions *regions,
                                 isoslab_mesh **mesh) {
  isoslab_contour_options options;
  isoslab_volume checked;
  ISOSLAB_TRY(isoslab_adopt_options(&options, given, &context->fault));
  ISOSLAB_TRY(isoslab_adopt_extent(&checked, volume, &context->fault));
  if (options.by_plane && checked.preparation)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT, "a slice takes no preparation");
  if (isoslab_reshapes(&options) || (options.fill_cavities && !isoslab_is_image(&checked)))
    return finish(context, &(finished_input){&checked, regions}, &options, mesh);
  if (options.by_label)
    return isoslab_contour_labels(context, volume, &options, regions, mesh);
  if (isoslab_needs_recipe(&options, &checked))
    return isoslab_contour_prepared(context, volume, &options, mesh);
  return isoslab_contour_plain(context, volume, &options, mesh);
}

isoslab_status isoslab_contour_regions(isoslab_context *context, const isoslab_volume *volume,
                                       const isoslab_contour_options *options,
                                       isoslab_regions *regions, isoslab_mesh **mesh) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  take_route(context, volume, options, regions, mesh);
  return isoslab_end_call(context);
}

isoslab_status isoslab_contour(isoslab_context *context, const isoslab_volume *volume,
                               const isoslab_contour_options *options, isoslab_mesh **mesh) {
  if (!mesh)
    return isoslab_refuse_call(context, "the place for the mesh is NULL");
  *mesh = NULL;
  isoslab_regions regions = {0};
  isoslab_status status = isoslab_contour_regions(context, volume, options, &regions, mesh);
  free(regions.slots);
  return status;
}

/* The search tells whether the slices' corners are all one phase. Only then are a few slices read
 * again, to look for a circle. */
#include "measure/plug.h"

#include "prepare/fit.h"

#include <math.h>

/* Around a plug, the other phase is at least this many times rarer than in the whole image. */
#define CORNER_RARITY 10
/* A round opening in a solid that has more pore than this is a tube. */
#define MOST_POROSITY 0.7

isoslab_status isoslab_warn_of_plug(isoslab_context *context, const isoslab_recipe *recipe,
                                    const struct isoslab_sums *sums) {
  if (recipe->steps.cylinder != ISOSLAB_CYLINDER_NONE || sums->corner_counted == 0)
    return ISOSLAB_OK;
  double porosity = (double)sums->pores / (double)sums->counted;
  double in_corners = (double)sums->corner_pores / (double)sums->corner_counted;
  bool is_in_air = CORNER_RARITY * (1 - in_corners) < 1 - porosity;
  if (!is_in_air && CORNER_RARITY * in_corners >= porosity)
    return ISOSLAB_OK;
  isoslab_circle plug;
  ISOSLAB_TRY(isoslab_look_for_plug(context, &recipe->source, &recipe->steps, &plug));
  const int64_t *size = recipe->steps.crop_dims;
  double share = M_PI * plug.radius * plug.radius / (double)(size[0] * size[1]);
  if (plug.radius == 0 || (!is_in_air && porosity > MOST_POROSITY * share))
    return ISOSLAB_OK;
  isoslab_fault earlier = context->warning;
  isoslab_clear_fault(&context->warning);
  isoslab_record_fault(&context->warning, ISOSLAB_ERROR_ARGUMENT,
                       "%s%sthe scan looks like a round plug of radius %.0f voxels, and all around "
                       "it counts as %s: set the cylinder to auto to measure the plug alone",
                       earlier.message, *earlier.message ? "; " : "", plug.radius,
                       is_in_air ? "pore" : "solid");
  return ISOSLAB_OK;
}

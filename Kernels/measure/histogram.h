/* Histograms for calls that have a recipe already. These leave a failure in context->fault. */
#ifndef ISOSLAB_HISTOGRAM_H
#define ISOSLAB_HISTOGRAM_H

#include "prepare/recipe.h"

/* Progress goes from 0 to progress_to. *threshold is set unless the rule is the given one. Destroy
 * the histogram whatever the outcome. */
isoslab_status isoslab_histogram_of_recipe(isoslab_context *context, const isoslab_recipe *recipe,
                                           isoslab_threshold_rule rule, double progress_to,
                                           isoslab_histogram **histogram, double *threshold);

#endif

/* Histograms for calls that have a recipe already. These leave a failure in context->fault. */
#ifndef ISOSLAB_HISTOGRAM_H
#define ISOSLAB_HISTOGRAM_H

#include "prepare/recipe.h"

/* Progress goes from 0 to progress_to. */
isoslab_status isoslab_histogram_of_recipe(isoslab_context *context, const isoslab_recipe *recipe,
                                           double progress_to, isoslab_histogram **histogram);
isoslab_status isoslab_threshold_of_histogram(isoslab_context *context,
                                              const isoslab_histogram *histogram,
                                              double *threshold);

#endif

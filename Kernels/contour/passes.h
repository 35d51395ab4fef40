/* A call that makes its mesh from recipes, in one pass or more for each surface. */
#ifndef ISOSLAB_PASSES_H
#define ISOSLAB_PASSES_H

#include "contour/contour_job.h"

typedef struct isoslab_passes {
  isoslab_context *context;
  isoslab_contour_options options;
  isoslab_recipe recipe;
  isoslab_builder builder;
  isoslab_job whole; /* all surfaces of the recipe as it was given */
} isoslab_passes;

isoslab_status isoslab_require_whole(const isoslab_volume *volume, isoslab_fault *fault);
/* Sets `whole` from the recipe. */
isoslab_status isoslab_adopt_whole(isoslab_passes *own);
/* Runs a new job of one surface on a recipe, after dropping the components that are not wanted. */
isoslab_status isoslab_contour_pass(isoslab_passes *own, isoslab_job *job, isoslab_recipe *recipe);
void isoslab_release_passes(isoslab_passes *own);

#endif

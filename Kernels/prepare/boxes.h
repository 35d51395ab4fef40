/* Checks a preparation, and works out which samples make which. No sample is read. */
#ifndef ISOSLAB_BOXES_H
#define ISOSLAB_BOXES_H

#include "prepare/recipe.h"
#include "prepare/sample_math.h"

/* In prepared samples from the whole prepared image's corner. */
typedef struct isoslab_box {
  int64_t start[3], dims[3];
} isoslab_box;

/* Fills in `source` and `steps`, still unfitted, and the whole prepared image as the result. */
isoslab_status isoslab_outline_recipe(const isoslab_volume *volume, isoslab_recipe *recipe,
                                      isoslab_fault *fault);
/* Makes the result this box of the whole prepared image, whose indices `start` counts in. */
isoslab_status isoslab_set_result(isoslab_recipe *recipe, const int64_t start[3],
                                  const int64_t dims[3], isoslab_fault *fault);

bool isoslab_makes_floats(const isoslab_preparation *steps);
int64_t isoslab_blur_radius(const isoslab_preparation *steps);
/* How far the filters look, in prepared samples. */
int64_t isoslab_reach(const isoslab_preparation *steps);
/* And how far away the samples lie that stand in for those outside the cylinder. */
int64_t isoslab_source_margin(const isoslab_preparation *steps, int axis);

isoslab_box isoslab_result_box(const isoslab_recipe *recipe);
/* With what the filters look at. */
isoslab_box isoslab_working_box(const isoslab_recipe *recipe);
/* With the source's margin. */
isoslab_box isoslab_source_box(const isoslab_recipe *recipe);
/* The index of the first source sample of a prepared one. */
int64_t isoslab_source_index(const isoslab_recipe *recipe, int axis, int64_t prepared);

/* All but what says where the source samples lie in memory. */
isoslab_conversion isoslab_conversion_of(const isoslab_recipe *recipe);

#endif

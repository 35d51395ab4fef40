/* Checks a preparation, and works out which source samples each prepared sample needs. No sample is
 * read. */
#ifndef ISOSLAB_BOXES_H
#define ISOSLAB_BOXES_H

#include "prepare/recipe.h"
#include "prepare/sample_math.h"

/* A box counts in prepared samples from the corner of the whole prepared image. */
typedef struct isoslab_box {
  int64_t start[3], dims[3];
} isoslab_box;

/* Fills in `source` and `steps`, still unfitted, and the whole prepared image as the result. */
isoslab_status isoslab_outline_recipe(const isoslab_volume *volume, isoslab_recipe *recipe,
                                      isoslab_fault *fault);
/* Narrows the result to this box. `start` is an index of the whole prepared image. */
isoslab_status isoslab_set_result(isoslab_recipe *recipe, const int64_t start[3],
                                  const int64_t dims[3], isoslab_fault *fault);

bool isoslab_makes_floats(const isoslab_preparation *steps);
int64_t isoslab_blur_radius(const isoslab_preparation *steps);
/* How far the filters look, in prepared samples. */
int64_t isoslab_reach(const isoslab_preparation *steps);
/* The reach, plus the distance to the rim samples that replace those outside the cylinder. */
int64_t isoslab_source_margin(const isoslab_preparation *steps, int axis);

isoslab_box isoslab_result_box(const isoslab_recipe *recipe);
/* The result's box, widened by the filters' reach. */
isoslab_box isoslab_working_box(const isoslab_recipe *recipe);
/* The result's box, widened by the source's margin. */
isoslab_box isoslab_source_box(const isoslab_recipe *recipe);
/* The index of the first source sample of a prepared one. */
int64_t isoslab_source_index(const isoslab_recipe *recipe, int axis, int64_t prepared);

/* Fills in the conversion, except for where the source samples lie in memory. */
isoslab_conversion isoslab_conversion_of(const isoslab_recipe *recipe);

#endif

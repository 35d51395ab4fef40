/* The two passes that a histogram is made from. Both stand within a call, and
 * leave a failure in context->fault. */
#ifndef ISOSLAB_KEYS_H
#define ISOSLAB_KEYS_H

#include "measure/bins.h"
#include "prepare/recipe.h"

typedef struct isoslab_key_pass {
  double progress_from, progress_to;
  /* With `counts`, it stores there the number of keys in each bin. */
  uint64_t *counts;
  isoslab_binning binning;
  /* Without, it widens `found`; see isoslab_note_key(). */
  isoslab_key_range limits, found;
} isoslab_key_pass;

isoslab_status isoslab_pass_over_keys(isoslab_context *context, const isoslab_recipe *recipe,
                                      isoslab_key_pass *pass);

#endif

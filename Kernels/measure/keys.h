/* The two passes that a histogram is made from. Both run inside a public call, and leave a
 * failure in context->fault. */
#ifndef ISOSLAB_KEYS_H
#define ISOSLAB_KEYS_H

#include "measure/bins.h"
#include "prepare/recipe.h"

typedef struct isoslab_key_pass {
  double progress_from, progress_to;
  /* If this is set, the pass stores the number of keys in each bin here. */
  uint64_t *counts;
  isoslab_binning binning;
  /* Otherwise it widens `found` to the keys within `limits`; see isoslab_note_key(). */
  isoslab_key_range limits, found;
} isoslab_key_pass;

isoslab_status isoslab_pass_over_keys(isoslab_context *context, const isoslab_recipe *recipe,
                                      isoslab_key_pass *pass);

#endif

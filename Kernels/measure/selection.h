/* Drops components of one phase from a recipe's slices: all but the largest, the small ones, or
 * the enclosed ones. */
#ifndef ISOSLAB_SELECTION_H
#define ISOSLAB_SELECTION_H

#include "prepare/recipe.h"

typedef struct isoslab_selection_rule {
  double threshold;
  isoslab_phase phase;
  int connectivity;        /* 6, 18 or 26; or 14, along the edges of marching tetrahedra */
  bool only_largest;       /* of equals, the one whose first voxel comes first */
  uint64_t minimum_voxels; /* smaller components are dropped, even the largest */
  bool drops_enclosed;     /* instead of those two: all that touch no face and no voxel left out */
  double progress_from, progress_to;
} isoslab_selection_rule;

typedef struct isoslab_selection isoslab_selection;

/* Passes once over the recipe, which has no last step yet or that of another selection. If anything
 * is to be dropped, it then adds a step of its own, which moves dropped samples to the nearest
 * value across the threshold. Samples that are NaN, outside the footprint or hidden by
 * recipe->source.point_flags belong to no component and stay as they are. The recipe must not be
 * narrowed afterwards.
 *
 * Stands within a call, and leaves a failure in context->fault. Destroy *selection whatever the
 * outcome, after the recipe's last use and before the call ends. */
isoslab_status isoslab_select_components(isoslab_context *context, isoslab_recipe *recipe,
                                         const isoslab_selection_rule *rule,
                                         isoslab_selection **selection);
/* The working memory that it holds, for a later plan's held_host_bytes. Both accept NULL. */
uint64_t isoslab_selection_bytes(const isoslab_selection *selection);
void isoslab_selection_destroy(isoslab_selection *selection);

#endif

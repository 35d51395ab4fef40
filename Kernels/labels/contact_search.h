/* Finds the contact areas of all pairs of phases in one pass, in a volume of any length. */
#ifndef ISOSLAB_CONTACT_SEARCH_H
#define ISOSLAB_CONTACT_SEARCH_H

#include "isoslab_pores.h"
#include "measure/geometry.h"

typedef struct isoslab_contact_search {
  const int64_t *labels; /* rising */
  uint32_t label_count;
  double progress_to;

  isoslab_geometry geometry;
  isoslab_contact *contacts; /* for the caller to free(), whatever the outcome */
  size_t contact_count;

  isoslab_component_search shape; /* lends its segmenter */
} isoslab_contact_search;

/* Stands within a call, and leaves a failure in context->fault. */
isoslab_status isoslab_find_contacts(isoslab_context *context, const isoslab_recipe *recipe,
                                     isoslab_contact_search *search);

#endif

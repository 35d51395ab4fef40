/* The image of component labels. Runs are painted with their names as the search goes, and the
 * names are turned into labels once it is known which are aliases. */
#ifndef ISOSLAB_MEASURE_LABELS_H
#define ISOSLAB_MEASURE_LABELS_H

#include "measure/components.h"

/* Has the search paint names into `labels`. */
void isoslab_ask_for_labels(isoslab_component_search *search, uint32_t *labels);
isoslab_status isoslab_finish_labels(isoslab_context *context, isoslab_component_search *search);

#endif

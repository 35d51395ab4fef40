/* The labels of a volume that is too large to hold them. One pass notes each run's component, and
 * a second one finds the same runs again and paints them. */
#ifndef ISOSLAB_RUN_LABELS_H
#define ISOSLAB_RUN_LABELS_H

#include "measure/components.h"

/* A place in the search's notes: so many runs into a note. */
typedef struct isoslab_note_cursor {
  uint64_t note, run;
} isoslab_note_cursor;

/* Set the search's segmenter, its progress and its two tests of size, and zero the rest. Components
 * that fail those tests get the label 0. */
typedef struct isoslab_run_labels {
  isoslab_component_search search;
  uint64_t count;
  isoslab_note_cursor next; /* of the first slice that is not painted yet */
} isoslab_run_labels;

/* Stands within a call, and leaves a failure in context->fault. Release the labels whatever the
 * outcome. */
isoslab_status isoslab_find_run_labels(isoslab_context *context, const isoslab_recipe *recipe,
                                       isoslab_run_labels *labels);
void isoslab_release_run_labels(isoslab_run_labels *labels);

/* Paints a slab from its bit plane, in host memory: ISOSLAB_UINT32 labels, or ISOSLAB_UINT8 255 for
 * all but label 0. Slabs come in order. `cursors` has room for one a slice. */
isoslab_status isoslab_paint_run_labels(isoslab_run_labels *labels,
                                        const isoslab_slab_visit *visited, const uint64_t *pores,
                                        isoslab_note_cursor *cursors, isoslab_type type,
                                        void *slices);

#endif

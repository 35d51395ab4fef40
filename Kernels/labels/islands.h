/* The components of a label, found from its runs. No sample may be hidden. */
#ifndef ISOSLAB_ISLANDS_H
#define ISOSLAB_ISLANDS_H

#include "labels/run_store.h"

/* Sets a word for each run to whether the options keep its component. */
void isoslab_judge_islands(const isoslab_run_list *runs, const isoslab_contour_options *options,
                           int64_t *words);

#endif

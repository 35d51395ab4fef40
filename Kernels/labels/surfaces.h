/* Contours each label of a volume by itself. */
#ifndef ISOSLAB_LABEL_SURFACES_H
#define ISOSLAB_LABEL_SURFACES_H

#include "labels/regions.h"

/* Does the work of a call under by_label. `regions` is an empty table, or else one that
 * isoslab_list_regions() has filled for these labels, which saves a pass. The caller frees it. */
isoslab_status isoslab_contour_labels(isoslab_context *context, const isoslab_volume *volume,
                                      const isoslab_contour_options *options,
                                      isoslab_regions *regions, isoslab_mesh **mesh);

/* Gives a call under by_label its wide_labels, as its mesh would have them, in *labels for the
 * caller to free(). The isovalues stay, unless they stood for all labels. */
isoslab_status isoslab_name_labels(isoslab_context *context, const isoslab_volume *volume,
                                   isoslab_contour_options *options, isoslab_regions *regions,
                                   int64_t **labels);

#endif

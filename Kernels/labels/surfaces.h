/* Contours each label of a volume by itself. */
#ifndef ISOSLAB_LABEL_SURFACES_H
#define ISOSLAB_LABEL_SURFACES_H

#include "isoslab.h"

/* A whole call under by_label, up to the mesh. */
isoslab_status isoslab_contour_labels(isoslab_context *context, const isoslab_volume *volume,
                                      const isoslab_contour_options *options, isoslab_mesh **mesh);

#endif

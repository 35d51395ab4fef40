/* Contours a label whose samples are few for its box. It visits only the cells around its runs, on
 * the host, and gives the bytes that a pass over the whole box would. */
#ifndef ISOSLAB_TRACE_H
#define ISOSLAB_TRACE_H

#include "contour/contour_job.h"
#include "labels/band.h"

/* The working memory for slices of this many samples. */
uint64_t isoslab_trace_size(uint64_t slice);

/* The job is that of the region's image, and `band` is NULL unless that has a filter. Components
 * can be dropped only without a filter and hidden samples. `memory` starts as zeros, and can serve
 * again after a success. Leaves a failure in context->fault. */
isoslab_status isoslab_trace_label(isoslab_context *context, const isoslab_job *job,
                                   isoslab_builder *builder, const isoslab_region *region,
                                   isoslab_band *band, void *memory, uint64_t scratch_slice);

#endif

/* The exact transform's passes on each kind of device. */
#ifndef ISOSLAB_DISTANCE_EXACT_H
#define ISOSLAB_DISTANCE_EXACT_H

#include "distance/distance_job.h"

/* Progress once the passes along x and y are done. */
#define ISOSLAB_SLICES_DONE 0.55

/* Runs the passes along x and y on this rank's slices. They read the sides, and write codes to
 * the field. */
isoslab_status isoslab_transform_slices_on_host(isoslab_distance_job *job);
isoslab_status isoslab_transform_slices_on_gpu(isoslab_distance_job *job);
/* Runs the pass along z, which turns codes into results, on `count` whole columns that lie side
 * by side. */
isoslab_status isoslab_transform_columns_on_host(isoslab_distance_job *job, uint32_t *codes,
                                                 uint64_t count);
isoslab_status isoslab_transform_columns_on_gpu(isoslab_distance_job *job, uint32_t *codes,
                                                uint64_t count);
/* Runs all passes on a grid that fits the device whole. */
isoslab_status isoslab_transform_whole_on_gpu(isoslab_distance_job *job);

void isoslab_state_host_transform_needs(const isoslab_distance_job *job, isoslab_needs *needs);
void isoslab_state_gpu_transform_needs(const isoslab_distance_job *job, isoslab_plan plan,
                                       isoslab_needs *needs);

/* The reference's pass along any axis: each node looks outwards until nothing can be nearer. */
void isoslab_search_line(const isoslab_metric *metric, uint32_t axis, const uint32_t *codes,
                         int32_t length, uint32_t *results, uint64_t stride);

#endif

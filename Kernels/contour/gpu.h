/* What the files of the contour's GPU engine share. */
#ifndef ISOSLAB_CONTOUR_GPU_H
#define ISOSLAB_CONTOUR_GPU_H

#include "contour/contour_job.h"
#include "contour/kernels.h"

/* Queues a kernel that makes a piece of the counted pass. Triangles have an empty frame. */
void isoslab_launch_emit(isoslab_worker_state *state, const isoslab_pass *pass, const char *kernel,
                         const isoslab_piece *piece, isoslab_argument frame, void *output);

void isoslab_emit_gpu_points(isoslab_worker_state *state, const isoslab_pass *pass,
                             const isoslab_element_range *run);
void isoslab_emit_gpu_triangles(isoslab_worker_state *state, const isoslab_pass *pass,
                                const isoslab_element_range *run);
isoslab_status isoslab_list_gpu_slices(isoslab_worker_state *state, const isoslab_pass *pass,
                                       uint32_t first, uint32_t count, isoslab_slice_start *starts);

#endif

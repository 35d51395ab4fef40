/* A GPU's part in a job, for CUDA and OpenCL alike. Buffer i holds array i of isoslab_cell_arrays.
 */
#ifndef ISOSLAB_CELLS_DEVICE_H
#define ISOSLAB_CELLS_DEVICE_H

#include "cells/cell_job.h"
#include "cells/kernels.h"

typedef struct isoslab_cell_device {
  isoslab_cell_job *job;
  isoslab_worker *worker;
  isoslab_cell_pass pass;
  /* NULL for an array that the job does without, whatever an earlier job has left in its buffer. */
  void *buffers[ISOSLAB_ARRAY_COUNT];
  uint64_t piece_size;
} isoslab_cell_device;

#define ISOSLAB_BUFFER(device, name) ((device)->buffers[ISOSLAB_ARRAY_##name])
#define ISOSLAB_SHAPES_SIZE sizeof(isoslab_type_tables)

/* ---- device.c ---- */

isoslab_cell_device isoslab_open_cell_device(isoslab_cell_job *job, isoslab_worker *worker,
                                             const uint64_t *sizes);
/* Takes the job's pass, for arrays as they are on a device. */
void isoslab_refresh_pass(isoslab_cell_device *device);
void isoslab_launch_stage(const isoslab_cell_device *device, const char *kernel,
                          uint64_t item_count);
void isoslab_launch_cut(const isoslab_cell_device *device);
isoslab_status isoslab_emit_from_device(isoslab_cell_device *device, uint64_t point_count);

/* ---- distances.c ---- */

/* Fills the buffer of samples from that of positions. */
void isoslab_find_distances_on_device(const isoslab_cell_device *device);

/* ---- upload.c ---- */

/* Sets the size in bytes of each input array on a device, up to ISOSLAB_ARRAY_samples. */
void isoslab_size_input_arrays(const isoslab_cell_job *job, uint64_t *sizes);
/* These three leave out the buffers that are filled. */
void isoslab_upload_shapes(const isoslab_cell_device *device);
/* All input but the samples. Fails if a cell has a bad id. */
isoslab_status isoslab_upload_grid(const isoslab_cell_device *device);
isoslab_status isoslab_upload_samples(const isoslab_cell_device *device);

/* ---- polyhedra_upload.c ---- */

/* Makes and uploads their outlines, unless those buffers are filled. */
isoslab_status isoslab_upload_polyhedra(const isoslab_cell_device *device);

#endif

/* Copies a whole grid to a GPU.
 *
 * Host threads have to copy it to pinned memory anyway, so they check the ids on the way and narrow
 * them to 32 bits. A grid with one type of cell needs no offsets or types there. */
#include "cells/device.h"

/* Elements between two looks at progress and cancellation. */
#define UPLOAD_ROUND (UINT64_C(1) << 26)

void isoslab_size_input_arrays(const isoslab_cell_job *job, uint64_t *sizes) {
  const isoslab_unstructured *grid = &job->grid;
  const isoslab_cell_arrays *arrays = &job->arrays;
  sizes[ISOSLAB_ARRAY_shapes] = ISOSLAB_SHAPES_SIZE;
  sizes[ISOSLAB_ARRAY_positions] = grid->point_count * job->position_size;
  sizes[ISOSLAB_ARRAY_connectivity] = grid->connectivity_count * sizeof(uint32_t);
  sizes[ISOSLAB_ARRAY_offsets] = arrays->offsets ? (grid->cell_count + 1) * sizeof(uint32_t) : 0;
  sizes[ISOSLAB_ARRAY_types] = arrays->types ? grid->cell_count : 0;
  uint64_t half_edge_count = job->survey.half_edge_count;
  sizes[ISOSLAB_ARRAY_first_half_edges] =
      half_edge_count ? (grid->cell_count + 1) * sizeof(uint32_t) : 0;
  sizes[ISOSLAB_ARRAY_half_edges] = half_edge_count * sizeof(uint32_t);
  sizes[ISOSLAB_ARRAY_global_ids] = arrays->global_ids ? grid->point_count * sizeof(int64_t) : 0;
  sizes[ISOSLAB_ARRAY_point_flags] = arrays->point_flags ? grid->point_count : 0;
  sizes[ISOSLAB_ARRAY_cell_flags] = arrays->cell_flags ? grid->cell_count : 0;
  sizes[ISOSLAB_ARRAY_samples] = grid->point_count * isoslab_type_size(grid->type);
}

void isoslab_upload_shapes(const isoslab_cell_device *device) {
  isoslab_gpu *gpu = device->worker->gpu;
  if (gpu->buffers[ISOSLAB_ARRAY_shapes].is_filled)
    return;
  isoslab_gpu_upload(gpu, ISOSLAB_BUFFER(device, shapes), 0, isoslab_shapes(), ISOSLAB_SHAPES_SIZE,
                     1, 1);
  gpu->uploaded_bytes -= ISOSLAB_SHAPES_SIZE; /* the report counts input only */
}

/* Whether all indices are from 0 to `last`. An index below 0 or above `last` sets the top bit of
 * itself or of its distance from `last`, so the test takes no comparison and vectorizes. */
static bool narrow(const isoslab_cell_job *job, const void *indices, uint64_t begin, uint64_t end,
                   uint64_t last, uint32_t *restrict narrowed) {
  uint64_t signs = 0;
#define NARROW(T)                                                                                  \
  for (uint64_t i = begin; i < end; i++) {                                                         \
    uint64_t index = (uint64_t)ISOSLAB_AT(T, indices, i);                                          \
    signs |= index | (last - index);                                                               \
    narrowed[i - begin] = (uint32_t)index;                                                         \
  }
  if (job->pass.has_wide_indices) {
    NARROW(int64_t)
  } else {
    NARROW(int32_t)
  }
  return signs >> 63 == 0;
}

static void pack_ids(void *user, void *elements, uint64_t begin, uint64_t end) {
  isoslab_cell_job *job = user;
  if (!narrow(job, job->arrays.connectivity, begin, end, job->grid.point_count - 1, elements))
    job->found_bad_id = true;
}

/* The survey has checked them. */
static void pack_offsets(void *user, void *elements, uint64_t begin, uint64_t end) {
  const isoslab_cell_job *job = user;
  narrow(job, job->arrays.offsets, begin, end, job->grid.connectivity_count, elements);
}

/* Copies `host`, or if there is a function to `pack`, what that makes. */
typedef struct transfer {
  size_t array;
  size_t element_size, stride;
  const void *host;
  void (*pack)(void *user, void *elements, uint64_t begin, uint64_t end);
} transfer;

static isoslab_status upload(const isoslab_cell_device *device, const transfer *transfers,
                             size_t transfer_count) {
  isoslab_gpu *gpu = device->worker->gpu;
  uint64_t sizes[ISOSLAB_ARRAY_COUNT] = {0}, total = 0, sent = 0;
  isoslab_size_input_arrays(device->job, sizes);
  for (size_t i = 0; i < ISOSLAB_ARRAY_COUNT; i++)
    total += sizes[i];
  for (const transfer *next = transfers; next < transfers + transfer_count; next++) {
    if (gpu->buffers[next->array].is_filled)
      continue;
    size_t size = next->element_size;
    void *buffer = device->buffers[next->array];
    for (uint64_t done = 0, count = sizes[next->array] / size, step; done < count; done += step) {
      ISOSLAB_TRY(
          isoslab_progress(device->worker, isoslab_job_share(device->job, ISOSLAB_SELECT_SHARE,
                                                             (double)sent / (double)total)));
      step = isoslab_min(count - done, UPLOAD_ROUND);
      if (next->pack)
        isoslab_gpu_pack(gpu, buffer, done * size, done,
                         (isoslab_packing){next->pack, step, size, device->job});
      else
        isoslab_gpu_upload(gpu, buffer, done * size,
                           (const char *)next->host + done * size * next->stride, step, size,
                           next->stride);
      sent += step * size;
    }
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_upload_grid(const isoslab_cell_device *device) {
  const isoslab_cell_job *job = device->job;
  const isoslab_cell_arrays *arrays = &job->arrays;
  const transfer transfers[] = {
      {ISOSLAB_ARRAY_connectivity, sizeof(uint32_t), 1, NULL, pack_ids},
      {ISOSLAB_ARRAY_offsets, sizeof(uint32_t), 1, NULL, pack_offsets},
      {ISOSLAB_ARRAY_positions, isoslab_type_size(job->grid.position_type), 1, arrays->positions,
       NULL},
      {ISOSLAB_ARRAY_types, 1, 1, arrays->types, NULL},
      {ISOSLAB_ARRAY_global_ids, sizeof(int64_t), 1, arrays->global_ids, NULL},
      {ISOSLAB_ARRAY_point_flags, 1, 1, arrays->point_flags, NULL},
      {ISOSLAB_ARRAY_cell_flags, 1, 1, arrays->cell_flags, NULL}};
  isoslab_upload_shapes(device);
  ISOSLAB_TRY(upload(device, transfers, sizeof transfers / sizeof *transfers));
  ISOSLAB_TRY(isoslab_upload_polyhedra(device));
  /* A bad id does no harm if only skipped cells have it. */
  return job->found_bad_id ? isoslab_check_cells(job, &device->worker->fault) : ISOSLAB_OK;
}

isoslab_status isoslab_upload_samples(const isoslab_cell_device *device) {
  const isoslab_cell_job *job = device->job;
  return upload(device,
                &(transfer){ISOSLAB_ARRAY_samples, isoslab_type_size(job->grid.type),
                            job->pass.sample_stride, job->arrays.samples, NULL},
                1);
}

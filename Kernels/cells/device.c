/* Launches stages on a GPU, and fetches its surface in pieces. */
#include "cells/device.h"

/* Nothing can be downloaded before the first piece is made, so pieces start small and grow. */
#define FIRST_PIECE_SIZE (2 * ISOSLAB_MIB)
#define PIECE_ALIGNMENT 256

enum { ORIGINS = ISOSLAB_PIECE_ARRAYS - 1 };

isoslab_cell_device isoslab_open_cell_device(isoslab_cell_job *job, isoslab_worker *worker,
                                             const uint64_t *sizes) {
  isoslab_cell_device device = {.job = job, .worker = worker};
  for (size_t i = 0; i < ISOSLAB_ARRAY_COUNT; i++)
    device.buffers[i] = sizes[i] ? worker->gpu->buffers[i].handle : NULL;
  isoslab_refresh_pass(&device);
  return device;
}

void isoslab_refresh_pass(isoslab_cell_device *device) {
  device->pass = device->job->pass;
  device->pass.sample_stride = 1;
}

static void launch(const isoslab_cell_device *device, const char *kernel, uint64_t item_count,
                   const isoslab_cell_piece *piece, void *output) {
  isoslab_argument arguments[ISOSLAB_ARRAY_COUNT + 3] = {ISOSLAB_ARGUMENT(device->pass)};
  size_t count = 1;
  for (size_t i = 0; i < ISOSLAB_ARRAY_COUNT; i++)
    arguments[count++] = (isoslab_argument)ISOSLAB_ARGUMENT(device->buffers[i]);
  if (piece) {
    arguments[count++] = (isoslab_argument)ISOSLAB_ARGUMENT(*piece);
    arguments[count++] = (isoslab_argument)ISOSLAB_ARGUMENT(output);
  }
  isoslab_gpu_launch(device->worker->gpu, kernel, item_count, arguments, count);
}

void isoslab_launch_stage(const isoslab_cell_device *device, const char *kernel,
                          uint64_t item_count) {
  launch(device, kernel, item_count, NULL, NULL);
}

void isoslab_launch_cut(const isoslab_cell_device *device) {
  isoslab_launch_stage(device, device->job->uses_double ? "cut_double" : "cut_float",
                       device->pass.crossed_count);
  if (isoslab_has_other_cells(device->job))
    isoslab_launch_stage(device,
                         device->job->uses_double ? "cut_others_double" : "cut_others_float",
                         device->pass.crossed_count);
}

static void unpack_points(const isoslab_unpacking *self, const void *origins, uint64_t begin,
                          uint64_t end) {
  isoslab_carry_point_arrays(self->user, (const isoslab_edge_origin *)origins + begin, end - begin,
                             self->destination + begin);
}

static void unpack_cells(const isoslab_unpacking *self, const void *cells, uint64_t begin,
                         uint64_t end) {
  isoslab_carry_cell_arrays(self->user, (const uint64_t *)cells + begin, end - begin,
                            self->destination + begin);
}

/* What a piece of one kind holds: some of the mesh's columns, in their order, and the origins. */
typedef struct contents {
  const char *kernel;
  size_t first_column, column_count;
  size_t element_sizes[ISOSLAB_PIECE_ARRAYS];
  void (*unpack)(const isoslab_unpacking *self, const void *origins, uint64_t begin, uint64_t end);
} contents;

static contents contents_of(const isoslab_cell_job *job, int kind) {
  const isoslab_builder *builder = &job->builder;
  contents held = {job->uses_double ? "emit_points_double" : "emit_points_float",
                   ISOSLAB_COLUMN_POINTS,
                   3,
                   {[ORIGINS] = builder->point_array_count ? sizeof(isoslab_edge_origin) : 0},
                   unpack_points};
  if (kind == 1)
    held = (contents){"emit_triangles",
                      ISOSLAB_COLUMN_TRIANGLES,
                      1,
                      {[ORIGINS] = builder->cell_array_count ? sizeof(uint64_t) : 0},
                      unpack_cells};
  for (size_t i = 0; i < held.column_count; i++)
    held.element_sizes[i] = builder->columns[held.first_column + i].element_size;
  return held;
}

/* Takes as many of the `left` elements as the next piece has room for. */
static void lay_out_piece(isoslab_cell_device *device, const contents *held, uint64_t left,
                          isoslab_cell_piece *piece) {
  uint64_t size = isoslab_min(device->piece_size, device->worker->gpu->chunk_size), row_size = 0;
  device->piece_size = 2 * size;
  for (size_t i = 0; i < ISOSLAB_PIECE_ARRAYS; i++)
    row_size += held->element_sizes[i];
  piece->count =
      (uint32_t)isoslab_min((size - ISOSLAB_PIECE_ARRAYS * PIECE_ALIGNMENT) / row_size, left);
  for (uint64_t i = 0, end = 0; i < ISOSLAB_PIECE_ARRAYS; i++) {
    piece->starts[i] = held->element_sizes[i] ? (uint32_t)end : 0;
    end += isoslab_round_up(piece->count * held->element_sizes[i], PIECE_ALIGNMENT);
  }
}

static void emit(void *user, int kind, const isoslab_element_range *run) {
  isoslab_cell_device *device = user;
  const isoslab_builder *builder = &device->job->builder;
  isoslab_gpu *gpu = device->worker->gpu;
  contents held = contents_of(device->job, kind);
  isoslab_cell_piece piece = {.id_base = run->id_base, .has_wide_ids = builder->has_wide_ids};
  for (uint64_t done = 0; done < run->count; done += piece.count) {
    piece.first = run->first + done;
    lay_out_piece(device, &held, run->count - done, &piece);
    void *output = isoslab_gpu_next_piece(gpu);
    launch(device, held.kernel, piece.count, &piece, output);
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_end_stage(device->worker, ISOSLAB_STAGE_EMIT);
    for (size_t i = 0; i < held.column_count; i++)
      isoslab_builder_download(builder, gpu, held.first_column + i, run->at + done, piece.count,
                               output, piece.starts[i]);
    if (piece.starts[ORIGINS])
      isoslab_gpu_unpack(gpu, output, piece.starts[ORIGINS],
                         (isoslab_unpacking){.unpack = held.unpack,
                                             .count = piece.count,
                                             .element_size = held.element_sizes[ORIGINS],
                                             .user = device->job,
                                             .destination = run->at + done});
    isoslab_gpu_piece_sent(gpu);
    isoslab_end_stage(device->worker, ISOSLAB_STAGE_DOWNLOAD);
  }
}

isoslab_status isoslab_emit_from_device(isoslab_cell_device *device, uint64_t point_count) {
  device->piece_size = FIRST_PIECE_SIZE;
  return isoslab_add_surface(device->job, device->worker, point_count, emit, device);
}

/* Has a GPU emit a run: in pieces that are downloaded as they are made, or into a mesh there. */
#include "contour/gpu.h"

#define PIECE_ALIGNMENT 256

/* How many elements of `row_size` bytes go into the next piece. */
static uint32_t piece_length(isoslab_worker_state *state, uint64_t row_size, uint64_t left) {
  uint64_t size = isoslab_min(state->piece_size, state->plan.chunk_size);
  state->piece_size = 2 * size;
  uint64_t length = (size - 4 * PIECE_ALIGNMENT) / row_size;
  return (uint32_t)isoslab_min(length > 1024 ? length / 1024 * 1024 : length, left);
}

/* Appends an array to a piece, and gives its start, or 0 if it has no size. */
static uint32_t place(uint32_t *end, uint64_t size) {
  uint32_t start = *end;
  *end += (uint32_t)isoslab_round_up(size, PIECE_ALIGNMENT);
  return size ? start : 0;
}

static void *make_piece(isoslab_worker_state *state, const isoslab_pass *pass, const char *kernel,
                        const isoslab_piece *piece, isoslab_argument frame) {
  void *output = isoslab_gpu_next_piece(state->worker->gpu);
  isoslab_launch_emit(state, pass, kernel, piece, frame, output);
  isoslab_gpu_order(state->worker->gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  return output;
}

/* Into a mesh on the device. CUDA has one address space, so arrays are offsets from the first. */
static void emit_in_place(isoslab_worker_state *state, const isoslab_pass *pass, const char *kernel,
                          isoslab_argument frame, size_t column, const isoslab_element_range *run) {
  const isoslab_builder *builder = state->job->builder;
  char *output = isoslab_column_at(builder, column, run->at);
  isoslab_piece piece = {.first = run->first,
                         .id_base = run->id_base,
                         .count = (uint32_t)run->count,
                         .has_wide_ids = builder->has_wide_ids};
  if (column == ISOSLAB_COLUMN_POINTS) {
    isoslab_point_outputs arrays = isoslab_outputs_at(state->job, run->at, NULL);
    piece.normals = arrays.normals ? (uintptr_t)arrays.normals - (uintptr_t)output : 0;
    piece.gradients = arrays.gradients ? (uintptr_t)arrays.gradients - (uintptr_t)output : 0;
  }
  isoslab_launch_emit(state, pass, kernel, &piece, frame, output);
  for (size_t i = column; i <= ISOSLAB_COLUMN_GRADIENTS; i++)
    isoslab_note_gpu_ranges(builder, state->worker->gpu, i, run->count,
                            isoslab_column_at(builder, i, run->at), 0);
}

static uint64_t column_size(const isoslab_worker_state *state, size_t column, uint64_t count) {
  return state->job->builder->columns[column].element_size * count;
}

static void download(isoslab_worker_state *state, void *output, uint64_t offset, size_t column,
                     uint64_t at, uint32_t count) {
  isoslab_builder_download(state->job->builder, state->worker->gpu, column, at, count, output,
                           offset);
}

static void unpack_points(const isoslab_unpacking *self, const void *origins, uint64_t begin,
                          uint64_t end) {
  isoslab_fill_point_arrays(self->user, (int64_t)self->source,
                            (const isoslab_origin *)origins + begin, end - begin,
                            self->destination + begin);
}

static void unpack_cells(const isoslab_unpacking *self, const void *cells, uint64_t begin,
                         uint64_t end) {
  isoslab_fill_cell_arrays(self->user, (int64_t)self->source, (const uint64_t *)cells + begin,
                           end - begin, self->destination + begin);
}

static void close_piece(isoslab_worker_state *state, const isoslab_pass *pass,
                        const isoslab_piece *piece, void *output, isoslab_unpacking origins) {
  origins.count = piece->count;
  origins.user = state->job;
  origins.source = (uint64_t)pass->slab->held_begin;
  if (piece->origins)
    isoslab_gpu_unpack(state->worker->gpu, output, piece->origins, origins);
  isoslab_gpu_piece_sent(state->worker->gpu);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_DOWNLOAD);
}

void isoslab_emit_gpu_points(isoslab_worker_state *state, const isoslab_pass *pass,
                             const isoslab_element_range *run) {
  static const char *const kernels[2][2] = {{"emit_any_points_float", "emit_plain_points_float"},
                                            {"emit_any_points_double", "emit_plain_points_double"}};
  const isoslab_job *job = state->job;
  bool is_plain = pass->grid.layout == ISOSLAB_LAYOUT_IMAGE && !pass->grid.has_face_normals &&
                  !pass->grid.is_capped;
  isoslab_argument frame = job->uses_double ? (isoslab_argument)ISOSLAB_ARGUMENT(pass->frame_double)
                                            : (isoslab_argument)ISOSLAB_ARGUMENT(pass->frame_float);
  const char *kernel = kernels[job->uses_double][is_plain];
  if (isoslab_emits_in_place(job->builder)) {
    emit_in_place(state, pass, kernel, frame, ISOSLAB_COLUMN_POINTS, run);
    return;
  }
  size_t origin_size = job->volume.point_array_count ? sizeof(isoslab_origin) : 0;
  uint64_t row_size = origin_size;
  for (size_t column = ISOSLAB_COLUMN_POINTS; column <= ISOSLAB_COLUMN_GRADIENTS; column++)
    row_size += column_size(state, column, 1);
  for (uint64_t done = 0; done < run->count;) {
    isoslab_piece piece = {.first = run->first + done,
                           .count = piece_length(state, row_size, run->count - done)};
    uint32_t end = 0;
    place(&end, column_size(state, ISOSLAB_COLUMN_POINTS, piece.count));
    piece.normals = place(&end, column_size(state, ISOSLAB_COLUMN_NORMALS, piece.count));
    piece.gradients = place(&end, column_size(state, ISOSLAB_COLUMN_GRADIENTS, piece.count));
    piece.origins = place(&end, origin_size * piece.count);
    void *output = make_piece(state, pass, kernel, &piece, frame);
    uint64_t at = run->at + done;
    download(state, output, 0, ISOSLAB_COLUMN_POINTS, at, piece.count);
    download(state, output, piece.normals, ISOSLAB_COLUMN_NORMALS, at, piece.count);
    download(state, output, piece.gradients, ISOSLAB_COLUMN_GRADIENTS, at, piece.count);
    close_piece(state, pass, &piece, output,
                (isoslab_unpacking){
                    .unpack = unpack_points, .element_size = origin_size, .destination = at});
    done += piece.count;
  }
}

void isoslab_emit_gpu_triangles(isoslab_worker_state *state, const isoslab_pass *pass,
                                const isoslab_element_range *run) {
  const char *kernel = pass->grid.is_capped         ? "emit_capped_triangles"
                       : pass->grid.edge_count == 3 ? "emit_cube_triangles"
                                                    : "emit_tetrahedron_triangles";
  if (isoslab_emits_in_place(state->job->builder)) {
    emit_in_place(state, pass, kernel, (isoslab_argument){0}, ISOSLAB_COLUMN_TRIANGLES, run);
    return;
  }
  size_t origin_size = state->job->builder->cell_array_count ? sizeof(uint64_t) : 0;
  uint64_t row_size = column_size(state, ISOSLAB_COLUMN_TRIANGLES, 1) + origin_size;
  for (uint64_t done = 0; done < run->count;) {
    isoslab_piece piece = {.first = run->first + done,
                           .id_base = run->id_base,
                           .count = piece_length(state, row_size, run->count - done),
                           .has_wide_ids = state->job->builder->has_wide_ids};
    uint32_t end = 0;
    place(&end, column_size(state, ISOSLAB_COLUMN_TRIANGLES, piece.count));
    piece.origins = place(&end, origin_size * piece.count);
    void *output = make_piece(state, pass, kernel, &piece, (isoslab_argument){0});
    uint64_t at = run->at + done;
    download(state, output, 0, ISOSLAB_COLUMN_TRIANGLES, at, piece.count);
    close_piece(state, pass, &piece, output,
                (isoslab_unpacking){
                    .unpack = unpack_cells, .element_size = origin_size, .destination = at});
    done += piece.count;
  }
}

isoslab_status isoslab_list_gpu_slices(isoslab_worker_state *state, const isoslab_pass *pass,
                                       uint32_t first, uint32_t count,
                                       isoslab_slice_start *starts) {
  isoslab_gpu *gpu = state->worker->gpu;
  void *output = isoslab_gpu_next_piece(gpu);
  isoslab_launch_emit(state, pass, "list_slices", &(isoslab_piece){.first = first, .count = count},
                      (isoslab_argument){0}, output);
  isoslab_gpu_fetch(gpu, starts, output, 0, count * sizeof *starts);
  return isoslab_forward_fault(&state->worker->fault, &gpu->fault);
}

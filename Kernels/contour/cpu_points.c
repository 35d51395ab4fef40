/* Emits points on the CPU: lists the crossed edges, then computes their points.
 *
 * The usual job, an image in float with no gradients, goes in batches: one loop fetches samples,
 * so that its cache misses overlap, and a second with no branches is vectorised by the compiler.
 * Points on the border or with extreme values are done again, one by one. */
#include "contour/cpu_loops.h"

typedef struct edge {
  uint32_t x, y, z, rank;
} edge;

/* Lists whole spans' points from the one that has point `first`, and returns where that one is. */
ISOSLAB_INLINE const edge *list_edges(const isoslab_cpu_task *task, uint32_t edge_count,
                                      uint64_t first, uint32_t count, edge *edges) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  uint32_t skip, listed = 0,
                 index = isoslab_find_span(&grid, &planes, ISOSLAB_POINTS, first, &skip);
  isoslab_span span;
  isoslab_locate_span(&grid, index, &span);
  for (;;) {
    isoslab_load_span(&grid, &planes, edge_count, &span);
    isoslab_word samples = 0;
    ISOSLAB_UNROLL
    for (uint32_t rank = 0; rank < edge_count; rank++)
      samples |= span.edges[rank] & isoslab_below(ISOSLAB_SPAN);
    for (; samples; samples &= samples - 1) {
      uint32_t bit = isoslab_lowest_bit(samples);
      ISOSLAB_UNROLL
      for (uint32_t rank = 0; rank < edge_count; rank++) { /* no branch: it would be random */
        edges[listed] = (edge){span.x + bit, span.y, span.z, rank};
        listed += span.edges[rank] >> bit & 1;
      }
    }
    if (listed >= skip + count)
      return edges + skip;
    index = isoslab_next_span(&grid, &planes, ISOSLAB_POINTS, first - skip + listed, index, &span);
  }
}

#define DEFINE_ONE_BY_ONE(real)                                                                    \
  static void one_by_one_##real(const isoslab_cpu_task *task, const edge *edges, uint32_t begin,   \
                                uint32_t end, const isoslab_point_outputs *outputs) {              \
    for (uint32_t i = begin; i < end; i++)                                                         \
      isoslab_emit_point_##real(&task->pass->grid, &task->pass->frame_##real, &task->field, false, \
                                edges[i].x, edges[i].y, edges[i].z, edges[i].rank, outputs, i);    \
  }
DEFINE_ONE_BY_ONE(float)
DEFINE_ONE_BY_ONE(double)

enum { BATCH = 64 };
/* Of each end of an edge: the sample, then those behind and ahead along x, y and z. */
enum { STENCIL = 7 };

typedef struct batch {
  uint32_t x[BATCH], y[BATCH], z[BATCH], step[BATCH], is_ordinary[BATCH];
  float weights[BATCH], points[3 * BATCH], normals[3 * BATCH];
} batch;

#define SLOPE(T, end, axis)                                                                        \
  (isoslab_rise_##T##_float(values[end][1 + 2 * (axis)][i], values[end][2 + 2 * (axis)][i]) * 0.5f)
#define SLOPES(T, end) isoslab_make_float(SLOPE(T, end, 0), SLOPE(T, end, 1), SLOPE(T, end, 2))

/* A short batch repeats its last edge, so that the second loop has a fixed length. */
#define DEFINE_BATCH(code, T)                                                                      \
  ISOSLAB_INLINE void compute_##T(const isoslab_grid *grid, const isoslab_frame_float *frame,      \
                                  const T *samples, const uint64_t *step_offsets,                  \
                                  const edge *edges, uint32_t count, batch *out) {                 \
    __typeof__(samples[0] + 0) values[2][STENCIL][BATCH]; /* all 32 bits wide */                   \
    for (uint32_t i = 0; i < BATCH; i++) {                                                         \
      edge own = edges[i < count ? i : count - 1];                                                 \
      out->x[i] = own.x;                                                                           \
      out->y[i] = own.y;                                                                           \
      out->z[i] = own.z;                                                                           \
      out->step[i] = isoslab_edge_step(own.rank);                                                  \
      out->is_ordinary[i] =                                                                        \
          (own.x - 1 < grid->nx - 3) & (own.y - 1 < grid->ny - 3) & (own.z - 1 < grid->nz - 3);    \
      const T *at =                                                                                \
          samples + (out->is_ordinary[i] ? isoslab_sample_index(grid, own.x, own.y, own.z)         \
                                         : step_offsets[6]);                                       \
      ISOSLAB_UNROLL                                                                               \
      for (int end = 0; end < 2; end++, at += step_offsets[own.rank]) {                            \
        values[end][0][i] = at[0];                                                                 \
        values[end][1][i] = at[-1];                                                                \
        values[end][2][i] = at[1];                                                                 \
        values[end][3][i] = *(at - grid->nx);                                                      \
        values[end][4][i] = *(at + grid->nx);                                                      \
        values[end][5][i] = *(at - grid->slice);                                                   \
        values[end][6][i] = *(at + grid->slice);                                                   \
      }                                                                                            \
    }                                                                                              \
    for (size_t i = 0; i < BATCH; i++) {                                                           \
      T a = values[0][0][i], b = values[1][0][i];                                                  \
      float t = out->weights[i] = isoslab_clamp_weight_float(                                      \
          (code) == ISOSLAB_FLOAT32                                                                \
              ? isoslab_finite_weight_float(frame->level, a, b)                                    \
              : isoslab_weight_##T##_float(grid->threshold, frame->level, a, b));                  \
      isoslab_vector_float downhill = isoslab_times_float(                                         \
          isoslab_image_gradient_float(frame, SLOPES(T, 0), SLOPES(T, 1), t), -1);                 \
      out->is_ordinary[i] &= isoslab_is_moderate_float(downhill) &                                 \
                             isoslab_is_finite_float(isoslab_rise_##T##_float(a, b));              \
      isoslab_store_floats_float(out->points, i,                                                   \
                                 isoslab_image_position_float(grid, frame, out->x[i], out->y[i],   \
                                                              out->z[i], out->step[i], t));        \
      isoslab_store_floats_float(out->normals, i, isoslab_moderate_to_unit_float(downhill));       \
    }                                                                                              \
  }
#define BATCH_TYPES(X)                                                                             \
  X(0, int8_t) X(1, uint8_t) X(2, int16_t) X(3, uint16_t) X(4, int32_t) X(5, uint32_t) X(8, float)
BATCH_TYPES(DEFINE_BATCH)

static bool goes_in_batches(const isoslab_cpu_task *task) {
  const isoslab_grid *grid = &task->pass->grid;
  return grid->layout == ISOSLAB_LAYOUT_IMAGE && !grid->has_face_normals &&
         !task->job->uses_double && !task->job->options->with_gradients &&
         isoslab_type_size(grid->type) <= sizeof(float) && grid->nx > 3 && grid->ny > 3 &&
         grid->nz > 3;
}

ISOSLAB_INLINE void in_batches(const isoslab_cpu_task *task, const edge *edges, uint32_t count,
                               const isoslab_point_outputs *outputs) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_frame_float frame = task->pass->frame_float;
  uint64_t step_offsets[7];
  for (uint32_t rank = 0; rank < 7; rank++)
    step_offsets[rank] = isoslab_step_offset(&grid, isoslab_edge_step(rank));
  for (uint32_t first = 0; first < count; first += BATCH) {
    batch out;
    uint32_t length = (uint32_t)isoslab_min(count - first, BATCH), all_ordinary = 1;
#define BATCH_CASE(code, T)                                                                        \
  case code:                                                                                       \
    compute_##T(&grid, &frame, task->field.samples, step_offsets, edges + first, length, &out);    \
    break;
    switch (grid.type) {
      BATCH_TYPES(BATCH_CASE)
    default: return;
    }
    memcpy((float *)outputs->points + 3 * first, out.points, 3 * sizeof(float) * length);
    if (outputs->normals)
      memcpy(outputs->normals + 3 * first, out.normals, 3 * sizeof(float) * length);
    for (uint32_t i = 0; i < length && outputs->origins; i++)
      outputs->origins[first + i] = (isoslab_origin){
          8 * isoslab_sample_index(&grid, out.x[i], out.y[i], out.z[i]) + out.step[i],
          isoslab_bits_of_float(out.weights[i])};
    for (uint32_t i = 0; i < BATCH; i++)
      all_ordinary &= out.is_ordinary[i];
    for (uint32_t i = 0; i < length && !all_ordinary; i++)
      if (!out.is_ordinary[i])
        one_by_one_float(task, edges, first + i, first + i + 1, outputs);
  }
}

ISOSLAB_INLINE void emit_points(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  edge listed[ISOSLAB_EMIT_GRAIN + 2 * 7 * ISOSLAB_SPAN + 1];
  isoslab_origin origins[ISOSLAB_EMIT_GRAIN];
  uint64_t first = task->run->first + begin, at = task->run->at + begin;
  const edge *edges = task->pass->grid.edge_count == 3 ? list_edges(task, 3, first, count, listed)
                                                       : list_edges(task, 7, first, count, listed);
  isoslab_point_outputs outputs = isoslab_outputs_at(task->job, at, origins);
  if (goes_in_batches(task))
    in_batches(task, edges, count, &outputs);
  else
    (task->job->uses_double ? one_by_one_double : one_by_one_float)(task, edges, 0, count,
                                                                    &outputs);
  isoslab_fill_point_arrays(task->job, task->pass->slab->held_begin, origins, count, at);
}

ISOSLAB_DEFINE_LOOP(isoslab_point_loop, emit_points)

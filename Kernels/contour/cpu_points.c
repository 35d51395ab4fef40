/* Emits points on the CPU: lists the crossed edges, then computes their points.
 *
 * The usual job, an image in float with no gradients, goes in batches: one loop fetches samples,
 * so that its cache misses overlap, and a second with no branches is vectorised by the compiler.
 * Points on the border or with extreme values are done again, one by one. */
#include "contour/cpu_walk.h"

/* A vector, so that listing an edge is one store. */
typedef uint32_t edge __attribute__((vector_size(16)));
enum { X, Y, Z, RANK };
enum { BATCH = 64 };
/* Added to the rank of an edge that may lie on a cap. */
enum { ON_RIM = 8 };

/* The rows that the row before did not need. They were last read long ago, if at all. */
ISOSLAB_INLINE void prefetch_around(const isoslab_cpu_task *task, const isoslab_span *span,
                                    uint32_t bit) {
  static const uint8_t size_shifts[] = {0, 0, 1, 1, 2, 2, 3, 3, 2, 3};
  const isoslab_grid *grid = &task->pass->grid;
  uint64_t at = isoslab_sample_index(grid, span->x + bit, span->y + 1, span->z);
  const uint64_t rows[] = {at - grid->slice, at + grid->nx, at + grid->slice,
                           at - grid->nx + 2 * grid->slice};
  ISOSLAB_UNROLL
  for (int i = 0; i < 4; i++)
    __builtin_prefetch(
        (const void *)((uintptr_t)task->field.samples + (rows[i] << size_shifts[grid->type])), 0,
        2);
}

/* Lists whole spans' points from the one that has point `first`, and returns where that one is. */
ISOSLAB_INLINE const edge *list_edges(const isoslab_cpu_task *task, uint32_t ranks,
                                      isoslab_place_fn list_places, uint64_t first, uint32_t count,
                                      edge *edges) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  isoslab_walk walk = isoslab_start_walk(&grid, &planes, ISOSLAB_POINTS, first, count);
  uint32_t listed = 0;
  while (isoslab_next_group(&grid, &planes, &walk)) {
    struct {
      edge start;
      isoslab_word edges[8], rim;
    } slots[ISOSLAB_GROUP_SPANS];
    uint16_t places[ISOSLAB_PLACE_ROOM];
    uint32_t place_count = 0;
    for (uint32_t slot = 0; walk.spans; slot++) {
      isoslab_span span;
      isoslab_next_span(&grid, &walk, &span);
      isoslab_load_span(&grid, &planes, ranks, &span);
      isoslab_word samples = 0;
      ISOSLAB_FOR_RANKS(rank, ranks)
      samples |= slots[slot].edges[rank] = span.edges[rank] & isoslab_below(ISOSLAB_SPAN);
      if (ranks & ISOSLAB_WITH_CAPS)
        slots[slot].rim = span.rim;
      slots[slot].start = (edge){span.x, span.y, span.z, 0};
      prefetch_around(task, &span, isoslab_lowest_bit(samples));
      place_count = list_places(places, place_count, slot, samples);
    }
    for (uint32_t i = 0; i < place_count; i++) {
      uint32_t slot = places[i] / 64, bit = places[i] % 64;
      edge own = slots[slot].start + (edge){bit, 0, 0, 0};
      if (ranks & ISOSLAB_WITH_CAPS)
        own += (edge){0, 0, 0, (slots[slot].rim >> bit & 1) * ON_RIM};
      ISOSLAB_FOR_RANKS(rank, ranks) { /* no branch: it would be random */
        edges[listed] = own + (edge){0, 0, 0, rank};
        listed += slots[slot].edges[rank] >> bit & 1;
      }
    }
  }
  memset(edges + listed, 0, BATCH * sizeof *edges); /* the last batch reads past the end */
  return edges + walk.skip;
}

static uint32_t gaps_at(const isoslab_cpu_task *task, edge at) {
  return at[RANK] & ON_RIM
             ? isoslab_gaps_around(&task->pass->grid, &task->planes, at[X], at[Y], at[Z])
             : 0;
}

#define DEFINE_ONE_BY_ONE(real)                                                                    \
  static void one_by_one_##real(const isoslab_cpu_task *task, const edge *edges, uint32_t begin,   \
                                uint32_t end, const isoslab_point_outputs *outputs) {              \
    for (uint32_t i = begin; i < end; i++)                                                         \
      isoslab_emit_point_##real(&task->pass->grid, &task->pass->frame_##real, &task->field, false, \
                                edges[i][X], edges[i][Y], edges[i][Z], edges[i][RANK] % ON_RIM,    \
                                gaps_at(task, edges[i]), outputs, i);                              \
  }
DEFINE_ONE_BY_ONE(float)
DEFINE_ONE_BY_ONE(double)

/* Of each end of an edge: the sample, then those behind and ahead along x, y and z. */
enum { STENCIL = 7 };

typedef struct batch {
  uint64_t starts[BATCH], ends[BATCH];
  uint32_t x[BATCH], y[BATCH], z[BATCH], step[BATCH], is_ordinary[BATCH];
  float weights[BATCH], points[3 * BATCH], normals[3 * BATCH];
} batch;

#define SLOPE(T, end, axis)                                                                        \
  (isoslab_rise_##T##_float(values[end][1 + 2 * (axis)][i], values[end][2 + 2 * (axis)][i]) * 0.5f)
#define SLOPES(T, end) isoslab_make_float(SLOPE(T, end, 0), SLOPE(T, end, 1), SLOPE(T, end, 2))

/* Sets all but the results. Edges that are not ordinary get the stencil of sample (1, 1, 1). */
ISOSLAB_INLINE void locate_edges(const isoslab_grid *grid, const edge *edges, batch *out) {
  const uint32_t *words = (const uint32_t *)edges;
  for (size_t i = 0; i < BATCH; i++) {
    uint32_t x = out->x[i] = words[4 * i + X], y = out->y[i] = words[4 * i + Y],
             z = out->z[i] = words[4 * i + Z];
    uint32_t step = out->step[i] = isoslab_edge_step(words[4 * i + RANK] % ON_RIM);
    bool is_inner = (x - 1 < grid->nx - 3) & (y - 1 < grid->ny - 3) & (z - 1 < grid->nz - 3);
    out->is_ordinary[i] = is_inner & (words[4 * i + RANK] < ON_RIM);
    /* As 32-bit factors, which vectorise. Larger slices do not come here. */
    uint32_t slice = (uint32_t)grid->slice;
    out->starts[i] =
        (uint64_t)(is_inner ? z : 1) * slice + (is_inner ? y * grid->nx + x : grid->nx + 1);
    out->ends[i] =
        out->starts[i] + ((step & 1) + (step & 2 ? grid->nx : 0) + (step & 4 ? slice : 0));
  }
}

#define DEFINE_BATCH(code, T)                                                                      \
  ISOSLAB_INLINE void compute_##T(const isoslab_grid *grid, const isoslab_frame_float *frame,      \
                                  const T *samples, batch *out) {                                  \
    __typeof__(samples[0] + 0) values[2][STENCIL][BATCH]; /* all 32 bits wide */                   \
    for (size_t i = 0; i < BATCH; i++) {                                                           \
      ISOSLAB_UNROLL                                                                               \
      for (int end = 0; end < 2; end++) {                                                          \
        const T *at = samples + (end ? out->ends[i] : out->starts[i]);                             \
        if (sizeof(T) == 1) { /* one load serves all three along x */                              \
          memcpy(&values[end][1][i], at - 1, sizeof values[end][1][i]);                            \
        } else {                                                                                   \
          values[end][0][i] = at[0];                                                               \
          values[end][1][i] = at[-1];                                                              \
          values[end][2][i] = at[1];                                                               \
        }                                                                                          \
        values[end][3][i] = *(at - grid->nx);                                                      \
        values[end][4][i] = *(at + grid->nx);                                                      \
        values[end][5][i] = *(at - grid->slice);                                                   \
        values[end][6][i] = *(at + grid->slice);                                                   \
      }                                                                                            \
    }                                                                                              \
    for (size_t i = 0; i < BATCH; i++) {                                                           \
      for (int end = 0; end < 2 && sizeof(T) == 1; end++) { /* casts to T keep the low byte */     \
        values[end][0][i] = (int32_t)values[end][1][i] >> 8;                                       \
        values[end][2][i] = (int32_t)values[end][1][i] >> 16;                                      \
      }                                                                                            \
      T a = values[0][0][i], b = values[1][0][i];                                                  \
      float t = out->weights[i] = isoslab_clamp_weight_float(                                      \
          (code) == ISOSLAB_FLOAT32                                                                \
              ? isoslab_finite_weight_float(frame->level, a, b)                                    \
              : isoslab_weight_##T##_float(grid->threshold, frame->level, a, b));                  \
      isoslab_vector_float outward =                                                               \
          isoslab_times_float(isoslab_image_gradient_float(frame, SLOPES(T, 0), SLOPES(T, 1), t),  \
                              grid->caps_below ? 1 : -1);                                          \
      out->is_ordinary[i] &= isoslab_is_moderate_float(outward) &                                  \
                             isoslab_is_finite_float(isoslab_rise_##T##_float(a, b));              \
      isoslab_store_floats_float(out->points, i,                                                   \
                                 isoslab_image_position_float(grid, frame, out->x[i], out->y[i],   \
                                                              out->z[i], out->step[i], t));        \
      isoslab_store_floats_float(out->normals, i, isoslab_moderate_to_unit_float(outward));        \
    }                                                                                              \
  }
#define BATCH_TYPES(X)                                                                             \
  X(0, int8_t) X(1, uint8_t) X(2, int16_t) X(3, uint16_t) X(4, int32_t) X(5, uint32_t) X(8, float)
BATCH_TYPES(DEFINE_BATCH) /* NOLINT(bugprone-signed-char-misuse): they are numbers */

static bool goes_in_batches(const isoslab_cpu_task *task) {
  const isoslab_grid *grid = &task->pass->grid;
  return grid->layout == ISOSLAB_LAYOUT_IMAGE && !grid->has_face_normals &&
         !task->job->uses_double && !task->job->options->with_gradients &&
         isoslab_type_size(grid->type) <= sizeof(float) && grid->slice <= INT32_MAX &&
         grid->nx > 3 && grid->ny > 3 && grid->nz > 3;
}

ISOSLAB_INLINE void store_vectors(float *to, const float *from, uint32_t count) {
  if (count == BATCH) /* a constant size makes it vector moves */
    for (size_t i = 0; i < 3 * BATCH; i += 16) {
      memcpy(to + i, from + i, 16 * sizeof *to);
      isoslab_prefetch_output(to + i, sizeof *to * 3 * BATCH); /* for the next batch */
    }
  else
    memcpy(to, from, 3 * sizeof *to * count);
}

/* The normal of the latest point on a sample. Most of a cap's points have the same. */
typedef struct cap_normal {
  uint32_t gaps;
  bool is_usable;
  isoslab_vector_float outward;
} cap_normal;

/* A batch has placed a cap's points on samples well, and they lack only their normals. */
static void redo_point(const isoslab_cpu_task *task, const edge *edges, uint32_t index,
                       const isoslab_point_outputs *outputs, cap_normal *latest) {
  const edge at = edges[index];
  bool is_on_sample = at[RANK] % ON_RIM == ISOSLAB_CAP_RANK;
  uint32_t gaps = is_on_sample ? gaps_at(task, at) : latest->gaps;
  if (gaps != latest->gaps) {
    latest->gaps = gaps;
    latest->outward = isoslab_outward_float(&task->pass->grid, &task->pass->frame_float,
                                            &task->field, at[X], at[Y], at[Z], 0, gaps);
    latest->is_usable = isoslab_normalize_float(&latest->outward);
  }
  if (!is_on_sample || !latest->is_usable)
    one_by_one_float(task, edges, index, index + 1, outputs);
  else if (outputs->normals)
    isoslab_store_floats_float(outputs->normals, index, latest->outward);
}

ISOSLAB_INLINE void in_batches(const isoslab_cpu_task *task, const edge *edges, uint32_t count,
                               const isoslab_point_outputs *outputs) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_frame_float frame = task->pass->frame_float;
  cap_normal latest = {0};
  for (uint32_t first = 0; first < count; first += BATCH) {
    batch out;
    uint32_t length = (uint32_t)isoslab_min(count - first, BATCH), all_ordinary = 1;
    locate_edges(&grid, edges + first, &out);
#define BATCH_CASE(code, T)                                                                        \
  case code: compute_##T(&grid, &frame, task->field.samples, &out); break;
    switch (grid.type) {
      BATCH_TYPES(BATCH_CASE)
    default: return;
    }
    store_vectors((float *)outputs->points + 3 * first, out.points, length);
    if (outputs->normals)
      store_vectors(outputs->normals + 3 * first, out.normals, length);
    for (uint32_t i = 0; i < length && outputs->origins; i++)
      outputs->origins[first + i] = (isoslab_origin){
          8 * isoslab_sample_index(&grid, out.x[i], out.y[i], out.z[i]) + out.step[i],
          isoslab_bits_of_float(out.weights[i])};
    for (uint32_t i = 0; i < BATCH; i++)
      all_ordinary &= out.is_ordinary[i];
    for (uint32_t i = 0; i < length && !all_ordinary; i++)
      if (!out.is_ordinary[i])
        redo_point(task, edges, first + i, outputs, &latest);
  }
}

ISOSLAB_INLINE void emit_listed(const isoslab_cpu_task *task, uint64_t begin, uint32_t count,
                                const edge *edges) {
  isoslab_origin origins[ISOSLAB_EMIT_GRAIN];
  uint64_t at = task->run->at + begin;
  isoslab_point_outputs outputs = isoslab_outputs_at(task->job, at, origins);
  if (goes_in_batches(task))
    in_batches(task, edges, count, &outputs);
  else
    (task->job->uses_double ? one_by_one_double : one_by_one_float)(task, edges, 0, count,
                                                                    &outputs);
  isoslab_note_point_ranges(task->job->builder, at, count);
  isoslab_fill_point_arrays(task->job, task->pass->slab->held_begin, origins, count, at);
}

enum { EDGE_ROOM = ISOSLAB_EMIT_GRAIN + 2 * 8 * ISOSLAB_SPAN + BATCH };

ISOSLAB_INLINE const edge *list_any_edges(const isoslab_cpu_task *task,
                                          isoslab_place_fn list_places, uint64_t begin,
                                          uint32_t count, edge *room) {
#define LIST_EDGES(ranks)                                                                          \
  list_edges(task, ranks, list_places, task->run->first + begin, count, room)
  return ISOSLAB_BY_RANKS(&task->pass->grid, LIST_EDGES);
}

ISOSLAB_INLINE void emit_points(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  edge room[EDGE_ROOM];
  emit_listed(task, begin, count, list_any_edges(task, isoslab_list_places, begin, count, room));
}

#if defined(__x86_64__)

ISOSLAB_TARGET_LATE_AVX512 static const edge *
list_by_compressing(const isoslab_cpu_task *task, uint64_t begin, uint32_t count, edge *room) {
  return list_any_edges(task, isoslab_compress_places, begin, count, room);
}

ISOSLAB_INLINE void emit_with_avx512(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  edge room[EDGE_ROOM];
  emit_listed(task, begin, count,
              isoslab_has_late_avx512()
                  ? list_by_compressing(task, begin, count, room)
                  : list_any_edges(task, isoslab_list_places, begin, count, room));
}

#endif

ISOSLAB_DEFINE_LOOP(isoslab_point_loop, emit_points, emit_with_avx512)

/* The body of cpu.c, which includes it once for each REAL. Every inner loop is a vector loop. */
#ifdef REAL
#define OWN(name) ISOSLAB_PASTE(name, REAL)
#define trapezoids OWN(trapezoids)
#define load_frame OWN(load_frame)
#define filter_frame OWN(filter_frame)
#define frame_window OWN(frame_window)
#define values_of OWN(values_of)
#define find_depths OWN(find_depths)
#define deposit_lanes OWN(deposit_lanes)
#define take_step OWN(take_step)

/* A run's trapezoids, as a struct of arrays. */
typedef struct {
  _Alignas(64) REAL d0[RUN], d1[RUN], d2[RUN], d3[RUN], rise[RUN], fall[RUN], height[RUN];
  int32_t first_bin[RUN], last_bin[RUN];
} trapezoids;

ISOSLAB_INLINE void load_frame(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                               isoslab_depth_run run, uint32_t frame, const REAL *restrict weights,
                               REAL *restrict samples) {
  const REAL gain = ((const sweep_frame *)job->frames)[frame].gain;
  const uint64_t first = frame * chunk->image_stride + run.first_pixel;
#define LOAD_CASE(code, T)                                                                         \
  case code: {                                                                                     \
    const T *stored = (const T *)chunk->images + first;                                            \
    for (size_t i = 0; i < run.column_count; i++)                                                  \
      samples[i] = (REAL)stored[i] * gain * weights[i];                                            \
    if (frame + FRAMES_AHEAD < job->sweep.frame_count)                                             \
      for (size_t i = 0; i < run.column_count; i += 64 / sizeof(T))                                \
        __builtin_prefetch(stored + FRAMES_AHEAD * chunk->image_stride + i, 0, 2);                 \
    break;                                                                                         \
  }
  switch (job->scan.type) { ISOSLAB_ALL_TYPES(LOAD_CASE) }
#undef LOAD_CASE
}

ISOSLAB_INLINE void filter_frame(REAL window[WINDOW][RUN], uint32_t frame, uint32_t frame_count,
                                 size_t length, REAL *restrict values) {
  const REAL *rows[6];
  for (uint32_t i = 0; i < 6; i++)
    rows[i] = window[(isoslab_neighbour_frames(frame, frame_count, i >= 3) + i % 3) % WINDOW];
  for (size_t i = 0; i < length; i++)
    values[i] = sweep_without_spike(window[frame % WINDOW][i],
                                    sweep_median(rows[0][i], rows[1][i], rows[2][i]),
                                    sweep_median(rows[3][i], rows[4][i], rows[5][i]));
}

/* The latest frames of a run. Frames are asked for in rising order, and may be passed over. */
typedef struct {
  _Alignas(64) REAL samples[WINDOW][RUN], filtered[2][RUN];
  uint32_t loaded_end, filtered_end;
} frame_window;

ISOSLAB_INLINE const REAL *values_of(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                                     isoslab_depth_run run, const REAL *weights,
                                     frame_window *window, uint32_t frame) {
  const uint32_t count = job->sweep.frame_count;
  const bool filters = job->sweep.removes_cosmic_rays;
  const uint32_t first = filters ? isoslab_neighbour_frames(frame, count, 0) : frame;
  const uint32_t end = filters ? isoslab_neighbour_frames(frame, count, 1) + 3 : frame + 1;
  for (uint32_t next = (uint32_t)isoslab_max(first, window->loaded_end); next < end; next++)
    load_frame(job, chunk, run, next, weights, window->samples[next % WINDOW]);
  window->loaded_end = end;
  if (!filters)
    return window->samples[frame % WINDOW];
  if (frame >= window->filtered_end)
    filter_frame(window->samples, frame, count, job->sweep.run_length, window->filtered[frame % 2]);
  window->filtered_end = frame + 1;
  return window->filtered[frame % 2];
}

/* Computes the depths of the pixels' sides, and tells for each end of the bins whether any depth
 * lies on its inner side. */
ISOSLAB_INLINE int32_t find_depths(sweep_optics optics, sweep_frame wire, REAL sign, REAL row,
                                   int32_t first_column, int32_t count, REAL *restrict depths) {
  int32_t within = 0;
  for (int32_t i = 0; i < count; i++) {
    depths[i] = sweep_depth(optics, wire, sign, row, (REAL)(first_column + i));
    within |= (depths[i] >= optics.lowest ? WITHIN_LOWEST : 0) |
              (depths[i] <= optics.highest ? WITHIN_HIGHEST : 0);
  }
  return within;
}

/* Neighbouring pixels see nearly the same depths, so all lanes visit every bin that any of them
 * needs. */
ISOSLAB_INLINE void deposit_lanes(const trapezoids *restrict all, size_t first, REAL *restrict bins,
                                  size_t stride) {
  int32_t first_bin = INT32_MAX, last_bin = -1;
  ISOSLAB_ONE_VECTOR
  for (size_t lane = 0; lane < LANES; lane++) {
    first_bin = all->first_bin[first + lane] < first_bin ? all->first_bin[first + lane] : first_bin;
    last_bin = all->last_bin[first + lane] > last_bin ? all->last_bin[first + lane] : last_bin;
  }
  if (first_bin > last_bin)
    return;
#define AREA_BELOW(i, bin)                                                                         \
  sweep_area_below((sweep_trapezoid){all->d0[i], all->d1[i], all->d2[i], all->d3[i], all->rise[i], \
                                     all->fall[i], 0, 0, 0},                                       \
                   bin)
  REAL below[LANES];
  ISOSLAB_ONE_VECTOR
  for (size_t lane = 0; lane < LANES; lane++)
    below[lane] = AREA_BELOW(first + lane, first_bin);
  for (int32_t bin = first_bin; bin <= last_bin; bin++) {
    REAL *line = bins + (size_t)bin * stride + first;
    ISOSLAB_ONE_VECTOR
    for (size_t lane = 0; lane < LANES; lane++) {
      REAL above = AREA_BELOW(first + lane, bin + 1);
      line[lane] += all->height[first + lane] * (above - below[lane]);
      below[lane] = above;
    }
  }
#undef AREA_BELOW
}

ISOSLAB_INLINE void take_step(const isoslab_depth_job *job, REAL sign, const REAL *sides,
                              const REAL *next_sides, const REAL *values, const REAL *next_values,
                              REAL *bins) {
  const isoslab_sweep sweep = job->sweep;
  const sweep_optics optics = job->OWN(optics);
  const size_t length = job->sweep.run_length / LANES * LANES;
  trapezoids all;
  for (size_t i = 0; i < length; i++) {
    sweep_trapezoid shape = sweep_spread(sweep, optics, sides[i], sides[i + 1], next_sides[i],
                                         next_sides[i + 1], sign * (values[i] - next_values[i]));
    all.d0[i] = shape.d0;
    all.d1[i] = shape.d1;
    all.d2[i] = shape.d2;
    all.d3[i] = shape.d3;
    all.rise[i] = shape.rise;
    all.fall[i] = shape.fall;
    all.height[i] = shape.height;
    all.first_bin[i] = shape.first_bin;
    all.last_bin[i] = shape.last_bin;
  }
  for (size_t first = 0; first < length; first += LANES)
    deposit_lanes(&all, first, bins, length);
}

ISOSLAB_INLINE void OWN(sweep_edge)(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                                    isoslab_depth_run run, REAL sign, const REAL *weights,
                                    REAL *bins) {
  frame_window window = {0};
  _Alignas(64) REAL depths[2][RUN + LANES] = {{0}};
  int32_t within[2] = {0};
  for (uint32_t frame = 0; frame <= job->sweep.step_count; frame++) {
    within[frame % 2] =
        find_depths(job->OWN(optics), ((const sweep_frame *)job->frames)[frame], sign,
                    (REAL)(chunk->first_row + run.row), (int32_t)run.first_column,
                    (int32_t)job->sweep.run_length + LANES, depths[frame % 2]);
    /* For much of a scan, the whole run sees depths beyond one end. */
    if (frame == 0 || (within[0] | within[1]) != (WITHIN_LOWEST | WITHIN_HIGHEST))
      continue;
    const REAL *values[2];
    for (uint32_t end = 0; end < 2; end++)
      values[end] = values_of(job, chunk, run, weights, &window, frame - 1 + end);
    take_step(job, sign, depths[(frame - 1) % 2], depths[frame % 2], values[0], values[1], bins);
  }
}

#endif

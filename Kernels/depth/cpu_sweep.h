/* The body of cpu.c, which includes it once for each REAL. Every inner loop is a vector loop. */
#ifdef REAL
#define OWN(name) ISOSLAB_PASTE(name, REAL)
#define trapezoids OWN(trapezoids)
#define load_frame OWN(load_frame)
#define filter_frame OWN(filter_frame)
#define deposit_lanes OWN(deposit_lanes)

/* A run's trapezoids, member by member. */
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

/* Neighbours see nearly the same depths, so all lanes visit every bin that one of them has. */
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

ISOSLAB_INLINE void OWN(sweep_edge)(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                                    isoslab_depth_run run, REAL sign, const REAL *weights,
                                    REAL *bins) {
  const isoslab_sweep sweep = job->sweep;
  const sweep_optics optics = job->OWN(optics);
  const size_t length = isoslab_round_up(run.column_count, LANES);
  const REAL row = (REAL)(chunk->first_row + run.row);
  _Alignas(64) REAL window[WINDOW][RUN] = {{0}}, filtered[2][RUN], depths[2][RUN + LANES];
  trapezoids all;
  const REAL *values = NULL, *sides = NULL;
  for (uint32_t frame = 0, loaded = 0; frame <= sweep.step_count; frame++) {
    uint32_t needed = sweep.removes_cosmic_rays
                          ? isoslab_neighbour_frames(frame, sweep.frame_count, 1) + 2
                          : frame;
    for (; loaded <= needed; loaded++)
      load_frame(job, chunk, run, loaded, weights, window[loaded % WINDOW]);
    REAL *next_values = sweep.removes_cosmic_rays ? filtered[frame % 2] : window[frame % WINDOW];
    if (sweep.removes_cosmic_rays)
      filter_frame(window, frame, sweep.frame_count, length, next_values);

    const sweep_frame wire = ((const sweep_frame *)job->frames)[frame];
    REAL *next_sides = depths[frame % 2];
    for (int32_t i = 0; i < (int32_t)length + LANES; i++)
      next_sides[i] = sweep_depth(optics, wire, sign, row, (REAL)((int32_t)run.first_column + i));

    if (frame > 0) {
      for (size_t i = 0; i < length; i++) {
        sweep_trapezoid shape =
            sweep_spread(sweep, optics, sides[i], sides[i + 1], next_sides[i], next_sides[i + 1],
                         sign * (values[i] - next_values[i]));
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
        deposit_lanes(&all, first, bins, job->run_length);
    }
    values = next_values;
    sides = next_sides;
  }
}

#endif

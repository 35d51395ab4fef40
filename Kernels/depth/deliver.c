/* Turns finished bins into output and sums, for the devices in host memory. */
#include "depth/variants.h"

/* Each type has its own loop, so that the compiler can vectorise it. */
#define STORE_CASE(code, T)                                                                        \
  case code:                                                                                       \
    for (size_t i = 0; i < count; i++)                                                             \
      store(code, rescale, values[i], output, i);                                                  \
    break;

#define DEFINE_DELIVER(R)                                                                          \
  ISOSLAB_INLINE void deliver_##R(const isoslab_sweep *sweep, const R *restrict values,            \
                                  size_t count, void *restrict output, void *sum) {                \
    const R rescale = sweep->rescale;                                                              \
    switch (output ? (int)sweep->output_type : -1) {                                               \
      ISOSLAB_ALL_TYPES(STORE_CASE)                                                                \
    default: break;                                                                                \
    }                                                                                              \
    R sums[ISOSLAB_DEPTH_LANES] = {0};                                                             \
    for (size_t first = 0; first < sweep->run_length; first += ISOSLAB_DEPTH_LANES) {              \
      ISOSLAB_ONE_VECTOR                                                                           \
      for (size_t lane = 0; lane < ISOSLAB_DEPTH_LANES; lane++)                                    \
        sums[lane] += values[first + lane];                                                        \
    }                                                                                              \
    *(R *)sum = isoslab_sweep_sum_of_lanes_##R(sums);                                              \
  }
#define store isoslab_sweep_store_float
DEFINE_DELIVER(float)
#undef store
#define store isoslab_sweep_store_double
DEFINE_DELIVER(double)

#define DEFINE_VARIANT(name, target, body)                                                         \
  target static void name(const isoslab_sweep *sweep, const void *values, size_t count,            \
                          void *output, void *sum) {                                               \
    body(sweep, values, count, output, sum);                                                       \
  }
ISOSLAB_DEFINE_VARIANTS(DEFINE_VARIANT, deliver)

void isoslab_deliver_run(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                         uint64_t run, const void *bins) {
  const isoslab_depth_run place = isoslab_locate_run(job, run);
  const size_t size = isoslab_type_size(job->options.output_type);
  const __auto_type deliver = ISOSLAB_VARIANT(job, deliver);
  for (uint64_t bin = 0; bin < job->sweep.bin_count; bin++) {
    uint64_t offset = (bin * chunk->output_stride + place.first_pixel) * size;
    uint64_t line = bin * chunk->row_count * job->sweep.run_count + run;
    deliver(&job->sweep, (const char *)bins + bin * isoslab_line_size(job), place.column_count,
            chunk->output ? chunk->output + offset : NULL,
            (char *)chunk->sums + line * job->real_size);
  }
}

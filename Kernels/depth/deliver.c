/* Turns finished bins into output and sums. The host does this for every device, as the values pass
 * through it anyway, and so a GPU needs no double precision for it. */
#include "depth/variants.h"

#define CONVERT(T, expression)                                                                     \
  for (uint32_t i = 0; i < count; i++)                                                             \
    ((T *)output)[i] = (T)(expression);                                                            \
  break;
#define SATURATE(T, low, high)                                                                     \
  CONVERT(T, isoslab_sweep_clamp_double(values[i] * rescale, low, high))

#define DEFINE_DELIVER(R)                                                                          \
  ISOSLAB_INLINE double deliver_##R(const isoslab_depth_job *job, const R *restrict values,        \
                                    uint32_t count, void *restrict output) {                       \
    const double rescale = job->summary.rescale;                                                   \
    switch (output ? (int)job->options.output_type : -1) {                                         \
    case ISOSLAB_INT8: SATURATE(int8_t, INT8_MIN, INT8_MAX)                                        \
    case ISOSLAB_UINT8: SATURATE(uint8_t, 0, UINT8_MAX)                                            \
    case ISOSLAB_INT16: SATURATE(int16_t, INT16_MIN, INT16_MAX)                                    \
    case ISOSLAB_UINT16: SATURATE(uint16_t, 0, UINT16_MAX)                                         \
    case ISOSLAB_INT32: SATURATE(int32_t, INT32_MIN, INT32_MAX)                                    \
    case ISOSLAB_UINT32: SATURATE(uint32_t, 0, UINT32_MAX)                                         \
    case ISOSLAB_FLOAT32: CONVERT(float, values[i])                                                \
    case ISOSLAB_FLOAT64: CONVERT(double, values[i])                                               \
    default: break;                                                                                \
    }                                                                                              \
    double sums[ISOSLAB_DEPTH_LANES] = {0};                                                        \
    for (size_t first = 0; first < job->run_length; first += ISOSLAB_DEPTH_LANES)                  \
      for (size_t lane = 0; lane < ISOSLAB_DEPTH_LANES; lane++)                                    \
        sums[lane] += values[first + lane];                                                        \
    for (size_t half = ISOSLAB_DEPTH_LANES / 2; half > 0; half /= 2)                               \
      for (size_t lane = 0; lane < half; lane++)                                                   \
        sums[lane] += sums[lane + half];                                                           \
    return sums[0];                                                                                \
  }
DEFINE_DELIVER(float)
DEFINE_DELIVER(double)

#define DEFINE_VARIANT(name, target, body)                                                         \
  target static double name(const isoslab_depth_job *job, const void *values, uint32_t count,      \
                            void *output) {                                                        \
    return body(job, values, count, output);                                                       \
  }
ISOSLAB_DEFINE_VARIANTS(DEFINE_VARIANT, deliver)

void isoslab_deliver_run(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                         uint64_t run, uint32_t bin, const void *values) {
  isoslab_depth_run place = isoslab_locate_run(job, run);
  uint64_t offset = (bin * chunk->output_stride + place.first_pixel) *
                    isoslab_type_size(job->options.output_type);
  chunk->sums[(uint64_t)bin * chunk->row_count * job->run_count + run] = ISOSLAB_VARIANT(
      job, deliver)(job, values, place.column_count, chunk->output ? chunk->output + offset : NULL);
}

/* The reference back end takes each step of each pixel by itself, on one thread. */
#include "depth/depth_job.h"

#define DEFINE_REFERENCE(R)                                                                        \
  static void sweep_##R(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,            \
                        isoslab_depth_run run, const void *weights, void *bins) {                  \
    const isoslab_sweep sweep = job->sweep;                                                        \
    const isoslab_sweep_optics_##R optics = job->optics_##R;                                       \
    const isoslab_sweep_frame_##R *frames = job->frames;                                           \
    for (uint32_t edge = sweep.first_edge; edge <= sweep.last_edge; edge++)                        \
      for (uint32_t step = 0; step < sweep.step_count; step++)                                     \
        for (uint32_t i = 0; i < run.column_count; i++) {                                          \
          R sign = edge ? -1 : 1, values[2], depths[4];                                            \
          for (uint32_t end = 0; end < 2; end++)                                                   \
            values[end] = isoslab_sweep_value_##R(sweep, chunk->images, run.first_pixel + i,       \
                                                  chunk->image_stride, frames, step + end,         \
                                                  ISOSLAB_AT(R, weights, i));                      \
          if (values[0] == values[1])                                                              \
            continue;                                                                              \
          for (uint32_t corner = 0; corner < 4; corner++)                                          \
            depths[corner] = isoslab_sweep_depth_##R(optics, frames[step + corner / 2], sign,      \
                                                     chunk->first_row + run.row,                   \
                                                     run.first_column + i + corner % 2);           \
          isoslab_sweep_deposit_##R(isoslab_sweep_spread_##R(sweep, optics, depths[0], depths[1],  \
                                                             depths[2], depths[3],                 \
                                                             sign *(values[0] - values[1])),       \
                                    (R *)bins + i, job->sweep.run_length);                         \
        }                                                                                          \
  }
DEFINE_REFERENCE(float)
DEFINE_REFERENCE(double)

isoslab_sweep_fn isoslab_reference_sweep(const isoslab_depth_job *job) {
  return job->uses_double ? sweep_double : sweep_float;
}

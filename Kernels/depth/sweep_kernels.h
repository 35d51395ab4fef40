/* The GPU kernels of a wire scan. sweep.h includes this once for each REAL. */
#if defined(REAL) && ISOSLAB_ON_GPU

/* A work item for each pixel of a chunk, padding included. A step's second depths and value are the
 * next step's first. */
ISOSLAB_KERNEL void sweep_pixels(isoslab_sweep sweep, sweep_optics optics, uint32_t first_row,
                                 uint32_t row_count, ISOSLAB_GLOBAL const sweep_frame *frames,
                                 ISOSLAB_GLOBAL const void *images,
                                 ISOSLAB_GLOBAL const REAL *weights, ISOSLAB_GLOBAL REAL *bins) {
  uint32_t pitch = sweep.run_count * sweep.run_length;
  uint64_t item = isoslab_item(), plane = (uint64_t)row_count * pitch;
  if (item >= plane)
    return;
  for (uint32_t bin = 0; bin < sweep.bin_count; bin++)
    bins[bin * plane + item] = 0;
  REAL weight = weights[item];
  if (weight == 0)
    return;
  uint32_t y = (uint32_t)(item / pitch), x = (uint32_t)(item - (uint64_t)y * pitch);
  uint64_t pixel = (uint64_t)y * sweep.column_count + x;
  uint64_t stride = (uint64_t)row_count * sweep.column_count;
  REAL row = (REAL)(first_row + y), column = (REAL)x;
  for (uint32_t edge = sweep.first_edge; edge <= sweep.last_edge; edge++) {
    REAL sign = edge ? -1 : 1, left = 0, right = 0, value = 0;
    for (uint32_t frame = 0; frame <= sweep.step_count; frame++) {
      REAL next_value = sweep_value(sweep, images, pixel, stride, frames, frame, weight);
      REAL next_left = sweep_depth(optics, frames[frame], sign, row, column);
      REAL next_right = sweep_depth(optics, frames[frame], sign, row, column + 1);
      if (frame > 0)
        sweep_deposit(sweep_spread(sweep, optics, left, right, next_left, next_right,
                                   sign * (value - next_value)),
                      bins + item, plane);
      left = next_left;
      right = next_right;
      value = next_value;
    }
  }
}

/* Converts the bins into packed images, and sums each line: one bin of one run. A line has a work
 * item for each lane. */
ISOSLAB_KERNEL void sweep_deliver(isoslab_sweep sweep, uint64_t line_count,
                                  ISOSLAB_GLOBAL const REAL *bins, ISOSLAB_GLOBAL void *output,
                                  ISOSLAB_GLOBAL REAL *sums) {
  ISOSLAB_SHARED REAL lane_sums[ISOSLAB_GROUP];
  uint64_t line = isoslab_item() / ISOSLAB_DEPTH_LANES, row = line / sweep.run_count;
  uint32_t lane = isoslab_lane() % ISOSLAB_DEPTH_LANES;
  uint32_t first_column = (uint32_t)(line - row * sweep.run_count) * sweep.run_length;
  REAL sum = 0;
  for (uint32_t i = lane; i < sweep.run_length && line < line_count; i += ISOSLAB_DEPTH_LANES) {
    REAL value = bins[line * sweep.run_length + i];
    sum += value;
    if (first_column + i < sweep.column_count)
      sweep_store(sweep.output_type, sweep.rescale, value, output,
                  row * sweep.column_count + first_column + i);
  }
  lane_sums[isoslab_lane()] = sum;
  isoslab_barrier();
  if (lane == 0 && line < line_count) {
    REAL own[ISOSLAB_DEPTH_LANES];
    for (uint32_t i = 0; i < ISOSLAB_DEPTH_LANES; i++)
      own[i] = lane_sums[isoslab_lane() + i];
    sums[line] = sweep_sum_of_lanes(own);
  }
}

#endif

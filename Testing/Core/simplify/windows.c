#include "windows.h"

#include "simplify/simplify.h"

#include <stdlib.h>

isoslab_status simplify_in_windows(isoslab_context *context, const float *points,
                                   uint32_t point_count, uint32_t *triangles,
                                   uint32_t triangle_count, double tolerance, double thickness,
                                   double top, uint32_t tile_points, double *error_bound) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  size_t size = 3 * sizeof *triangles * triangle_count;
  uint32_t *input = memcpy(malloc(size), triangles, size);
  isoslab_simplification job = {.points = points,
                                .point_count = point_count,
                                .input = input,
                                .input_count = triangle_count,
                                .triangles = triangles,
                                .triangle_count = triangle_count,
                                .errors = calloc(point_count, sizeof(float)),
                                .tolerance = tolerance,
                                .axis = {0, 0, 1},
                                .tile_points = tile_points};
  for (int step = 0; job.high <= top && context->fault.status == ISOSLAB_OK; step++) {
    job.low = step * thickness / 2;
    job.high = job.low + thickness;
    isoslab_simplify_window(context, &job);
  }
  *error_bound = job.error_bound;
  free(job.errors);
  free(input);
  return isoslab_end_call(context);
}

/* The public calls for wire scans. */
#include "depth/depth_job.h"

#include <math.h>

isoslab_status isoslab_count_depths(isoslab_context *context, const isoslab_depth_options *options,
                                    int64_t *depth_count) {
  if (!depth_count)
    return isoslab_refuse_call(context, "the place for the count is NULL");
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_depth_job job = {0};
  isoslab_adopt_depth_options(&job, options, &context->fault);
  *depth_count = job.sweep.bin_count;
  return isoslab_end_call(context);
}

/* Each depth is a whole number of steps, so that depth 0 is exactly 0, and never -0. */
double isoslab_depth_at(const isoslab_depth_options *options, int64_t index) {
  return (round(options->start / options->resolution) + (double)index) * options->resolution + 0.0;
}

isoslab_status isoslab_trace_pixel(isoslab_context *context, const isoslab_wire_geometry *geometry,
                                   const isoslab_wire_scan *scan, double row, double column,
                                   const double wire_position[3], double point[3],
                                   double depths[2]) {
  if (!wire_position || !point || !depths)
    return isoslab_refuse_call(context, "the wire position or a place for the result is NULL");
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_depth_job job = {0};
  if (isoslab_adopt_wire_geometry(&job, geometry, scan, &context->fault) == ISOSLAB_OK)
    isoslab_trace(&job, row, column, wire_position, point, depths);
  return isoslab_end_call(context);
}

static isoslab_status resolve(isoslab_context *context, const isoslab_wire_geometry *geometry,
                              const isoslab_wire_scan *scan, const isoslab_depth_options *options,
                              isoslab_depth_summary *summary) {
  isoslab_fault *fault = &context->fault;
  isoslab_depth_job job = {0};
  isoslab_depth_summary given = isoslab_depth_summary_defaults();
  if (summary)
    ISOSLAB_TRY(isoslab_adopt_struct(&given, sizeof given, summary,
                                     ISOSLAB_SIZE_THROUGH(isoslab_depth_summary, write_seconds),
                                     "summary struct", fault));
  ISOSLAB_TRY(isoslab_adopt_depth_options(&job, options, fault));
  ISOSLAB_TRY(isoslab_adopt_wire_geometry(&job, geometry, scan, fault));
  ISOSLAB_TRY(isoslab_check_wire_scan(&job, fault));
  ISOSLAB_TRY(isoslab_run_depth_job(context, &job));
  job.summary.struct_size = given.struct_size;
  if (summary)
    memcpy(summary, &job.summary, given.struct_size);
  return ISOSLAB_OK;
}

isoslab_status isoslab_resolve_depths(isoslab_context *context,
                                      const isoslab_wire_geometry *geometry,
                                      const isoslab_wire_scan *scan,
                                      const isoslab_depth_options *options,
                                      isoslab_depth_summary *summary) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  if (resolve(context, geometry, scan, options, summary) != ISOSLAB_OK)
    isoslab_clear_fault(&context->warning);
  return isoslab_end_call(context);
}

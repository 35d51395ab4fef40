/* Checks and copies what the calls for wire scans are given. */
#include "depth/depth_job.h"

#include <inttypes.h>
#include <math.h>

#define REFUSE(...) ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)

static isoslab_status set_bins(isoslab_depth_job *job, isoslab_fault *fault) {
  const isoslab_depth_options *options = &job->options;
  if (!(options->resolution >= 1e-6 && options->resolution <= 1e9))
    return REFUSE("the depth resolution is %g; it must be from 1e-6 to 1e9 micrometres",
                  options->resolution);
  if (!(fabs(options->start) <= 1e9 && fabs(options->end) <= 1e9))
    return REFUSE("the depths go from %g to %g; they must lie within 1e9 micrometres of 0",
                  options->start, options->end);
  if (options->end < options->start)
    return REFUSE("the depth range is empty: its end, %g, lies before its start, %g", options->end,
                  options->start);
  double first = round(options->start / options->resolution);
  double count = round(options->end / options->resolution) - first + 1;
  if (count > ISOSLAB_MAX_DEPTHS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "there are %.0f depths; the limit is %d", count,
                        ISOSLAB_MAX_DEPTHS);
  job->sweep.bin_count = (uint32_t)count;
  return ISOSLAB_OK;
}

/* An exponent makes values small; the beamline's program scales integers up by these factors. */
static double rescale_of(const isoslab_depth_options *options) {
  static const double factors[] = {
      [ISOSLAB_INT8] = 8,      [ISOSLAB_UINT8] = 15,    [ISOSLAB_INT16] = 128,
      [ISOSLAB_UINT16] = 255,  [ISOSLAB_INT32] = 32768, [ISOSLAB_UINT32] = 32768,
      [ISOSLAB_FLOAT32] = 1.0, [ISOSLAB_FLOAT64] = 1.0};
  return options->exponent > 0 ? factors[options->output_type] : 1.0;
}

isoslab_status isoslab_adopt_depth_options(isoslab_depth_job *job,
                                           const isoslab_depth_options *options,
                                           isoslab_fault *fault) {
  isoslab_depth_options *own = &job->options;
  *own = isoslab_depth_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_depth_options, profile),
                                   "options struct", fault));
  ISOSLAB_TRY(set_bins(job, fault));
  if ((unsigned)own->edge > ISOSLAB_EDGE_BOTH)
    return REFUSE("the edge is %d; it must be from 0 to %d", (int)own->edge, ISOSLAB_EDGE_BOTH);
  if ((unsigned)own->precision > ISOSLAB_PRECISION_DOUBLE)
    return REFUSE("the precision is %d; it must be from 0 to %d", (int)own->precision,
                  ISOSLAB_PRECISION_DOUBLE);
  if (!(own->percent > 0 && own->percent <= 100))
    return REFUSE("the percentage of pixels is %g; it must be above 0 and at most 100",
                  own->percent);
  if (!(own->exponent >= 0 && own->exponent <= 5))
    return REFUSE("the exponent is %g; it must be from 0 (none) to 5", own->exponent);
  if (!(own->threshold >= 0 && isfinite(own->threshold)))
    return REFUSE("the threshold is %g; it must be 0 (automatic) or more", own->threshold);
  size_t size = isoslab_type_size(own->output_type);
  if (size == 0 || own->output_type == ISOSLAB_INT64 || own->output_type == ISOSLAB_UINT64)
    return REFUSE("the output type must be a float, or an integer of up to 32 bits");
  if (own->stack && own->write)
    return REFUSE("give the result either a stack or a write function, not both");
  if ((uintptr_t)own->stack % size != 0)
    return REFUSE("the stack is not aligned for %s", isoslab_type_name(own->output_type));
  job->summary = isoslab_depth_summary_defaults();
  job->summary.rescale = rescale_of(own);
  return ISOSLAB_OK;
}

static isoslab_status check_geometry(const isoslab_wire_geometry *geometry, isoslab_fault *fault) {
  const struct {
    const char *name;
    const double *values;
  } vectors[] = {{"detector's translation", geometry->detector_translation},
                 {"detector's rotation", geometry->detector_rotation},
                 {"wire's origin", geometry->wire_origin},
                 {"wire's rotation", geometry->wire_rotation},
                 {"wire's axis", geometry->wire_axis}};
  for (size_t i = 0; i < 3 * (sizeof vectors / sizeof *vectors); i++)
    if (!(fabs(vectors[i / 3].values[i % 3]) <= 1e9))
      return REFUSE("the %s holds %g; it must lie within 1e9 of 0", vectors[i / 3].name,
                    vectors[i / 3].values[i % 3]);
  for (int axis = 0; axis < 2; axis++)
    if (geometry->pixel_counts[axis] < 1 ||
        !(geometry->detector_size[axis] > 0 && geometry->detector_size[axis] <= 1e9))
      return REFUSE("the detector has %" PRId64 " pixels on %g micrometres; both must be positive",
                    geometry->pixel_counts[axis], geometry->detector_size[axis]);
  if (!(geometry->wire_diameter > 0 && geometry->wire_diameter <= 1e9))
    return REFUSE("the wire's diameter is %g; it must be positive", geometry->wire_diameter);
  if (!isoslab_wire_crosses_beam(geometry))
    return REFUSE("the wire's axis is zero or lies along the beam");
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_wire_geometry(isoslab_depth_job *job,
                                           const isoslab_wire_geometry *geometry,
                                           const isoslab_wire_scan *scan, isoslab_fault *fault) {
  job->geometry = isoslab_wire_geometry_defaults();
  job->scan = isoslab_wire_scan_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&job->geometry, sizeof job->geometry, geometry,
                                   ISOSLAB_SIZE_THROUGH(isoslab_wire_geometry, wire_axis),
                                   "geometry struct", fault));
  ISOSLAB_TRY(isoslab_adopt_struct(&job->scan, sizeof job->scan, scan,
                                   ISOSLAB_SIZE_THROUGH(isoslab_wire_scan, monitor_count),
                                   "scan struct", fault));
  for (int axis = 0; axis < 2; axis++) {
    int64_t start = job->scan.roi_start[axis], binning = job->scan.binning[axis];
    if (start < 0 || start >= ISOSLAB_MAX_DETECTOR_LENGTH || binning < 1 ||
        binning > ISOSLAB_MAX_DETECTOR_LENGTH)
      return REFUSE("the region of interest starts at %c = %" PRId64 " with a binning of %" PRId64
                    "; the start must be from 0 and the binning from 1, both below %d",
                    "xy"[axis], start, binning, ISOSLAB_MAX_DETECTOR_LENGTH);
  }
  return check_geometry(&job->geometry, fault);
}

static isoslab_status check_images(const isoslab_depth_job *job, isoslab_fault *fault) {
  const isoslab_wire_scan *scan = &job->scan;
  const int64_t *dims = scan->dims;
  if (dims[0] > ISOSLAB_MAX_DETECTOR_LENGTH || dims[1] > ISOSLAB_MAX_DETECTOR_LENGTH ||
      dims[2] > ISOSLAB_MAX_SCAN_IMAGES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "the scan has %" PRId64 " images of %" PRId64 " x %" PRId64
                        " pixels; the limits are %d images and %d pixels a side",
                        dims[2], dims[0], dims[1], ISOSLAB_MAX_SCAN_IMAGES,
                        ISOSLAB_MAX_DETECTOR_LENGTH);
  if (dims[0] < 1 || dims[1] < 1)
    return REFUSE("the images are empty: %" PRId64 " x %" PRId64 " pixels", dims[0], dims[1]);
  int fewest = job->options.compatible ? 5 : job->options.remove_cosmic_rays ? 4 : 3;
  if (dims[2] < fewest)
    return REFUSE("too few images: the scan has %" PRId64 ", and at least %d are needed", dims[2],
                  fewest);
  size_t size = isoslab_type_size(scan->type);
  if (size == 0)
    return REFUSE("the images' type, %d, is not a type", (int)scan->type);
  if (!scan->images == !scan->read)
    return REFUSE("give the scan either images or a read function");
  if ((uintptr_t)scan->images % size != 0)
    return REFUSE("the images are not aligned for %s", isoslab_type_name(scan->type));
  return ISOSLAB_OK;
}

static isoslab_status check_wire(const isoslab_depth_job *job, isoslab_fault *fault) {
  const isoslab_wire_scan *scan = &job->scan;
  uint64_t count = scan->wire_positions ? scan->wire_position_count : 0;
  if (count != (uint64_t)scan->dims[2] + 2)
    return REFUSE("the wire positions do not match the images: %" PRId64 " images need %" PRId64
                  " positions, and there are %" PRIu64,
                  scan->dims[2], scan->dims[2] + 2, count);
  const double *used = scan->wire_positions + 6;
  for (uint64_t i = 0; i < 3 * (uint64_t)job->sweep.step_count; i++)
    if (isfinite(used[i + 3] - used[i]) && used[i + 3] != used[i])
      return ISOSLAB_OK;
  return REFUSE("the wire positions never change, so no depth can be told from another");
}

static isoslab_status check_monitor(isoslab_depth_job *job, isoslab_fault *fault) {
  const isoslab_wire_scan *scan = &job->scan;
  if (scan->monitor_count <= (uint64_t)scan->dims[2])
    return REFUSE("the monitor does not match the images: %" PRId64 " images need at least %" PRId64
                  " values, and there are %" PRIu64,
                  scan->dims[2], scan->dims[2] + 1, scan->monitor_count);
  double sum = 0;
  for (uint64_t i = 0; i < scan->monitor_count; i++) {
    bool is_used = i >= 2 && i <= (uint64_t)scan->dims[2];
    if (!isfinite(scan->monitor[i]) || (is_used && scan->monitor[i] <= 0))
      return REFUSE("entry %" PRIu64 " of the monitor is %g; it must be positive", i,
                    scan->monitor[i]);
    sum += scan->monitor[i];
  }
  job->monitor_mean = sum / (double)scan->monitor_count;
  if (!(job->monitor_mean > 0 && isfinite(job->monitor_mean)))
    return REFUSE("the monitor's mean is %g; it must be positive", job->monitor_mean);
  return ISOSLAB_OK;
}

static bool needs_double(const isoslab_depth_job *job) {
  const isoslab_depth_options *options = &job->options;
  if (job->scan.type == ISOSLAB_FLOAT64)
    return true;
  if (options->precision != ISOSLAB_PRECISION_AUTO)
    return options->precision == ISOSLAB_PRECISION_DOUBLE;
  return options->compatible || options->output_type == ISOSLAB_FLOAT64 ||
         (job->scan.type >= ISOSLAB_INT32 && job->scan.type != ISOSLAB_FLOAT32);
}

isoslab_status isoslab_check_wire_scan(isoslab_depth_job *job, isoslab_fault *fault) {
  ISOSLAB_TRY(check_images(job, fault));
  const isoslab_depth_options *options = &job->options;
  isoslab_sweep *sweep = &job->sweep;
  sweep->type = job->scan.type;
  sweep->column_count = (uint32_t)job->scan.dims[0];
  sweep->frame_count = (uint32_t)job->scan.dims[2] - 1;
  sweep->step_count = sweep->frame_count - (options->compatible ? 3 : 1);
  sweep->first_edge = options->edge == ISOSLAB_EDGE_TRAILING;
  sweep->last_edge = options->edge != ISOSLAB_EDGE_LEADING;
  sweep->is_compatible = options->compatible != 0;
  sweep->removes_cosmic_rays = options->remove_cosmic_rays != 0;
  job->row_count = (uint32_t)job->scan.dims[1];
  sweep->run_count = (uint32_t)isoslab_divide_up(sweep->column_count, ISOSLAB_LONGEST_RUN);
  sweep->run_length = (uint32_t)isoslab_round_up(
      isoslab_divide_up(sweep->column_count, sweep->run_count), ISOSLAB_DEPTH_LANES);
  sweep->output_type = options->output_type;
  sweep->rescale = (float)job->summary.rescale;
  job->uses_double = needs_double(job);
  job->real_size = job->uses_double ? sizeof(double) : sizeof(float);
  job->simd = isoslab_simd_level();
  ISOSLAB_TRY(check_wire(job, fault));
  return job->scan.monitor ? check_monitor(job, fault) : ISOSLAB_OK;
}

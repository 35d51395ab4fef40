/* Projects pixels and positioner readings onto the plane across the wire, in double precision. */
#include "depth/depth_job.h"
#include "volume/reals.h"

#include <math.h>

typedef isoslab_vector_double vector;
#define dot isoslab_dot_double

static vector vector_of(const double values[3]) {
  return isoslab_make_double(values[0], values[1], values[2]);
}

/* Rodrigues' formula. */
static vector rotated(const double rotation[3], vector v) {
  vector axis = vector_of(rotation);
  double angle = sqrt(dot(axis, axis));
  if (angle == 0)
    return v;
  axis = isoslab_times_double(axis, 1 / angle);
  const vector basis[3] = {v, isoslab_cross_double(axis, v), axis};
  return isoslab_combine_double(
      basis, isoslab_make_double(cos(angle), sin(angle), dot(axis, v) * (1 - cos(angle))));
}

/* Unit vectors across the wire, of which v lies along the beam's projection. */
typedef struct plane {
  vector u, v;
  double beam_scale; /* the projected length of one unit of depth */
} plane;

static plane plane_of(const isoslab_wire_geometry *geometry) {
  vector axis = rotated(geometry->wire_rotation, vector_of(geometry->wire_axis));
  axis = isoslab_times_double(axis, 1 / sqrt(dot(axis, axis)));
  double scale = sqrt(1 - axis.z * axis.z);
  vector v = isoslab_minus_double(isoslab_make_double(0, 0, 1), isoslab_times_double(axis, axis.z));
  v = isoslab_times_double(v, 1 / scale);
  return (plane){isoslab_cross_double(v, axis), v, scale};
}

bool isoslab_wire_crosses_beam(const isoslab_wire_geometry *geometry) {
  return plane_of(geometry).beam_scale > 1e-6;
}

static vector pixel_point(const isoslab_depth_job *job, double row, double column) {
  const isoslab_wire_geometry *geometry = &job->geometry;
  const double indices[2] = {column, row};
  double point[3];
  memcpy(point, geometry->detector_translation, sizeof point);
  for (int axis = 0; axis < 2; axis++) {
    double binning = (double)job->scan.binning[axis], count = (double)geometry->pixel_counts[axis];
    double unbinned =
        (double)job->scan.roi_start[axis] + indices[axis] * binning + (binning - 1) / 2;
    point[axis] += (unbinned - (count - 1) / 2) * geometry->detector_size[axis] / count;
  }
  return rotated(geometry->detector_rotation, vector_of(point));
}

static isoslab_sweep_optics_double optics_of(const isoslab_depth_job *job, plane across,
                                             double bin_width) {
  vector corner = pixel_point(job, 0, -0.5);
  /* The steps are measured over a long distance, so that they lose no digits. */
  const double far = ISOSLAB_MAX_DETECTOR_LENGTH;
  vector rows = isoslab_minus_double(pixel_point(job, far, -0.5), corner);
  vector columns = isoslab_minus_double(pixel_point(job, 0, far - 0.5), corner);
  double radius = job->geometry.wire_diameter / 2;
  /* The beamline's program stops at the centres of the end bins. */
  double margin = job->options.compatible ? 0.5 : 0;
  return (isoslab_sweep_optics_double){.u = dot(corner, across.u),
                                       .u_by_row = dot(rows, across.u) / far,
                                       .u_by_column = dot(columns, across.u) / far,
                                       .v = dot(corner, across.v),
                                       .v_by_row = dot(rows, across.v) / far,
                                       .v_by_column = dot(columns, across.v) / far,
                                       .radius = radius,
                                       .radius_in_bins = radius / across.beam_scale / bin_width,
                                       .lowest = margin,
                                       .highest = job->sweep.bin_count - margin};
}

static isoslab_sweep_frame_double frame_of(const isoslab_wire_geometry *geometry, plane across,
                                           const double position[3], double lowest_depth,
                                           double bin_width) {
  vector centre =
      rotated(geometry->wire_rotation,
              isoslab_minus_double(vector_of(position), vector_of(geometry->wire_origin)));
  double u = dot(centre, across.u), v = dot(centre, across.v);
  return (isoslab_sweep_frame_double){u, v, u / across.beam_scale / bin_width,
                                      (v / across.beam_scale - lowest_depth) / bin_width, 1.0};
}

/* Converts a struct that holds nothing but doubles to its float version. */
static void narrow(void *floats, const void *doubles, size_t doubles_size) {
  for (size_t i = 0; i < doubles_size / sizeof(double); i++) {
    double wide;
    memcpy(&wide, (const char *)doubles + i * sizeof wide, sizeof wide);
    float value = (float)wide;
    memcpy((char *)floats + i * sizeof value, &value, sizeof value);
  }
}

void isoslab_project_scan(isoslab_depth_job *job) {
  plane across = plane_of(&job->geometry);
  double width = job->options.resolution;
  job->optics_double = optics_of(job, across, width);
  narrow(&job->optics_float, &job->optics_double, sizeof job->optics_double);
  for (size_t frame = 0, entry = 2; frame < job->sweep.frame_count; frame++, entry++) {
    isoslab_sweep_frame_double wire =
        frame_of(&job->geometry, across, job->scan.wire_positions + 3 * entry,
                 isoslab_depth_at(&job->options, 0) - width / 2, width);
    if (job->scan.monitor)
      wire.gain = job->monitor_mean / job->scan.monitor[entry];
    if (job->uses_double)
      ((isoslab_sweep_frame_double *)job->frames)[frame] = wire;
    else
      narrow((isoslab_sweep_frame_float *)job->frames + frame, &wire, sizeof wire);
  }
}

void isoslab_trace(const isoslab_depth_job *job, double row, double column,
                   const double wire_position[3], double point[3], double depths[2]) {
  vector place = pixel_point(job, row, column);
  point[0] = place.x;
  point[1] = place.y;
  point[2] = place.z;
  plane across = plane_of(&job->geometry);
  for (int edge = 0; edge < 2; edge++)
    depths[edge] = isoslab_sweep_depth_double(optics_of(job, across, 1),
                                              frame_of(&job->geometry, across, wire_position, 0, 1),
                                              edge ? -1 : 1, row, column + 0.5);
}

#include "check/trials.h"

#include "isoslab_average.h"
#include "isoslab_draw.h"
#include "isoslab_flow.h"
#include "isoslab_pores.h"
#include "runtime/system.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* Rows are longer than a word of bits, and there are more of them than a group has work items. */
enum { NX = 37, NY = 14, NZ = 12, SAMPLES = NX * NY * NZ, CELLS = 300, DEPTHS = 9 };

typedef struct trial {
  isoslab_context *context;
  bool is_exact; /* otherwise the last bits of real numbers may differ */
  uint64_t digest;
  double magnitude; /* a weighted sum of the real numbers, for devices that are not exact */
  isoslab_volume volume;
  uint8_t samples[SAMPLES];
  union {
    float reals[SAMPLES];
    uint32_t labels[SAMPLES];
  } output;
} trial;

static void note(trial *run, const void *bytes, size_t size) {
  run->digest = isoslab_digest(run->digest, bytes, size);
}

static void note_reals(trial *run, const float *reals, size_t count) {
  if (run->is_exact)
    note(run, reals, count * sizeof *reals);
  for (size_t i = 0; i < count; i++)
    run->magnitude += fabs((double)reals[i]) * (double)(1 + i % 7);
}

static isoslab_status note_mesh(trial *run, isoslab_status status, isoslab_mesh *const *result) {
  isoslab_mesh *mesh = *result;
  if (status != ISOSLAB_OK)
    return status;
  note(run, &mesh->point_count, sizeof mesh->point_count);
  note(run, mesh->triangles, 3 * mesh->triangle_count * sizeof(int32_t));
  note_reals(run, mesh->points, 3 * mesh->point_count);
  note_reals(run, mesh->normals, 3 * mesh->point_count);
  isoslab_mesh_destroy(mesh);
  return status;
}

static const double isovalue = 90.5;

static isoslab_contour_options contour_options(void) {
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &isovalue;
  options.isovalue_count = 1;
  return options;
}

static isoslab_status try_contour(trial *run) {
  isoslab_contour_options options = contour_options();
  isoslab_mesh *mesh = NULL;
  return note_mesh(run, isoslab_contour(run->context, &run->volume, &options, &mesh), &mesh);
}

/* Noise has many moves that must be taken back. Rounding decides which, so a device that is not
 * exact is only asked to run. */
static isoslab_status try_finishing(trial *run, int smooth_steps, double tolerance) {
  isoslab_contour_options options = contour_options();
  options.cap = ISOSLAB_CAP_ABOVE;
  options.smooth_steps = smooth_steps;
  options.simplify = tolerance;
  isoslab_volume volume = run->volume;
  volume.dims[2] = 3;
  isoslab_mesh *mesh = NULL;
  isoslab_status status =
      note_mesh(run, isoslab_contour(run->context, &volume, &options, &mesh), &mesh);
  run->magnitude = 0;
  run->digest = run->is_exact ? run->digest : 0;
  return status;
}

static isoslab_status try_smooth(trial *run) {
  return try_finishing(run, 3, 0);
}

static isoslab_status try_simplify(trial *run) {
  return try_finishing(run, 0, 1);
}

/* A chain of tetrahedra, each of which shares a face with the next. Then the same ids as quadratic
 * wedges, if the device is exact, since rounding chooses their triangles. */
static isoslab_status try_cells(trial *run) {
  int32_t corners[4 * CELLS];
  for (int i = 0; i < 4 * CELLS; i++)
    corners[i] = i / 4 + i % 4;
  for (int i = 0; i < SAMPLES; i++)
    run->output.reals[i] = run->samples[SAMPLES - 1 - i];
  isoslab_unstructured grid = isoslab_unstructured_defaults();
  grid.point_count = grid.sample_count = CELLS + 3;
  grid.positions = run->output.reals;
  grid.cell_count = CELLS;
  grid.connectivity = corners;
  grid.connectivity_count = sizeof corners / sizeof *corners;
  grid.index_type = ISOSLAB_INT32;
  grid.samples = run->samples;
  grid.type = ISOSLAB_UINT8;
  isoslab_contour_options options = contour_options();
  isoslab_mesh *mesh = NULL;
  isoslab_status status =
      note_mesh(run, isoslab_contour_unstructured(run->context, &grid, &options, &mesh), &mesh);
  if (status != ISOSLAB_OK || !run->is_exact)
    return status;
  for (int i = 0; i < 4 * CELLS; i++)
    corners[i] = i / 15 * 3 + i % 15;
  grid.cell_type = ISOSLAB_CELL_QUADRATIC_WEDGE;
  grid.cell_count = 4 * CELLS / 15;
  return note_mesh(run, isoslab_contour_unstructured(run->context, &grid, &options, &mesh), &mesh);
}

/* The samples as a volume's cells, and as cells whose three points many others share. */
static isoslab_status try_average(trial *run) {
  int32_t corners[3 * CELLS];
  for (int i = 0; i < 3 * CELLS; i++)
    corners[i] = run->samples[i] % NX;
  const float positions[3 * NX] = {0};
  isoslab_unstructured grid = isoslab_unstructured_defaults();
  grid.point_count = NX;
  grid.positions = positions;
  grid.cell_count = grid.sample_count = CELLS;
  grid.connectivity = corners;
  grid.connectivity_count = sizeof corners / sizeof *corners;
  grid.index_type = ISOSLAB_INT32;
  grid.samples = run->samples;
  grid.type = ISOSLAB_INT8;
  isoslab_cell_block blocks[2] = {isoslab_cell_block_defaults(), isoslab_cell_block_defaults()};
  blocks[0].volume = &run->volume;
  blocks[0].averages = run->output.labels + NX;
  blocks[1].grid = &grid;
  blocks[1].dimension = 2;
  blocks[1].averages = run->output.labels;
  isoslab_status status =
      isoslab_average_cells(run->context, blocks, 2, ISOSLAB_MARCHING_CUBES, NULL, NULL);
  note(run, run->output.labels, sizeof run->output.labels);
  return status;
}

static isoslab_status try_prepare(trial *run) {
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.median = 1;
  steps.smooth_sigma = 0.8;
  isoslab_volume volume = run->volume;
  volume.preparation = &steps;
  isoslab_status status =
      isoslab_prepare(run->context, &volume, volume.start, volume.dims, run->output.reals, NULL);
  note_reals(run, run->output.reals, SAMPLES);
  return status;
}

static isoslab_status try_measure(trial *run) {
  isoslab_measure_options options = isoslab_measure_defaults();
  options.threshold = isovalue;
  options.with_histogram = 1;
  options.labels = run->output.labels;
  isoslab_measures *found = NULL;
  isoslab_status status = isoslab_measure(run->context, &run->volume, &options, &found);
  if (status != ISOSLAB_OK)
    return status;
  const uint64_t counts[] = {found->pore_voxels, found->component_count,
                             found->largest_component_voxels, (uint64_t)found->euler_number};
  note(run, counts, sizeof counts);
  note(run, run->output.labels, sizeof run->output.labels);
  note(run, found->histogram->counts, found->histogram->bin_count * sizeof(uint64_t));
  if (run->is_exact)
    note(run, &found->surface_area, sizeof found->surface_area);
  isoslab_measures_destroy(found);
  return status;
}

static isoslab_status try_distance(trial *run) {
  isoslab_distance_options options = isoslab_distance_defaults();
  options.isovalue = 3.5;
  isoslab_status status = ISOSLAB_OK;
  for (; options.exact < 2 && status == ISOSLAB_OK; options.exact++) {
    status = isoslab_distance(run->context, &run->volume, &options, run->output.reals);
    note_reals(run, run->output.reals, SAMPLES);
  }
  return status;
}

static isoslab_status try_thickness(trial *run) {
  isoslab_pore_size_options options = isoslab_pore_size_defaults();
  options.threshold = 250;
  options.radius_step = 0.5;
  options.thickness = run->output.reals;
  isoslab_pore_sizes *sizes = NULL;
  isoslab_status status = isoslab_measure_pore_sizes(run->context, &run->volume, &options, &sizes);
  if (status != ISOSLAB_OK)
    return status;
  note_reals(run, run->output.reals, SAMPLES);
  if (run->is_exact)
    note(run, sizes->drained_voxels, sizeof sizes->drained_voxels);
  isoslab_pore_sizes_destroy(sizes);
  return status;
}

static isoslab_status try_flow(trial *run) {
  isoslab_flow_options options = isoslab_flow_defaults();
  options.threshold = 180;
  options.axes = ISOSLAB_AXIS_Z;
  options.tolerance = run->is_exact ? ISOSLAB_MOST_FLOW_TOLERANCE : ISOSLAB_LEAST_FLOW_TOLERANCE;
  options.pressure[2] = run->output.reals;
  isoslab_flow_result *found = NULL;
  isoslab_status status = isoslab_flow(run->context, &run->volume, &options, &found);
  if (status == ISOSLAB_OK) {
    const float numbers[] = {(float)found->permeability[2], (float)found->critical_diameter[2]};
    note_reals(run, numbers, 2);
    note_reals(run, run->output.reals, SAMPLES);
  }
  isoslab_flow_result_destroy(found);
  /* A driver that miscomputes may not get to an answer, and then differs. */
  return status == ISOSLAB_ERROR_NOT_CONVERGED ? ISOSLAB_OK : status;
}

/* The detector hangs above the sample, and the wire passes below the few pixels that are read. */
static isoslab_status try_depth(trial *run) {
  isoslab_wire_geometry geometry = isoslab_wire_geometry_defaults();
  geometry.pixel_counts[0] = NX;
  geometry.pixel_counts[1] = NY;
  geometry.detector_size[0] = 200.0 * NX;
  geometry.detector_size[1] = 200.0 * NY;
  geometry.detector_translation[2] = 500000;
  geometry.detector_rotation[0] = geometry.detector_rotation[1] = geometry.detector_rotation[2] =
      -1.2092;
  geometry.wire_diameter = 50;
  double positions[NZ + 2][3];
  for (int i = 0; i < NZ + 2; i++)
    memcpy(positions[i], (double[]){0, 500, 3.0 * i - 45}, sizeof positions[i]);
  isoslab_wire_scan scan = isoslab_wire_scan_defaults();
  scan.images = run->samples;
  scan.type = ISOSLAB_UINT8;
  memcpy(scan.dims, run->volume.dims, sizeof scan.dims);
  scan.wire_positions = positions[0];
  scan.wire_position_count = NZ + 2;
  isoslab_depth_options options = isoslab_depth_defaults();
  options.resolution = 4;
  options.start = -16;
  options.end = options.start + options.resolution * (DEPTHS - 1);
  options.stack = run->output.reals;
  isoslab_status status = isoslab_resolve_depths(run->context, &geometry, &scan, &options, NULL);
  note_reals(run, run->output.reals, (size_t)NX * NY * DEPTHS);
  return status;
}

/* Triangles of all sizes, of which the near plane cuts some. */
static isoslab_status try_draw(trial *run) {
  enum { SIDE = 144, PIXELS = SIDE * SIDE };
  int32_t corners[3 * CELLS];
  for (int i = 0; i < 9 * CELLS; i++) {
    const int triangle = i / 9, centre = run->samples[9 * CELLS + 3 * triangle + i % 3];
    const float size = triangle % 50 ? (float)(1 + triangle % 9) / 64 : 1;
    run->output.reals[i] = (float)(centre - 128) + size * (float)(run->samples[i] - 128);
    corners[i / 3] = i / 3;
  }
  isoslab_drawn_mesh mesh = isoslab_drawn_mesh_defaults();
  mesh.triangle_count = CELLS;
  mesh.point_count = 3 * mesh.triangle_count;
  mesh.points = mesh.normals = run->output.reals;
  mesh.triangles = corners;
  mesh.values = run->samples;
  mesh.value_type = ISOSLAB_UINT8;
  isoslab_view view = isoslab_view_defaults();
  view.width = view.height = SIDE;
  view.world_to_eye[11] = -130;
  memcpy(view.eye_to_clip + 8, (double[]){0, 0, -1.25, -90, 0, 0, -1, 0}, 8 * sizeof(double));
  isoslab_images *images = NULL;
  isoslab_status status = isoslab_draw(run->context, &view, &mesh, 1, &images);
  if (status != ISOSLAB_OK)
    return status;
  note_reals(run, images->depths, PIXELS);
  if (run->is_exact) {
    note(run, images->normals, PIXELS * sizeof *images->normals);
    note(run, images->values, PIXELS * sizeof *images->values);
  }
  isoslab_images_destroy(images);
  return status;
}

static isoslab_status run_on(trial *run, const char *device, const char *program) {
  static const struct {
    const char *program;
    isoslab_status (*job)(trial *run);
  } jobs[] = {{"contour", try_contour}, {"cells", try_cells},       {"prepare", try_prepare},
              {"measure", try_measure}, {"distance", try_distance}, {"depth", try_depth},
              {"draw", try_draw},       {"average", try_average},   {"thickness", try_thickness},
              {"smooth", try_smooth},   {"simplify", try_simplify}, {"flow", try_flow}};
  run->digest = ISOSLAB_DIGEST_START;
  run->magnitude = 0;
  memset(&run->output, 0, sizeof run->output);
  isoslab_set_device(run->context, device);
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
    if (strcmp(jobs[i].program, program) == 0)
      return jobs[i].job(run);
  return ISOSLAB_ERROR_ARGUMENT;
}

isoslab_outcome isoslab_run_trial(isoslab_context *context, const isoslab_device_info *device,
                                  const char *program) {
  trial *run = calloc(1, sizeof *run);
  if (!run)
    return ISOSLAB_TRIAL_UNDECIDED;
  run->context = context;
  run->is_exact = !device->caveat;
  for (uint32_t i = 0, state = 1; i < SAMPLES; i++) {
    state = state * 1664525U + 1013904223U;
    run->samples[i] = (uint8_t)(state >> 24);
  }
  run->volume = isoslab_volume_defaults();
  run->volume.samples = run->samples;
  run->volume.type = ISOSLAB_UINT8;
  memcpy(run->volume.dims, (int64_t[]){NX, NY, NZ}, sizeof run->volume.dims);
  isoslab_set_threads(context, 1);

  isoslab_outcome outcome = ISOSLAB_TRIAL_UNDECIDED;
  if (run_on(run, "cpu", program) == ISOSLAB_OK) {
    uint64_t digest = run->digest;
    double magnitude = run->magnitude;
    if (run_on(run, device->name, program) == ISOSLAB_OK)
      outcome = run->digest == digest && fabs(run->magnitude - magnitude) <= 1e-4 * magnitude
                    ? ISOSLAB_TRIAL_PASSED
                    : ISOSLAB_TRIAL_DIFFERED;
  }
  free(run);
  return outcome;
}

/* A segmented scan's area comes from Crofton's formula: it is twice the mean number of times that a
 * line of unit length in a unit volume crosses the surface. The lines are those between the corners
 * of a cell, in 13 directions, and each direction stands for those that are nearest to it. See
 * Ohser and Muecklich, "Statistical analysis of microstructures in materials science", Wiley, 2000.
 */
#include "measure/geometry.h"

#include "volume/cases.h"

#include <math.h>

/* A cell's triangles cover less than 2^3 of its largest face, which has at most 2^24 units. */
#define CELL_AREA_BITS 3
#define FACE_BITS 24

enum { DIRECTIONS = 13, NO_AXIS = 3, SPHERE_GRID = 24, CIRCLE_GRID = 256 };

/* A surface counts as made of faces across the axes as their share grows over this range. */
#define FLAT_FROM 0.7
#define FLAT_TO 0.9

typedef isoslab_vector_double vector;

static double length_of(vector v) {
  return sqrt(isoslab_dot_double(v, v));
}

static vector unit_along(vector v) {
  return isoslab_times_double(v, 1 / length_of(v));
}

/* Of the 27 samples in a 3x3x3 block, the 13 after the centre give the directions. */
static int step_of(int direction, int axis) {
  return (direction + DIRECTIONS + 1) / (axis == 0 ? 1 : axis == 1 ? 3 : 9) % 3 - 1;
}

static vector line_along(const vector steps[3], int direction) {
  return isoslab_combine_double(
      steps, (vector){step_of(direction, 0), step_of(direction, 1), step_of(direction, 2)});
}

/* Gives `angle` to the lines that are nearest to a ray. */
static void share_out(const vector lines[DIRECTIONS], vector ray, double angle, double *shares) {
  double cosines[DIRECTIONS], best = 0;
  for (int d = 0; d < DIRECTIONS; d++) {
    cosines[d] = fabs(isoslab_dot_double(lines[d], ray));
    best = cosines[d] > best ? cosines[d] : best;
  }
  int ties = 0;
  for (int d = 0; d < DIRECTIONS; d++)
    ties += cosines[d] > best - 1e-9;
  for (int d = 0; d < DIRECTIONS; d++)
    shares[d] += cosines[d] > best - 1e-9 ? angle / ties : 0;
}

/* Finds the solid angle that each direction stands for, by casting rays through the faces of a
 * cube. For a plane image it uses a square. */
static void find_angles(const vector steps[3], int thin_axis, double angles[DIRECTIONS]) {
  bool is_plane = thin_axis != NO_AXIS;
  int first = is_plane ? (thin_axis + 1) % 3 : 0;
  vector frame[3], lines[DIRECTIONS];
  frame[0] = unit_along(steps[first]);
  frame[2] = unit_along(isoslab_cross_double(frame[0], unit_along(steps[(first + 1) % 3])));
  frame[1] = isoslab_cross_double(frame[2], frame[0]);
  for (int d = 0; d < DIRECTIONS; d++) {
    bool is_used = !is_plane || step_of(d, thin_axis) == 0;
    lines[d] = isoslab_times_double(unit_along(line_along(steps, d)), is_used);
    angles[d] = 0;
  }
  int sides = is_plane ? 2 : 3, columns = is_plane ? CIRCLE_GRID : SPHERE_GRID;
  for (int side = 0; side < sides; side++)
    for (int row = 0; row < (is_plane ? 1 : columns); row++)
      for (int column = 0; column < columns; column++) {
        vector point = {1, (2.0 * column + 1) / columns - 1,
                        is_plane ? 0 : (2.0 * row + 1) / columns - 1};
        vector turned[3] = {frame[side], frame[(side + 1) % sides], frame[(side + 2) % sides]};
        double nearness = 1 / length_of(point);
        share_out(lines, isoslab_combine_double(turned, point),
                  nearness * nearness * (is_plane ? 1 : nearness), angles);
      }
}

static void fill_estimates(isoslab_geometry *geometry, const vector steps[3], int thin_axis) {
  double angles[DIRECTIONS], whole = 0, estimates[256] = {0};
  find_angles(steps, thin_axis, angles);
  for (int d = 0; d < DIRECTIONS; d++)
    whole += angles[d];
  for (int d = 0; d < DIRECTIONS; d++) {
    int from = 0, to = 0;
    for (int axis = 0; axis < 3; axis++) {
      from |= (step_of(d, axis) < 0) << axis;
      to |= (step_of(d, axis) > 0) << axis;
    }
    /* A cell has as many parallel lines as there are cells that share each of them. */
    int parallels = 8 >> isoslab_popcount(from | to);
    double crossing = (thin_axis == NO_AXIS ? 2 : M_PI / 2) * angles[d] / whole / parallels *
                      geometry->voxel_volume / length_of(line_along(steps, d));
    for (int base = 0; base < 8; base++)
      for (int corners = 0; corners < 256 && !(base & (from | to)); corners++)
        estimates[corners] += ((corners >> (base | from) ^ corners >> (base | to)) & 1) * crossing;
  }
  for (int corners = 0; corners < 256; corners++)
    geometry->tables.estimates[corners] =
        (uint32_t)lround(estimates[corners] / geometry->area_unit);
}

static vector face_across(const vector steps[3], int axis) {
  return isoslab_cross_double(steps[(axis + 1) % 3], steps[(axis + 2) % 3]);
}

isoslab_status isoslab_ask_for_areas(isoslab_geometry *geometry, const isoslab_volume *image,
                                     isoslab_component_search *search, isoslab_fault *fault) {
  isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  const double *d = image->direction, *spacing = image->spacing;
  vector steps[3], faces[3];
  int thin_axis = NO_AXIS;
  for (int axis = 0; axis < 3; axis++) {
    steps[axis] = isoslab_times_double((vector){d[axis], d[3 + axis], d[6 + axis]}, spacing[axis]);
    thin_axis = image->dims[axis] == 1 ? axis : thin_axis;
  }
  geometry->dimension = thin_axis == NO_AXIS ? 3 : 2;
  if (thin_axis != NO_AXIS) {
    steps[thin_axis] = unit_along(face_across(steps, thin_axis));
    pore_rule->strides[thin_axis] = 0;
  }
  double largest = 0;
  for (int axis = 0; axis < 3; axis++) {
    faces[axis] = isoslab_times_double(face_across(steps, axis), axis != thin_axis);
    largest = fmax(largest, length_of(faces[axis]));
  }
  uint64_t voxels = isoslab_slice_voxels(pore_rule) * pore_rule->nz;
  geometry->voxel_volume = fabs(isoslab_dot_double(steps[0], face_across(steps, 0)));
  if (!isnormal(largest) || !isnormal(geometry->voxel_volume) ||
      !isfinite(geometry->voxel_volume * (double)voxels))
    return ISOSLAB_FAIL(
        fault, ISOSLAB_ERROR_ARGUMENT,
        "the spacing (%g, %g, %g) and direction give voxels no finite, positive size", spacing[0],
        spacing[1], spacing[2]);
  int spare_bits = 63 - (int)isoslab_highest_bit(voxels) - CELL_AREA_BITS;
  geometry->area_unit = ldexp(largest, spare_bits < FACE_BITS ? -spare_bits : -FACE_BITS);
  for (int axis = 0; axis < 3; axis++) {
    vector half = isoslab_times_double(faces[axis], 0.5 / geometry->area_unit);
    pore_rule->faces[axis] = isoslab_make_float((float)half.x, (float)half.y, (float)half.z);
    geometry->faces[axis] = 2 * length_of(half);
  }
  fill_estimates(geometry, steps, thin_axis);
  for (uint32_t corner = 0; corner < 8; corner++)
    geometry->tables.offsets[corner] = isoslab_corner_offset(pore_rule, corner);
  memcpy(geometry->tables.cases, isoslab_case_table(ISOSLAB_MARCHING_CUBES),
         sizeof geometry->tables.cases);
  search->tables = &geometry->tables;
  pore_rule->with_area = true;
  return ISOSLAB_OK;
}

bool isoslab_is_segmented(const struct isoslab_sums *sums) {
  return sums->two_valued_cells >= sums->cells - sums->cells / 10;
}

/* Crofton's formula is right on average over all orientations, but too low for planes across an
 * axis. A surface that consists mostly of such planes, like a duct or a box, gets their exact
 * area instead. */
static double flat_correction(const isoslab_geometry *geometry, const struct isoslab_sums *sums) {
  double flat = 0, shortfall = 0, estimate = (double)sums->areas.estimate;
  for (int axis = 0; axis < 3; axis++) {
    double count = (double)sums->flat_cells[axis], face = geometry->faces[axis];
    flat += count * face;
    shortfall += count * (face - geometry->tables.estimates[isoslab_flat_corners(axis)]);
  }
  if (flat == 0 || estimate == 0)
    return 1;
  double flatness = (flat / (estimate + shortfall) - FLAT_FROM) / (FLAT_TO - FLAT_FROM);
  return 1 + fmin(fmax(flatness, 0), 1) * shortfall / estimate;
}

void isoslab_convert_areas(const isoslab_geometry *geometry, const struct isoslab_sums *sums,
                           isoslab_measures *measures) {
  double unit = geometry->area_unit;
  measures->surface_area = measures->mesh_area = (double)sums->areas.mesh * unit;
  measures->percolating_surface_area = (double)sums->percolating_areas.mesh * unit;
  if (!isoslab_is_segmented(sums))
    return;
  unit *= flat_correction(geometry, sums);
  measures->surface_area = (double)sums->areas.estimate * unit;
  measures->percolating_surface_area = (double)sums->percolating_areas.estimate * unit;
}

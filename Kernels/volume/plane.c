#include <isoslab_plane.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { CORNERS = 8 };

static int compare(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double coordinate(const isoslab_volume *image, int corner, int row) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t index = image->start[axis] + (corner >> axis & 1) * (image->dims[axis] - 1);
    sum += image->direction[3 * row + axis] * image->spacing[axis] * (double)index;
  }
  return sum + image->origin[row];
}

void isoslab_find_rear(const isoslab_volume *image, const isoslab_contour_options *options,
                       isoslab_rear *rear) {
  *rear = (isoslab_rear){-INFINITY, -INFINITY};
  if (!image || image->dims[0] < 2 || image->dims[1] < 2 || image->dims[2] < 2)
    return;
  double values[CORNERS] = {0}, margin = 0;
  for (int corner = 0; corner < CORNERS; ++corner) {
    for (int row = 0; row < 3; ++row) {
      const double normal = options->plane_normal[row], position = coordinate(image, corner, row);
      values[corner] += normal * (position - options->plane_origin[row]);
      margin += DBL_EPSILON * fabs(normal) * (fabs(position) + fabs(image->origin[row]));
    }
    if (!isfinite(values[corner]))
      return;
  }
  qsort(values, CORNERS, sizeof *values, compare);
  rear->low = values[0] - margin;
  if (values[3] - values[0] <= margin)
    rear->high = values[3] + margin;
}

void isoslab_plane_levels(const isoslab_contour_options *options, const isoslab_rear *rears,
                          size_t rear_count, double *levels) {
  isoslab_rear last = {INFINITY, INFINITY};
  for (size_t i = 0; i < rear_count; ++i)
    if (rears[i].low < last.low || (rears[i].low == last.low && rears[i].high < last.high))
      last = rears[i];
  const double *n = options->plane_normal;
  for (size_t i = 0; i < options->isovalue_count; ++i) {
    const double level = options->isovalues[i] * (n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    levels[i] = level >= last.low && level <= last.high ? last.high : level;
  }
}

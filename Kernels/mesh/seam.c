/* Joins a surface that other code has contoured to Isoslab's own.
 *
 * Both put a point on each crossed edge of the faces between their cells, and the two differ only
 * by rounding. The other surface's points are sorted along a slanted line, where each of Isoslab's
 * looks for its partners. */
#include <isoslab.h>

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* How many roundings of a coordinate may lie between partners. Isoslab keeps its points up to 160
 * from the ends of their edges while that is a slight share of them, and otherwise about 3. */
#define MOST_ROUNDINGS 192
#define FEWEST_ROUNDINGS 12

typedef struct placed {
  double along;
  uint64_t point;
} placed;

typedef struct seam {
  const void *points;
  bool is_double;
  double longest_side;  /* of any triangle, along an axis */
  double *reaches;      /* for each point, how far away a partner may be along any axis */
  bool *is_on_triangle; /* the others end lines */
  placed *others;
  uint64_t other_count;
  float *normals;
  int64_t *merged;
} seam;

static double coordinate(const seam *join, uint64_t point, uint64_t axis) {
  return join->is_double ? ((const double *)join->points)[3 * point + axis]
                         : ((const float *)join->points)[3 * point + axis];
}

/* The weights add up to less than 1, and no row of a regular grid is at right angles to them. */
static double place_along(const seam *join, uint64_t point) {
  return 0.2718281828 * coordinate(join, point, 0) + 0.3141592654 * coordinate(join, point, 1) +
         0.3535533906 * coordinate(join, point, 2);
}

static int compare_places(const void *left, const void *right) {
  const placed *a = left, *b = right;
  if (a->along != b->along)
    return a->along < b->along ? -1 : 1;
  return (a->point > b->point) - (a->point < b->point);
}

static double longest_side(const seam *join, const int64_t *triangles, uint64_t triangle_count) {
  double longest = 0;
  for (uint64_t i = 0; i < 3 * triangle_count; i++)
    for (uint64_t axis = 0; axis < 3 && i % 3 > 0; axis++)
      longest = fmax(longest, fabs(coordinate(join, (uint64_t)triangles[i], axis) -
                                   coordinate(join, (uint64_t)triangles[i - 1], axis)));
  return longest;
}

/* A point is rounded as coarsely as its edge's ends, for which its triangles' corners stand in. */
static void note_triangle(const seam *join, const int64_t *corners) {
  double largest = 0;
  for (uint64_t i = 0; i < 9; i++) {
    double size = fabs(coordinate(join, (uint64_t)corners[i / 3], i % 3));
    largest = size > largest ? size : largest;
  }
  double least = join->is_double ? MOST_ROUNDINGS * DBL_EPSILON : FEWEST_ROUNDINGS * FLT_EPSILON;
  double reach =
      fmax(fmin(largest * MOST_ROUNDINGS * FLT_EPSILON, join->longest_side / 512), largest * least);
  for (int i = 0; i < 3; i++) {
    join->is_on_triangle[corners[i]] = true;
    if (join->reaches[corners[i]] < reach)
      join->reaches[corners[i]] = reach;
  }
}

static const placed *first_from(const seam *join, double along) {
  uint64_t low = 0, high = join->other_count;
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    if (join->others[middle].along < along)
      low = middle + 1;
    else
      high = middle;
  }
  return join->others + low;
}

static bool are_partners(const seam *join, uint64_t own, uint64_t other) {
  for (uint64_t axis = 0; axis < 3; axis++)
    if (fabs(coordinate(join, own, axis) - coordinate(join, other, axis)) > join->reaches[own])
      return false;
  return true;
}

static void blend_normals(float *own, const float *other) {
  float sum[3] = {own[0] + other[0], own[1] + other[1], own[2] + other[2]};
  float length = sqrtf(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]);
  for (int axis = 0; axis < 3 && length > 0; axis++)
    own[axis] = sum[axis] / length;
}

/* Where a sample equals the isovalue, the points of all its edges are partners. They all become
 * the first. */
static void join_partners(const seam *join, uint64_t own) {
  double along = place_along(join, own), reach = join->reaches[own];
  for (const placed *next = first_from(join, along - reach);
       next < join->others + join->other_count && next->along <= along + reach; next++) {
    uint64_t other = next->point;
    if (!are_partners(join, own, other))
      continue;
    if (join->merged[other] == (int64_t)other) {
      join->merged[other] = (int64_t)own;
      if (join->normals && join->is_on_triangle[other])
        blend_normals(join->normals + 3 * own, join->normals + 3 * other);
    } else if (join->is_on_triangle[other]) {
      join->merged[own] = join->merged[other];
    }
  }
}

isoslab_status isoslab_weld_seam(const void *points, isoslab_type point_type, uint64_t point_count,
                                 uint64_t own_count, const int64_t *triangles,
                                 uint64_t triangle_count, float *normals, int64_t *merged) {
  bool is_sound =
      own_count <= point_count && (point_type == ISOSLAB_FLOAT32 || point_type == ISOSLAB_FLOAT64);
  for (uint64_t i = 0; i < 3 * triangle_count; i++)
    is_sound &= (uint64_t)triangles[i] < point_count;
  if (!is_sound)
    return ISOSLAB_ERROR_ARGUMENT;
  seam join = {.points = points,
               .is_double = point_type == ISOSLAB_FLOAT64,
               .reaches = calloc(point_count + 1, sizeof *join.reaches),
               .is_on_triangle = calloc(point_count + 1, sizeof *join.is_on_triangle),
               .others = calloc(point_count - own_count + 1, sizeof *join.others)};
  join.normals = normals;
  join.merged = merged;
  bool has_memory = join.reaches && join.is_on_triangle && join.others;
  if (has_memory) {
    join.longest_side = longest_side(&join, triangles, triangle_count);
    for (uint64_t i = 0; i < triangle_count; i++)
      note_triangle(&join, triangles + 3 * i);
    for (uint64_t point = 0; point < point_count; point++) {
      merged[point] = (int64_t)point;
      if (point >= own_count && isfinite(place_along(&join, point)))
        join.others[join.other_count++] = (placed){place_along(&join, point), point};
    }
    qsort(join.others, join.other_count, sizeof *join.others, compare_places);
    for (uint64_t point = 0; point < own_count; point++)
      join_partners(&join, point);
    for (uint64_t point = 0; point < point_count; point++)
      merged[point] = merged[merged[point]];
  }
  free(join.reaches);
  free(join.is_on_triangle);
  free(join.others);
  return has_memory ? ISOSLAB_OK : ISOSLAB_ERROR_MEMORY;
}

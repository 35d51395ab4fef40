/* Finds the low side of a surface that other code has contoured.
 *
 * Such code does not say which edge a point is on, but it interpolates any array. At the fraction t
 * from a to b, with positions p and samples s:
 *
 *   lerp(s) lerp(p) - lerp(s p) = t (1 - t) (s_a - s_b) (p_b - p_a)
 *   lerp(s s) - lerp(s) lerp(s) = t (1 - t) (s_a - s_b)^2
 *
 * The first, the downhill vector, runs along the edge towards its lower end. The ratio of the
 * second, the spread, to the first one's part along the normal is the gradient's length. */
#include <isoslab.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* Where each term lies among a point's slopes. The last two have three components. */
enum { SAMPLE = 0, SQUARE = 1, POSITION = 2, PRODUCT = 5 };

/* A longer gradient comes from a division by almost nothing, and is stored as 0. */
#define LONGEST_GRADIENT 1e38F

/* These are summed over the triangles around a point. */
typedef struct point_sums {
  double normal[3], spread, descent;
} point_sums;

void isoslab_make_slopes(const double *positions, const double *samples, uint64_t point_count,
                         const double centre[3], double isovalue, double *slopes) {
  for (uint64_t i = 0; i < point_count; i++, slopes += ISOSLAB_SLOPE_COMPONENTS) {
    slopes[SAMPLE] = samples[i] - isovalue;
    slopes[SQUARE] = slopes[SAMPLE] * slopes[SAMPLE];
    for (int axis = 0; axis < 3; axis++) {
      slopes[POSITION + axis] = positions[3 * i + axis] - centre[axis];
      slopes[PRODUCT + axis] = slopes[SAMPLE] * slopes[POSITION + axis];
    }
  }
}

/* Stores the point's downhill vector and returns its spread. Without slopes, both are 0. */
static double read_slope(const double *slopes, uint64_t point, double downhill[3]) {
  static const double level[ISOSLAB_SLOPE_COMPONENTS];
  const double *own = slopes ? slopes + point * ISOSLAB_SLOPE_COMPONENTS : level;
  for (int axis = 0; axis < 3; axis++)
    downhill[axis] = own[SAMPLE] * own[POSITION + axis] - own[PRODUCT + axis];
  return own[SQUARE] - own[SAMPLE] * own[SAMPLE];
}

static double dot(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Returns false, and makes the vector 0, if it has no usable length. */
static bool normalize(double vector[3]) {
  const double length = sqrt(dot(vector, vector));
  for (int axis = 0; axis < 3; axis++)
    vector[axis] = isnormal(length) ? vector[axis] / length : 0;
  return isnormal(length);
}

static void orient_triangle(const double *points, const double *slopes, int64_t corners[3],
                            point_sums *sums) {
  const double *a = points + 3 * corners[0], *b = points + 3 * corners[1],
               *c = points + 3 * corners[2];
  double normal[3], descent = 0, spread = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    normal[axis] = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
  }
  normalize(normal);
  for (int i = 0; i < 3; i++) {
    double downhill[3];
    spread += read_slope(slopes, (uint64_t)corners[i], downhill);
    descent += dot(normal, downhill);
  }
  if (descent < 0) {
    const int64_t first = corners[0];
    corners[0] = corners[2];
    corners[2] = first;
  }
  for (int i = 0; i < 3; i++) {
    point_sums *sum = &sums[corners[i]];
    for (int axis = 0; axis < 3; axis++)
      sum->normal[axis] += descent < 0 ? -normal[axis] : normal[axis];
    sum->spread += descent != 0 ? spread : 0;
    sum->descent += fabs(descent);
  }
}

isoslab_status isoslab_orient_surface(const double *points, const double *slopes,
                                      uint64_t point_count, int64_t *triangles,
                                      uint64_t triangle_count, float *normals, float *gradients) {
  for (uint64_t i = 0; i < 3 * triangle_count; i++)
    if ((uint64_t)triangles[i] >= point_count)
      return ISOSLAB_ERROR_ARGUMENT;
  point_sums *sums = calloc(point_count + 1, sizeof *sums);
  if (!sums)
    return ISOSLAB_ERROR_MEMORY;
  for (uint64_t i = 0; i < triangle_count; i++)
    orient_triangle(points, slopes, triangles + 3 * i, sums);
  for (uint64_t point = 0; point < point_count; point++) {
    point_sums *sum = &sums[point];
    if (!normalize(sum->normal)) {
      sum->spread = read_slope(slopes, point, sum->normal);
      sum->descent = sqrt(dot(sum->normal, sum->normal));
    }
    if (!normalize(sum->normal))
      sum->normal[2] = 1;
    const double length = sum->spread / sum->descent;
    for (int axis = 0; axis < 3; axis++) {
      normals[3 * point + axis] = (float)sum->normal[axis];
      if (slopes)
        gradients[3 * point + axis] =
            (float)(sum->normal[axis] * (fabs(length) < LONGEST_GRADIENT ? -length : 0));
    }
  }
  free(sums);
  return ISOSLAB_OK;
}

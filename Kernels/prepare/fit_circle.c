/* Rows and columns are followed inwards to where the plug begins. Pores at the rim and dirt beside
 * it spoil some of those points, so the circle is the one that most of them agree on: Fischler and
 * Bolles, "Random sample consensus", CACM 24, 1981. */
#include "prepare/fit.h"

#include <math.h>

enum { LINES = 256, TRIALS = 600, SOLID_RUN = 3, SMALL_RADIUS = 24 };

typedef struct outline {
  const float *image;
  int64_t dims[2];
  float threshold;
  bool is_bright;
  size_t count;
  double points[4 * LINES][2];
} outline;

static bool is_plug(const outline *shape, const int64_t at[2]) {
  float value = shape->image[at[1] * shape->dims[0] + at[0]];
  return shape->is_bright ? value >= shape->threshold : value < shape->threshold;
}

static void follow_line(outline *shape, int along, int64_t line, bool backwards) {
  int64_t at[2] = {line, line}, length = shape->dims[along], run = 0, step = 0;
  for (; step < length && run < SOLID_RUN; step++) {
    at[along] = backwards ? length - 1 - step : step;
    run = is_plug(shape, at) ? run + 1 : 0;
  }
  /* Where the image cuts the plug off, its edge says nothing. */
  if (run < SOLID_RUN || step == SOLID_RUN)
    return;
  double *point = shape->points[shape->count++];
  point[along] = (double)at[along] + (backwards ? 1 : -1) * (SOLID_RUN - 0.5);
  point[1 - along] = (double)line;
}

static void trace(outline *shape) {
  shape->count = 0;
  for (int along = 0; along < 2; along++) {
    int64_t length = shape->dims[1 - along], count = length < LINES ? length : LINES;
    for (int64_t n = 0; n < 2 * count; n++)
      follow_line(shape, along, n / 2 * length / count, n % 2);
  }
}

static void observe(isoslab_regression *regression, const double point[2]) {
  isoslab_observe(regression, point[0], point[1], point[0] * point[0] + point[1] * point[1], 1);
}

static isoslab_circle circle_of(isoslab_regression regression) {
  double c[3];
  isoslab_regress(regression, c);
  return (isoslab_circle){c[1] / 2, c[2] / 2,
                          sqrt(fmax(c[0] + (c[1] * c[1] + c[2] * c[2]) / 4, 0))};
}

static double distance(isoslab_circle circle, double x, double y) {
  return sqrt((x - circle.x) * (x - circle.x) + (y - circle.y) * (y - circle.y));
}

/* Counts the points on the circle, and adds them to the regression if there is one. */
static size_t count_support(const outline *shape, isoslab_circle circle,
                            isoslab_regression *regression) {
  double tolerance = 0.8 + (double)(shape->dims[0] + shape->dims[1]) / 1000;
  size_t count = 0;
  for (size_t i = 0; i < shape->count; i++) {
    const double *point = shape->points[i];
    bool agrees = fabs(distance(circle, point[0], point[1]) - circle.radius) <= tolerance;
    count += agrees;
    if (agrees && regression)
      observe(regression, point);
  }
  return count;
}

static bool has_axis_in_image(const outline *shape, isoslab_circle circle) {
  return circle.radius >= SOLID_RUN && circle.x >= 0 && circle.y >= 0 &&
         circle.x < (double)shape->dims[0] && circle.y < (double)shape->dims[1];
}

/* A single grain or pore can be round too, but there are others around it. */
static bool holds_the_plug(const outline *shape, isoslab_circle circle) {
  double samples[2] = {0, 0}, plug_samples[2] = {0, 0};
  for (int64_t n = 0; n < LINES * LINES; n++) {
    int64_t at[2] = {n % LINES * shape->dims[0] / LINES, n / LINES * shape->dims[1] / LINES};
    bool is_inside = distance(circle, (double)at[0], (double)at[1]) <= circle.radius + 1;
    samples[is_inside]++;
    plug_samples[is_inside] += is_plug(shape, at);
  }
  return plug_samples[1] > 4 * plug_samples[0] &&
         plug_samples[1] * samples[0] > 4 * plug_samples[0] * samples[1];
}

/* A small circle also fits both ends of an oblong duct or bar, whose width falls far short of it.
 */
static bool is_oblong(const outline *shape, isoslab_circle circle) {
  for (int axis = 0; axis < 2 && circle.radius < SMALL_RADIUS; axis++) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < shape->count; i++) {
      low = fmin(low, shape->points[i][axis]);
      high = fmax(high, shape->points[i][axis]);
    }
    bool is_cut_off = low <= 0 || high >= (double)shape->dims[axis] - 1;
    if (!is_cut_off && high - low < 1.5 * circle.radius)
      return true;
  }
  return false;
}

static bool fit_outline(const outline *shape, isoslab_circle *best) {
  size_t best_support = 0;
  uint64_t random = 1;
  for (int trial = 0; trial < TRIALS && shape->count >= 16; trial++) {
    isoslab_regression three = {0};
    for (int n = 0; n < 3; n++) {
      random = random * UINT64_C(6364136223846793005) + 1;
      observe(&three, shape->points[(random >> 33) % shape->count]);
    }
    isoslab_circle circle = circle_of(three);
    size_t support = has_axis_in_image(shape, circle) ? count_support(shape, circle, NULL) : 0;
    if (support > best_support) {
      best_support = support;
      *best = circle;
    }
  }
  for (int round = 0; round < 4 && best_support > 0; round++) {
    isoslab_regression agreeing = {0};
    best_support = count_support(shape, *best, &agreeing);
    *best = circle_of(agreeing);
  }
  return best_support >= 16 && best_support >= shape->count / 3 &&
         has_axis_in_image(shape, *best) && !is_oblong(shape, *best) &&
         holds_the_plug(shape, *best);
}

bool isoslab_find_circle(const float *image, int64_t nx, int64_t ny, isoslab_circle *circle) {
  outline shape = {.image = image, .dims = {nx, ny}};
  if (!isoslab_split_values(image, (size_t)(nx * ny), &shape.threshold))
    return false;
  for (int attempt = 0; attempt < 2; attempt++) {
    shape.is_bright = attempt == 0;
    trace(&shape);
    if (fit_outline(&shape, circle))
      return true;
  }
  return false;
}

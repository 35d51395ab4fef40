/* Cupping hides which samples are solid, and only the solid shows the cupping. So this takes turns:
 * split the corrected values in two, then fit the bright class's profile and axis. */
#include "prepare/checks.h"
#include "prepare/fit.h"

#include <math.h>

enum { TILES = 24, ROUNDS = 6, FEWEST_PROBES = 100 };

/* The means of the solid probes in a square. They make trying an axis cheap. */
typedef struct tile {
  double weight, x, y, value;
} tile;

typedef struct survey {
  const isoslab_probe *probes;
  size_t count;
  float *values; /* for each probe; it is solid from `threshold` on */
  float threshold;
  isoslab_circle plug;
  double dims[2], low[2], high[2]; /* the slice, and the box around the probes */
  tile tiles[TILES * TILES];
  double centre[2], mean; /* of the solid */
} survey;

static double squared_distance(const double axis[2], double x, double y) {
  return (x - axis[0]) * (x - axis[0]) + (y - axis[1]) * (y - axis[1]);
}

/* The cupping's u. */
static double remoteness(const isoslab_cupping *cupping, const isoslab_probe *probe) {
  return fmin(
      squared_distance(cupping->axis, probe->x, probe->y) / (cupping->radius * cupping->radius), 1);
}

static double gain_at(const isoslab_cupping *cupping, const isoslab_probe *probe) {
  double u = remoteness(cupping, probe);
  return 1 + (cupping->a + cupping->b * u) * u;
}

static void add_to_tile(tile *sums, const isoslab_probe *probe) {
  *sums =
      (tile){sums->weight + 1, sums->x + probe->x, sums->y + probe->y, sums->value + probe->value};
}

static tile mean_of(tile sums) {
  double n = fmax(sums.weight, 1);
  return (tile){sums.weight, sums.x / n, sums.y / n, sums.value / n};
}

static void gather_solid(survey *s) {
  memset(s->tiles, 0, sizeof s->tiles);
  tile solid = {0};
  for (size_t i = 0; i < s->count; i++) {
    const isoslab_probe *probe = &s->probes[i];
    if (s->values[i] < s->threshold)
      continue;
    size_t column = (size_t)((probe->x - s->low[0]) * TILES / (s->high[0] - s->low[0] + 1));
    size_t row = (size_t)((probe->y - s->low[1]) * TILES / (s->high[1] - s->low[1] + 1));
    add_to_tile(&solid, probe);
    add_to_tile(&s->tiles[row * TILES + column], probe);
  }
  for (size_t i = 0; i < TILES * TILES; i++)
    s->tiles[i] = mean_of(s->tiles[i]);
  solid = mean_of(solid);
  s->centre[0] = solid.x;
  s->centre[1] = solid.y;
  s->mean = solid.value;
}

/* Fits the tiles about an axis, and gives the misfit. */
static double fit_profile(const survey *s, const double axis[2], double radius, bool is_quartic,
                          double profile[3]) {
  isoslab_regression regression = {0};
  for (const tile *t = s->tiles; t < s->tiles + TILES * TILES; t++) {
    double u = squared_distance(axis, t->x, t->y) / (radius * radius);
    isoslab_observe(&regression, u, is_quartic ? u * u : 0, t->value - s->mean, t->weight);
  }
  double misfit = isoslab_regress(regression, profile);
  profile[0] += s->mean;
  return misfit;
}

static double misfit_about(const survey *s, const double axis[2]) {
  double profile[3];
  bool is_in_slice = axis[0] >= 0 && axis[1] >= 0 && axis[0] < s->dims[0] && axis[1] < s->dims[1];
  return is_in_slice ? fit_profile(s, axis, s->dims[0], true, profile) : INFINITY;
}

/* Tries the eight axes around the best so far, and takes smaller steps when none is better. */
static void find_axis(const survey *s, double axis[2]) {
  bool knows_plug = s->plug.radius > 0;
  double start[2] = {knows_plug ? s->plug.x : s->centre[0], knows_plug ? s->plug.y : s->centre[1]};
  double first_misfit = misfit_about(s, start), best = first_misfit;
  memcpy(axis, start, sizeof start);
  double step = fmax(s->high[0] - s->low[0], s->high[1] - s->low[1]) / 8;
  for (int move = 0; move < 64 && step > 0.05; move++) {
    double from[2] = {axis[0], axis[1]}, before = best;
    for (int n = 0; n < 9; n++) {
      int across = n % 3 - 1, down = n / 3 - 1;
      double tried[2] = {from[0] + across * step, from[1] + down * step};
      double misfit = n == 4 ? best : misfit_about(s, tried);
      if (misfit < best) {
        best = misfit;
        memcpy(axis, tried, sizeof tried);
      }
    }
    step /= best < before ? 1 : 2;
  }
  /* Uneven rock pulls on the axis too. The outline's centre is kept unless it fits much worse. */
  if (knows_plug && best > 0.8 * first_misfit)
    memcpy(axis, start, sizeof start);
}

/* Finds how far the solid reaches from the axis, ignoring stray samples in the air around it. */
static double solid_radius(const survey *s, const double axis[2]) {
  double fullest = 0, farthest = 0;
  for (const tile *t = s->tiles; t < s->tiles + TILES * TILES; t++)
    fullest = fmax(fullest, t->weight);
  for (const tile *t = s->tiles; t < s->tiles + TILES * TILES; t++)
    if (t->weight >= fullest / 10)
      farthest = fmax(farthest, squared_distance(axis, t->x, t->y));
  return sqrt(farthest) + fmax(s->high[0] - s->low[0], s->high[1] - s->low[1]) / TILES / 2 + 1;
}

/* The value that cupping leaves alone. Pores may brighten with the solid, by a share of its rise:
 * about this floor, one gain flattens both. */
static double floor_of(const survey *s, const isoslab_cupping *cupping, const double profile[3]) {
  isoslab_regression pores = {0};
  for (size_t i = 0; i < s->count; i++) {
    double u = remoteness(cupping, &s->probes[i]);
    if (s->values[i] < s->threshold && u < 1)
      isoslab_observe(&pores, (profile[1] + profile[2] * u) * u, 0, s->probes[i].value, 1);
  }
  const double *sums = pores.products[0];
  if (sums[0] == 0)
    return 0;
  double line[3];
  isoslab_regress(pores, line);
  double share = fmin(fmax(line[1], 0), 0.9), on_axis = (sums[3] - share * sums[1]) / sums[0];
  return (on_axis - share * profile[0]) / (1 - share);
}

/* *brightness is that on the axis, above the floor. */
static bool fit_solid(const survey *s, isoslab_cupping *cupping, double *brightness) {
  find_axis(s, cupping->axis);
  cupping->radius = solid_radius(s, cupping->axis);
  for (int attempt = 0; attempt < 2; attempt++) {
    double profile[3];
    fit_profile(s, cupping->axis, cupping->radius, attempt == 0, profile);
    cupping->floor = floor_of(s, cupping, profile);
    *brightness = profile[0] - cupping->floor;
    cupping->a = profile[1] / *brightness;
    cupping->b = profile[2] / *brightness;
    if (*brightness > 0 && isoslab_gain_is_within(cupping, 0.25, 4))
      return true;
  }
  return false;
}

/* In a plug without pores, a threshold would only split the noise, or the cupping itself. This fits
 * all probes, and says whether what is left over is such noise. */
static bool fit_as_one_phase(survey *s, isoslab_cupping *cupping) {
  memset(s->values, 0, s->count * sizeof *s->values);
  s->threshold = 0;
  gather_solid(s);
  double brightness, total = 0, left = 0, left_fourth = 0;
  if (!fit_solid(s, cupping, &brightness))
    return false;
  for (size_t i = 0; i < s->count; i++) {
    double value = s->probes[i].value,
           residual = value - brightness * gain_at(cupping, &s->probes[i]);
    total += (value - s->mean) * (value - s->mean);
    left += residual * residual;
    left_fourth += residual * residual * residual * residual;
    s->values[i] = (float)residual;
  }
  if (left <= 0.05 * total || !isoslab_split_values(s->values, s->count, &s->threshold))
    return true;
  double above = 0;
  for (size_t i = 0; i < s->count; i++)
    above += s->values[i] >= s->threshold;
  double kurtosis = left_fourth * (double)s->count / (left * left);
  return fabs(kurtosis - 3) < 0.25 && fabs(above / (double)s->count - 0.5) < 0.05;
}

const char *isoslab_fit_cupping(const isoslab_probe *probes, size_t count, isoslab_circle plug,
                                const int64_t dims[2], float *values, isoslab_cupping *cupping) {
  if (count < FEWEST_PROBES)
    return "it has too few finite samples";
  survey s = {.probes = probes,
              .count = count,
              .values = values,
              .plug = plug,
              .dims = {(double)dims[0], (double)dims[1]},
              .low = {INFINITY, INFINITY}};
  for (size_t i = 0; i < count; i++) {
    for (int axis = 0; axis < 2; axis++) {
      s.low[axis] = fmin(s.low[axis], axis ? probes[i].y : probes[i].x);
      s.high[axis] = fmax(s.high[axis], axis ? probes[i].y : probes[i].x);
    }
  }
  *cupping = (isoslab_cupping){0};
  if (fit_as_one_phase(&s, cupping))
    return NULL;
  /* Where the cupping exceeds the contrast, the first split needs the fit of all probes. A profile
   * that falls outwards is rather the air around the plug. */
  if (!(cupping->a + cupping->b > 0) || !isoslab_gain_is_within(cupping, 0.25, 4))
    *cupping = (isoslab_cupping){.radius = 1};
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < count; i++)
      values[i] = (float)((probes[i].value - cupping->floor) / gain_at(cupping, &probes[i]));
    if (!isoslab_split_values(values, count, &s.threshold))
      return "all its samples are equal";
    gather_solid(&s);
    double brightness;
    if (!fit_solid(&s, cupping, &brightness))
      return "its solid's brightness follows no radial profile";
  }
  return NULL;
}

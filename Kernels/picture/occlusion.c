/* Ambient occlusion and soft shadows, from the horizon that the picture's own depths give a pixel.
 *
 * After Bavoil, Sainz and Dimitrov, "Image-space horizon-based ambient occlusion" (2008). Each
 * pixel looks along the same fan of directions, so a look is a shifted row: the loops vectorise,
 * and there is no noise to blur. A horizon at the angle a above the tangent plane hides sin^2 a of
 * the light from its direction. The horizons towards the key light also say whether that is hidden.
 */
#include "picture/scene.h"
#include "runtime/loops.h"

enum { DIRECTIONS = 32, STEPS = 9, RUN = 256 };

/* These are parts of the picture's shorter side, so that the look does not depend on its size. */
#define NEAREST_LOOK 0.003
#define FARTHEST_LOOK 0.16
#define HALF_WEIGHT_DISTANCE 0.22F /* What is farther off may well have open space behind it. */
#define LEAST_HEIGHT 0.002F        /* What rises less is only the next facet of a smooth surface. */

/* The sample of a pixel that is nearest to the eye. */
static inline size_t nearest_sample(const isoslab_scene *scene, size_t x, size_t y) {
  const size_t samples = (size_t)scene->camera->samples, stride = (size_t)scene->images->width;
  const float *depths = scene->images->depths;
  const size_t first = samples * (y * stride + x);
  size_t nearest = first;
  for (size_t row = 0; row < samples; row++)
    for (size_t at = first + row * stride; at < first + row * stride + samples; at++)
      nearest = depths[at] < depths[nearest] ? at : nearest;
  return nearest;
}

void isoslab_find_distances(void *user, uint64_t begin, uint64_t end) {
  const isoslab_scene *scene = user;
  const size_t width = scene->options->width;
  for (size_t y = begin; y < end; y++)
    for (size_t x = 0; x < width; x++) {
      const float depth = scene->images->depths[nearest_sample(scene, x, y)];
      scene->distances[y * width + x] =
          depth < 1 ? isoslab_distance_at(scene->camera, depth) : ISOSLAB_NO_DISTANCE;
    }
}

typedef struct look_fan {
  int offsets[DIRECTIONS][STEPS][2];
  float key_weights[DIRECTIONS]; /* They add up to 1. */
} look_fan;

/* The steps grow geometrically. Neighbouring directions start at different lengths, so that no ring
 * shows. */
static void spread_fan(look_fan *fan, double side) {
  const double nearest = fmax(NEAREST_LOOK * side, 1.5);
  const double growth = pow(fmax(FARTHEST_LOOK * side / nearest, 1), 1.0 / STEPS);
  const double key_angle = atan2((double)isoslab_key_light[1], (double)isoslab_key_light[0]);
  float weight_sum = 0;
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    const double angle = 2 * M_PI * (direction + 0.5) / DIRECTIONS;
    const double across = cos(angle), up = sin(angle);
    double length = nearest * pow(growth, (double)(direction * 13 % DIRECTIONS) / DIRECTIONS);
    for (int step = 0; step < STEPS; step++) {
      fan->offsets[direction][step][0] = (int)lround(length * across);
      fan->offsets[direction][step][1] = (int)lround(length * up);
      length *= growth;
    }
    weight_sum += fan->key_weights[direction] = (float)fmax(cos(angle - key_angle) - 0.75, 0);
  }
  for (int direction = 0; direction < DIRECTIONS; direction++)
    fan->key_weights[direction] /= weight_sum;
}

/* Some pixels of one row. */
typedef struct pixel_run {
  int x, y, count;
  float slopes[RUN], distances[RUN], normals[3][RUN];
  float facets[3][RUN];   /* the normals that the distances themselves give */
  float key_heights[RUN]; /* the squared sine of the key light above the tangent plane */
  float horizons[RUN];    /* the same for the highest horizon in the present direction */
  float sky[RUN], key[RUN];
} pixel_run;

/* The change of distance from one pixel to the next, on the side where no edge lies between. */
static inline float gentler_change(const float *distance, ptrdiff_t stride, bool has_before,
                                   bool has_after) {
  const float before = has_before ? *distance - distance[-stride] : ISOSLAB_NO_DISTANCE;
  const float after = has_after ? distance[stride] - *distance : ISOSLAB_NO_DISTANCE;
  return fabsf(before) < fabsf(after) ? before : after;
}

static inline void find_facet(const isoslab_scene *scene, int x, int y, float facet[3]) {
  const int width = (int)scene->options->width, height = (int)scene->options->height;
  const float *distance = scene->distances + (ptrdiff_t)y * width + x;
  facet[0] = gentler_change(distance, 1, x > 0, x + 1 < width);
  facet[1] = gentler_change(distance, width, y > 0, y + 1 < height);
  facet[2] = *distance * isoslab_pixel_slope(scene) + facet[0] * isoslab_slope_at(scene, 0, x) +
             facet[1] * isoslab_slope_at(scene, 1, y);
  isoslab_make_unit(facet);
}

static inline void start_run(const isoslab_scene *scene, pixel_run *run) {
  for (int i = 0; i < run->count; i++) {
    const size_t x = (size_t)run->x + (size_t)i, y = (size_t)run->y;
    float sight[3], normal[3], facet[3];
    find_facet(scene, run->x + i, run->y, facet);
    isoslab_find_sight(scene, run->x + i, run->y, sight);
    isoslab_find_seen_normal(scene->images->normals[nearest_sample(scene, x, y)], sight, normal);
    for (int axis = 0; axis < 3; axis++) {
      run->normals[axis][i] = normal[axis];
      run->facets[axis][i] = facet[axis];
    }
    run->slopes[i] = isoslab_slope_at(scene, 0, run->x + i);
    run->distances[i] = scene->distances[y * scene->options->width + x];
    const float key_sine = isoslab_above_zero(isoslab_dot(normal, isoslab_key_light));
    run->key_heights[i] = key_sine * key_sine;
    run->horizons[i] = run->sky[i] = run->key[i] = 0;
  }
}

__attribute__((always_inline)) static inline void
raise_horizons(const isoslab_scene *scene, pixel_run *restrict run, const int offset[2]) {
  const int width = (int)scene->options->width, height = (int)scene->options->height;
  const int x = run->x + offset[0], y = run->y + offset[1];
  if (y < 0 || y >= height)
    return;
  const float pixel_slope = isoslab_pixel_slope(scene);
  const float reach = HALF_WEIGHT_DISTANCE * pixel_slope * (float)(width < height ? width : height);
  const float least_height = LEAST_HEIGHT / HALF_WEIGHT_DISTANCE * reach;
  const float fading = 1 / (reach * reach), row_slope = isoslab_slope_at(scene, 1, run->y);
  const float turn[2] = {pixel_slope * (float)offset[0], pixel_slope * (float)offset[1]};
  const float *restrict row = scene->distances + (size_t)y * (size_t)width;
  const int end = width - x < run->count ? width - x : run->count;
  for (int i = x < 0 ? -x : 0; i < end; i++) {
    const float distance = row[x + i], deeper = distance - run->distances[i];
    const float across = turn[0] * distance + run->slopes[i] * deeper;
    const float up = turn[1] * distance + row_slope * deeper;
    /* A coarse mesh departs from its smooth normals, and must not shade itself for that. */
    const float over_tangent =
        across * run->normals[0][i] + up * run->normals[1][i] - deeper * run->normals[2][i];
    const float over_facet =
        across * run->facets[0][i] + up * run->facets[1][i] - deeper * run->facets[2][i];
    const float height_above =
        isoslab_above_zero((over_tangent < over_facet ? over_tangent : over_facet) - least_height);
    const float square = across * across + up * up + deeper * deeper;
    const float horizon = height_above * height_above / (square + square * square * fading);
    run->horizons[i] = horizon > run->horizons[i] ? horizon : run->horizons[i];
  }
}

__attribute__((always_inline)) static inline void expose_run(const isoslab_scene *scene,
                                                             const look_fan *fan, pixel_run *run) {
  start_run(scene, run);
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    for (int step = 0; step < STEPS; step++)
      raise_horizons(scene, run, fan->offsets[direction][step]);
    const float key_weight = fan->key_weights[direction];
    for (int i = 0; i < run->count; i++) {
      const float horizon = run->horizons[i];
      const float shadow = isoslab_within_unit(horizon / (0.1F + run->key_heights[i]));
      run->sky[i] += (1 - horizon) / DIRECTIONS;
      run->key[i] += key_weight * (1 - shadow * shadow * (3 - 2 * shadow));
      run->horizons[i] = 0;
    }
  }
  isoslab_exposure *row = scene->exposures + (size_t)run->y * scene->options->width;
  for (int i = 0; i < run->count; i++)
    row[run->x + i] = (isoslab_exposure){(uint8_t)(255 * run->sky[i] + 0.5F),
                                         (uint8_t)(255 * run->key[i] + 0.5F)};
}

__attribute__((always_inline)) static inline void expose_rows(void *user, uint64_t begin,
                                                              uint32_t count) {
  const isoslab_scene *scene = user;
  const int width = (int)scene->options->width;
  look_fan fan;
  spread_fan(&fan, fmin(width, scene->options->height));
  pixel_run run;
  for (run.y = (int)begin; run.y < (int)(begin + count); run.y++) {
    const float *distances = scene->distances + (size_t)run.y * (size_t)width;
    for (run.x = 0; run.x < width; run.x += run.count) {
      run.count = 1;
      if (distances[run.x] == ISOSLAB_NO_DISTANCE)
        continue;
      run.count = width - run.x < RUN ? width - run.x : RUN;
      while (distances[run.x + run.count - 1] == ISOSLAB_NO_DISTANCE)
        run.count--;
      expose_run(scene, &fan, &run);
    }
  }
}

ISOSLAB_DEFINE_LOOP(isoslab_exposure_loop, expose_rows, expose_rows)

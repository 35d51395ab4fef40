/* What the steps from drawn images to a picture share. Rows count from the bottom, as the images'.
 */
#ifndef ISOSLAB_PICTURE_SCENE_H
#define ISOSLAB_PICTURE_SCENE_H

#include "picture/camera.h"
#include "platform/machine.h"
#include "runtime/team.h"

#include <math.h>

/* Stands for the background. It is far, but its square is a float. */
#define ISOSLAB_NO_DISTANCE 1e4F

/* How much of the sky and of the key light reaches a pixel, from 0 to 255. */
typedef struct isoslab_exposure {
  uint8_t sky, key;
} isoslab_exposure;

typedef struct isoslab_scene {
  const isoslab_picture_options *options;
  const isoslab_camera *camera;
  const isoslab_images *images;
  size_t surface_count;
  const uint64_t *surface_ends; /* tells surfaces by their triangles, if the images have ids */

  /* For each pixel, of its nearest sample. */
  float *distances;
  isoslab_exposure *exposures;
  uint8_t *pixels; /* the picture's */
} isoslab_scene;

/* The direction to the key light, in eye coordinates: above the camera's left shoulder. */
static const float isoslab_key_light[3] = {-0.4364F, 0.5455F, 0.7155F};

static inline float isoslab_dot(const float a[3], const float b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void isoslab_make_unit(float vector[3]) {
  const float factor = 1 / sqrtf(isoslab_dot(vector, vector));
  for (int axis = 0; axis < 3; axis++)
    vector[axis] *= factor;
}

static inline float isoslab_above_zero(float value) {
  return value > 0 ? value : 0;
}

static inline float isoslab_within_unit(float value) {
  return value < 1 ? isoslab_above_zero(value) : 1;
}

/* A pixel's width at a distance of 1. */
static inline float isoslab_pixel_slope(const isoslab_scene *scene) {
  return 2 * scene->camera->slopes[0] / (float)scene->options->width;
}

/* The slope of the line of sight through a column's or a row's centre. */
static inline float isoslab_slope_at(const isoslab_scene *scene, int axis, int64_t pixel) {
  const uint32_t length = axis == 0 ? scene->options->width : scene->options->height;
  return scene->camera->slopes[axis] * (float)(2 * pixel + 1 - length) / (float)length;
}

/* The unit vector from what a pixel shows to the eye. */
static inline void isoslab_find_sight(const isoslab_scene *scene, int64_t x, int64_t y,
                                      float sight[3]) {
  sight[0] = -isoslab_slope_at(scene, 0, x);
  sight[1] = -isoslab_slope_at(scene, 1, y);
  sight[2] = 1;
  isoslab_make_unit(sight);
}

/* The unit normal of the side that is seen. An interpolated one can still point away from the eye,
 * and is then mirrored, which unlike turning it round leaves no seam. */
static inline void isoslab_find_seen_normal(uint32_t packed, const float sight[3],
                                            float normal[3]) {
  isoslab_unpack_normal(packed, normal);
  isoslab_make_unit(normal);
  const float side = packed & ISOSLAB_PIXEL_BACK ? -1.0F : 1.0F;
  const float away = isoslab_above_zero(-side * isoslab_dot(normal, sight));
  for (int axis = 0; axis < 3; axis++)
    normal[axis] = side * normal[axis] + 2 * away * sight[axis];
}

/* Each step takes a scene as its user and some rows, after the step before has done all rows. */
void isoslab_find_distances(void *user, uint64_t begin, uint64_t end);
isoslab_range_fn isoslab_exposure_loop(isoslab_simd simd);
void isoslab_shade_rows(void *user, uint64_t begin, uint64_t end);

/* The linear red, green and blue of a surface's front, and then those of its back. */
void isoslab_find_colours(const isoslab_scene *scene, size_t surface, float colours[2][3]);

#endif

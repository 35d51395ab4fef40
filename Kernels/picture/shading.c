/* Lights each sample, and averages the samples of each pixel. The lights move with the camera: a
 * warm key light, a weak one from the other side, and a cool sky that is brighter above. */
#include "picture/scene.h"

static const float fill_light[3] = {0.8F, -0.168F, 0.576F};
static const float key_colour[3] = {0.84F, 0.81F, 0.76F}, fill_colour[3] = {0.215F, 0.21F, 0.22F},
                   sky_colour[3] = {0.3F, 0.31F, 0.34F};
#define GLOSS 0.2F
/* The part of a surface's colour with which light comes back from the walls of a hollow. */
#define BOUNCE 0.55F
/* Above the knee, light approaches a limit below white, which is left to the background. */
#define KNEE 0.8F
#define BRIGHTEST 0.98F

/* A neighbour whose distance is this close to a sample's, in widths of a pixel, is on its surface.
 */
#define SAME_SURFACE 4

typedef struct shader {
  const isoslab_scene *scene;
  size_t surface; /* whose colours these are */
  float colours[2][3];
  int64_t x, y;
  float sight[3], halfway[3];
} shader;

static size_t surface_at(const shader *self, size_t sample) {
  const isoslab_scene *scene = self->scene;
  if (!scene->images->triangle_ids)
    return scene->images->mesh_numbers ? scene->images->mesh_numbers[sample] : 0;
  const uint64_t triangle = scene->images->triangle_ids[sample];
  size_t low = 0, high = scene->surface_count - 1;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (triangle < scene->surface_ends[middle])
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* A pixel's exposure is that of its nearest sample. One that lies behind an edge takes that of the
 * neighbour which is most like it. */
static isoslab_exposure exposure_at(const shader *self, float distance) {
  const isoslab_scene *scene = self->scene;
  const int64_t width = scene->options->width, height = scene->options->height;
  int64_t best = self->y * width + self->x;
  if (distance - scene->distances[best] <= SAME_SURFACE * isoslab_pixel_slope(scene))
    return scene->exposures[best];
  for (int64_t y = self->y - (self->y > 0); y <= self->y + 1 && y < height; y++)
    for (int64_t x = self->x - (self->x > 0); x <= self->x + 1 && x < width; x++)
      if (fabsf(scene->distances[y * width + x] - distance) <
          fabsf(scene->distances[best] - distance))
        best = y * width + x;
  return scene->exposures[best];
}

/* All channels are dimmed alike, which keeps the hue. */
static float dimming(const float light[3]) {
  const float most = light[0] > light[1] ? light[0] : light[1];
  const float excess = (most > light[2] ? most : light[2]) - KNEE, room = BRIGHTEST - KNEE;
  return excess > 0 ? 1 - excess * excess / ((excess + room) * (excess + KNEE)) : 1;
}

static void add_light(shader *self, size_t sample, float sum[3]) {
  const isoslab_scene *scene = self->scene;
  const uint32_t packed = scene->images->normals[sample];
  const size_t surface = surface_at(self, sample);
  if (surface != self->surface)
    isoslab_find_colours(scene, self->surface = surface, self->colours);
  const float *colour = self->colours[(packed & ISOSLAB_PIXEL_BACK) != 0];
  float normal[3];
  isoslab_find_seen_normal(packed, self->sight, normal);
  const isoslab_exposure exposure =
      exposure_at(self, isoslab_distance_at(scene->camera, scene->images->depths[sample]));

  const float open = (float)exposure.sky / 255, direct = open * open * open;
  const float key = (0.2F + 0.8F / 255 * (float)exposure.key) *
                    isoslab_above_zero(0.92F * isoslab_dot(normal, isoslab_key_light) + 0.08F);
  const float fill = isoslab_above_zero(isoslab_dot(normal, fill_light));
  const float sky = 0.7F + 0.3F * normal[1];
  float gleam = isoslab_above_zero(isoslab_dot(normal, self->halfway) - 0.75F) * 4;
  for (int squaring = 0; squaring < 3; squaring++)
    gleam *= gleam;
  float reflected[3];
  for (int channel = 0; channel < 3; channel++) {
    const float light =
        key * key_colour[channel] + fill * fill_colour[channel] + sky * sky_colour[channel];
    const float reaching = direct / (1 - BOUNCE * colour[channel] * (1 - direct));
    reflected[channel] = colour[channel] * reaching * light + GLOSS * gleam * key * direct;
  }
  const float factor = dimming(reflected);
  for (int channel = 0; channel < 3; channel++)
    sum[channel] += factor * reflected[channel];
}

static void shade_pixel(shader *self, uint8_t pixel[3]) {
  const isoslab_scene *scene = self->scene;
  isoslab_find_sight(scene, self->x, self->y, self->sight);
  for (int axis = 0; axis < 3; axis++)
    self->halfway[axis] = self->sight[axis] + isoslab_key_light[axis];
  isoslab_make_unit(self->halfway);
  const int64_t samples = scene->camera->samples;
  float sum[3] = {0, 0, 0}, uncovered = 0;
  for (int64_t y = samples * self->y; y < samples * (self->y + 1); y++)
    for (int64_t x = samples * self->x; x < samples * (self->x + 1); x++) {
      const size_t sample = (size_t)(y * scene->images->width + x);
      if (scene->images->depths[sample] < 1)
        add_light(self, sample, sum);
      else
        uncovered++;
    }
  for (int channel = 0; channel < 3; channel++)
    pixel[channel] =
        (uint8_t)(255 * sqrtf((sum[channel] + uncovered) / (float)(samples * samples)) + 0.5F);
}

void isoslab_shade_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_scene *scene = user;
  const int64_t width = scene->options->width, height = scene->options->height;
  shader self = {.scene = scene};
  isoslab_find_colours(scene, self.surface, self.colours);
  for (self.y = (int64_t)begin; self.y < (int64_t)end; self.y++) {
    uint8_t *row = scene->pixels + 3 * (height - 1 - self.y) * width;
    memset(row, 255, 3 * (size_t)width);
    for (self.x = 0; self.x < width; self.x++)
      if (scene->distances[self.y * width + self.x] != ISOSLAB_NO_DISTANCE)
        shade_pixel(&self, row + 3 * self.x);
  }
}

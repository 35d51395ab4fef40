/* The colours of surfaces. Light is linear in the square of a pixel's value, which is close to sRGB
 * and needs only operations that round alike everywhere. */
#include "picture/scene.h"

/* These differ in lightness as well as in hue. */
static const uint8_t first_colours[][3] = {
    {240, 176, 112}, {88, 156, 222}, {222, 92, 88},   {110, 196, 132}, {172, 132, 216},
    {246, 218, 96},  {84, 204, 208}, {238, 148, 190}, {166, 120, 88},  {186, 214, 100},
    {104, 112, 200}, {92, 168, 150}, {232, 226, 210}, {186, 84, 146}};
enum { FIRST_COLOUR_COUNT = sizeof first_colours / sizeof first_colours[0] };

static const uint8_t single_back[3] = {146, 184, 222};
/* With several surfaces a back keeps its front's hue, and reflects this part of the light. */
#define BACK_SHADE 0.7F

/* Each hue is the golden angle on from the last, and three shades take turns. */
static void make_colour(size_t surface, uint8_t colour[3]) {
  static const int shades[3][2] = {{238, 160}, {190, 92}, {218, 120}};
  const int *shade = shades[surface % 3];
  const uint32_t hue = (uint32_t)surface * 0x9E3779B9u;
  for (uint32_t channel = 0; channel < 3; channel++) {
    const float turn = (float)(uint32_t)(hue + channel * 0x55555555u) * 0x1p-32F;
    const float share = isoslab_within_unit(fabsf(6 * turn - 3) - 1);
    colour[channel] = (uint8_t)((float)shade[1] + share * (float)(shade[0] - shade[1]));
  }
}

static float linear(uint8_t value) {
  return (float)(value * value) / (255 * 255);
}

void isoslab_find_colours(const isoslab_scene *scene, size_t surface, float colours[2][3]) {
  const bool is_single = scene->surface_count <= 1;
  uint8_t front[3];
  if (surface < FIRST_COLOUR_COUNT)
    memcpy(front, is_single ? scene->options->colour : first_colours[surface], sizeof front);
  else
    make_colour(surface, front);
  for (int channel = 0; channel < 3; channel++) {
    colours[0][channel] = linear(front[channel]);
    colours[1][channel] =
        is_single ? linear(single_back[channel]) : BACK_SHADE * colours[0][channel];
  }
}

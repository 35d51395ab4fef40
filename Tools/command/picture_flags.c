#include "picture_flags.h"

#include "outputs.h"
#include "terminal.h"

_Static_assert(ISOSLAB_MAX_PICTURE_LENGTH == 8192, "the help and the error state it");

static const char *take_picture(void *settings, const char *value) {
  ((picture_choice *)settings)->path = value;
  return has_extension(value, ".png") ? NULL : "a name that ends in .png";
}

static int is_length(double pixels) {
  return pixels >= 1 && pixels <= ISOSLAB_MAX_PICTURE_LENGTH && pixels == floor(pixels);
}

static const char *take_size(void *settings, const char *value) {
  picture_choice *self = settings;
  self->shaping_flag = "--size";
  double size[2];
  if (parse_numbers(value, size, 2) != 2 || !is_length(size[0]) || !is_length(size[1]))
    return "a width and a height from 1 to 8192, such as 800,600";
  self->options.width = (uint32_t)size[0];
  self->options.height = (uint32_t)size[1];
  return NULL;
}

static const char *take_view(void *settings, const char *value) {
  picture_choice *self = settings;
  self->shaping_flag = "--view";
  double angles[2];
  if (parse_numbers(value, angles, 2) != 2)
    return "an azimuth and an elevation in degrees, such as 30,25";
  self->options.azimuth = angles[0];
  self->options.elevation = angles[1];
  return NULL;
}

flag_group picture_flag_group(picture_choice *picture) {
  static const flag flags[] = {PICTURE_FLAGS(picture_choice, ), {0}};
  picture->options = isoslab_picture_defaults();
  return (flag_group){"Picture", flags, picture};
}

outcome picture_accept(const picture_choice *picture) {
  return picture->shaping_flag && !picture->path
             ? complain(MISUSED, "%s needs --picture", picture->shaping_flag)
             : SUCCEEDED;
}

uint64_t picture_hash(uint64_t hash, const picture_choice *picture) {
  const isoslab_picture_options *options = &picture->options;
  const double choices[] = {options->width, options->height, options->azimuth, options->elevation};
  return picture->path ? hash_bytes(hash_text(hash, "--picture"), choices, sizeof choices) : hash;
}

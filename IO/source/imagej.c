#include "imagej.h"

#include <math.h>
#include <stdio.h>

typedef struct imagej_value {
  char text[64];
} imagej_value;

/* Empty if the key is absent. */
static imagej_value find_value(const char *description, const char *key) {
  imagej_value value = {{0}};
  char line_start[32];
  const int key_length = snprintf(line_start, sizeof line_start, "\n%s=", key);
  const char *found = strstr(description, line_start);
  if (found) {
    const size_t length = strcspn(found + key_length, "\r\n");
    memcpy(value.text, found + key_length, SOURCE_MIN(length, sizeof value.text - 1));
  }
  return value;
}

static int64_t find_count(const char *description, const char *key) {
  int64_t count;
  return text_to_integer(find_value(description, key).text, &count) && count > 1 ? count : 1;
}

/* 0 if it is absent. */
static double find_number(const char *description, const char *key) {
  double number;
  return text_to_double(find_value(description, key).text, &number) && isfinite(number) ? number
                                                                                        : 0;
}

bool imagej_wrote(const char *description) {
  return text_starts_with(description, "ImageJ=");
}

int64_t imagej_image_count(const char *description) {
  return imagej_wrote(description) ? find_count(description, "images") : 1;
}

isoslab_status imagej_set_shape(isoslab_source *source, const char *description, isoslab_type type,
                                int64_t lengths[4]) {
  const char *path = source->files.items[0];
  const int64_t count = lengths[2], announced = imagej_image_count(description);
  const int64_t channels = find_count(description, "channels");
  const int64_t frames = find_count(description, "frames");
  if (announced != count) {
    text_list_add(&source->notes,
                  "Its ImageJ description counts %" PRId64 " pictures, but it has %" PRId64
                  " pages, which are read as slices.",
                  announced, count);
  } else if (channels == count || frames == count) {
    /* Programs that write ImageJ's format often give a plain stack the wrong axis. */
    text_list_add(&source->notes, "Its ImageJ %s are read as slices, since it has no other axis.",
                  frames == count ? "frames" : "channels");
  } else if (channels > 1) {
    return FAIL_FILE(&source->failure, path,
                     "it has %" PRId64 " channels; save the one to contour on its own", channels);
  } else if (count % frames) {
    return FAIL_FILE(&source->failure, path,
                     "its %" PRId64 " pictures do not divide into %" PRId64 " frames", count,
                     frames);
  } else {
    lengths[2] = count / frames;
    lengths[3] = frames;
  }
  SOURCE_TRY(source_set_shape(source, path, type, lengths));
  const double interval = find_number(description, "finterval");
  if (interval > 0)
    source_set_even_times(source, 0, interval);
  return ISOSLAB_OK;
}

/* ImageJ escapes what is not ASCII; of that, units have only the micro and angstrom signs. */
static imagej_value find_unit(const char *description, const char *key) {
  static const char *const spellings[][2] = {{"\\u00B5m|\\u03BCm|\xb5m|um|micron|microns", "µm"},
                                             {"\\u00C5|\\u212B|\xc5", "Å"},
                                             {"pixel|pixels", ""}};
  imagej_value unit = find_value(description, key);
  for (size_t i = 0; i < SOURCE_COUNT(spellings); ++i)
    if (text_is_one_of(unit.text, spellings[i][0]))
      snprintf(unit.text, sizeof unit.text, "%s", spellings[i][1]);
  return unit;
}

static double metres_in(const char *unit) {
  static const struct {
    const char *name;
    double metres;
  } units[] = {{"Å", 1e-10}, {"nm", 1e-9},   {"µm", 1e-6},    {"mm", 1e-3},
               {"cm", 1e-2}, {"m|meter", 1}, {"inch", 0.0254}};
  for (size_t i = 0; i < SOURCE_COUNT(units); ++i)
    if (text_is_one_of(unit, units[i].name))
      return units[i].metres;
  return 0;
}

/* y and z may have units of their own. */
static void convert_to_x_unit(isoslab_source *source, const char *description, int axis) {
  const imagej_value unit = find_unit(description, axis == 1 ? "yunit" : "zunit");
  if (!unit.text[0] || !strcmp(unit.text, source->unit))
    return;
  if (metres_in(unit.text) > 0 && metres_in(source->unit) > 0)
    source->info.spacing[axis] *= metres_in(unit.text) / metres_in(source->unit);
  else
    text_list_add(&source->notes, "The %c spacing is in another unit, %s.", "xyz"[axis], unit.text);
}

void imagej_calibrate(isoslab_source *source, const char *description, const double resolution[2]) {
  static const char *const origin_keys[] = {"xorigin", "yorigin", "zorigin"};
  double *spacing = source->info.spacing;
  source_set_unit(source, find_unit(description, "unit").text);
  for (int axis = 0; axis < 2; ++axis)
    if (resolution[axis] > 0)
      spacing[axis] = 1 / resolution[axis];
  const double depth = fabs(find_number(description, "spacing"));
  convert_to_x_unit(source, description, 1);
  if (depth > 0 || source->files.count == 1) {
    spacing[2] = depth > 0 ? depth : 1;
    convert_to_x_unit(source, description, 2);
  } else if (spacing[0] != 1 && !source->options.has_spacing) {
    spacing[2] = spacing[0];
    text_list_add(&source->notes, "The slices give no z spacing, so it is taken to equal x's.");
  }
  /* ImageJ's origin is the pixel that lies at 0. */
  const double *used = source->options.has_spacing ? source->options.spacing : spacing;
  for (int axis = 0; axis < 3; ++axis)
    source->info.origin[axis] = 0 - find_number(description, origin_keys[axis]) * used[axis];
  if (find_value(description, "cf").text[0])
    text_list_add(
        &source->notes,
        "Samples keep their stored values; ImageJ's calibration function is not applied.");
}

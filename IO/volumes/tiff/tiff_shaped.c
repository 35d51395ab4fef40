#include "volumes/tiff/tiff_shaped.h"

#include "common/length_unit.h"
#include "volumes/tiff/tiff_resolution.h"

#include <json.h>

/* NumPy's own limit. */
#define MOST_AXES 64
#define UNNAMED 'Q'

/* The axes that are longer than 1, slowest first, by tifffile's letters. */
typedef struct array_shape {
  int rank;
  int64_t lengths[MOST_AXES];
  char letters[MOST_AXES];
} array_shape;

bool shaped_wrote(const char *description) {
  return *description == '{' && strstr(description, "\"shape\":");
}

/* NULL unless it is there and of that type. */
static json_object *member(const json_object *object, const char *key, json_type type) {
  json_object *value = NULL;
  return json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type) ? value
                                                                                            : NULL;
}

static const char *member_text(const json_object *object, const char *key) {
  json_object *value = member(object, key, json_type_string);
  return value ? json_object_get_string(value) : "";
}

/* False if the JSON is another program's. */
static bool read_shape(const json_object *root, array_shape *shape) {
  const json_object *lengths = member(root, "shape", json_type_array);
  const size_t count = lengths ? json_object_array_length(lengths) : 0;
  const char *letters = member_text(root, "axes");
  for (size_t i = 0; i < count && count <= MOST_AXES; ++i) {
    const json_object *item = json_object_array_get_idx(lengths, i);
    const int64_t length = json_object_get_int64(item);
    if (!json_object_is_type(item, json_type_int) || length < 1)
      return false;
    shape->lengths[shape->rank] = length;
    shape->letters[shape->rank] =
        (char)(strlen(letters) == count ? text_lower(letters[i]) - 'a' + 'A' : UNNAMED);
    shape->rank += length > 1;
  }
  return count && count <= MOST_AXES;
}

static void read_channel_names(const json_object *root, text_list *names) {
  const json_object *list =
      member(member(root, "Channel", json_type_object), "Name", json_type_array);
  for (size_t i = 0; list && i < json_object_array_length(list); ++i) {
    const char *name = json_object_get_string(json_object_array_get_idx(list, i));
    text_list_add(names, "%s", name ? name : "");
  }
}

static bool is_one_of(char letter, const char *letters) {
  return letter && strchr(letters, letter);
}

/* Takes the axes of a picture's samples, columns and rows off the shape. `spatial` gets the letters
 * of the last two. */
static void remove_picture_axes(const isoslab_source *source, const tiff_page *page,
                                array_shape *shape, char spatial[3], tiff_axes *axes) {
  if (!page->is_separate && shape->rank && shape->lengths[shape->rank - 1] == page->sample_count)
    --shape->rank;
  if (page->picture.width > 1 && shape->rank)
    spatial[0] = shape->letters[--shape->rank];
  if (page->picture.height > 1 && shape->rank)
    spatial[1] = shape->letters[--shape->rank];
  const int at = shape->rank - 1 - (page->depth > 1);
  if (!page->is_separate || at < 0 || shape->lengths[at] != page->sample_count)
    return;
  /* tifffile saves an array of three or four slices as the planes of one RGB picture. */
  const bool is_chosen = source && source->options.has_channel && shape->letters[at] == UNNAMED;
  axes->samples_are_planes = shape->letters[at] != 'S' && !is_chosen;
  if (!axes->samples_are_planes) {
    shape->lengths[at] = shape->lengths[shape->rank - 1];
    shape->letters[at] = shape->letters[shape->rank - 1];
    --shape->rank;
  }
}

static tiff_axis named_axis(char letter) {
  return is_one_of(letter, "XYZ")   ? AXIS_Z
         : letter == 'T'            ? AXIS_TIME
         : is_one_of(letter, "CSE") ? AXIS_CHANNEL
                                    : AXIS_COUNT;
}

/* Axes that have no name, or one that means nothing here, are z and then time. */
static isoslab_status assign_axes(isoslab_source *source, const tiff_file *file,
                                  const array_shape *shape, char spatial[3], tiff_axes *axes) {
  bool is_taken[AXIS_COUNT + 1] = {false};
  for (int i = 0; i < shape->rank; ++i)
    is_taken[named_axis(shape->letters[i])] = true;
  for (int i = shape->rank - 1; i >= 0; --i) {
    tiff_axis axis = named_axis(shape->letters[i]);
    if (axis == AXIS_Z)
      spatial[2] = shape->letters[i];
    if (axis == AXIS_COUNT) {
      axis = is_taken[AXIS_Z] ? AXIS_TIME : AXIS_Z;
      if (axis == AXIS_TIME && source)
        text_list_add(&source->notes,
                      "An axis that is not named z, time or channel is read as time.");
    }
    if (axes->lengths[axis] > 1)
      return FAIL_FILE(file->fault, file->input->path,
                       "its array has %d axes besides rows and columns, which are not one each of "
                       "z, time and channel; save it with those named, as in 'TZCYX'",
                       shape->rank);
    is_taken[axis] = true;
    tiff_axes_add(axes, axis, shape->lengths[i]);
  }
  return ISOSLAB_OK;
}

/* An array saved as "XYZ" has its columns along z. */
static void turn_axes(isoslab_source *source, const char spatial[3]) {
  if (!memchr(spatial, 'X', 3) || !memchr(spatial, 'Y', 3) || !memchr(spatial, 'Z', 3))
    return;
  for (int row = 0; row < 3; ++row)
    for (int axis = 0; axis < 3; ++axis)
      source->info.direction[3 * row + axis] = spatial[axis] == "XYZ"[row];
}

static isoslab_status read_axes(isoslab_source *source, const tiff_file *file,
                                const tiff_page *first, const json_object *root, tiff_axes *axes) {
  array_shape shape = {0};
  char spatial[3] = {'X', 'Y', 'Z'};
  if (!read_shape(root, &shape))
    return ISOSLAB_OK;
  remove_picture_axes(source, first, &shape, spatial, axes);
  if (is_one_of(spatial[0], "TCSE") || is_one_of(spatial[1], "TCSE"))
    return FAIL_FILE(file->fault, file->input->path,
                     "its axes are %s, so channels or times run across each page; save it with "
                     "those first, as in 'TZCYX'",
                     member_text(root, "axes"));
  ISOSLAB_TRY(assign_axes(source, file, &shape, spatial, axes));
  read_channel_names(root, &axes->channel_names);
  /* A slice that another program cut from such a file keeps the description. */
  const uint64_t end = first->run_offset + first->run_size;
  axes->is_run =
      json_object_get_boolean(member(root, "truncated", json_type_boolean)) &&
      (text_starts_with(tiff_text(file, TIFFTAG_SOFTWARE), "tifffile") ||
       (first->run_offset && file->input->size - end >= first->run_size &&
        TIFFCurrentDirOffset(file->tiff) < first->run_offset && TIFFLastDirectory(file->tiff)));
  if (source)
    turn_axes(source, spatial);
  if (source && axes->samples_are_planes && first->picture.pixels.is_rgb &&
      axes->lengths[AXIS_CHANNEL] == 1)
    text_list_add(&source->notes, "Its colour planes are read as an axis of tifffile's array; "
                                  "choose a channel if they are colours.");
  return ISOSLAB_OK;
}

isoslab_status shaped_read_axes(isoslab_source *source, const tiff_file *file,
                                const tiff_page *first, tiff_axes *axes) {
  enum json_tokener_error error;
  json_object *root = json_tokener_parse_verbose(tiff_text(file, TIFFTAG_IMAGEDESCRIPTION), &error);
  if (!root)
    return FAIL_FILE(file->fault, file->input->path, "its JSON description is damaged: %s",
                     json_tokener_error_desc(error));
  *axes = tiff_axes_start("tifffile");
  const isoslab_status status = read_axes(source, file, first, root, axes);
  json_object_put(root);
  return status;
}

/* Scripts pass tifffile ImageJ's keys "spacing" and "unit" also without asking for its format. */
void shaped_calibrate(isoslab_source *source, const tiff_file *file) {
  json_object *root = json_tokener_parse(tiff_text(file, TIFFTAG_IMAGEDESCRIPTION));
  const char *unit = member_text(root, "unit");
  const json_object *depth = member(root, "spacing", json_type_double);
  if (!depth)
    depth = member(root, "spacing", json_type_int);
  voxel_size voxel = tiff_resolution(file);
  /* Beside no spacing, the unit may be that of the samples. */
  if (voxel.lengths[0] == 0 && (depth || length_unit_ratio(unit, "m") > 0))
    voxel = tiff_resolution_in(file, unit);
  if (depth)
    voxel_size_set(&voxel, 2, json_object_get_double(depth), unit);
  voxel_size_apply(source, &voxel);
  json_object_put(root);
}

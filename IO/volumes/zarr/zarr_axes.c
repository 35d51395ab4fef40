/* Which of an array's axes is which, and the geometry that OME-Zarr gives them. */
#include "volumes/zarr/zarr_array.h"

#include "common/length_unit.h"

/* More names than this would not fit a message. */
enum { MOST_CHANNEL_NAMES = 256 };

static json_object *axis_entry(const zarr_node *node, const zarr_image *image, int index) {
  json_object *lists[] = {zarr_member(image->multiscale, "axes"),
                          zarr_member(node->metadata, "dimension_names"),
                          zarr_member(node->attributes, "_ARRAY_DIMENSIONS")};
  return zarr_item(lists[lists[0] ? 0 : lists[1] ? 1 : 2], index);
}

/* An entry is a name, or OME's map with a name and a type. */
static zarr_role role_of(json_object *entry) {
  static const char *const names[] = {"x", "y", "z", "t|time", "c|channel|band"};
  const char *name = *zarr_text(entry) ? zarr_text(entry) : zarr_member_text(entry, "name");
  zarr_role role = ROLE_X;
  while (role < ROLE_COUNT && !text_is_one_of(name, names[role]) &&
         !text_is_one_of(zarr_member_text(entry, "type"), names[role]))
    ++role;
  return role;
}

/* Axes that have no known name take the roles that are left, from the last axis on. */
static isoslab_status assign_roles(isoslab_source *source, zarr_array *array, const zarr_node *node,
                                   const zarr_image *image) {
  bool is_taken[ZARR_MAX_RANK] = {false};
  for (int role = 0; role < ROLE_COUNT; ++role)
    array->axes[role].index = -1;
  for (int index = 0; index < array->rank; ++index) {
    const zarr_role role = role_of(axis_entry(node, image, index));
    is_taken[index] = role < ROLE_COUNT && array->axes[role].index < 0;
    if (is_taken[index])
      array->axes[role].index = index;
  }
  const bool channel_is_first = array->rank >= ROLE_COUNT || source->options.has_channel;
  const zarr_role roles[] = {ROLE_X, ROLE_Y, ROLE_Z, channel_is_first ? ROLE_CHANNEL : ROLE_TIME,
                             channel_is_first ? ROLE_TIME : ROLE_CHANNEL};
  size_t next = 0;
  for (int index = array->rank - 1; index >= 0; --index) {
    while (next < ROLE_COUNT && array->axes[roles[next]].index >= 0)
      ++next;
    const bool is_padding = array->rank == 4 && index == 3 && array->shape[index] == 1;
    if (is_taken[index] || is_padding)
      continue;
    if (next < ROLE_COUNT)
      array->axes[roles[next]].index = index;
    else if (array->shape[index] > 1)
      return FAIL_FILE(&source->fault, array->folder,
                       "it has more axes than x, y, z, time and channels");
  }
  return ISOSLAB_OK;
}

static void lay_out(const zarr_array *array, zarr_axis *axis) {
  const int index = axis->index;
  *axis = (zarr_axis){index, 1, 1, 1, 1, 1, 1};
  if (index < 0)
    return;
  axis->length = array->shape[index];
  axis->chunk = array->chunk[index];
  axis->file_length = array->file_shape[index];
  axis->file_count = (axis->length - 1) / axis->file_length + 1;
  for (int i = array->rank - 1; array->codecs.order[i] != index; --i)
    axis->stride *= array->chunk[array->codecs.order[i]];
  for (int i = array->rank - 1; i > index; --i)
    axis->index_stride *= array->file_shape[i] / array->chunk[i];
}

static isoslab_status choose_channel(isoslab_source *source, zarr_array *array,
                                     const zarr_image *image) {
  const int64_t count = array->axes[ROLE_CHANNEL].length;
  const json_object *channels = zarr_member(zarr_ome(&image->group, "omero"), "channels");
  const char *names[MOST_CHANNEL_NAMES];
  for (size_t i = 0; i < MOST_CHANNEL_NAMES; ++i)
    names[i] = zarr_member_text(zarr_item(channels, i), "label");
  return source_choose_channel(source, array->folder, count,
                               count <= MOST_CHANNEL_NAMES ? names : NULL, &array->channel);
}

/* A position is offset + scale * index, for x, y, z and time. */
typedef struct axis_map {
  double scale[4], offset[4];
} axis_map;

static isoslab_status transform(isoslab_source *source, const zarr_array *array,
                                const json_object *owner, axis_map *map) {
  const json_object *steps = zarr_member(owner, "coordinateTransformations");
  for (size_t i = 0; i < zarr_length(steps); ++i) {
    const char *type = zarr_member_text(zarr_item(steps, i), "type");
    const bool is_scale = !strcmp(type, "scale");
    double numbers[ZARR_MAX_RANK];
    if (!strcmp(type, "identity"))
      continue;
    if ((!is_scale && strcmp(type, "translation") != 0) ||
        !zarr_reals(zarr_member(zarr_item(steps, i), type), array->rank, numbers))
      return FAIL_FILE(&source->fault, array->folder,
                       "its transformation \"%.100s\" is no scale or translation with %d numbers",
                       type, array->rank);
    for (int role = 0; role < 4; ++role) {
      const int index = array->axes[role].index;
      if (index >= 0 && is_scale) {
        map->scale[role] *= numbers[index];
        map->offset[role] *= numbers[index];
      } else if (index >= 0) {
        map->offset[role] += numbers[index];
      }
    }
  }
  return ISOSLAB_OK;
}

static const char *short_unit(const char *unit) {
  static const char *const names[] = {"pm", "\u00c5", "nm", "\u00b5m", "mm", "cm", "m", "km"};
  for (size_t i = 0; i < IO_COUNT(names); ++i)
    if (length_unit_ratio(unit, names[i]) == 1)
      return names[i];
  return unit;
}

static isoslab_status read_geometry(isoslab_source *source, const zarr_array *array,
                                    const zarr_image *image) {
  isoslab_source_info *info = &source->info;
  const json_object *axes = zarr_member(image->multiscale, "axes");
  if (axes && zarr_length(axes) != (size_t)array->rank)
    return FAIL_FILE(&source->fault, array->folder, "it has %d axes, and its image names %zu",
                     array->rank, zarr_length(axes));
  axis_map map = {.scale = {1, 1, 1, 1}};
  ISOSLAB_TRY(transform(source, array, image->level, &map));
  ISOSLAB_TRY(transform(source, array, image->multiscale, &map));
  memcpy(info->spacing, map.scale, sizeof info->spacing);
  memcpy(info->origin, map.offset, sizeof info->origin);
  source_set_even_times(source, map.offset[ROLE_TIME], map.scale[ROLE_TIME]);
  const char *units[3];
  for (int role = 0; role < 3; ++role)
    units[role] = short_unit(zarr_member_text(zarr_item(axes, array->axes[role].index), "unit"));
  source_convert_units(source, units);
  if (array->axes[ROLE_Z].index < 0 && info->spacing[0] != 1)
    source_assume_z_spacing(source);

  const json_object *own = zarr_member(image->group.attributes, "isoslab");
  double direction[9];
  if (zarr_reals(zarr_member(own, "direction"), 9, direction))
    memcpy(info->direction, direction, sizeof direction);
  snprintf(source->space, sizeof source->space, "%s", zarr_member_text(own, "space"));
  if (!*source->unit)
    source_set_unit(source, zarr_member_text(own, "unit"));
  return ISOSLAB_OK;
}

isoslab_status zarr_describe_volume(isoslab_source *source, zarr_array *array,
                                    const zarr_node *node, const zarr_image *image) {
  ISOSLAB_TRY(assign_roles(source, array, node, image));
  int64_t lengths[ROLE_COUNT];
  for (int role = 0; role < ROLE_COUNT; ++role) {
    lay_out(array, &array->axes[role]);
    lengths[role] = array->axes[role].length;
  }
  ISOSLAB_TRY(source_set_shape(source, array->folder, array->type, lengths));
  ISOSLAB_TRY(choose_channel(source, array, image));
  if (zarr_member(node->attributes, "scale_factor") || zarr_member(node->attributes, "add_offset"))
    text_list_add(&source->notes, "Samples keep their stored values; the attributes scale_factor "
                                  "and add_offset are not applied.");
  return read_geometry(source, array, image);
}

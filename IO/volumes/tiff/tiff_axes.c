#include "volumes/tiff/tiff_axes.h"

tiff_axes tiff_axes_start(const char *writer) {
  return (tiff_axes){.writer = writer, .lengths = {1, 1, 1}, .plane_count = 1};
}

void tiff_axes_add(tiff_axes *axes, tiff_axis axis, int64_t length) {
  axes->lengths[axis] = length;
  axes->strides[axis] = axes->plane_count;
  if (__builtin_mul_overflow(axes->plane_count, length, &axes->plane_count))
    axes->plane_count = INT64_MAX;
}

/* tifffile gives a plain 3-D array's first axis to unnamed channels. */
static bool is_plain_stack(const isoslab_source *source, const tiff_axes *axes, tiff_axis axis) {
  for (size_t i = 0; i < axes->channel_names.count; ++i)
    if (*axes->channel_names.items[i])
      return false;
  return axes->lengths[axis] == axes->plane_count && !source->options.has_channel;
}

static void count_along_z(tiff_axes *axes, int64_t plane_count) {
  axes->plane_count = axes->lengths[AXIS_TIME] = axes->lengths[AXIS_CHANNEL] = 1;
  tiff_axes_add(axes, AXIS_Z, plane_count);
}

isoslab_status tiff_axes_fit(isoslab_source *source, tiff_axes *axes, int64_t plane_count) {
  if (axes->plane_count == plane_count)
    return ISOSLAB_OK;
  if (axes->lengths[AXIS_Z] != axes->plane_count && !is_plain_stack(source, axes, AXIS_TIME) &&
      !is_plain_stack(source, axes, AXIS_CHANNEL))
    return FAIL_FILE(&source->fault, source->files.items[0],
                     "its %s description counts %" PRId64 " pictures, but it has %" PRId64
                     ", so its slices cannot be told from its channels or times",
                     axes->writer, axes->plane_count, plane_count);
  if (axes->plane_count > 1)
    text_list_add(&source->notes,
                  "Its %s description counts %" PRId64 " pictures, but it has %" PRId64
                  ", which are read as slices.",
                  axes->writer, axes->plane_count, plane_count);
  count_along_z(axes, plane_count);
  return ISOSLAB_OK;
}

isoslab_status tiff_axes_settle(isoslab_source *source, tiff_axes *axes) {
  const char *path = source->files.items[0];
  if (axes->channel_names.out_of_memory)
    return FAIL_MEMORY(&source->fault, path);
  if (axes->plane_count > ISOSLAB_MAX_SAMPLES)
    return FAIL_LIMIT(&source->fault, path, "it exceeds the limit of %" PRId64 " samples",
                      ISOSLAB_MAX_SAMPLES);
  for (tiff_axis axis = AXIS_TIME; axis < AXIS_COUNT; ++axis)
    if (axes->lengths[axis] > 1 && is_plain_stack(source, axes, axis)) {
      text_list_add(&source->notes, "Its %s %s are read as slices, since it has no other axis.",
                    axes->writer, axis == AXIS_TIME ? "frames" : "channels");
      count_along_z(axes, axes->plane_count);
    }
  const int64_t count = axes->lengths[AXIS_CHANNEL];
  if (count == 1)
    return ISOSLAB_OK;
  const bool is_named = (int64_t)axes->channel_names.count >= count;
  int64_t channel;
  ISOSLAB_TRY(source_choose_channel(
      source, path, count, is_named ? (const char *const *)axes->channel_names.items : NULL,
      &channel));
  axes->first_plane = channel * axes->strides[AXIS_CHANNEL];
  return ISOSLAB_OK;
}

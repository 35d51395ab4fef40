#include "volumes/tiff/imagej.h"

#include "common/frame.h"
#include "platform/text.h"
#include "volumes/tiff/tiff_resolution.h"

#include <math.h>
#include <stdio.h>

enum { TAG_METADATA_SIZES = 50838, TAG_METADATA = 50839 };
enum { LABELS = 0x6c61626c }; /* "labl" */
/* More labels than this would not fit a message. */
#define MOST_CHANNEL_NAMES 256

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
    memcpy(value.text, found + key_length, IO_MIN(length, sizeof value.text - 1));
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

/* ImageJ has only unsigned 16-bit pixels, and calibrates them with a line to stand for signed ones.
 */
tiff_style imagej_style(const char *description) {
  const bool is_line = !strcmp(find_value(description, "cf").text, "0");
  return (tiff_style){.ignores_palette = true,
                      .is_offset = is_line && find_number(description, "c0") == INT16_MIN &&
                                   find_number(description, "c1") == 1};
}

/* Past 4 GB, ImageJ describes only the first page and lets the others' samples follow it. A slice
 * that another program cut from a stack keeps the description too, but no samples follow it. */
static bool is_run(const tiff_file *file, const tiff_page *first, int64_t count) {
  const uint64_t padded_end = (first->run_offset + first->run_size + 1) / 2 * 2;
  if (count < 2 || !first->run_offset || TIFFIsBigTIFF(file->tiff) ||
      TIFFCurrentDirOffset(file->tiff) > first->run_offset || file->input->size <= padded_end)
    return false;
  return TIFFLastDirectory(file->tiff) || (uint64_t)count > UINT32_MAX / first->run_size;
}

static void add_label(const tiff_file *file, uint64_t offset, uint64_t size, text_list *names) {
  char stored[128], label[256] = {0};
  size_t stored_size = IO_MIN(size, sizeof stored);
  isoslab_fault ignored;
  if (!input_read(file->input, offset, stored_size, stored, &ignored))
    text_from_utf16(stored, &stored_size, TIFFIsBigEndian(file->tiff), label, sizeof label - 1);
  text_list_add(names, "%.*s", (int)strcspn(label, "\r\n"), label);
}

/* The metadata is a header of pairs of a kind and a count, then that many entries of each kind. The
 * labels of the first pictures are those of the channels. */
static void read_channel_names(const tiff_file *file, tiff_axes *axes) {
  const tiff_array sizes = tiff_find_array(file, TAG_METADATA_SIZES);
  const uint64_t header_size = tiff_array_item(file, sizes, 0);
  const tiff_array header = {tiff_find_array(file, TAG_METADATA).offset,
                             IO_MIN(header_size, file->input->size) / 4, 4};
  uint64_t first = 1, pair = 1;
  for (; pair < header.count && tiff_array_item(file, header, pair) != LABELS; pair += 2)
    first += tiff_array_item(file, header, pair + 1);
  const uint64_t count = IO_MIN(axes->lengths[AXIS_CHANNEL], MOST_CHANNEL_NAMES);
  if (tiff_array_item(file, header, pair + 1) < count || first + count > sizes.count)
    return;
  for (uint64_t entry = 0, offset = header.offset; entry < first + count; ++entry) {
    const uint64_t size = tiff_array_item(file, sizes, entry);
    if (entry >= first)
      add_label(file, offset, size, &axes->channel_names);
    offset += size;
  }
}

isoslab_status imagej_read_axes(const tiff_file *file, const tiff_page *first, tiff_axes *axes) {
  const char *description = tiff_text(file, TIFFTAG_IMAGEDESCRIPTION);
  const int64_t count = find_count(description, "images");
  const int64_t channels = find_count(description, "channels");
  const int64_t frames = find_count(description, "frames");
  const bool divides = count % channels == 0 && count / channels % frames == 0;
  *axes = tiff_axes_start("ImageJ");
  tiff_axes_add(axes, AXIS_CHANNEL, channels);
  tiff_axes_add(axes, AXIS_Z,
                divides && count > 1 ? count / channels / frames
                                     : find_count(description, "slices"));
  tiff_axes_add(axes, AXIS_TIME, frames);
  axes->interval = find_number(description, "finterval");
  axes->is_run = is_run(file, first, count);
  if (axes->is_run && !divides)
    return FAIL_FILE(file->fault, file->input->path,
                     "its %" PRId64 " pictures do not divide into its channels and frames", count);
  if (channels > 1)
    read_channel_names(file, axes);
  return ISOSLAB_OK;
}

static bool find_numbers(const char *description, const char *line_start, double *numbers,
                         int count) {
  const char *found = strstr(description, line_start);
  const char *text = found ? found + strlen(line_start) : NULL;
  for (int i = 0; text && i < count; ++i) {
    char *end;
    numbers[i] = isoslab_strtod(text, &end);
    text = end > text && *end == (i + 1 < count ? ',' : '\n') ? end + 1 : NULL;
  }
  return text != NULL;
}

/* What Isoslab adds to the description: the digits that the resolution tags lose, unless another
 * program has changed those, and what ImageJ has no place for. */
static void read_own_geometry(isoslab_source *source, const char *description) {
  isoslab_source_info *info = &source->info;
  double numbers[9];
  if (find_numbers(description, "\nisoslab_pixel=", numbers, 2))
    for (int axis = 0; axis < 2; ++axis)
      if (fabs(numbers[axis] - info->spacing[axis]) < 2e-6 * info->spacing[axis])
        info->spacing[axis] = numbers[axis];
  if (find_numbers(description, "\nisoslab_direction=", numbers, 9))
    memcpy(info->direction, numbers, sizeof numbers);
  snprintf(source->space, sizeof source->space, "%s",
           frame_spell_space(find_value(description, "isoslab_space").text));
}

void imagej_calibrate(isoslab_source *source, const tiff_file *file) {
  static const char *const origin_keys[] = {"xorigin", "yorigin", "zorigin"};
  const char *description = tiff_text(file, TIFFTAG_IMAGEDESCRIPTION);
  const imagej_value unit = find_value(description, "unit");
  voxel_size voxel = tiff_resolution(file);
  const char *z_unit = "";
  /* If only the TIFF tags give a unit, ImageJ uses it only if it is the centimetre. */
  if (!unit.text[0] && voxel.lengths[0] > 0 && tiff_resolution_unit(file) == RESUNIT_CENTIMETER)
    z_unit = "cm";
  else if (unit.text[0] || voxel.lengths[0] == 0)
    voxel = tiff_resolution_in(file, unit.text);
  const imagej_value own_y = find_value(description, "yunit");
  const imagej_value own_z = find_value(description, "zunit");
  if (own_y.text[0])
    voxel_size_set(&voxel, 1, voxel.lengths[1], own_y.text);
  voxel_size_set(&voxel, 2, fabs(find_number(description, "spacing")),
                 own_z.text[0] ? own_z.text : z_unit);
  voxel_size_apply(source, &voxel);
  read_own_geometry(source, description);
  /* ImageJ's origin is the pixel that lies at 0. */
  const double *used = source->options.has_spacing ? source->options.spacing : source->info.spacing;
  for (int axis = 0; axis < 3; ++axis)
    source->info.origin[axis] = 0 - find_number(description, origin_keys[axis]) * used[axis];
  if (find_value(description, "cf").text[0] && !file->style.is_offset)
    text_list_add(
        &source->notes,
        "Samples keep their stored values; ImageJ's calibration function is not applied.");
}

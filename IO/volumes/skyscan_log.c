#include "volumes/skyscan_log.h"

#include "common/paths.h"
#include "platform/extensions.h"
#include "volumes/text_header.h"
#include "volumes/voxel_size.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIXEL_SIZE, WIDTH, HEIGHT, UNDERSAMPLING, SECTIONS, KEY_COUNT };

/* Where the digits before a name's extension start. */
static const char *slice_number(const char *path) {
  const char *name = path_name(path), *digits = strrchr(name, '.');
  while (digits && digits > name && text_is_digit(digits[-1]))
    --digits;
  return digits ? digits : name;
}

bool skyscan_names_log(const char *path) {
  return text_equal(path_extension(path), "log") && isoslab_strcasestr(path_name(path), "_rec");
}

bool skyscan_names_slice(const char *log, const char *path) {
  const char *name = path_name(path), *number = slice_number(path);
  char stem[NAME_MAX + 1];
  snprintf(stem, sizeof stem, "%.*s", (int)(path_extension(log) - 1 - path_name(log)),
           path_name(log));
  const char *rest = text_starts_with(name, stem) ? name + strlen(stem) : NULL;
  return rest && text_is_digit(*number) && (rest == number || (*rest == '_' && rest + 1 == number));
}

/* Its place among the skipped files, or their count. */
static size_t find_log(const isoslab_source *source, text_list *found) {
  const char *slice = source->files.items[0], *name = path_name(slice);
  char log[NAME_MAX + 8];
  isoslab_fault ignored;
  int length = (int)(slice_number(slice) - name);
  snprintf(log, sizeof log, "%.*s", length, name);
  if (!isoslab_strcasestr(log, "_rec"))
    return source->skipped_files.count;
  /* A separator before the number may be left out of the log's name. */
  for (int attempt = 0; attempt < 1 + (name[length - 1] == '_') && !found->count; ++attempt) {
    snprintf(log, sizeof log, "%.*s.log", length - attempt, name);
    paths_add_named(slice, log, found, &ignored);
  }
  size_t place = 0;
  while (place < source->skipped_files.count &&
         !text_equal(source->skipped_files.items[place], log))
    ++place;
  return place;
}

/* The other sections have the detector's pixel size, under much the same name. */
static isoslab_status read_values(text_header *header, double values[KEY_COUNT]) {
  static const char *const keys[] = {"Pixel Size (um)", "Result Image Width (pixels)",
                                     "Result Image Height (pixels)", "Undersampling factor",
                                     "Sections Count"};
  for (bool in_section = false;;) {
    char *line;
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line)
      return ISOSLAB_OK;
    if (*line == '[')
      in_section = text_is_one_of(line, "[Reconstruction]");
    char *value = strchr(line, '=');
    if (!in_section || !value)
      continue;
    *value++ = '\0';
    char *comma = strchr(value, ',');
    if (comma)
      *comma = '.';
    for (int key = 0; key < KEY_COUNT; ++key)
      if (text_is_one_of(line, keys[key]) && !text_to_double(value, &values[key]))
        return FAIL_HEADER(header, "its %s is '%s', not a number; give your own spacing", keys[key],
                           value);
  }
}

/* Files are numbered by the rows of the detector, so a stack may hold every second one. */
static double rows_a_slice(const text_list *files) {
  if (files->count < 3)
    return 1;
  return (double)strtoull(slice_number(files->items[2]), NULL, 10) -
         (double)strtoull(slice_number(files->items[1]), NULL, 10);
}

static isoslab_status read_log(text_header *header) {
  isoslab_source *source = header->source;
  const double width = (double)source->info.dims[0], height = (double)source->info.dims[1];
  double values[KEY_COUNT] = {0, width, height, 1, 0};
  ISOSLAB_TRY(read_values(header, values));
  if (!(values[PIXEL_SIZE] > 0))
    return ISOSLAB_OK;
  const char *name = path_name(header->file.path);
  if (values[WIDTH] != width || values[HEIGHT] != height) {
    text_list_add(&source->notes,
                  "%s is for slices of another size, so its pixel size is not used.", name);
    return ISOSLAB_OK;
  }
  const double step = rows_a_slice(&source->files) / IO_MAX(values[UNDERSAMPLING], 1);
  voxel_size voxel = {0};
  for (int axis = 0; axis < 3; ++axis)
    voxel_size_set(&voxel, axis, values[PIXEL_SIZE] * (axis == 2 ? IO_MAX(step, 1) : 1), "µm");
  voxel_size_apply(source, &voxel);
  text_list_add(&source->notes, "The voxel size is from %s.", name);
  if (values[SECTIONS] > (double)source->info.dims[2])
    text_list_add(&source->notes, "The log counts %.0f slices, of which %" PRId64 " are here.",
                  values[SECTIONS], source->info.dims[2]);
  return ISOSLAB_OK;
}

isoslab_status skyscan_calibrate(isoslab_source *source) {
  text_list found = {0}, *files = &source->files, *skipped = &source->skipped_files;
  const size_t place = find_log(source, &found);
  const bool is_found = found.count > 0;
  if (is_found)
    text_list_add(files, "%s", found.items[0]);
  text_list_clear(&found);
  if (!is_found || files->out_of_memory)
    return ISOSLAB_OK;
  char *log = files->items[files->count - 1];
  memmove(files->items + 1, files->items, (files->count - 1) * sizeof log);
  files->items[0] = log;
  if (place < skipped->count) {
    free(skipped->items[place]);
    memmove(skipped->items + place, skipped->items + place + 1,
            (--skipped->count - place) * sizeof log);
  }
  return header_run(source, NULL, read_log);
}

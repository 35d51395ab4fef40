/* Lists an array's files. Writers leave out a chunk that holds only the fill value, so a missing
 * file is an error only where something says that it should be there. */
#include "volumes/zarr/zarr_array.h"

#include "platform/folders.h"

#include <stdlib.h>

typedef struct survey {
  int64_t count, stored_count;
  int64_t first_absent; /* `count` if there is none */
} survey;

/* The place of a file's first sample. */
static void place_of_file(const zarr_array *array, int64_t number, int64_t place[4]) {
  for (int role = 0; role < 4; number /= array->axes[role++].file_count)
    place[role] = number % array->axes[role].file_count * array->axes[role].file_length;
}

static void path_of_file(const zarr_array *array, int64_t number, char path[ISOSLAB_PATH_SIZE]) {
  int64_t place[4];
  place_of_file(array, number, place);
  zarr_file_path(array, place, path);
}

static isoslab_status list_files(isoslab_source *source, zarr_array *array, survey *found) {
  found->first_absent = found->count;
  for (int64_t number = 0; number < found->count; ++number) {
    char path[ISOSLAB_PATH_SIZE];
    isoslab_file_info info;
    path_of_file(array, number, path);
    if (!isoslab_describe_path(path, &info)) {
      if (errno != ENOENT)
        return FAIL_ERRNO(&source->fault, path);
      if (isoslab_is_link(path)) /* as git-annex leaves for a file that it has not fetched */
        return FAIL_FILE(&source->fault, path, "this chunk is a link to a file that is missing");
      found->first_absent = IO_MIN(found->first_absent, number);
      continue;
    }
    if (!info.is_regular || !info.size)
      return FAIL_FILE(&source->fault, path, "%s",
                       info.is_regular ? "truncated: the file is empty" : "it is no regular file");
    atomic_store(&array->file_states[number], FILE_PRESENT);
    text_list_add(&source->files, "%s", path);
    ++found->stored_count;
  }
  return ISOSLAB_OK;
}

/* Whether the middle row of a file's last slice is mostly other than the fill value. A scan's is,
 * and that at the edge of a mask is not. */
static bool ends_in_samples(isoslab_source *source, const zarr_array *array, int64_t number) {
  enum { MOST_SAMPLES = 1024 };
  int64_t place[4], ends[3];
  uint8_t row[MOST_SAMPLES * sizeof(double)];
  place_of_file(array, number, place);
  for (int axis = 0; axis < 3; ++axis)
    ends[axis] =
        place[axis] + IO_MIN(array->axes[axis].file_length, array->axes[axis].length - place[axis]);
  const int64_t width = ends[0] - place[0], rate = (width - 1) / MOST_SAMPLES + 1;
  const source_region region = {.time_step = place[ROLE_TIME],
                                .first = {place[0], (place[1] + ends[1]) / 2, ends[2] - 1},
                                .count = {(width - 1) / rate + 1, 1, 1},
                                .rate = {rate, 1, 1},
                                .sample_size = isoslab_type_size(array->type),
                                .samples = row};
  isoslab_fault ignored = {ISOSLAB_OK};
  if (source->reader.read(source, &region, &ignored))
    return true;
  int64_t other_count = 0;
  for (int64_t x = 0; x < region.count[0]; ++x)
    other_count += memcmp(row + x * region.sample_size, array->fill, region.sample_size) != 0;
  return other_count > region.count[0] * 9 / 10;
}

static void mark_unwritten(isoslab_source *source, const zarr_array *array, int64_t first_absent) {
  const int64_t depth = source->info.dims[2];
  int64_t place[4];
  place_of_file(array, first_absent, place);
  source_mark_unwritten(
      source,
      (plane_range){place[ROLE_TIME] * depth + place[ROLE_Z], source->info.time_step_count * depth},
      array->axes[ROLE_Z].file_length);
}

isoslab_status zarr_survey(isoslab_source *source, zarr_array *array, bool has_all_chunks) {
  survey found = {.count = 1};
  for (int role = 0; role < 4; ++role)
    found.count *= array->axes[role].file_count;
  if (found.count > ISOSLAB_MAX_FILES)
    return FAIL_LIMIT(&source->fault, array->folder,
                      "its %" PRId64 " chunk files exceed the limit of %" PRId64
                      "; read a coarser level, or save it in shards",
                      found.count, ISOSLAB_MAX_FILES);
  array->file_states = calloc((size_t)found.count, sizeof *array->file_states);
  if (!array->file_states)
    return FAIL_MEMORY(&source->fault, array->folder);
  ISOSLAB_TRY(list_files(source, array, &found));
  if (found.stored_count == found.count)
    return ISOSLAB_OK;
  char path[ISOSLAB_PATH_SIZE];
  path_of_file(array, found.first_absent, path);
  if (has_all_chunks || !array->has_fill)
    return FAIL_FILE(&source->fault, path, "this chunk is missing, %s",
                     has_all_chunks ? "though Isoslab wrote it; if it was emptied on purpose, set "
                                      "has_all_chunks to false in the image's attributes"
                                    : "and the array has no fill_value to stand for it");
  if (found.stored_count > 0 && found.first_absent == found.stored_count &&
      ends_in_samples(source, array, found.stored_count - 1))
    mark_unwritten(source, array, found.first_absent);
  else
    text_list_add(&source->notes,
                  "%" PRId64 " of its %" PRId64 " chunk files, such as %s, are absent and read as "
                  "the fill value. That is right for empty chunks, but not for an incomplete copy.",
                  found.count - found.stored_count, found.count, path + strlen(array->folder) + 1);
  return ISOSLAB_OK;
}

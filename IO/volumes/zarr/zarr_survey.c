/* Lists an array's files. Writers leave out a chunk that holds only the fill value, so a missing
 * file is an error only where something says that it should be there. */
#include "volumes/zarr/zarr_array.h"

#include "platform/folders.h"

#include <stdlib.h>

static const char if_it_is_empty[] = "if it is meant to be empty, give the array the attribute "
                                     "\"isoslab\": {\"has_all_chunks\": false}";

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

/* Whether the middle row of one of a file's faces is as a scan's: mostly other than the fill value,
 * and varied. That of a mask or of labels is not, even where it ends with the file. */
static bool is_face_of_scan(isoslab_source *source, const zarr_array *array, int64_t number,
                            int across, bool is_high) {
  enum { MOST_SAMPLES = 1024 };
  const int along = across == ROLE_X ? ROLE_Y : ROLE_X;
  const size_t size = isoslab_type_size(array->type);
  int64_t place[4];
  uint8_t row[MOST_SAMPLES * sizeof(double)];
  place_of_file(array, number, place);
  source_region region = {.time_step = place[ROLE_TIME], .sample_size = size, .samples = row};
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t length =
        IO_MIN(array->axes[axis].file_length, array->axes[axis].length - place[axis]);
    const int64_t inset = axis == across ? is_high * (length - 1) : length / 2;
    region.first[axis] = place[axis] + (axis == along ? 0 : inset);
    region.rate[axis] = axis == along ? (length - 1) / MOST_SAMPLES + 1 : 1;
    region.count[axis] = axis == along ? (length - 1) / region.rate[axis] + 1 : 1;
  }
  isoslab_fault ignored = {ISOSLAB_OK};
  if (source->reader.read(source, &region, &ignored))
    return true;
  const int64_t count = region.count[along];
  int64_t other_count = 0, change_count = 0;
  for (int64_t i = 0; i < count; ++i) {
    other_count += memcmp(row + i * size, array->fill, size) != 0;
    change_count += i > 0 && memcmp(row + i * size, row + (i - 1) * size, size) != 0;
  }
  return other_count > count * 9 / 10 && change_count > 2 + count / 8;
}

/* Side 2a is the low one along axis a, and the next the high one. Gives -1 beyond the array. */
static int64_t neighbour_of(const zarr_array *array, int64_t number, int side) {
  int64_t stride = 1;
  for (int axis = 0; axis < side / 2; ++axis)
    stride *= array->axes[axis].file_count;
  const int64_t count = array->axes[side / 2].file_count, step = side % 2 ? 1 : -1;
  const int64_t index = number / stride % count + step;
  return index < 0 || index == count ? -1 : number + step * stride;
}

static bool is_stored(const zarr_array *array, int64_t number) {
  return number >= 0 && atomic_load(&array->file_states[number]) != FILE_ABSENT;
}

/* A hole is an absent file between two stored ones, or with two neighbours or more that are all
 * stored. Gives how many stored neighbours it has, and 0 for any other file. */
static int walls_of_hole(const zarr_array *array, int64_t number) {
  int stored_count = 0, count = 0;
  bool is_between = false;
  for (int side = 0; side < 6 && !is_stored(array, number); side += 2) {
    const int64_t low = neighbour_of(array, number, side);
    const int64_t high = neighbour_of(array, number, side + 1);
    count += (low >= 0) + (high >= 0);
    stored_count += is_stored(array, low) + is_stored(array, high);
    is_between |= is_stored(array, low) && is_stored(array, high);
  }
  return is_between || (stored_count == count && count > 1) ? stored_count : 0;
}

/* Gives a hole that a scan meets at all its walls, or -1. Each wall costs the decoding of some
 * chunks, so only the hole with the most is tried. */
static int64_t find_lost_file(isoslab_source *source, const zarr_array *array, int64_t count) {
  int64_t hole = -1;
  for (int64_t number = 0, most = 0; number < count; ++number) {
    const int wall_count = walls_of_hole(array, number);
    hole = wall_count > most ? number : hole;
    most = IO_MAX(most, wall_count);
  }
  for (int side = 0; side < 6 && hole >= 0; ++side) {
    const int64_t wall = neighbour_of(array, hole, side);
    if (is_stored(array, wall) && !is_face_of_scan(source, array, wall, side / 2, side % 2 == 0))
      return -1;
  }
  return hole;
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

static isoslab_status judge_absent(isoslab_source *source, const zarr_array *array,
                                   const survey *found, const json_object *has_all_chunks) {
  char path[ISOSLAB_PATH_SIZE];
  path_of_file(array, found->first_absent, path);
  if (!array->has_fill)
    return FAIL_FILE(&source->fault, path,
                     "this chunk is missing, and the array has no fill_value to stand for it");
  if (has_all_chunks)
    return json_object_get_boolean(has_all_chunks)
               ? FAIL_FILE(&source->fault, path,
                           "this chunk is missing, though Isoslab wrote it; %s", if_it_is_empty)
               : ISOSLAB_OK;
  if (found->stored_count > 0 && found->first_absent == found->stored_count &&
      is_face_of_scan(source, array, found->stored_count - 1, ROLE_Z, true)) {
    mark_unwritten(source, array, found->first_absent);
    return ISOSLAB_OK;
  }
  const int64_t lost = find_lost_file(source, array, found->count);
  if (lost >= 0) {
    path_of_file(array, lost, path);
    return FAIL_FILE(&source->fault, path,
                     "this chunk is missing, though the scan goes on around it; %s",
                     if_it_is_empty);
  }
  text_list_add(&source->notes,
                "%" PRId64 " of its %" PRId64 " chunk files, such as %s, are absent and read as "
                "the fill value. That is right for empty chunks, but not for an incomplete copy.",
                found->count - found->stored_count, found->count, path + strlen(array->folder) + 1);
  return ISOSLAB_OK;
}

isoslab_status zarr_survey(isoslab_source *source, zarr_array *array,
                           const json_object *has_all_chunks) {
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
  return found.stored_count < found.count ? judge_absent(source, array, &found, has_all_chunks)
                                          : ISOSLAB_OK;
}

/* Writes a Zarr store into a hidden folder, chunks on all cores, and decides what it may replace.
 */
#include "volumes/fields/sink.h"

#include "platform/extensions.h"
#include "volumes/fields/write_zarr.h"

#include <time.h>

#define PATH_ROOM (ISOSLAB_PATH_SIZE + 320)

/* ---- The folder that is there already ---- */

/* The depths are those of the group, its array, a slice and a row of chunks. */
enum { GROUP_DEPTH, ARRAY_DEPTH, SLICE_DEPTH, ROW_DEPTH };

typedef struct inspection {
  const char *folder;
  int depth;
  char *stranger; /* the path of the first entry that Isoslab would not have written */
} inspection;

static bool is_own_entry(int depth, const char *name, isoslab_entry_kind kind) {
  const bool is_number = !name[strspn(name, TEXT_DIGITS)];
  if (kind == ISOSLAB_ENTRY_FOLDER)
    return depth == GROUP_DEPTH ? !strcmp(name, "0") : depth < ROW_DEPTH && is_number;
  return kind == ISOSLAB_ENTRY_FILE &&
         (depth == GROUP_DEPTH   ? !strcmp(name, ".zgroup") || !strcmp(name, ".zattrs")
          : depth == ARRAY_DEPTH ? !strcmp(name, ".zarray")
                                 : depth == ROW_DEPTH && is_number);
}

static bool inspect_entry(void *user, const char *name, isoslab_entry_kind kind) {
  const inspection *outer = user;
  char path[PATH_ROOM];
  snprintf(path, sizeof path, "%s/%s", outer->folder, name);
  inspection inner = {path, outer->depth + 1, outer->stranger};
  if (!is_own_entry(outer->depth, name, kind) ||
      (kind == ISOSLAB_ENTRY_FOLDER && !isoslab_list_entries(path, inspect_entry, &inner)))
    memcpy(outer->stranger, path, sizeof path);
  return !*outer->stranger;
}

static bool note_entry(void *has_entries, const char *name, isoslab_entry_kind kind) {
  (void)name;
  (void)kind;
  *(bool *)has_entries = true;
  return false;
}

static bool has_own_attributes(const char *folder) {
  char path[PATH_ROOM];
  snprintf(path, sizeof path, "%s/.zattrs", folder);
  return sink_file_starts_with(path, OWN_ATTRIBUTES_START);
}

/* Fails unless the name is free, or that of an empty folder or of a store of our own with nothing
 * added. Gives whether there is such a store. */
static bool check_target(isoslab_volume_sink *sink) {
  const char *target = sink->folder.target;
  char stranger[PATH_ROOM] = "";
  inspection whole = {target, GROUP_DEPTH, stranger};
  isoslab_file_info info;
  bool has_entries = false;
  if (!isoslab_describe_path(target, &info))
    return false;
  const char *cause = NULL;
  if (!info.is_folder)
    cause = "it is not a folder";
  else if (info.is_protected)
    cause = "it is write-protected; choose another name, or make it writable";
  else if (!isoslab_list_entries(target, note_entry, &has_entries) ||
           !isoslab_list_entries(target, inspect_entry, &whole))
    cause = strerror(errno);
  else if (has_entries && !has_own_attributes(target))
    cause = "it is a folder that Isoslab did not write; choose another name, or move it";
  if (cause)
    sink_fail(sink, ISOSLAB_ERROR_IO, cause);
  else if (*stranger)
    (void)SINK_FAIL(&sink->fault, sink, ISOSLAB_ERROR_IO,
                    "it holds %s, which Isoslab did not write; choose another name, or move that",
                    stranger + strlen(target) + 1);
  return has_entries;
}

/* ---- Writing ---- */

static isoslab_status put_file(const isoslab_volume_sink *sink, const char *name, const void *data,
                               size_t size, isoslab_fault *fault) {
  char path[PATH_ROOM];
  snprintf(path, sizeof path, "%s/%s", sink->folder.path, name);
  return isoslab_write_new_file(path, strlen(sink->folder.path), data, size)
             ? ISOSLAB_OK
             : SINK_FAIL(fault, sink, ISOSLAB_ERROR_IO, "%s", strerror(errno));
}

static void put_metadata(isoslab_volume_sink *sink, const char *name,
                         void (*print)(FILE *, const isoslab_field_file *)) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = isoslab_open_memstream(&text, &size);
  if (stream)
    print(stream, &sink->field);
  if (output_close_stream(stream))
    put_file(sink, name, text, size, &sink->fault);
  else
    sink_fail(sink, ISOSLAB_ERROR_MEMORY, "out of memory");
  free(text);
}

/* A file with a new name shows the other ranks that they see the same folder as rank 0. */
static void check_sharing(isoslab_volume_sink *sink) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  int64_t ticket = sink->ranks.rank ? 0 : (int64_t)now.tv_sec << 30 | now.tv_nsec;
  if (!sink_sum(sink, &ticket, 1))
    return;
  char name[32], path[PATH_ROOM];
  snprintf(name, sizeof name, "ticket-%" PRIx64, (uint64_t)ticket);
  snprintf(path, sizeof path, "%s/%s", sink->folder.path, name);
  if (sink->ranks.rank == 0)
    put_file(sink, name, "", 0, &sink->fault);
  if (!sink_agree(sink))
    return;
  if (!isoslab_path_exists(path))
    sink_fail(sink, ISOSLAB_ERROR_IO,
              "its folder is not on a file system that all of the processes share");
  if (sink_agree(sink) && sink->ranks.rank == 0)
    isoslab_remove_file(path);
}

static void open_store(isoslab_volume_sink *sink) {
  const size_t length = strlen(sink->path);
  if (sink->path[length - 1] == '/')
    sink->path[length - 1] = '\0';
  const char *cause = isoslab_open_folder_draft(
      &sink->folder, sink->path, sink->ranks.rank ? ISOSLAB_DRAFT_GUEST : ISOSLAB_DRAFT_HOST);
  if (cause)
    sink_fail(sink, ISOSLAB_ERROR_IO, cause);
  else if (sink->ranks.rank == 0)
    check_target(sink);
  if (sink->ranks.rank_count > 1)
    check_sharing(sink);
}

static uint64_t thread_bytes(const isoslab_volume *image) {
  const size_t size = zarr_tile(image).size;
  return size + zarr_packed_room(size) + ZARR_CODEC_BYTES;
}

typedef struct slab {
  const isoslab_volume_sink *sink;
  zarr_tiling tiling;
  const uint8_t *samples;
} slab;

/* What lies beyond the volume's edge is 0. */
static void cut_tile(const slab *slices, const int64_t index[3], uint8_t *tile) {
  const isoslab_volume *image = &slices->sink->image;
  const int64_t *lengths = slices->tiling.lengths;
  const int64_t x = index[0] * lengths[0], y = index[1] * lengths[1];
  const int64_t width = IO_MIN(lengths[0], image->dims[0] - x);
  const int64_t height = IO_MIN(lengths[1], image->dims[1] - y);
  const size_t size = isoslab_type_size(image->type);
  if (width < lengths[0] || height < lengths[1])
    memset(tile, 0, slices->tiling.size);
  for (int64_t row = 0; row < height; ++row)
    memcpy(tile + row * lengths[0] * size,
           slices->samples + ((index[2] * image->dims[1] + y + row) * image->dims[0] + x) * size,
           width * size);
}

static isoslab_status write_chunk(void *user, int64_t task, isoslab_fault *fault) {
  const slab *slices = user;
  const isoslab_volume_sink *sink = slices->sink;
  const int64_t *counts = slices->tiling.counts;
  const int64_t index[] = {task % counts[0], task / counts[0] % counts[1],
                           task / counts[0] / counts[1]};
  const size_t size = slices->tiling.size;
  uint8_t *tile = malloc(size + zarr_packed_room(size));
  if (!tile)
    return SINK_FAIL(fault, sink, ISOSLAB_ERROR_MEMORY, "%s", "out of memory");
  cut_tile(slices, index, tile);
  const size_t packed_size =
      zarr_pack(tile, size, isoslab_type_size(sink->image.type), tile + size);
  char name[80];
  snprintf(name, sizeof name, "0/%" PRId64 "/%" PRId64 "/%" PRId64, sink->next_slice + index[2],
           index[1], index[0]);
  const isoslab_status status =
      packed_size ? put_file(sink, name, tile + size, packed_size, fault)
                  : SINK_FAIL(fault, sink, ISOSLAB_ERROR_IO, "%s", "a chunk cannot be compressed");
  free(tile);
  return status;
}

static void write_slices(isoslab_volume_sink *sink, int64_t slice_count, const uint8_t *samples) {
  slab slices = {sink, zarr_tile(&sink->image), samples};
  isoslab_run_tasks(sink->team, sink->thread_count,
                    slice_count * slices.tiling.counts[0] * slices.tiling.counts[1], write_chunk,
                    &slices, &sink->fault);
}

static void finish_store(isoslab_volume_sink *sink) {
  if (sink->ranks.rank == 0) {
    put_metadata(sink, "0/.zarray", zarr_print_array);
    put_metadata(sink, ".zattrs", zarr_print_attributes);
    put_metadata(sink, ".zgroup", zarr_print_group);
    const bool replaces = check_target(sink); /* It may have changed since the start. */
    const char *cause =
        sink_is_well(sink) ? isoslab_commit_folder_draft(&sink->folder, replaces) : NULL;
    if (cause)
      sink_fail(sink, ISOSLAB_ERROR_IO, cause);
  }
  sink_agree(sink);
}

const volume_encoder zarr_encoder = {open_store, write_slices, finish_store, thread_bytes};

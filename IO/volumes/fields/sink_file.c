/* Files in which each sample has a fixed place, and the header beside a raw one. */
#include "volumes/fields/sink.h"

#include "common/paths.h"

#include <stdlib.h>

static uint64_t total_size(const isoslab_volume_sink *sink) {
  return sink->slice_size * (uint64_t)sink->image.dims[2];
}

static void write_bytes(isoslab_volume_sink *sink, uint64_t first, uint64_t count,
                        const uint8_t *bytes) {
  field_part part = {.output = sink->output,
                     .field = &sink->field,
                     .type = sink->image.type,
                     .first = first,
                     .count = count,
                     .total = total_size(sink),
                     .samples = bytes};
  if (count > 0)
    field_write_part(&part, sink->format->write_part);
  sink_check(sink, sink->output);
}

static bool can_cut(const isoslab_volume_sink *sink, uint64_t offset) {
  return sink->format->write_part != write_vti || vti_starts_group(offset) ||
         offset == total_size(sink);
}

/* Offsets rise from call to call. A group is written as soon as it is whole. */
static void add_loose_byte(isoslab_volume_sink *sink, uint64_t offset, uint8_t value) {
  loose_bytes *loose = &sink->loose;
  loose->offsets[loose->count] = offset;
  loose->values[loose->count++] = value;
  uint64_t first = offset;
  while (!can_cut(sink, first))
    --first;
  const size_t size = offset + 1 - first;
  if (!can_cut(sink, offset + 1) || size > loose->count ||
      loose->offsets[loose->count - size] != first)
    return;
  loose->count -= size;
  write_bytes(sink, first, size, loose->values + loose->count);
}

static void open_file(isoslab_volume_sink *sink) {
  /* The ticket of a shared file may be longer than all of its samples. */
  if (sink_open_output(sink) && sink->ranks.rank == 0 &&
      !isoslab_resize_file(output_handle(sink->output), 0))
    output_fail_with_errno(sink->output);
  sink_check(sink, sink->output);
}

static void write_slices(isoslab_volume_sink *sink, int64_t slice_count, const uint8_t *samples) {
  const uint64_t begin = sink->next_slice * sink->slice_size;
  const uint64_t end = begin + slice_count * sink->slice_size;
  uint64_t first = begin, last = end;
  for (; first < end && !can_cut(sink, first); ++first)
    add_loose_byte(sink, first, samples[first - begin]);
  while (last > first && !can_cut(sink, last))
    --last;
  write_bytes(sink, first, last - first, samples + (first - begin));
  for (; last < end; ++last)
    add_loose_byte(sink, last, samples[last - begin]);
}

/* Rank 0 writes the groups that span ranks. */
static void finish_file(isoslab_volume_sink *sink) {
  int64_t own[MOST_LOOSE_BYTES] = {0};
  for (size_t i = 0; i < sink->loose.count; ++i)
    own[i] = 1 + (int64_t)(sink->loose.offsets[i] << 8 | sink->loose.values[i]);
  int64_t *all = sink_gather(sink, own, MOST_LOOSE_BYTES);
  if (!all)
    return;
  sink->loose.count = 0;
  for (int i = 0; sink->ranks.rank == 0 && i < MOST_LOOSE_BYTES * sink->ranks.rank_count; ++i)
    if (all[i])
      add_loose_byte(sink, (uint64_t)(all[i] - 1) >> 8, (uint8_t)(all[i] - 1));
  free(all);
  sink_commit_output(sink);
}

const volume_encoder file_encoder = {open_file, write_slices, finish_file, NULL};

/* ---- Raw files ---- */

/* NRRD takes a percent sign for the start of a pattern. */
static bool can_name_in_header(const char *name) {
  while ((unsigned char)*name >= ' ' && !strchr("%\\", *name))
    ++name;
  return !*name;
}

bool sink_file_starts_with(const char *path, const char *text) {
  char start[64];
  const size_t size = IO_MIN(strlen(text), sizeof start);
  const isoslab_file file = isoslab_open_to_read(path);
  const bool is_same = file != ISOSLAB_NO_FILE && isoslab_read_at(file, 0, start, size) &&
                       !memcmp(start, text, size);
  isoslab_close_file(file);
  return is_same;
}

static void draft_header(isoslab_volume_sink *sink) {
  char path[ISOSLAB_PATH_SIZE + 8];
  snprintf(path, sizeof path, "%.*s.nhdr", (int)(strlen(sink->path) - strlen(".raw")), sink->path);
  if (!can_name_in_header(path_name(sink->path))) {
    sink_fail(sink, ISOSLAB_ERROR_ARGUMENT,
              "its header cannot hold a name with %, \\ or a control character");
  } else if (isoslab_path_exists(path) && !sink_file_starts_with(path, OWN_HEADER_START)) {
    (void)SINK_FAIL(&sink->fault, sink, ISOSLAB_ERROR_IO,
                    "its header would replace %s, which Isoslab did not write; choose another "
                    "name, or move that file",
                    path);
  } else {
    field_part part = {
        .output = sink->header_output, .field = &sink->field, .type = sink->image.type};
    isoslab_output_open(sink->header_output, path);
    write_nrrd_header_for(&part, path_name(sink->path));
    sink_check(sink, sink->header_output);
  }
}

static void open_raw(isoslab_volume_sink *sink) {
  open_file(sink);
  if (sink_is_well(sink) && sink->ranks.rank == 0)
    draft_header(sink);
}

static void finish_raw(isoslab_volume_sink *sink) {
  if (!sink_commit_output(sink))
    return;
  if (sink->ranks.rank == 0) {
    isoslab_output_commit(sink->header_output);
    sink_check(sink, sink->header_output);
  }
  sink_agree(sink);
}

const volume_encoder raw_encoder = {open_raw, write_slices, finish_raw, NULL};

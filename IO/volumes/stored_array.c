#include "volumes/stored_array.h"

#include <stdio.h>
#include <stdlib.h>

/* Readers of slabs go back by the few slices that neighbouring slabs share. */
#define SLAB_OVERLAP 4

typedef struct data_start {
  uint64_t offset;  /* of its samples or its stream */
  uint64_t skipped; /* the bytes of the stream before its samples */
} data_start;

typedef struct stored_array {
  array_layout layout;
  sample_conversion conversion;
  int64_t lengths[4]; /* with the channels counted into one of the axes */
  int64_t planes_per_file;
  uint64_t plane_size, file_size; /* of the samples alone */
  bool swapped;
  sample_stream *stream; /* kept between reads if a file has several slices */
  int64_t stream_file;
  data_start starts[];
} stored_array;

static void close_array(void *state) {
  stored_array *array = state;
  stream_close(array->stream);
  free(array);
}

static const char *data_path(const isoslab_source *source, int64_t file) {
  const stored_array *array = source->reader.state;
  return source->files.items[array->layout.first_file + file];
}

static isoslab_status read_plain(const isoslab_source *source, const source_region *part,
                                 int64_t file, isoslab_fault *fault) {
  const stored_array *array = source->reader.state;
  input_file input;
  ISOSLAB_TRY(input_open(&input, data_path(source, file), fault));
  const uint64_t offset = region_plane(part) % array->planes_per_file * array->plane_size;
  const packed_samples stored =
      packed_samples_in_file(&input, array->starts[file].offset + offset, array->swapped);
  const isoslab_status status = region_fetch(part, &stored, fault);
  input_close(&input);
  return status;
}

static uint64_t stream_position(const stored_array *array, const source_region *part) {
  return array->starts[region_plane(part) / array->planes_per_file].skipped +
         region_plane(part) % array->planes_per_file * array->plane_size;
}

static isoslab_status fetch_slices(const stored_array *array, sample_stream *stream,
                                   const source_region *part, isoslab_fault *fault) {
  const packed_samples stored = {stream_fetch, stream, stream_position(array, part),
                                 array->swapped};
  return region_fetch(part, &stored, fault);
}

static isoslab_status decode_slices(const stored_array *array, sample_stream *stream,
                                    const source_region *part, isoslab_fault *fault) {
  const int64_t head_count = IO_MAX(0, part->count[2] - SLAB_OVERLAP);
  const source_region head = region_part(part, 2, 0, head_count);
  const source_region tail = region_part(part, 2, head_count, part->count[2] - head_count);
  ISOSLAB_TRY(fetch_slices(array, stream, &head, fault));
  ISOSLAB_TRY(stream_bookmark(stream, stream_position(array, &tail), fault));
  ISOSLAB_TRY(fetch_slices(array, stream, &tail, fault));

  const source_region last = region_part(part, 2, part->count[2] - 1, 1);
  const uint64_t end = stream_position(array, &last) + array->plane_size;
  bool has_more = false;
  /* What follows text in another format's file need not be a number. */
  const bool is_open_ended = array->layout.may_have_more && stream->codec->gives_numbers;
  if ((region_plane(&last) + 1) % array->planes_per_file == 0 && !is_open_ended)
    ISOSLAB_TRY(stream_finish(stream, end, &has_more, fault));
  if (has_more && !array->layout.may_have_more)
    return FAIL_FILE(fault, stream->file.path,
                     "size does not match: it holds more samples than its header describes");
  return ISOSLAB_OK;
}

static isoslab_status read_encoded(const isoslab_source *source, const source_region *part,
                                   int64_t file, isoslab_fault *fault) {
  stored_array *array = source->reader.state;
  const bool is_kept = source->reader.split == SPLIT_NEVER;
  sample_stream *own = NULL, **stream = is_kept ? &array->stream : &own;
  if (is_kept && array->stream_file != file) {
    stream_close(array->stream);
    array->stream = NULL;
    array->stream_file = file;
  }
  if (!*stream)
    ISOSLAB_TRY(stream_open(stream, data_path(source, file), array->starts[file].offset,
                            array->layout.codec, array->conversion.stored, fault));
  const isoslab_status status = decode_slices(array, *stream, part, fault);
  if (status || !is_kept) {
    stream_close(*stream);
    *stream = NULL;
  }
  return status;
}

/* A channel is stored as every nth sample, row, slice or time step, so this turns a region of
 * the volume into one of the stored array. */
static source_region with_channels(const isoslab_source *source, source_region region) {
  const array_channels *channels = &((const stored_array *)source->reader.state)->layout.channels;
  const int axis = channels->place;
  if (axis < 3) {
    region.first[axis] = region.first[axis] * channels->count + channels->chosen;
    region.rate[axis] *= channels->count;
    region.dims[axis] *= channels->count;
  } else if (axis == 3) {
    region.time_step = region.time_step * channels->count + channels->chosen;
  } else {
    region.time_step += channels->chosen * source->info.time_step_count;
  }
  return region;
}

static isoslab_status read_array(const isoslab_source *source, const source_region *wanted,
                                 isoslab_fault *fault) {
  const stored_array *array = source->reader.state;
  source_region stored = with_channels(source, *wanted), *region = &stored;
  stored.sample_size = isoslab_type_size(array->conversion.stored);
  for (int64_t z = 0; z < region->count[2];) {
    const int64_t plane = region_plane(region) + z * region->rate[2];
    const int64_t later_planes = array->planes_per_file - 1 - plane % array->planes_per_file;
    const int64_t count = IO_MIN(later_planes / region->rate[2] + 1, region->count[2] - z);
    const source_region part = region_part(region, 2, z, count);
    ISOSLAB_TRY((array->layout.codec ? read_encoded : read_plain)(
        source, &part, plane / array->planes_per_file, fault));
    z += count;
  }
  conversion_apply(&array->conversion, wanted->samples, region_sample_count(wanted));
  return ISOSLAB_OK;
}

static isoslab_status skip_lines(const input_file *file, int64_t count, uint64_t *offset,
                                 isoslab_fault *fault) {
  input_cursor cursor;
  cursor_start(&cursor, file, *offset);
  while (count > 0) {
    const int c = cursor_byte(&cursor);
    if (c < 0)
      return FAIL_CURSOR(&cursor, fault);
    if (cursor_offset(&cursor) - *offset > ISOSLAB_MAX_HEADER_BYTES)
      return FAIL_LIMIT(fault, file->path,
                        "the lines to skip exceed the limit of %" PRId64 " bytes",
                        ISOSLAB_MAX_HEADER_BYTES);
    count -= c == '\n';
  }
  *offset = cursor_offset(&cursor);
  return ISOSLAB_OK;
}

/* Editors and some writers end a file with a line break. */
static bool is_line_end(const input_file *file, uint64_t offset) {
  char rest[3] = {0};
  isoslab_fault ignored;
  return file->size - offset < sizeof rest &&
         !input_read(file, offset, file->size - offset, rest, &ignored) &&
         (!strcmp(rest, "\n") || !strcmp(rest, "\r\n"));
}

static isoslab_status check_plain_size(const isoslab_source *source, const input_file *file,
                                       uint64_t offset, isoslab_fault *fault) {
  const stored_array *array = source->reader.state;
  const uint64_t end = offset + array->file_size;
  const bool is_attached = source->files.count == 1 && !source->options.raw_dims[0];
  if (file->size == end || (file->size > end && (array->layout.may_have_more ||
                                                 (is_attached && is_line_end(file, end)))))
    return ISOSLAB_OK;
  char header[48] = "";
  if (offset)
    snprintf(header, sizeof header, " after a header of %" PRIu64, offset);
  const isoslab_source_info *info = &source->info;
  return FAIL_FILE(fault, file->path,
                   "size does not match%s: it has %" PRIu64 " bytes, but %" PRId64 " x %" PRId64
                   " x %" PRId64 " samples of %s%s need %" PRIu64,
                   file->size < end ? " (truncated?)" : "", file->size, array->lengths[0],
                   array->lengths[1], array->planes_per_file, isoslab_type_name(info->type), header,
                   end);
}

/* If the samples are at the end of a stream, only decoding all of it tells where they start. */
static isoslab_status find_samples_at_end(const isoslab_source *source, const char *path,
                                          data_start *start, isoslab_fault *fault) {
  const stored_array *array = source->reader.state;
  sample_stream *stream;
  ISOSLAB_TRY(
      stream_open(&stream, path, start->offset, array->layout.codec, source->info.type, fault));
  const isoslab_status status = stream_skip_to_end(stream, fault);
  const uint64_t size = stream->position;
  stream_close(stream);
  ISOSLAB_TRY(status);
  if (size < array->file_size)
    return FAIL_FILE(fault, path, "truncated: it decodes to %" PRIu64 " bytes and needs %" PRIu64,
                     size, array->file_size);
  start->skipped = size - array->file_size;
  return ISOSLAB_OK;
}

static isoslab_status find_start(const isoslab_source *source, const input_file *file,
                                 data_start *start, isoslab_fault *fault) {
  uint64_t *offset = &start->offset;
  const stored_array *array = source->reader.state;
  const array_layout *layout = &array->layout;
  *offset = layout->offset;
  ISOSLAB_TRY(input_require(file, *offset, 0, fault));
  ISOSLAB_TRY(skip_lines(file, layout->skipped_lines, offset, fault));
  if (layout->codec && layout->skipped_bytes < 0)
    return find_samples_at_end(source, file->path, start, fault);
  if (layout->codec) {
    start->skipped = (uint64_t)layout->skipped_bytes;
    const uint64_t least = (start->skipped + array->file_size) / layout->codec->best_ratio;
    if (file->size - *offset < least)
      return FAIL_FILE(fault, file->path, "truncated: it is too small to hold %" PRIu64 " bytes",
                       array->file_size);
    return ISOSLAB_OK;
  }
  if (layout->skipped_bytes >= 0) {
    ISOSLAB_TRY(input_require(file, *offset, (uint64_t)layout->skipped_bytes, fault));
    *offset += (uint64_t)layout->skipped_bytes;
  } else if (file->size - *offset > array->file_size) {
    *offset = file->size - array->file_size;
  }
  return check_plain_size(source, file, *offset, fault);
}

static isoslab_status survey_file(void *user, int64_t file, isoslab_fault *fault) {
  const isoslab_source *source = user;
  stored_array *array = source->reader.state;
  input_file input;
  ISOSLAB_TRY(input_open(&input, data_path(source, file), fault));
  const isoslab_status status = find_start(source, &input, &array->starts[file], fault);
  input_close(&input);
  return status;
}

static isoslab_status check_layout(isoslab_source *source, const array_layout *layout,
                                   int64_t file_count, int64_t plane_count) {
  const char *path = source->files.items[0];
  const stream_codec *codec = layout->codec;
  if (codec && !codec->decode)
    return FAIL_ABSENT(&source->fault, path, codec->name, codec->library);
  if (layout->skipped_lines < 0 || layout->skipped_bytes < (codec && !codec->release ? 0 : -1))
    return FAIL_FILE(
        &source->fault, path,
        "it skips a negative number of lines or bytes; only raw or compressed data may skip -1");
  if (file_count < 1 || plane_count % file_count)
    return FAIL_FILE(&source->fault, path,
                     "its %" PRId64 " slices do not divide among %" PRId64 " data files",
                     plane_count, file_count);
  return ISOSLAB_OK;
}

static sample_conversion plan_conversion(isoslab_type stored, const array_layout *layout) {
  const sample_scale scale = layout->scale.slope ? layout->scale : (sample_scale){1, 0};
  value_range range = {0};
  range_add(&range, stored, 8 * (int)isoslab_type_size(stored), scale);
  return (sample_conversion){stored, layout->is_half ? ISOSLAB_FLOAT32 : range_type(&range, stored),
                             layout->is_half, scale};
}

isoslab_status stored_array_open(isoslab_source *source, const array_layout *layout) {
  const isoslab_source_info *info = &source->info;
  const stream_codec *codec = layout->codec;
  const int64_t file_count = (int64_t)(source->files.count - layout->first_file);
  const int64_t channel_count = IO_MAX(layout->channels.count, 1);
  int64_t lengths[4] = {info->dims[0], info->dims[1], info->dims[2], info->time_step_count};
  if (channel_count > ISOSLAB_MAX_SAMPLES / (lengths[0] * lengths[1] * lengths[2] * lengths[3]))
    return FAIL_LIMIT(&source->fault, source->files.items[0],
                      "its channels exceed the limit of %" PRId64 " samples", ISOSLAB_MAX_SAMPLES);
  lengths[IO_MIN(layout->channels.place, 3)] *= channel_count;
  const int64_t plane_count = lengths[2] * lengths[3];
  ISOSLAB_TRY(check_layout(source, layout, file_count, plane_count));
  stored_array *array = calloc(1, sizeof *array + file_count * sizeof *array->starts);
  if (!array)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  const size_t sample_size = isoslab_type_size(info->type);
  array->layout = *layout;
  array->conversion = plan_conversion(info->type, layout);
  array->layout.channels.count = channel_count;
  memcpy(array->lengths, lengths, sizeof lengths);
  array->planes_per_file = plane_count / file_count;
  array->plane_size = lengths[0] * lengths[1] * sample_size;
  array->file_size = array->planes_per_file * array->plane_size;
  array->swapped = !(codec && codec->gives_numbers) && layout->big_endian != ISOSLAB_IS_BIG_ENDIAN;
  /* Text and hex skip bytes of the file, not of what it decodes to. */
  if (codec && !codec->release) {
    array->layout.offset += (uint64_t)layout->skipped_bytes;
    array->layout.skipped_bytes = 0;
  }
  source_reader *reader = &source->reader;
  *reader = (source_reader){read_array, close_array, array,
                            SPLIT_ROWS, 0,           region_fetch_bytes(lengths[0], sample_size)};
  ISOSLAB_TRY(isoslab_run_tasks(source->team, source_thread_count(source), file_count, survey_file,
                                source, &source->fault));
  if (codec) {
    reader->split = array->planes_per_file == 1 ? SPLIT_SLICES : SPLIT_NEVER;
    reader->thread_bytes += sizeof(sample_stream) + codec->working_bytes;
  }
  source->info.type = array->conversion.type;
  return ISOSLAB_OK;
}

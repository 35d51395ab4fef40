/* Opens and closes a source, and describes its volume. */
#include "volumes/source.h"

#include "volumes/locate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

isoslab_source *isoslab_source_create(void) {
  isoslab_source *source = calloc(1, sizeof *source);
  if (source && !(source->team = isoslab_team_create(ISOSLAB_MAX_THREADS))) {
    free(source);
    return NULL;
  }
  return source;
}

static void close_volume(isoslab_source *source) {
  if (source->reader.state)
    source->reader.close(source->reader.state);
  source->reader = (source_reader){0};
  text_list_clear(&source->files);
  text_list_clear(&source->skipped_files);
  text_list_clear(&source->notes);
  free(source->stamps);
  source->stamps = NULL;
  free(source->times);
  source->times = NULL;
  source->choice = 0;
  source->unwritten = (plane_range){0};
  source->is_open = false;
}

void isoslab_source_destroy(isoslab_source *source) {
  if (!source)
    return;
  close_volume(source);
  isoslab_team_destroy(source->team);
  free(source);
}

const char *isoslab_source_error(const isoslab_source *source) {
  return source ? source->fault.message : "out of memory";
}

const isoslab_source_info *isoslab_source_describe(const isoslab_source *source) {
  return source && source->is_open ? &source->info : NULL;
}

isoslab_status source_adopt_options(isoslab_source_options *options,
                                    const isoslab_source_options *given, isoslab_fault *fault) {
  *options = isoslab_source_defaults();
  return ADOPT_IF_GIVEN(options, given, memory_bytes, "source's options struct", fault);
}

bool source_find_type(sample_kind kind, size_t size, isoslab_type *type) {
  for (*type = ISOSLAB_INT8; *type <= ISOSLAB_FLOAT64; ++*type)
    if (source_kind_of(*type) == kind && isoslab_type_size(*type) == size)
      return true;
  return false;
}

static isoslab_status check_length(const char *path, const char *axis, int64_t length,
                                   int64_t limit, isoslab_fault *fault) {
  if (length >= 1 && length <= limit)
    return ISOSLAB_OK;
  return FAIL_WITH(length < 1 ? ISOSLAB_ERROR_IO : ISOSLAB_ERROR_LIMIT, fault, path,
                   "its %s axis has length %" PRId64 "; the limits are 1 and %" PRId64, axis,
                   length, limit);
}

isoslab_status source_check_slice(const char *path, int64_t width, int64_t height,
                                  isoslab_fault *fault) {
  ISOSLAB_TRY(check_length(path, "x", width, ISOSLAB_MAX_AXIS_LENGTH, fault));
  ISOSLAB_TRY(check_length(path, "y", height, ISOSLAB_MAX_AXIS_LENGTH, fault));
  if (width * height > ISOSLAB_MAX_SLICE_SAMPLES)
    return FAIL_LIMIT(fault, path,
                      "slices of %" PRId64 " x %" PRId64 " exceed the limit of %" PRId64 " samples",
                      width, height, ISOSLAB_MAX_SLICE_SAMPLES);
  return ISOSLAB_OK;
}

isoslab_status source_set_shape(isoslab_source *source, const char *path, isoslab_type type,
                                const int64_t lengths[4]) {
  isoslab_fault *fault = &source->fault;
  ISOSLAB_TRY(source_check_slice(path, lengths[0], lengths[1], fault));
  ISOSLAB_TRY(check_length(path, "z", lengths[2], ISOSLAB_MAX_AXIS_LENGTH, fault));
  ISOSLAB_TRY(check_length(path, "time", lengths[3], ISOSLAB_MAX_TIME_STEPS, fault));
  if (lengths[0] * lengths[1] * lengths[2] > ISOSLAB_MAX_SAMPLES / lengths[3])
    return FAIL_LIMIT(fault, path, "it exceeds the limit of %" PRId64 " samples",
                      ISOSLAB_MAX_SAMPLES);
  source->info.type = type;
  memcpy(source->info.dims, lengths, sizeof source->info.dims);
  source->info.time_step_count = lengths[3];
  source->times = malloc((size_t)lengths[3] * sizeof *source->times);
  if (!source->times)
    return FAIL_MEMORY(fault, path);
  source_set_even_times(source, 0, 1);
  return ISOSLAB_OK;
}

void source_set_even_times(isoslab_source *source, double first, double step) {
  for (int64_t i = 0; i < source->info.time_step_count; ++i)
    source->times[i] = first + (double)i * step;
}

isoslab_status source_choose_channel(isoslab_source *source, const char *path, int64_t count,
                                     const char *const *names, int64_t *channel) {
  const isoslab_source_options *options = &source->options;
  source->info.channel_count = count;
  *channel = options->has_channel ? options->channel : 0;
  if (*channel >= 0 && *channel < count && (count == 1 || options->has_channel))
    return ISOSLAB_OK;
  char choices[2048];
  text_list list = {0};
  for (int64_t i = 0; i < count && i < (int64_t)sizeof choices; ++i)
    if (names && names[i] && *names[i])
      text_list_add(&list, "%" PRId64 " (%s)", i, names[i]);
    else
      text_list_add(&list, "%" PRId64, i);
  text_list_join(&list, choices, sizeof choices);
  text_list_clear(&list);
  if (options->has_channel)
    return FAIL_ARGUMENT(&source->fault, path, "it has no channel %" PRId64 ", only %s", *channel,
                         choices);
  return FAIL_ARGUMENT(&source->fault, path,
                       "it has %" PRId64 " channels; choose the channel to read, one of: %s", count,
                       choices);
}

isoslab_status source_choose_array(isoslab_source *source, text_list *names, const char *usual,
                                   size_t *index) {
  const char *path = source->files.items[0], *named = source->options.dataset;
  const char *wanted = named ? named : usual;
  size_t found = names->count == 1 && !named ? 0 : SIZE_MAX;
  for (size_t i = names->count; wanted && i--;)
    found = strcmp(names->items[i], wanted) ? found : i;
  char choices[2048];
  text_list_join(names, choices, sizeof choices);
  isoslab_status status = ISOSLAB_OK;
  if (names->out_of_memory)
    status = FAIL_MEMORY(&source->fault, path);
  else if (!names->count)
    status = FAIL_FILE(&source->fault, path, "it has no array of numbers, or is truncated");
  else if (found != SIZE_MAX)
    snprintf(source->array_name, sizeof source->array_name, "%s", names->items[found]);
  else if (named)
    status = FAIL_ARGUMENT(&source->fault, path, "it has no array \"%s\", only %s", named, choices);
  else
    status = FAIL_ARGUMENT(&source->fault, path,
                           "it has several arrays; name the dataset to read, one of: %s", choices);
  text_list_clear(names);
  *index = found;
  return status;
}

static bool is_usable_grid(const double spacing[3], const double origin[3]) {
  for (int axis = 0; axis < 3; ++axis)
    if ((spacing && (!isfinite(spacing[axis]) || spacing[axis] == 0)) ||
        (origin && !isfinite(origin[axis])))
      return false;
  return true;
}

static isoslab_status begin_open(isoslab_source *source, const isoslab_source_options *given) {
  isoslab_fault *fault = &source->fault;
  isoslab_source_options *options = &source->options;
  isoslab_clear_fault(fault);
  source->info = (isoslab_source_info){
      .spacing = {1, 1, 1}, .direction = {1, 0, 0, 0, 1, 0, 0, 0, 1}, .channel_count = 1};
  snprintf(source->array_name, sizeof source->array_name, "Scalars");
  source->unit[0] = source->space[0] = '\0';
  ISOSLAB_TRY(source_adopt_options(options, given, fault));
  if (options->dataset && !*options->dataset)
    options->dataset = NULL;
  if (options->unit && strlen(options->unit) >= sizeof source->unit)
    return FAIL_LIMIT(fault, NULL, "the unit exceeds the limit of %zu bytes",
                      sizeof source->unit - 1);
  for (const char *c = options->unit; c && *c; ++c)
    if ((unsigned char)*c < ' ')
      return FAIL_ARGUMENT(fault, NULL, "the unit may not hold a line break or control character");
  if (options->thread_count < 0 || options->thread_count > ISOSLAB_MAX_THREADS)
    return FAIL_ARGUMENT(fault, NULL, "the thread count is %d; it must be from 0 to %d",
                         options->thread_count, ISOSLAB_MAX_THREADS);
  if (!is_usable_grid(options->has_spacing ? options->spacing : NULL,
                      options->has_origin ? options->origin : NULL))
    return FAIL_ARGUMENT(fault, NULL, "spacing and origin must be finite, and no spacing 0");
  return ISOSLAB_OK;
}

static isoslab_status settle_geometry(isoslab_source *source) {
  isoslab_source_info *info = &source->info;
  const char *path = source->files.items[0];
  if (source->options.has_spacing) {
    memcpy(info->spacing, source->options.spacing, sizeof info->spacing);
    source->unit[0] = '\0'; /* it described the file's spacing */
  }
  if (source->options.unit && *source->options.unit)
    source_set_unit(source, source->options.unit);
  if (source->options.has_origin)
    memcpy(info->origin, source->options.origin, sizeof info->origin);
  if (!is_usable_grid(info->spacing, info->origin))
    return FAIL_FILE(&source->fault, path,
                     "its spacing is 0, or its spacing or origin is not finite; give your own");
  const double *m = info->direction;
  if (!isnormal(m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
                m[2] * (m[3] * m[7] - m[4] * m[6])))
    return FAIL_FILE(&source->fault, path, "the directions of its axes do not span space");
  return ISOSLAB_OK;
}

static void settle_times(isoslab_source *source) {
  const double *times = source->times;
  for (int64_t i = 0; i < source->info.time_step_count; ++i)
    if (!isfinite(times[i]) || (i && times[i] <= times[i - 1])) {
      source_set_even_times(source, 0, 1);
      text_list_add(&source->notes, "The file's times do not rise, so steps are numbered from 0.");
      return;
    }
}

static isoslab_status stamp_files(isoslab_source *source) {
  source->stamps = calloc(source->files.count, sizeof *source->stamps);
  if (!source->stamps)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  for (size_t i = 0; i < source->files.count; ++i)
    ISOSLAB_TRY(stamp_take(source->files.items[i], &source->stamps[i], &source->fault));
  return ISOSLAB_OK;
}

static isoslab_status publish(isoslab_source *source) {
  int64_t channel;
  if (source->info.channel_count == 1)
    ISOSLAB_TRY(source_choose_channel(source, source->files.items[0], 1, NULL, &channel));
  ISOSLAB_TRY(settle_geometry(source));
  settle_times(source);
  if (source->files.out_of_memory || source->skipped_files.out_of_memory ||
      source->notes.out_of_memory)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  ISOSLAB_TRY(stamp_files(source));
  isoslab_source_info *info = &source->info;
  info->array_name = source->array_name;
  info->unit = source->unit;
  info->space = source->space;
  info->times = source->times;
  info->files = (const char *const *)source->files.items;
  info->file_count = source->files.count;
  info->skipped_files = (const char *const *)source->skipped_files.items;
  info->skipped_file_count = source->skipped_files.count;
  info->notes = (const char *const *)source->notes.items;
  info->note_count = source->notes.count;
  source->is_open = true;
  return isoslab_source_select(source, NULL);
}

/* The file must not change between the reading of its header and the noting of its size and
 * times. */
static isoslab_status open_steadily(isoslab_source *source, const text_list *paths,
                                    isoslab_status (*open)(isoslab_source *, const text_list *)) {
  isoslab_file_info before;
  isoslab_fault ignored;
  const char *path = paths->items[0];
  const bool is_stamped = !stamp_take(path, &before, &ignored);
  ISOSLAB_TRY(open(source, paths));
  ISOSLAB_TRY(publish(source));
  return is_stamped && !strcmp(path, source->files.items[0])
             ? stamp_check(path, &before, &source->fault)
             : ISOSLAB_OK;
}

static isoslab_status open_paths(isoslab_source *source, const char *const *paths,
                                 size_t path_count, const isoslab_source_options *options,
                                 isoslab_status (*open)(isoslab_source *, const text_list *)) {
  if (!source)
    return ISOSLAB_ERROR_ARGUMENT;
  /* Copied first: the paths may be those of the volume that is about to be closed. */
  text_list copies = {0};
  const bool too_many = path_count > ISOSLAB_MAX_FILES;
  for (size_t i = 0; !too_many && paths && i < path_count && paths[i] && *paths[i]; ++i)
    text_list_add(&copies, "%s", paths[i]);
  close_volume(source);
  isoslab_status status = begin_open(source, options);
  if (too_many)
    status = FAIL_LIMIT(&source->fault, NULL, "more than %" PRId64 " files", ISOSLAB_MAX_FILES);
  else if (copies.out_of_memory)
    status = FAIL_MEMORY(&source->fault, NULL);
  else if (!path_count || copies.count != path_count)
    status = FAIL_ARGUMENT(&source->fault, NULL, "no file name was given");
  if (!status)
    status = open_steadily(source, &copies, open);
  if (status)
    close_volume(source);
  source->options.dataset = source->options.unit = NULL;
  text_list_clear(&copies);
  return status;
}

isoslab_status isoslab_source_open(isoslab_source *source, const char *path,
                                   const isoslab_source_options *options) {
  return open_paths(source, &path, 1, options, locate_path);
}

isoslab_status isoslab_source_open_slices(isoslab_source *source, const char *const *paths,
                                          size_t path_count,
                                          const isoslab_source_options *options) {
  return open_paths(source, paths, path_count, options, locate_slices);
}

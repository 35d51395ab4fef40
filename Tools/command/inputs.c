#include "inputs.h"

#include "platform/extensions.h"
#include "platform/files.h"
#include "ranks.h"
#include "terminal.h"

#include <math.h>
#include <stdlib.h>

static const char *take_dims(void *settings, const char *value) {
  double dims[3];
  int is_valid = parse_numbers(value, dims, 3) == 3;
  for (int axis = 0; axis < 3 && is_valid; ++axis) {
    is_valid = dims[axis] >= (axis < 2) && dims[axis] <= ISOSLAB_MAX_AXIS_LENGTH &&
               dims[axis] == floor(dims[axis]);
    ((input_set *)settings)->options.raw_dims[axis] = is_valid ? (int64_t)dims[axis] : 0;
  }
  return is_valid ? NULL
                  : "three whole numbers from 1 to 16777216, as in 512,512,300, or a Z of 0 "
                    "to work it out from the file's size";
}

static const char *take_spacing(void *settings, const char *value) {
  isoslab_source_options *options = &((input_set *)settings)->options;
  double *spacing = options->spacing;
  const size_t count = parse_numbers(value, spacing, 3);
  if (count == 1)
    spacing[1] = spacing[2] = spacing[0];
  options->has_spacing =
      (count == 1 || count == 3) && spacing[0] != 0 && spacing[1] != 0 && spacing[2] != 0;
  return options->has_spacing ? NULL : "one or three numbers other than 0, as in 0.5 or 0.5,0.5,2";
}

static const char *take_unit(void *settings, const char *value) {
  ((input_set *)settings)->options.unit = value;
  return *value ? NULL : "a unit of length, such as um or mm";
}

static const char *take_channel(void *settings, const char *value) {
  isoslab_source_options *options = &((input_set *)settings)->options;
  uint64_t channel = 0;
  options->has_channel = parse_integer(value, 0, INT64_MAX, &channel);
  options->channel = (int64_t)channel;
  return options->has_channel ? NULL : "the number of a channel, from 0";
}

TAKE_AS(note_type, input_set, raw_only_flag, "--type")
TAKE_AS(note_endian, input_set, raw_only_flag, "--endian")
TAKE_AS(note_offset, input_set, raw_only_flag, "--offset")

flag_group input_flag_group(input_set *inputs) {
  static const flag flags[] = {READING_FLAGS(input_set, options.), {0}};
  *inputs = (input_set){.options = isoslab_source_defaults()};
  return (flag_group){"Input", flags, inputs};
}

static const char *take_step(void *settings, const char *value) {
  input_set *inputs = settings;
  inputs->has_step = parse_integer(value, 0, ISOSLAB_MAX_TIME_STEPS, &inputs->step);
  return inputs->has_step ? NULL : "the number of a time step, from 0";
}

flag_group step_flag_group(input_set *inputs) {
  static const flag flags[] = {STEP_FLAGS(input_set, ), {0}};
  return (flag_group){"Time", flags, inputs};
}

outcome inputs_accept(input_set *inputs, char **paths, int path_count) {
  if (path_count == 0)
    return complain(MISUSED, "name an input: a file, a folder of slices or a glob");
  if (inputs->raw_only_flag && inputs->options.raw_dims[0] == 0)
    return complain(MISUSED, "%s describes a raw file, which also needs --dims",
                    inputs->raw_only_flag);
  inputs->paths = (const char *const *)paths;
  inputs->path_count = path_count;
  inputs->paths_are_slices =
      path_count > 1 && isoslab_paths_are_slices(inputs->paths, path_count, &inputs->options);
  return SUCCEEDED;
}

void inputs_free(input_set *inputs) {
  free(inputs->steps);
  free(inputs->files);
}

uint64_t inputs_hash(uint64_t hash, const input_set *inputs) {
  const isoslab_source_options *options = &inputs->options;
  const uint64_t numbers[] = {inputs->step,        options->raw_big_endian, options->raw_type,
                              options->raw_offset, options->has_channel,    options->channel};
  for (size_t i = 0; i < COUNT_OF(numbers); ++i)
    hash = hash_bytes(hash, &numbers[i], sizeof numbers[i]);
  hash = hash_bytes(hash, options->raw_dims, sizeof options->raw_dims);
  hash = hash_bytes(hash, options->spacing, sizeof options->spacing);
  for (size_t i = 0; i < inputs->path_count; ++i)
    hash = hash_text(hash, inputs->paths[i]);
  return hash_text(hash_text(hash, options->dataset), options->unit);
}

size_t inputs_count(const input_set *inputs) {
  return inputs->paths_are_slices ? 1 : inputs->path_count;
}

isoslab_status inputs_open(const input_set *inputs, size_t input, int thread_count,
                           uint64_t memory_bytes, isoslab_source *source) {
  isoslab_source_options options = inputs->options;
  options.thread_count = thread_count;
  options.memory_bytes = memory_bytes;
  return inputs->paths_are_slices
             ? isoslab_source_open_slices(source, inputs->paths, inputs->path_count, &options)
             : isoslab_source_open(source, inputs->paths[input], &options);
}

outcome inputs_complain(const isoslab_source *source, isoslab_status status) {
  if (status == ISOSLAB_ERROR_ARGUMENT)
    return complain(MISUSED, "%s (see --dims, --type, --dataset and --channel in --help)",
                    isoslab_source_error(source));
  return complain(FAILED, "%s", isoslab_source_error(source));
}

outcome inputs_check_unchanged(isoslab_source *source) {
  const isoslab_status status = isoslab_source_check_unchanged(source);
  return status == ISOSLAB_OK ? SUCCEEDED : inputs_complain(source, status);
}

void inputs_show_notes(const char *name, const isoslab_source_info *info) {
  for (size_t i = 0; i < info->note_count; ++i)
    warn("%s: %s", name, info->notes[i]);
}

static int compare_identities(const void *left, const void *right) {
  return memcmp(left, right, sizeof(file_identity));
}

static int identify(const char *path, file_identity *identity) {
  isoslab_file_info info;
  if (!isoslab_describe_path(path, &info))
    return 0;
  *identity = (file_identity){info.device, info.inode};
  return 1;
}

outcome inputs_check_output(const input_set *inputs, const char *path) {
  file_identity identity;
  if (inputs->files && identify(path, &identity) &&
      bsearch(&identity, inputs->files, inputs->file_count, sizeof identity, compare_identities))
    return complain(MISUSED, "the output %s is also an input", path);
  return SUCCEEDED;
}

static outcome add_files(input_set *inputs, const char *const *paths, size_t path_count) {
  file_identity *files =
      isoslab_reallocarray(inputs->files, inputs->file_count + path_count, sizeof *files);
  if (!files)
    return out_of_memory();
  inputs->files = files;
  for (size_t i = 0; i < path_count; ++i)
    inputs->file_count += identify(paths[i], &files[inputs->file_count]);
  return SUCCEEDED;
}

static void sort_files(input_set *inputs) {
  if (inputs->files)
    qsort(inputs->files, inputs->file_count, sizeof *inputs->files, compare_identities);
}

outcome inputs_note_files(input_set *inputs, const char *const *paths, size_t path_count) {
  const outcome result = add_files(inputs, paths, path_count);
  sort_files(inputs);
  return result;
}

static outcome take_fingerprint(const input_set *inputs, size_t input, isoslab_source *source,
                                uint64_t *fingerprint) {
  isoslab_status status = inputs_open(inputs, input, 0, 0, source);
  if (status == ISOSLAB_OK)
    status = isoslab_source_fingerprint(source, fingerprint);
  return status == ISOSLAB_OK ? SUCCEEDED : inputs_complain(source, status);
}

static uint64_t fingerprint_of_step(uint64_t fingerprint, int64_t time_step) {
  return hash_bytes(fingerprint, &time_step, sizeof time_step);
}

static outcome survey_input(input_set *inputs, size_t input, isoslab_source *source) {
  uint64_t fingerprint = 0;
  const outcome result = take_fingerprint(inputs, input, source, &fingerprint);
  if (result != SUCCEEDED)
    return result;

  const isoslab_source_info *info = isoslab_source_describe(source);
  input_step *steps = isoslab_reallocarray(
      inputs->steps, inputs->step_count + info->time_step_count, sizeof *steps);
  if (!steps)
    return out_of_memory();
  inputs->steps = steps;
  for (int64_t i = 0; i < info->time_step_count; ++i)
    steps[inputs->step_count++] =
        (input_step){input, i, info->times[i], fingerprint_of_step(fingerprint, i)};
  return add_files(inputs, info->files, info->file_count);
}

/* The files' own times serve only if they rise over the whole series. */
static void settle_times(input_set *inputs) {
  int is_rising = 1;
  for (size_t i = 1; i < inputs->step_count; ++i)
    is_rising &= inputs->steps[i - 1].time < inputs->steps[i].time;
  for (size_t i = 0; i < inputs->step_count && !is_rising; ++i)
    inputs->steps[i].time = (double)i;
}

/* A shell expands step*.raw to step1, step10, step2. */
static void warn_of_shell_order(const input_set *inputs) {
  for (size_t i = 1; i < inputs_count(inputs); ++i) {
    const char *earlier = inputs->paths[i - 1];
    const char *later = inputs->paths[i];
    if (strlen(earlier) > strlen(later) && strcmp(earlier, later) < 0 &&
        isoslab_natural_compare(earlier, later) > 0) {
      warn("steps keep the order given, so %s comes before %s; 'ls -v' sorts by number", earlier,
           later);
      return;
    }
  }
}

/* The files of a series tend to have the same notes, and one showing is enough. */
static void show_new_notes(const char *name, const isoslab_source_info *info, uint64_t *shown) {
  uint64_t hash = HASH_START;
  for (size_t i = 0; i < info->note_count; ++i)
    hash = hash_text(hash, info->notes[i]);
  if (hash != *shown)
    inputs_show_notes(name, info);
  *shown = hash;
}

static outcome survey_all(input_set *inputs) {
  isoslab_source *source = isoslab_source_create();
  outcome result = source ? SUCCEEDED : out_of_memory();
  uint64_t shown = HASH_START;
  for (size_t input = 0; input < inputs_count(inputs) && result == SUCCEEDED; ++input)
    if ((result = survey_input(inputs, input, source)) == SUCCEEDED)
      show_new_notes(inputs->paths[input], isoslab_source_describe(source), &shown);
  isoslab_source_destroy(source);
  if (result != SUCCEEDED)
    return result;
  sort_files(inputs);
  settle_times(inputs);
  warn_of_shell_order(inputs);
  return SUCCEEDED;
}

outcome inputs_survey(input_set *inputs) {
  outcome result = ranks_agree(rank_index() == 0 ? survey_all(inputs) : SUCCEEDED);
  if (result != SUCCEEDED)
    return result;
  ranks_broadcast(&inputs->paths_are_slices, sizeof inputs->paths_are_slices);
  ranks_broadcast(&inputs->step_count, sizeof inputs->step_count);
  if (rank_index() != 0)
    inputs->steps = calloc(inputs->step_count, sizeof *inputs->steps);
  result = ranks_agree(inputs->steps ? SUCCEEDED : out_of_memory());
  if (result == SUCCEEDED)
    ranks_broadcast(inputs->steps, inputs->step_count * sizeof *inputs->steps);
  return result;
}

outcome inputs_check_survey(const input_set *inputs) {
  isoslab_source *source = isoslab_source_create();
  outcome result = source ? SUCCEEDED : out_of_memory();
  for (size_t i = 0; i < inputs->step_count && result == SUCCEEDED; ++i) {
    const input_step *step = &inputs->steps[i];
    uint64_t fingerprint = 0;
    if (step->time_step > 0)
      continue;
    if (take_fingerprint(inputs, step->input, source, &fingerprint) != SUCCEEDED)
      result = FAILED;
    else if (fingerprint_of_step(fingerprint, 0) != step->fingerprint)
      result = complain_of_change(inputs->paths[step->input]);
  }
  isoslab_source_destroy(source);
  return result;
}

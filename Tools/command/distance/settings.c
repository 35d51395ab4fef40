#include "settings.h"

#include "outputs.h"
#include "terminal.h"

#include <isoslab_mesh_reader.h>

static const char *take_isovalue(void *settings, const char *value) {
  distance_settings *self = settings;
  threshold_choice threshold = {0};
  const char *expected = self->has_isovalue ? "one isovalue" : take_threshold(&threshold, value);
  self->has_isovalue = true;
  self->rule = threshold.rule;
  self->options.isovalue = threshold.value;
  return expected;
}

static const char *take_seed(void *settings, const char *value) {
  distance_settings *self = settings;
  double numbers[4] = {0};
  if (self->seed_count == MAX_SEEDS || parse_numbers(value, numbers, 4) < 3 || numbers[3] < 0)
    return "X,Y,Z or X,Y,Z,T with T at least 0, up to 65536 times";
  memcpy(self->seeds[self->seed_count], numbers, sizeof self->seeds[0]);
  self->start_times[self->seed_count++] = numbers[3];
  return NULL;
}

static const char *take_output(void *settings, const char *value) {
  return outputs_take_volume(&((distance_settings *)settings)->output, value);
}

static const char *take_padding(void *settings, const char *value) {
  distance_settings *self = settings;
  self->has_padding = parse_numbers(value, &self->padding, 1) && self->padding >= 0;
  return self->has_padding ? NULL : "a number that is at least 0";
}

static const char *take_bounds(void *settings, const char *value) {
  distance_settings *self = settings;
  self->has_bounds = parse_numbers(value, self->bounds, 6) == 6;
  return self->has_bounds ? NULL : "six numbers, as in -1,1,-1,1,0,0.5";
}

TAKE_AS(take_mask, distance_settings, is_mask, true)
TAKE_AS(take_speed, distance_settings, speed, value)
TAKE_AS(take_speed_dataset, distance_settings, speed_dataset, value)

static const flag start_flags[] = {START_FLAGS(distance_settings, options.), {0}};
static const flag field_flags[] = {
    FIELD_FLAGS(distance_settings, options.), SPEEDS_FLAGS(distance_settings, options.), {0}};
static const flag grid_flags[] = {GRID_FLAGS(distance_settings, options.), {0}};

static const char *find_start_conflict(const distance_settings *settings) {
  const int start_count = settings->has_isovalue + settings->is_mask + (settings->seed_count > 0);
  if (settings->is_mesh && start_count > 0)
    return "distances are measured from the mesh, so it takes no --iso, --mask or --seed";
  if (start_count > 1)
    return "give only one of --iso, --mask and --seed";
  if (settings->options.exact && settings->speed)
    return "--exact measures straight lines, so it takes no --speed";
  if (settings->options.exact && !settings->has_isovalue && !settings->is_mask)
    return "--exact needs a volume with --mask or --iso";
  if (settings->seed_count > 0 && settings->options.invert)
    return "seed points have no inside for --invert to swap";
  if (settings->speed_dataset && !settings->speed)
    return "--speed-dataset needs --speed";
  return NULL;
}

static const char *find_grid_conflict(const distance_settings *settings) {
  const isoslab_source_options *input = &settings->inputs.options;
  const bool is_grid_read = has_input_volume(settings) || settings->speed;
  if (is_grid_read && (settings->has_padding || settings->has_bounds))
    return "--padding and --bounds make a grid, but the volume or the speeds already give one";
  if (is_grid_read)
    return NULL;
  if (input->raw_dims[2] == 0)
    return "give the number of nodes along each axis with --dims X,Y,Z";
  if (settings->inputs.raw_only_flag || input->dataset || settings->inputs.has_step ||
      input->has_channel || preparation_hash(0, &settings->crop) != 0)
    return "--type, --endian, --offset, --dataset, --channel, --step and --crop describe a volume, "
           "but there is none";
  if (settings->has_padding && (settings->has_bounds || !settings->is_mesh))
    return "--padding is for a mesh without --bounds";
  if (input->has_spacing && (settings->has_bounds || settings->is_mesh))
    return "the spacing follows from --dims and the grid's box, which --bounds can give";
  return NULL;
}

outcome distance_parse(distance_settings *settings, int count, char **arguments) {
  const char *after_output = word_after_output(count, arguments);
  settings->options = isoslab_distance_defaults();
  settings->padding = ISOSLAB_DEFAULT_PADDING;
  const flag_group groups[] = {{"Measure from", start_flags, settings},
                               {"Field", field_flags, settings},
                               {"Grid of --dims nodes, for a mesh or seeds", grid_flags, settings},
                               input_flag_group(&settings->inputs),
                               step_flag_group(&settings->inputs),
                               crop_flag_group(&settings->crop),
                               resource_flag_group(&settings->resources),
                               json_flag_group(&settings->json)};
  outcome result = flags_parse(&distance_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED && (count > 0 || settings->seed_count == 0))
    result = inputs_accept(&settings->inputs, arguments, count);
  if (result != SUCCEEDED)
    return result;
  if (inputs_count(&settings->inputs) > 1)
    return complain(MISUSED, "give one volume or one mesh, not %d", count);
  settings->is_mesh = count == 1 && isoslab_path_names_mesh(arguments[0]);
  settings->output_starts_glob = count > 0 && arguments[0] == after_output && settings->output &&
                                 has_extension(after_output, strrchr(settings->output, '.'));
  const char *conflict = find_start_conflict(settings);
  if (!conflict)
    conflict = find_grid_conflict(settings);
  if (!conflict && !settings->output)
    conflict = "name the output with -o; it may end in " VOLUME_ENDINGS;
  return conflict ? complain(MISUSED, "%s", conflict) : SUCCEEDED;
}

uint64_t distance_hash(const distance_settings *settings) {
  const isoslab_distance_options *options = &settings->options;
  const double numbers[] = {settings->has_isovalue,    settings->is_mask, options->isovalue,
                            options->is_unsigned,      options->invert,   options->exact,
                            options->maximum_distance, settings->padding, settings->rule};
  uint64_t hash = HASH_START;
  for (size_t i = 0; i < COUNT_OF(numbers); ++i) {
    char text[32];
    snprintf(text, sizeof text, "%a", numbers[i]);
    hash = hash_text(hash, text);
  }
  hash = hash_bytes(hash, settings->bounds, sizeof settings->bounds);
  hash = hash_bytes(hash, settings->seeds, settings->seed_count * sizeof settings->seeds[0]);
  hash = hash_bytes(hash, settings->start_times, settings->seed_count * sizeof(double));
  hash = preparation_hash(inputs_hash(hash, &settings->inputs), &settings->crop);
  const char *const texts[] = {settings->output, settings->speed, settings->speed_dataset};
  for (size_t i = 0; i < COUNT_OF(texts); ++i)
    hash = hash_text(hash, texts[i]);
  return hash;
}

/* The flags of isoslab depth. Their one-letter names are those of the beamline's program. */
#include "depth/settings.h"

#include "terminal.h"

#include <stdlib.h>

#define SELF ((depth_settings *)settings)

static const char *take_scan(void *settings, const char *value) {
  SELF->scans[SELF->scan_count++] = value;
  return NULL;
}

TAKE_AS(note_end, depth_settings, has_end, 1)

static const char *take_output(void *settings, const char *value) {
  SELF->output = value;
  return *value ? NULL : "a prefix or a name that ends in .h5";
}

static const char *take_edge(void *settings, const char *value) {
  static const char *const names[] = {"leading", "trailing", "both", "l", "t", "b"};
  const int edge = parse_choice(value, names, COUNT_OF(names));
  SELF->options.edge = (isoslab_wire_edge)(edge % 3);
  return edge < 0 ? "leading, trailing or both" : NULL;
}

const char *depth_parse_type(const char *value, isoslab_type *type) {
  uint64_t code = 0;
  const int is_code = parse_integer(value, 0, 7, &code);
  for (*type = ISOSLAB_INT8; *type <= ISOSLAB_FLOAT64; ++*type)
    if (is_code ? isoslab_depth_type_code(*type) == (int)code
                : strcmp(value, isoslab_type_name(*type)) == 0 && !strstr(value, "int64"))
      return NULL;
  return "float32 (0), int32 (1), int16 (2), uint16 (3), float64 (5), int8 (6), uint8 (7) or "
         "uint32";
}

static const char *take_type(void *settings, const char *value) {
  SELF->has_output_type = 1;
  return depth_parse_type(value, &SELF->options.output_type);
}

static const char *take_mebibytes(void *settings, const char *value) {
  uint64_t count = 0;
  const int is_valid = parse_integer(value, 1, UINT64_C(1) << 40, &count);
  SELF->resources.host_bytes = count << 20;
  return is_valid ? NULL : "a whole number of MiB";
}

static const char *take_distortion(void *settings, const char *value) {
  (void)settings;
  warn("the distortion map %s is not used, as in the beamline's program", value);
  return NULL;
}

static const flag depth_flags[] = {DEPTHS_FLAGS(depth_settings, ), {0}};
static const flag normalising_flags[] = {NORMALISING_FLAGS(depth_settings, ), {0}};
static const flag beamline_flags[] = {BEAMLINE_FLAGS(depth_settings, ), {0}};

/* `name` need only start with the alias, or else be the whole long name. */
static const flag *flag_named(const char *name) {
  static const flag *const tables[] = {depth_flags, normalising_flags, beamline_flags};
  for (size_t i = 0; i < COUNT_OF(tables); ++i)
    for (const flag *each = tables[i]; each->name; ++each)
      if (strcmp(each->name, name) == 0 || (each->alias && strncmp(each->alias, name, 2) == 0))
        return each;
  return NULL;
}

const char *depth_settings_take(depth_settings *settings, const char *alias, const char *value) {
  return flag_take(flag_named(alias), settings, value);
}

/* The beamline's program also takes a value joined to its flag, as in -s-40. */
static int split_joined_values(int count, char **arguments, char **split) {
  int length = 0;
  for (int i = 0, is_value = 0, flags_ended = 0; i < count; ++i) {
    char *argument = arguments[i];
    flags_ended |= !is_value && strcmp(argument, "--") == 0;
    const flag *found = is_value || flags_ended ? NULL : flag_named(argument);
    const int has_value = found && found->value;
    const int is_joined = has_value && argument[1] != '-' && argument[2];
    if (is_joined)
      split[length++] = (char *)found->alias;
    split[length++] = is_joined ? argument + 2 + (argument[2] == '=') : argument;
    is_value = has_value && !is_joined;
  }
  return length;
}

static outcome check_complete(depth_settings *settings) {
  if (settings->scan_count == 0 && settings->scan_of_summary)
    take_scan(settings, settings->scan_of_summary);
  const char *missing = settings->scan_count == 0 ? "a scan"
                        : !settings->geometry     ? "the geometry file with --geometry"
                        : !settings->has_end      ? "the last depth with --end"
                        : !settings->output       ? "the output with -o"
                                                  : NULL;
  if (missing)
    return complain(MISUSED, "give %s; see 'isoslab depth --help'", missing);
  if (settings->file_numbers[0] != settings->file_numbers[1])
    return complain(MISUSED, "-f and -l must be equal: a scan is one file, so list the files");
  if (settings->options.threshold > 0 && settings->options.exponent == 0)
    warn("--threshold does nothing without --exponent");
  /* A summary does not say whether its type was chosen, or followed from its layout and edge. */
  if (settings->has_summary_type && !settings->has_output_type &&
      settings->options.edge == settings->summary_edge &&
      !isoslab_depth_output_is_stack(settings->output)) {
    settings->options.output_type = settings->summary_type;
    settings->has_output_type = 1;
  }
  return SUCCEEDED;
}

outcome depth_settings_parse(depth_settings *settings, int count, char **arguments) {
  settings->options = isoslab_depth_defaults();
  settings->reading = isoslab_wire_defaults();
  /* With room for a summary's scan. */
  settings->scans = calloc((size_t)count + 1, sizeof(char *));
  char **split = calloc(2 * (size_t)count + 1, sizeof(char *));
  outcome result = settings->scans && split ? SUCCEEDED : out_of_memory();
  const flag_group groups[] = {{"Depths", depth_flags, settings},
                               {"Before differencing", normalising_flags, settings},
                               resource_flag_group(&settings->resources),
                               json_flag_group(&settings->json),
                               {"More flags of the beamline's program", beamline_flags, settings}};
  if (result == SUCCEEDED) {
    count = split_joined_values(count, arguments, split);
    result = flags_parse(&depth_command, groups, COUNT_OF(groups), &count, split);
  }
  for (int i = 0; i < count && result == SUCCEEDED; ++i)
    take_scan(settings, split[i]);
  free(split);
  return result == SUCCEEDED ? check_complete(settings) : result;
}

isoslab_depth_options depth_options_for(const depth_settings *settings,
                                        const isoslab_wire_scan *scan) {
  isoslab_depth_options options = settings->options;
  if (!settings->has_output_type)
    options.output_type = isoslab_default_depth_type(settings->output, scan->type, options.edge);
  return options;
}

/* Devices, budgets and threads are left out, since they do not change the images. A new option must
 * leave the hash alone while it has its default, or older manifests stop matching. */
uint64_t depth_settings_hash(uint64_t hash, const depth_settings *settings) {
  const isoslab_depth_options *options = &settings->options;
  const double numbers[] = {options->start,   options->end,      options->resolution,
                            options->percent, options->exponent, options->threshold};
  const uint8_t choices[] = {settings->reading.detector,  options->edge,      options->compatible,
                             options->remove_cosmic_rays, options->precision, options->output_type,
                             settings->has_output_type};
  const char *monitor = settings->reading.monitor ? settings->reading.monitor : "";
  for (size_t i = 0; i < COUNT_OF(numbers); ++i) {
    uint64_t bits;
    memcpy(&bits, &numbers[i], sizeof bits);
    hash = hash_bytes(hash, &bits, sizeof bits);
  }
  hash = hash_bytes(hash, choices, sizeof choices);
  return hash_bytes(hash, monitor, strlen(monitor));
}

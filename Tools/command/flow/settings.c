/* The flags of isoslab flow. */
#include "job.h"

#include "outputs.h"
#include "sharing.h"
#include "terminal.h"

static const char *take_iso(void *settings, const char *value) {
  return take_threshold(&((flow_settings *)settings)->threshold, value);
}

static const char *take_axes(void *settings, const char *value) {
  int *axes = &((flow_settings *)settings)->options.axes;
  *axes = 0;
  for (const char *letter = value; *letter; ++letter)
    *axes |= *letter >= 'x' && *letter <= 'z' ? 1 << (*letter - 'x') : 0;
  return *axes && !value[strspn(value, "xyz,")] ? NULL : "some of the letters xyz";
}

static const char *take_output(void *settings, const char *value) {
  ((flow_settings *)settings)->output = value;
  return has_extension(value, ".vti") ? NULL : "a file name that ends in .vti";
}

static const char *take_report(void *settings, const char *value) {
  ((flow_settings *)settings)->report = value;
  return has_extension(value, ".html") || has_extension(value, ".htm")
             ? NULL
             : "a file name that ends in .html or .htm";
}

static const flag flags[] = {FLOW_FLAGS(flow_settings, options.), {0}};

outcome flow_parse(flow_settings *settings, int count, char **arguments) {
  settings->options = isoslab_flow_defaults();
  settings->options.pore = ISOSLAB_PHASE_DEFAULT;
  const flag_group groups[] = {{"Flow", flags, settings},
                               preparation_flag_group(&settings->preparation),
                               input_flag_group(&settings->inputs),
                               step_flag_group(&settings->inputs),
                               resource_flag_group(&settings->resources),
                               json_flag_group(&settings->json)};
  outcome result = flags_parse(&flow_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED)
    result = inputs_accept(&settings->inputs, arguments, count);
  if (result == SUCCEEDED && inputs_count(&settings->inputs) > 1)
    return complain(MISUSED, "'isoslab flow' takes one volume, but got %d", count);
  if (!settings->threshold.is_given)
    settings->threshold.rule = ISOSLAB_THRESHOLD_AUTO;
  settings->options.threshold = settings->threshold.value;
  return result;
}

uint64_t flow_hash(const flow_settings *settings) {
  static const flow_settings zeros;
  uint64_t hash = sharing_hash(&settings->inputs, &settings->preparation, settings->threshold);
  hash = hash_bytes(hash, &settings->options.axes, sizeof settings->options.axes);
  return hash_text(hash_text(flags_hash(hash, flags, settings, &zeros), settings->output),
                   settings->report);
}
